"""The line and the calipers on the loop, and the M-mode picture."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ..core.cine import Cine
from ..core.colours import WALL_COLOURS
from ..core.function import Measurement
from ..core.function.calipers import placed_calipers
from ..core.function.line_picture import WALL_OF_BORDER, line_picture
from ..core.track import RELIABLE, Track
from .overlay import overlay_figure

_LINE, _CALIPER = "#7dff9b", "white"
_MOST_BEATS, _MOST_CALIPER_FRAMES = 5, 6


def marked_overlay(
    track: Track,
    cine: Cine | None,
    frames: Mapping[int, str],
    result: Measurement,
    line: Measurement | None,
    labels: Any = None,
    **values: Any,
) -> Figure:
    """Draw `overlay_figure` with the line, and with the frames that have calipers."""
    at, calipers = placed_calipers(result.settings)
    others = [frame for frame in np.unique(at).tolist() if frame not in frames]
    frames = {**frames, **{f: f"frame {f}" for f in others[:_MOST_CALIPER_FRAMES]}}
    figure = overlay_figure(track, cine, frames, labels, **values)
    for axes, frame in zip(figure.axes, frames, strict=True):
        if line is not None and line.line is not None:
            axes.plot(*line.line.T[::-1], "--", color=_LINE, lw=0.9)
        for number in np.flatnonzero(at == frame):
            cols, rows = calipers[number].T[::-1]
            axes.plot(cols, rows, "+-", color=_CALIPER, lw=0.8)
            axes.text(cols[1], rows[1], f" {number + 1}", color=_CALIPER, clip_on=True)
    return figure


def m_mode_figure(track: Track, line: Measurement, cine: Cine | None = None) -> Figure:
    """Draw the M-mode picture of a few beats, with the walls on it.

    Parameters
    ----------
    track : Track
    line : Measurement
        From `measure_line` on that track.
    cine : Cine, optional
        The loop that was tracked. Without it the background is black.

    Returns
    -------
    figure : matplotlib.figure.Figure
    """
    frames, beats = range(len(track)), line.beats
    if len(beats) > _MOST_BEATS:
        first = min((*line.averaged.index, 0)[0], len(beats) - _MOST_BEATS - 1)
        start, last = beats["ed_frame"].iloc[[first, first + _MOST_BEATS]]
        frames = range(start, last + 1)
    cine = None if cine is None else track.check_loop(cine)
    greys, depths, borders, unit = line_picture(track, line, cine, frames)

    figure = Figure((9.5, 3.4))
    figure.subplots_adjust(0.07, 0.15, 0.99, 0.92)
    axes = figure.subplots()
    box = frames.start - 0.5, frames.stop - 0.5, *depths[::-1]
    brightest = np.percentile(greys, 99.8) or 1
    axes.imshow(
        greys,
        "gray",
        vmax=brightest,
        extent=box,
        aspect="auto",
        interpolation="bilinear",
    )
    sure = line.frames["confidence"].to_numpy()[frames] >= RELIABLE
    for border, wall in zip(borders, WALL_OF_BORDER, strict=True):
        axes.plot(frames, border, ".", color=WALL_COLOURS[wall], ms=2)
        axes.plot(frames, np.where(sure, border, np.nan), color=WALL_COLOURS[wall])
    for phase in ("ed", "es"):
        for frame in filter(frames.__contains__, beats[f"{phase}_frame"].tolist()):
            axes.plot(
                [frame] * 4, borders[:, frame - frames.start], "_-", c=_LINE, lw=1
            )
            axes.text(frame, depths[0], phase.upper(), ha="center", va="bottom", size=9)
    axes.set(xlim=box[:2], ylim=box[2:], xlabel="Frame")
    axes.set_ylabel(f"Along the line ({unit})")
    return figure
