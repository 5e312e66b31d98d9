"""The report's curves and its charts of the segments, as SVG.

Drawing them with matplotlib would take most of a study's time.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from ..core.function import Measurement
from ..core.function.bullseye import COLUMNS, WALL_LABELS, bullseye_patches
from ..core.function.chart import SEGMENT_COLOURS, Patch, segment_patches
from ..core.function.curves import Curve, curves
from ..core.function.quantities import QUANTITIES, Quantity
from ..core.series import true_runs
from ..core.track import Track
from .html import drawing

# Each panel shows the first of its curves that exists, and then any companions.
_PANELS = (
    (("volume_discs", "volume_ellipsoid", "cavity_area"), "epi_volume_ellipsoid"),
    (("longitudinal_strain_pct", "circumferential_strain_pct"), "rv_free_wall"),
    (("thickness", "ring_excursion"), "septum_thickness"),
    (("longitudinal_strain_rate", "circumferential_strain_rate"), None),
)
# The layout, in the drawing's own pixels.
_LEFT, _RIGHT, _TOP, _PANEL, _GAP, _DISC = 70, 980, 85, 155, 45, 280


class _Stroke(NamedTuple):
    """How a line is drawn, and its name in the key."""

    name: str
    colour: str
    width: float
    dashes: str = "none"


_LABELS = _Stroke("labels", "#c2188f", 4, "0.01 8")
_PHASES = {"ed": _Stroke("ED", "#888", 1), "es": _Stroke("ES", "#888", 1, "1 3")}
_BEATS = {
    "reliable": _Stroke("doubtful", "#fff3d6", 10),
    "included": _Stroke("left out", "#eee", 10),
}


def curve_chart(result: Measurement, labelled: Measurement | None = None) -> str:
    """Plot size, strain, thickness and strain rate, with any labels' over them."""
    ours, theirs = curves(result), {} if labelled is None else curves(labelled)

    def first(*starts: str | None) -> list[str]:
        return [c for start in starts if start for c in ours if c.startswith(start)][:1]

    frames, beats = result.frames, result.beats
    timed = frames["time_s"].notna().all()
    times = frames["time_s" if timed else "frame"].to_numpy()
    across, time_ticks = _axis(times, _LEFT, _RIGHT, 0.01, nbins=9, integer=not timed)
    x = across(times)
    panels: list[dict[str, Any]] = []
    for columns in (first(*a) + first(b) for a, b in _PANELS if first(*a)):
        lines = dict(_lines([ours[column] for column in columns], result))
        dots = [theirs[column].whole for column in columns if column in theirs]
        top = _TOP + len(panels) * (_PANEL + _GAP)
        up, ticks = _axis([*lines.values(), *dots], top + _PANEL, top, 0.05, nbins=5)
        paths = [(stroke, _path(x, up(y))) for stroke, y in lines.items()]
        paths += [(_LABELS, _path(x, up(y), joined=False)) for y in dots]
        title = ours[columns[0]].quantity.title
        panels.append({"title": title, "top": top, "ticks": ticks, "paths": paths})
    marks = [(s, x[beats[f"{phase}_frame"]]) for phase, s in _PHASES.items()]
    bands = [
        (stroke, x[start], x[stop - 1])
        for column, stroke in _BEATS.items()
        for start, stop in true_runs(
            frames["beat"].isin(beats["beat"][~beats[column]]).to_numpy(bool)
        )
    ]
    drawn = [path for panel in panels for path in panel["paths"]]
    return drawing(
        "curves",
        left=_LEFT,
        right=_RIGHT,
        depth=_PANEL,
        panels=panels,
        marks=marks,
        bands=bands,
        time_ticks=time_ticks,
        time_title="Time (s)" if timed else "Frame",
        key=list(dict.fromkeys(stroke for stroke, *_ in [*drawn, *marks, *bands])),
    )


def segment_chart(track: Track, result: Measurement, quantity: Quantity) -> str:
    """Draw the end-diastolic wall, each segment shaded by its mean of `quantity`."""
    patches = segment_patches(track, result, quantity.column)
    return drawing("segments", discs=[_disc(quantity, patches)], side=_DISC, walls={})


def bullseye_chart(segments: pd.DataFrame) -> str:
    """Draw an exam's `segments`: strain at ES, peak strain, and the time to that."""
    columns = [column for column in COLUMNS if segments[column].count()] or COLUMNS[:1]
    discs = [_disc(QUANTITIES[c], bullseye_patches(segments, c)) for c in columns]
    return drawing("segments", discs=discs, side=_DISC, walls=WALL_LABELS)


def _lines(
    shown: list[Curve], result: Measurement
) -> Iterator[tuple[_Stroke, np.ndarray]]:
    """A panel's lines from back to front: its segments, its curve, any companion."""
    main, *companions = shown
    if main.segments is not None and result.division is not None:
        for name, colour, values in zip(
            result.division.names, SEGMENT_COLOURS, main.segments.T, strict=False
        ):
            yield _Stroke(name, colour, 1.2), values
    yield _Stroke("whole wall", "black", 2), main.whole
    for curve in companions:
        yield _Stroke(curve.quantity.label.lower(), "black", 2, "6 5"), curve.whole


def _axis(
    values: Any, start: float, stop: float, margin: float, **ticks: Any
) -> tuple[Callable[[Any], Any], list[tuple[float, str]]]:
    """Return what places `values` from `start` to `stop`, and its labelled ticks."""
    low, high = np.nanmin(values), np.nanmax(values)
    # A flat curve is not blown up to its rounding errors.
    pad = max(margin * (high - low), 1e-3 * abs(high), 1e-4)
    place = partial(np.interp, xp=(low - pad, high + pad), fp=(start, stop))
    locator = MaxNLocator(steps=[1, 2, 2.5, 5, 10], **ticks)
    return place, [
        (round(place(tick), 1), f"{round(tick, 9) + 0.0:.9g}")
        for tick in locator.tick_values(low - pad, high + pad)
        if low - pad <= tick <= high + pad
    ]


def _disc(quantity: Quantity, patches: list[Patch]) -> dict[str, Any]:
    """Fit patches into a square of `_DISC` pixels about the origin."""
    points = np.concatenate([patch.outline for patch in patches])
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    zoom = _DISC / np.ptp(points, axis=0).max()
    placed = [
        (
            patch,
            _path(*((patch.outline - centre) * zoom).T[::-1]),
            ((patch.middle - centre) * zoom).round(1),
        )
        for patch in patches
    ]
    return {"title": quantity.title, "patches": placed}


def _path(x: np.ndarray, y: np.ndarray, joined: bool = True) -> str:
    """SVG path data that breaks at each NaN. A point on its own shows as a dot."""
    pairs = list(map("{:.1f},{:.1f}".format, x.tolist(), y.tolist()))
    runs = (pairs[start:stop] for start, stop in true_runs(np.isfinite(y)))
    parts = runs if joined else ([pair] for run in runs for pair in run)
    return "".join(f"M{' '.join(part)}h.1" for part in parts)
