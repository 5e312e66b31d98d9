"""TIFF stacks, with ImageJ or OME calibration."""

import contextlib
import json
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import tifffile

from ...core.calibration import PLAYBACK
from ...core.errors import EchowallError
from ..reading import DAMAGED
from ..stack import (
    MILLIMETRES,
    SECONDS,
    Stack,
    check_size,
    frame_count,
    scale_facts,
    timing_facts,
)

TIMES_PROPERTY = "EchowallTimes"
"""The ImageJ property that holds each frame's time, where they are uneven."""


@contextlib.contextmanager
def open_stack(path: Path) -> Iterator[Stack]:
    """Open a TIFF. A print resolution, such as 72 dots an inch, is not a scale."""
    with tifffile.TiffFile(path) as tiff:
        page = tiff.pages.first
        claimed = (tiff.imagej_metadata or {}).get("images", 1)
        check_size((claimed, page.imagelength, page.imagewidth))
        if _chain_is_broken(tiff):
            raise EchowallError(DAMAGED)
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
        if count * sizes.get("C", 1) < claimed:
            raise EchowallError(DAMAGED)
        frames = (frame for part in parts for frame in _frames(part, colour))
        stack = Stack(frames, (count, page.imagelength, page.imagewidth))
        if tiff.is_ome:
            stack.facts = _ome_facts(tiff.ome_metadata, count)
        elif tiff.is_imagej:  # Its colour table is only for display.
            stack.facts = _imagej_facts(tiff, count)
        elif page.photometric == tifffile.PHOTOMETRIC.PALETTE:
            stack.palette = (np.asarray(page.colormap).T >> 8).astype(np.uint8)
        elif page.photometric == tifffile.PHOTOMETRIC.MINISWHITE and page.dtype == "u1":
            stack.frames = map(np.invert, frames)
        yield stack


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


def _frames(series: Any, colour: str) -> Iterator[np.ndarray]:
    page = series.keyframe
    if series.dataoffset is not None:
        stored = series.dtype.newbyteorder(series.parent.byteorder)
        handle = series.parent.filehandle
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


def _imagej_facts(tiff: Any, count: int) -> dict[str, Any]:
    fields, steps = tiff.imagej_metadata, np.arange(count)
    across, down = tiff.pages.first.resolution
    facts: dict[str, Any] = {}
    if across > 0 and down > 0:
        unit = str(fields.get("unit")).lower()
        col = MILLIMETRES.get(unit, 0) / across
        row = MILLIMETRES.get(str(fields.get("yunit", unit)).lower(), 0) / down
        facts = scale_facts(row, col, "ImageJ calibration") or {"aspect": across / down}
    if "finterval" in fields:
        interval = fields["finterval"] * SECONDS.get(fields.get("tunit", "sec"), 0)
        times = json.loads(fields.get("Properties", {}).get(TIMES_PROPERTY, "[]"))
        times = times if len(times) == count else steps * interval
        return facts | timing_facts(times, "ImageJ frame interval")
    if fields.get("fps", 0) > 0:
        return facts | timing_facts(steps / fields["fps"], PLAYBACK)
    return facts


def _ome_facts(xml: Any, count: int) -> dict[str, Any]:
    pixels = ElementTree.fromstring(xml).findall(".//{*}Pixels")[0]

    def quantity(element: Any, name: str, units: dict[str, float], unit: str) -> float:
        factor = units.get(element.get(f"{name}Unit", unit), np.nan)
        return float(element.get(name, "nan")) * factor

    row, col = (quantity(pixels, f"PhysicalSize{a}", MILLIMETRES, "um") for a in "YX")
    planes = pixels.findall("{*}Plane")
    stamps = sorted(quantity(plane, "DeltaT", SECONDS, "s") for plane in planes)
    regular = np.arange(count) * quantity(pixels, "TimeIncrement", SECONDS, "s")
    return scale_facts(row, col, "OME calibration") | (
        timing_facts(stamps if len(stamps) == count else [], "OME plane times")
        or timing_facts(regular, "OME time increment")
    )
