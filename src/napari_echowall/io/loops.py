"""Reading loops and labels from any of the formats."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..core.cine import Cine
from ..core.errors import EchowallError
from ..core.lazy import LazyFrames
from . import colour, segments
from .facts import with_note
from .formats import folder_files, identify
from .placement import Placement, lay_on_grid
from .readers import open_stack
from .reading import DAMAGED, reading
from .stack import THREE_D, Stack, check_size

_FLOW_SAMPLES = 24
_Convert = Callable[[int, np.ndarray], np.ndarray]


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
        The true frames a second, in place of the file's. Gaps in the file's clock,
        where frames were dropped, remain.

    Returns
    -------
    cine : Cine
        What the file does not say is None. `Cine.notes` tells of colour flow,
        strips, and a scale that could not be trusted.
    """
    with reading(path) as source, open_stack(source) as stack:
        cine = _grey_loop(stack)
    return cine.calibrated(spacing, frame_rate)


def read_frames(files: Sequence[Path]) -> Cine:
    """Read files of one frame each as a loop, as if they were alone in a folder."""
    from .readers.folder import open_frames

    with reading(files[0].parent), open_frames(list(files)) as stack:
        return _grey_loop(stack)


def read_labels(
    path: str | Path, like: str | Path | None = None, *, lazy: bool = False
) -> Any:
    """Read a label image or stack.

    Parameters
    ----------
    path : str or Path
        NIfTI, MetaImage, NRRD, TIFF, PNG, ``.npy``, or a folder of PNG or TIFF.
    like : str or Path, optional
        The loop's own file. Labels whose header says that they are cropped, flipped,
        turned or resampled are then placed on that loop's pixels.
    lazy : bool
        Keep the frames compressed in memory until each is asked for, which is quicker
        for a long loop. `numpy.asarray` makes a plain array of the result.

    Returns
    -------
    labels : (T, rows, cols) array of int
        The values as stored; of an image with a palette, the indices. The layers of
        a 3D Slicer segmentation are flattened, and segments with known names become
        1 for the cavity, 2 for the myocardium and 3 for the atrium.
    """
    grid = None if like is None else read_grid(like)
    with reading(path) as source, open_stack(source) as stack:

        def convert(_: int, frame: np.ndarray) -> np.ndarray:
            named = stack.segments
            return segments.flatten(frame, named) if named else _label_values(frame)

        labels, own = (_pack if lazy else _gather)(stack, convert), stack.placement
        if own is None or (grid := grid or own.reference) is None:
            return labels
        return lay_on_grid(labels, own, grid[0], check_size(grid[1]))


def read_grid(path: str | Path) -> tuple[Placement | None, Sequence[int]]:
    """Return where a loop's header places it, if it does, and the loop's shape."""
    with reading(path) as source, open_stack(source) as stack:
        # Only decoding tells how many of a video's packets are frames.
        count = sum(1 for _ in stack.frames) if stack.may_be_shorter else stack.shape[0]
        return stack.placement, (count, *stack.shape[1:])


def study_key(path: str | Path) -> str | None:
    """Return a key that the DICOM loops of one study share; None for any other file.

    It is a one-way hash of the study's identifier, so it holds no tag.
    """
    with contextlib.suppress(EchowallError), reading(path) as source:
        for file in folder_files(source) if source.is_dir() else [source]:
            if identify(file) == "dicom":
                from .readers import dicom

                return dicom.study_key(file)
    return None


def _decoded(stack: Stack, convert: _Convert) -> Iterator[np.ndarray]:
    """Yield one frame at a time, refusing another size or a short count."""
    done = 0
    for done, stored in enumerate(stack.frames, start=1):
        frame = convert(done - 1, stored)
        if frame.shape != stack.shape[1:]:
            raise EchowallError(
                f"Frame {done - 1} has shape {frame.shape}, and the loop "
                f"{stack.shape[1:]}. Give frames of one size."
            )
        yield frame
    if done < stack.shape[0] and not stack.may_be_shorter:
        raise EchowallError(f"It has {done} of its {stack.shape[0]} frames. {DAMAGED}")


def _gather(stack: Stack, convert: _Convert) -> np.ndarray:
    """Decode the frames into a single array."""
    frames, done = np.empty(0), 0
    for index, frame in enumerate(_decoded(stack, convert)):
        if index == 0:
            frames = np.empty(stack.shape, frame.dtype.newbyteorder("="))
        if not np.can_cast(frame.dtype, frames.dtype):
            frames = frames.astype(np.promote_types(frame.dtype, frames.dtype))
        frames[index], done = frame, index + 1
    return frames[:done]


def _pack(stack: Stack, convert: _Convert) -> LazyFrames:
    """Decode the frames, and keep each one compressed."""
    from imagecodecs import zstd_decode, zstd_encode

    packed = [(zstd_encode(f.tobytes(), 1), f.dtype) for f in _decoded(stack, convert)]

    def unpack(index: int) -> np.ndarray:
        stream, dtype = packed[index]
        return np.frombuffer(zstd_decode(stream), dtype).reshape(stack.shape[1:])

    dtype = np.result_type(*{dtype for _, dtype in packed})
    return LazyFrames(unpack, (len(packed), *stack.shape[1:]), dtype)


def _grey_loop(stack: Stack) -> Cine:
    if stack.is_volume:
        raise EchowallError(THREE_D)
    if _is_mapped_grey(stack):
        return _checked(Cine(stack.frames, **stack.facts))
    count, rows, cols = stack.shape
    sampled = set(np.linspace(0, count - 1, _FLOW_SAMPLES).round().astype(int))
    thumbnails = []

    def convert(index: int, frame: np.ndarray) -> np.ndarray:
        if stack.segments:
            return segments.flatten(frame, stack.segments)
        frame = frame.view(np.uint8) if frame.dtype == bool else frame
        frame = colour.to_rgb(frame) if frame.ndim == 3 else frame
        if index in sampled and (frame.ndim == 3 or stack.palette is not None):
            thumbnails.append(colour.thumbnail(frame, stack.palette))
        return colour.to_grey(frame, stack.palette)

    frames, facts = _gather(stack, convert), stack.facts
    if stack.inverted:
        np.subtract(_white(frames), frames, out=frames)
    flow = colour.find_flow(np.stack(thumbnails), (rows, cols)) if thumbnails else None
    if flow is not None:
        region = facts.get("region", np.True_)
        if (flow & region).any():
            note = "Colour Doppler hides part of the tissue; that part is not tracked."
            facts = with_note(facts, note) | {"region": region & ~flow}
    return _checked(Cine(frames, **facts))


def _is_mapped_grey(stack: Stack) -> bool:
    frames = stack.frames
    if not isinstance(frames, np.memmap) or stack.inverted or stack.palette is not None:
        return False
    return frames.ndim == 3 and frames.dtype.isnative and frames.dtype != bool


def _white(frames: np.ndarray) -> float:
    """Return the top of the range in use: 12-bit pixels are stored in 16."""
    top = frames.max()
    return 2 ** int(top).bit_length() - 1 if frames.dtype.kind == "u" else top


def _checked(cine: Cine) -> Cine:
    if cine.frames.dtype.kind == "f":
        for index in range(len(cine)):
            cine.read(index)
    if all(frame.min() == frame.max() for frame in cine.frames):
        raise EchowallError(
            "Every pixel has the same value, so there is nothing to measure. Check "
            "that this is the right file."
        )
    return cine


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
