"""TIFF stacks, with ImageJ or OME calibration."""

import contextlib
import json
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np
import tifffile

from ...core.calibration import PLAYBACK
from ...core.errors import EchowallError
from ..colour import eight_bit_palette, to_grey, with_palette
from ..facts import Facts, scale_facts, seconds, timing_facts
from ..reading import DAMAGED, damaged_on
from ..stack import Stack, check_size, frame_count

TIMES_PROPERTY = "EchowallTimes"
"""The ImageJ property that holds each frame's time, which may be uneven."""
UNIT_PROPERTY = "EchowallUnit"
"""The ImageJ property that tells a true scale of 1 mm from a placeholder."""

_RAMP_RIPPLE = 8
"""The grey levels by which a pseudo-colour table may darken on its way up."""


class ImagejGrid(NamedTuple):
    """A pixel's size, its unit, and the pixel that is the origin, each (row, col)."""

    steps: list[float]
    units: list[str]
    origin: list[float]


@contextlib.contextmanager
def open_stack(path: Path) -> Iterator[Stack]:
    """Open a TIFF. A print resolution, such as 72 dots an inch, is not a scale."""
    with damaged_on(tifffile.TiffFileError), tifffile.TiffFile(path) as tiff:
        if not tiff.pages:
            raise EchowallError(DAMAGED)
        page = tiff.pages.first
        claimed = (tiff.imagej_metadata or {}).get("images", 1)
        check_size((claimed, page.imagelength, page.imagewidth))
        if _chain_is_broken(tiff):
            raise EchowallError(DAMAGED)
        if page.compression not in tifffile.TIFF.DECOMPRESSORS:
            name = getattr(page.compression, "name", page.compression)
            raise EchowallError(
                f"Its compression ({name}) is not supported. Export it uncompressed."
            )
        # Saving page by page makes a series of each page.
        parts = [part for part in tiff.series if part.shape == tiff.series[0].shape]
        parts = parts[:1] if tiff.is_ome else parts
        sizes = _sizes(parts[0])
        colour = _colour_axis(parts[0])
        others = [
            size
            for axis, size in zip(parts[0].axes, parts[0].shape, strict=True)
            if axis not in f"YX{colour}"
        ]
        count = frame_count(others) * len(parts)
        if count * sizes.get("C", 1) < claimed or any(map(_ends_early, parts)):
            raise EchowallError(DAMAGED)
        frames = (frame for part in parts for frame in _frames(part, colour))
        stack = Stack(frames, (count, page.imagelength, page.imagewidth))
        if len(parts) == 1 and not colour and parts[0].dataoffset is not None:
            stack.map_if_large(path, parts[0].dataoffset, _stored_type(parts[0]))
        stack.inverted = page.photometric == tifffile.PHOTOMETRIC.MINISWHITE
        stack.palette = _palette(page)
        if tiff.is_ome:
            pixels = ElementTree.fromstring(str(tiff.ome_metadata)).findall(
                ".//{*}Pixels"
            )
            stack.facts = _ome_facts(pixels[0], count)
            stack.is_volume = _is_ome_volume(pixels[0])
        elif tiff.is_imagej:
            stack.facts = _imagej_facts(tiff, count)
            if stack.palette is not None and _is_pseudo_colour(stack.palette):
                stack.palette = None
        elif stack.palette is not None and len(tiff.pages) == count:
            stack.frames = (
                with_palette(each.asarray(), _palette(each.aspage()), stack.palette)
                for each in tiff.pages
            )
        yield stack


def _palette(page: Any) -> np.ndarray | None:
    if page.photometric != tifffile.PHOTOMETRIC.PALETTE or page.colormap is None:
        return None
    return eight_bit_palette(page.colormap.T)


def _is_pseudo_colour(palette: np.ndarray) -> bool:
    """Tell a table such as ImageJ's Fire, whose indices are the brightness."""
    luma = to_grey(palette[np.newaxis])[0]
    rises = (np.maximum.accumulate(luma) - luma).max() <= _RAMP_RIPPLE
    return bool(rises and np.ptp(palette, axis=1).any())


def _ends_early(series: Any) -> bool:
    if series.dataoffset is not None:
        return series.dataoffset + series.nbytes > series.parent.filehandle.size
    last = series.pages[-1]
    if last is None or not len(last.dataoffsets):
        return True
    return last.dataoffsets[-1] + last.databytecounts[-1] > last.parent.filehandle.size


def _chain_is_broken(tiff: Any) -> bool:
    """Tell whether the last page points on to one that is not there."""
    tiff.filehandle.seek(tiff.pages.next_page_offset)
    link = tiff.filehandle.read(tiff.tiff.offsetsize)
    return bool(struct.unpack(tiff.tiff.offsetformat, link)[0])


def _sizes(series: Any) -> dict[str, int]:
    return dict(zip(series.axes, series.shape, strict=True))


def _colour_axis(series: Any) -> str:
    """Return the letter of the axis that holds colour, or an empty string."""
    # tifffile stores a bare array of three or four frames as colour planes.
    if series.axes == "SYX" and series.kind == "shaped":
        return ""
    if "S" in series.axes:
        return "S"
    return "C" if series.ndim == 4 and _sizes(series).get("C") == 3 else ""


def _stored_type(series: Any) -> np.dtype:
    return series.dtype.newbyteorder(series.parent.byteorder)


def _frames(series: Any, colour: str) -> Iterator[np.ndarray]:
    page = series.keyframe
    if series.dataoffset is not None:
        stored, handle = _stored_type(series), series.parent.filehandle
        handle.seek(series.dataoffset)
        count = series.size // page.size
        pages = (handle.read_array(stored, page.size) for _ in range(count))
    else:
        pages = (each.asarray(maxworkers=1) for each in series.pages)
    for pixels in pages:
        planes = pixels.reshape(page.shape)
        if colour == "C":
            yield np.dstack([planes, *(next(pages).reshape(page.shape) for _ in "GB")])
        elif colour == "S":
            samples = np.moveaxis(planes, page.axes.index("S"), -1)
            yield samples[..., :3] if samples.shape[-1] > 2 else samples[..., 0]
        else:
            yield from planes.reshape(-1, page.imagelength, page.imagewidth)


def imagej_grid(path: Path) -> ImagejGrid | None:
    """Return the calibration that ImageJ shows for a file, if ImageJ's is in it."""
    with tifffile.TiffFile(path) as tiff:
        return _imagej_grid(tiff) if tiff.is_imagej else None


def _imagej_grid(tiff: Any) -> ImagejGrid:
    fields = tiff.imagej_metadata
    unit = str(fields.get("unit", "pixel"))
    steps = [1 / n if n else np.nan for n in tiff.pages.first.resolution[::-1]]
    origin = [fields.get(f"{axis}origin", 0) for axis in "yx"]
    return ImagejGrid(steps, [str(fields.get("yunit", unit)), unit], origin)


def _imagej_facts(tiff: Any, count: int) -> Facts:
    fields = tiff.imagej_metadata
    properties = fields.get("Properties", {})
    steps, units, _ = _imagej_grid(tiff)
    facts = scale_facts(
        steps, units, "ImageJ calibration", properties.get(UNIT_PROPERTY)
    )
    # ImageJ keeps our times when the user changes the interval, so that one rules.
    times = np.array(json.loads(properties.get(TIMES_PROPERTY, "[]")))
    frames: np.ndarray = np.arange(count)
    if len(times) == count > 1:
        frames = (times - times[0]) / np.diff(times).mean()
    stated = frames * fields.get("finterval", 0)
    timing = timing_facts(stated, fields.get("tunit", "s"), "ImageJ frame interval")
    if not timing and fields.get("fps", 0) > 0:
        timing = timing_facts(frames / fields["fps"], "s", PLAYBACK)
    return facts | timing


def _ome_facts(pixels: Any, count: int) -> Facts:
    steps = [float(pixels.get(f"PhysicalSize{axis}", "nan")) for axis in "YX"]
    units = [pixels.get(f"PhysicalSize{axis}Unit", "um") for axis in "YX"]
    stamps = sorted(
        float(plane.get("DeltaT", "nan")) * seconds(plane.get("DeltaTUnit", "s"))
        for plane in pixels.findall("{*}Plane")
    )
    regular = np.arange(count) * float(pixels.get("TimeIncrement", "nan"))
    unit = pixels.get("TimeIncrementUnit", "s")
    return scale_facts(steps, units, "OME calibration") | (
        timing_facts(stamps if len(stamps) == count else [], "s", "OME plane times")
        or timing_facts(regular, unit, "OME time increment")
    )


def _is_ome_volume(pixels: Any) -> bool:
    """ImageJ calls any stack Z, and gives it a depth of 1 or of a pixel's width."""
    depth, width = (float(pixels.get(f"PhysicalSize{axis}", 1)) for axis in "ZX")
    return int(pixels.get("SizeZ", 1)) > 1 and depth not in (1, width)
