"""Reading loops and labels from any of the formats."""

import contextlib
import importlib
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from ..core.cine import Cine
from ..core.errors import EchowallError
from . import colour
from .formats import identify
from .reading import DAMAGED, reading
from .stack import Stack

_MODULES = {"nrrd": "itk", "metaimage": "itk"}
_FLOW_SAMPLES = 24


def read_cine(
    path: str | Path,
    spacing: tuple[float, float] | float | None = None,
    frame_rate: float | None = None,
) -> Cine:
    """Read an ultrasound loop as grey frames, with its scale and timing.

    Parameters
    ----------
    path : str or Path
        DICOM, AVI, MP4, MOV, WebM, GIF, NIfTI, MetaImage, NRRD, TIFF, PNG, JPEG or
        ``.npy``, recognised by content; or a folder with one frame in each file.
    spacing : float or (float, float), optional
        Millimetres a pixel, as (row, col), in place of the file's. One number means
        square pixels, or their width where the file has an aspect but no scale.
    frame_rate : float, optional
        The true frames a second, in place of the file's timing.

    Returns
    -------
    cine : Cine
        What the file does not say is None. `Cine.notes` tells of colour flow,
        strips, and a scale that could not be trusted.
    """
    with reading(path) as source, open_stack(source) as stack:
        cine = _grey_loop(stack)
        _check_values(cine)
    return cine.calibrated(spacing, frame_rate)


def read_labels(path: str | Path) -> np.ndarray:
    """Read a label image or stack.

    Parameters
    ----------
    path : str or Path
        NIfTI, MetaImage, NRRD, TIFF, PNG, ``.npy``, or a folder of PNG or TIFF.

    Returns
    -------
    labels : (T, rows, cols) array of int
        The values as stored; of an image with a palette, the indices.
    """
    with reading(path) as source, open_stack(source) as stack:
        labels = _gather(stack, lambda _, frame: _label_values(frame))
    return labels


@contextlib.contextmanager
def open_stack(path: Path) -> Iterator[Stack]:
    """Open a file or folder with the reader for its content."""
    kind = "folder" if path.is_dir() else identify(path)
    if kind is None:
        raise EchowallError(
            "Its content is not DICOM, video, GIF, NIfTI, MetaImage, NRRD, TIFF, PNG, "
            "JPEG or .npy, whatever its name says. Export it as one of these."
        )
    reader = importlib.import_module(
        f"{__package__}.readers.{_MODULES.get(kind, kind)}"
    )
    with reader.open_stack(path) as stack:
        yield stack


def _gather(
    stack: Stack, convert: Callable[[int, np.ndarray], np.ndarray]
) -> np.ndarray:
    """Decode one frame at a time into a single array, refusing a short count."""
    frames, done = np.empty(0), 0
    for index, stored in enumerate(stack.frames):
        frame = convert(index, stored)
        if index == 0:
            frames = np.empty(stack.shape, frame.dtype.newbyteorder("="))
        if frame.shape != frames.shape[1:]:
            raise EchowallError(
                f"Frame {index} has shape {frame.shape}, and the loop "
                f"{frames.shape[1:]}. Give frames of one size."
            )
        if not np.can_cast(frame.dtype, frames.dtype):
            frames = frames.astype(np.promote_types(frame.dtype, frames.dtype))
        frames[index], done = frame, index + 1
    if done < stack.shape[0]:
        raise EchowallError(f"It has {done} of its {stack.shape[0]} frames. {DAMAGED}")
    return frames


def _grey_loop(stack: Stack) -> Cine:
    if isinstance(stack.frames, np.memmap) and stack.frames.ndim == 3:
        return Cine(stack.frames, **stack.facts)
    count, rows, cols = stack.shape
    sampled = set(np.linspace(0, count - 1, _FLOW_SAMPLES).round().astype(int))
    thumbnails = []

    def convert(index: int, frame: np.ndarray) -> np.ndarray:
        if stack.palette is not None and frame.ndim == 2:
            frame = stack.palette.take(frame, axis=0, mode="clip")
        if frame.ndim == 3 and index in sampled:
            thumbnails.append(colour.thumbnail(frame))
        return colour.to_grey(frame.view(np.uint8) if frame.dtype == bool else frame)

    frames, facts = _gather(stack, convert), stack.facts
    flow = colour.find_flow(np.stack(thumbnails), (rows, cols)) if thumbnails else None
    if flow is not None:
        region = facts.get("region", np.True_)
        if (flow & region).any():
            note = "Colour Doppler hides part of the tissue; that part is not tracked."
            notes = (*facts.get("notes", ()), note)
            facts = facts | {"region": region & ~flow, "notes": notes}
    return Cine(frames, **facts)


def _check_values(cine: Cine) -> None:
    if cine.frames.dtype.kind == "f":
        for index in range(len(cine)):
            cine.read(index)
    if all(frame.min() == frame.max() for frame in cine.frames):
        raise EchowallError(
            "Every pixel has the same value, so there is nothing to measure. Check "
            "that this is the right file."
        )


def _label_values(frame: np.ndarray) -> np.ndarray:
    if frame.ndim == 3:
        if (frame != frame[..., :1]).any():
            if len(np.unique(frame[frame.any(axis=-1)], axis=0)) > 1:
                raise EchowallError(
                    "It has several colours in place of label values. Save it grey or "
                    "indexed: 1 for the cavity and 2 for the myocardium."
                )
            return np.asarray(frame.any(axis=-1), np.uint8)
        frame = frame[..., 0]
    if frame.dtype.kind in "ui":
        return frame
    if not (np.isfinite(frame).all() and (frame == np.rint(frame)).all()):
        raise EchowallError(
            "Its values are not whole numbers, so they are not labels. Give 1 for the "
            "cavity and 2 for the myocardium."
        )
    return frame.astype(np.uint8 if 0 <= frame.min() <= frame.max() < 256 else np.int32)
