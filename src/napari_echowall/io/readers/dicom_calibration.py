"""What a DICOM header says of scale, timing and where the 2-D tissue is.

Regions are defined in DICOM PS3.3, C.8.5.5, and frame times in C.7.6.5.
"""

from typing import Any

import numpy as np
from pydicom import Dataset

from ...core.calibration import PLAYBACK
from ..stack import scale_facts, timing_facts

_TWO_D, _M_MODE, _SPECTRAL, _WAVEFORM = 1, 2, 3, 4  # RegionSpatialFormat
_TISSUE, _FLOW = 1, 2  # RegionDataType
_CENTIMETRES = 3  # PhysicalUnitsXDirection
_STRIPS = {_M_MODE: "an M-mode strip", _SPECTRAL: "a spectral Doppler strip"}
# The fourth value of ImageType is a bit map of the modes shown (C.8.5.6.1.1).
_PICTURE_MODES, _STRIP_MODES = 0x0151, 0x002E
_OVERSHOOT = 0.01
_NO_TISSUE = "It has no 2-D image, only M-mode or spectral Doppler: nothing to track."


def geometry_of(header: Dataset) -> dict[str, Any]:
    """Return spacing or aspect, the tissue region and notes, as `Cine` takes them."""
    shape = (header.Rows, header.Columns)
    regions = [
        region
        for region in header.get("SequenceOfUltrasoundRegions") or ()
        if region.get("RegionLocationMaxX1") and region.get("RegionLocationMaxY1")
    ]
    panes = [region for region in regions if _is_pane(region)]
    strips = [r for r in regions if r.get("RegionSpatialFormat") in _STRIPS]
    if not panes and (strips or _shows_only_strips(header)):
        return {"region": np.zeros(shape, bool), "notes": (_NO_TISSUE,)}

    facts = _aspect(header)
    kinds = sorted({_STRIPS[strip.RegionSpatialFormat] for strip in strips})
    if any(_far_outside(region, shape) for region in panes + strips):
        note = (
            "The header describes a larger image, so the file was resized or cropped "
            "and its scale is unknown. Calibrate it, or export it again at full size."
        )
        if not strips:
            return facts | {"notes": (note,)}
        lost = f"It has {kinds[0]} that cannot be located, so it is not tracked."
        return facts | {"notes": (note, lost), "region": np.zeros(shape, bool)}

    notes = [
        f"The frame has {kind}, which is not tracked. Any scale holds in the 2-D pane "
        "only."
        for kind in kinds
    ]
    if panes:
        facts["region"] = _tissue_region(regions, panes, shape)
    if boxes := _flow_boxes(panes, shape):
        facts["region"] &= ~np.any(boxes, axis=0)
        notes.append("The colour Doppler box is not tracked.")
    scales = np.array([scale for pane in panes if (scale := _scale(pane))])
    if len(scales) == 0:
        facts |= _pixel_spacing(header)
    elif np.allclose(scales, scales[0], rtol=1e-3, atol=0):
        facts |= scale_facts(scales[0, 0], scales[0, 1], "DICOM ultrasound region")
    else:
        notes.append("The 2-D panes differ in scale. Calibrate the one that you track.")
    return facts | {"notes": tuple(notes)}


def timing_of(header: Dataset, positions: np.ndarray) -> dict[str, Any]:
    """Return the times of the frames at `positions` in the acquisition."""
    gaps = _numbers(header, "FrameTimeVector")
    # Each entry is the time since the frame before, so the first one is not used.
    if len(gaps) in (len(positions) - 1, len(positions)) and len(positions) > 1:
        times = np.cumsum([0, *gaps[1 - len(positions) :]]) / 1000
        if facts := timing_facts(times, "DICOM FrameTimeVector"):
            return facts
    for keyword in ("FrameTime", "CineRate", "RecommendedDisplayFrameRate"):
        for value in _numbers(header, keyword)[:1]:
            if value > 0:
                interval = value / 1000 if keyword == "FrameTime" else 1 / value
                source = PLAYBACK if "Display" in keyword else f"DICOM {keyword}"
                return timing_facts(positions * interval, source)
    return {}


def _numbers(header: Dataset, keyword: str) -> np.ndarray:
    """Return a tag's values; none if it is absent, empty or not numbers."""
    try:
        values = np.array(header.get(keyword), dtype=float, ndmin=1)
    except ValueError:
        return np.empty(0)
    return values if np.isfinite(values).all() else np.empty(0)


def _is_pane(region: Dataset) -> bool:
    return region.get("RegionSpatialFormat") == _TWO_D and (
        region.get("RegionDataType") in (_TISSUE, _FLOW)
    )


def _shows_only_strips(header: Dataset) -> bool:
    try:
        modes = int(header.ImageType[3], 16)
    except (AttributeError, IndexError, TypeError, ValueError):
        return False
    return bool(modes & _STRIP_MODES and not modes & _PICTURE_MODES)


def _far_outside(region: Dataset, shape: tuple[int, int]) -> bool:
    corner = np.array([region.RegionLocationMaxY1, region.RegionLocationMaxX1])
    return bool((corner > np.multiply(shape, 1 + _OVERSHOOT) + 1).any())


def _box(region: Dataset, shape: tuple[int, int]) -> np.ndarray:
    mask = np.zeros(shape, bool)
    rows = slice(region.get("RegionLocationMinY0"), region.RegionLocationMaxY1 + 1)
    cols = slice(region.get("RegionLocationMinX0"), region.RegionLocationMaxX1 + 1)
    mask[rows, cols] = True
    return mask


def _tissue_region(
    regions: list[Dataset], panes: list[Dataset], shape: tuple[int, int]
) -> np.ndarray:
    tissue = np.any([_box(pane, shape) for pane in panes], axis=0)
    for region in regions:
        kind, box = region.get("RegionSpatialFormat"), _box(region, shape)
        # A trace may be drawn over the picture, in a box as large as the picture.
        is_narrow_trace = kind == _WAVEFORM and box[tissue].sum() < tissue.sum() / 4
        if kind in _STRIPS or is_narrow_trace:
            tissue &= ~box
    return tissue


def _flow_boxes(panes: list[Dataset], shape: tuple[int, int]) -> list[np.ndarray]:
    """Return colour boxes within a grey pane; some scanners call all of it flow."""
    grey = [_box(pane, shape) for pane in panes if pane.RegionDataType == _TISSUE]
    flow = [_box(pane, shape) for pane in panes if pane.RegionDataType == _FLOW]
    return [
        box
        for box in flow
        if any((box & pane).any() and (pane & ~box).any() for pane in grey)
    ]


def _scale(pane: Dataset) -> tuple[float, float] | None:
    """Return a pane's (row, col) step in mm. A negative step is only a direction."""
    if any(pane.get(f"PhysicalUnits{a}Direction") != _CENTIMETRES for a in "YX"):
        return None
    row, col = (10 * abs(pane.get(f"PhysicalDelta{axis}") or 0) for axis in "YX")
    return (row, col) if 0 < row * col < np.inf else None


def _pixel_spacing(header: Dataset) -> dict[str, Any]:
    shared = header.get("SharedFunctionalGroupsSequence") or [Dataset()]
    for holder in (header, *shared[0].get("PixelMeasuresSequence", ())):
        if len(steps := _numbers(holder, "PixelSpacing")) == 2:
            return scale_facts(steps[0], steps[1], "DICOM PixelSpacing")
    return {}


def _aspect(header: Dataset) -> dict[str, Any]:
    ratio = _numbers(header, "PixelAspectRatio")  # vertical, then horizontal
    return {"aspect": ratio[0] / ratio[1]} if len(ratio) == 2 and min(ratio) > 0 else {}
