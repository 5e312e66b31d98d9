"""DICOM: opening a file or a series, and decoding its pixels."""

import contextlib
import io
import itertools
import re
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
import pydicom
from pydicom import encaps, pixels, uid

from ...core.errors import EchowallError
from ..colour import ybr_to_rgb
from ..reading import DAMAGED
from ..stack import Stack, check_size, timing_facts
from .dicom_calibration import geometry_of, timing_of

_LOSSY_JPEG = (uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit)
_JPEG_XL = tuple(f"1.2.840.10008.1.2.4.{number}" for number in (110, 111, 112))
_YBR = ("YBR_FULL", "YBR_FULL_422")


@contextlib.contextmanager
def open_stack(path: Path) -> Iterator[Stack]:
    """Open a file of one frame or many."""
    # pydicom's warnings quote the values of tags, which may name the patient.
    with warnings.catch_warnings(action="ignore"):
        shape = _shape(pydicom.dcmread(path, force=True, stop_before_pixels=True))
        dataset = pydicom.dcmread(path, force=True)
        if not dataset.get("PixelData"):
            raise EchowallError(DAMAGED)
        if "TransferSyntaxUID" not in dataset.file_meta:
            implicit, _ = dataset.original_encoding
            dataset.file_meta.TransferSyntaxUID = (
                uid.ImplicitVRLittleEndian if implicit else uid.ExplicitVRLittleEndian
            )
        facts = geometry_of(dataset) | timing_of(dataset, np.arange(shape[0]))
        frames = itertools.islice(_frames(dataset, shape[0]), shape[0])
        yield Stack(frames, shape, facts, _palette(dataset))


def arrange_series(files: list[Path]) -> tuple[list[Path], dict[str, Any]]:
    """Put single-frame files in order, and return them with their shared facts."""
    with warnings.catch_warnings(action="ignore"):
        headers = {
            file: pydicom.dcmread(file, force=True, stop_before_pixels=True)
            for file in files
        }
        first = headers[files[0]]
        if (
            any(
                header.get(keyword) != first.get(keyword)
                for header in headers.values()
                for keyword in ("SeriesInstanceUID", "PixelSpacing")
            )
            or len({geometry_of(h).get("spacing") for h in headers.values()}) > 1
        ):
            raise EchowallError(
                "The folder's files differ in series or scale, so they are not one "
                "loop. Open one file, or put each loop in a folder of its own."
            )
        numbers = {f: int(h.get("InstanceNumber") or 0) for f, h in headers.items()}
        if len(set(numbers.values())) < len(files):
            numbers = {file: index for index, file in enumerate(files)}
        ordered = sorted(files, key=numbers.__getitem__)
        positions = np.array([numbers[file] for file in ordered])
        triggers = [headers[file].get("TriggerTime") for file in ordered]
        facts = geometry_of(first) | (
            timing_facts(np.array(triggers, float) / 1000, "DICOM TriggerTime")
            or timing_of(first, positions)
        )
    if len(set(np.diff(positions))) > 1:
        note = "The files' instance numbers have gaps, so frames may be missing."
        facts["notes"] = (*facts.get("notes", ()), note)
    return ordered, facts


def _shape(header: pydicom.Dataset) -> tuple[int, int, int]:
    if not (header.get("Rows") and header.get("Columns")):
        raise EchowallError(
            "It is DICOM with no image: a report, an index or a cut-off file. Give "
            "the file of the loop."
        )
    return check_size((header.get("NumberOfFrames") or 1, header.Rows, header.Columns))


def _palette(dataset: pydicom.Dataset) -> np.ndarray | None:
    if dataset.PhotometricInterpretation != "PALETTE COLOR":
        return None
    indices = np.arange(2**dataset.BitsStored, dtype=f"u{dataset.BitsAllocated // 8}")
    table = pixels.apply_color_lut(indices, dataset)[:, :3]
    # Some scanners put 8-bit colours in a table declared as 16-bit.
    return (table >> 8 if table.max() > 255 else table).astype(np.uint8)


def _frames(dataset: pydicom.Dataset, count: int) -> Iterator[np.ndarray]:
    """Yield grey frames with white high, palette indices, or RGB."""
    syntax = dataset.file_meta.TransferSyntaxUID
    space = dataset.PhotometricInterpretation
    frames: Iterator[np.ndarray]
    if syntax in uid.UncompressedTransferSyntaxes:
        frames = pixels.iter_pixels(dataset, raw=True)
    elif syntax in uid.MPEGTransferSyntaxes:
        frames, space = _video_frames(dataset), "RGB"
    else:
        streams = encaps.generate_frames(dataset.PixelData, number_of_frames=count)
        frames = map(_decoder(dataset), streams)
        if syntax in (*_LOSSY_JPEG, *_JPEG_XL) and space in _YBR:
            space = "RGB"  # These decoders convert; a second time turns black green.
    for frame in frames:
        if dataset.get("PixelRepresentation") and frame.dtype.kind == "u":
            # JPEG streams have no sign; it is in the highest bit stored.
            spare = 8 * frame.itemsize - dataset.BitsStored
            frame = (frame << spare).view(f"i{frame.itemsize}") >> spare
        if space in _YBR:
            yield ybr_to_rgb(frame) if frame.dtype == np.uint8 else frame[..., 0]
        elif space == "MONOCHROME1":
            yield (
                ~frame if frame.dtype.kind == "i" else 2**dataset.BitsStored - 1 - frame
            )
        else:
            yield frame


def _decoder(dataset: pydicom.Dataset) -> Callable[[bytes], Any]:
    syntax = dataset.file_meta.TransferSyntaxUID
    if syntax == uid.RLELossless:
        return lambda stream: _decode_rle(stream, dataset)
    if syntax in uid.JPEGTransferSyntaxes:
        return lambda stream: _decode_jpeg(stream, dataset)
    if syntax in uid.JPEGLSTransferSyntaxes:
        return lambda stream: _by_pixel(imagecodecs.jpegls_decode(stream), dataset)
    if syntax in uid.JPEG2000TransferSyntaxes:
        return imagecodecs.jpeg2k_decode
    if syntax in _JPEG_XL:
        return imagecodecs.jpegxl_decode
    raise EchowallError(
        f"Its compression ({syntax.name}) is not supported. Export it uncompressed, "
        "or as JPEG or RLE."
    )


def _decode_rle(stream: bytes, dataset: pydicom.Dataset) -> np.ndarray:
    dtype = pixels.utils.pixel_dtype(dataset)
    values = np.frombuffer(imagecodecs.dicomrle_decode(stream, dtype), dtype)
    planes = values.reshape(dataset.SamplesPerPixel, -1)
    rows, cols = dataset.Rows, dataset.Columns
    return _by_pixel(planes[:, : rows * cols].reshape(-1, rows, cols), dataset)


def _by_pixel(frame: np.ndarray, dataset: pydicom.Dataset) -> np.ndarray:
    """Return a frame that may be stored plane by plane with its samples last."""
    if frame.shape[1:] != (dataset.Rows, dataset.Columns):
        return frame
    return frame[0] if len(frame) == 1 else np.moveaxis(frame, 0, -1)


def _decode_jpeg(stream: bytes, dataset: pydicom.Dataset) -> np.ndarray:
    # libjpeg would fill the rest of a cut-off frame with grey.
    if b"\xff\xd9" not in stream[-64:] and not stream.rstrip(b"\0").endswith(b"\xd9"):
        raise EchowallError(DAMAGED)
    lossy = dataset.file_meta.TransferSyntaxUID in _LOSSY_JPEG
    # These markers mean YCbCr, whatever the header says.
    marked = re.search(rb"JFIF|Adobe.{6}\x01", stream[:64], re.DOTALL)
    converts = lossy and (marked or dataset.PhotometricInterpretation != "RGB")
    if dataset.SamplesPerPixel == 1 or converts:
        return imagecodecs.jpeg8_decode(stream)
    return imagecodecs.jpeg8_decode(stream, colorspace="RGB", outcolorspace="RGB")


def _video_frames(dataset: pydicom.Dataset) -> Iterator[np.ndarray]:
    from .video import open_video

    _, *fragments = encaps.generate_fragments(dataset.PixelData)
    with open_video(io.BytesIO(b"".join(fragments))) as video:
        yield from video.frames
