"""Scale and timing, as loops and tracks both carry them."""

import dataclasses
from collections.abc import Sized
from typing import Any, Self

import numpy as np

from .errors import EchowallError

PLAYBACK = "video playback"
"""The timing source of a video's own timestamps, which need not be true time."""

_GAP = 1.75
"""A step this many times the usual one has lost frames; jitter stays below 1.5."""


class Calibrated(Sized):
    """What follows from spacing, aspect and times, for `Cine` and `Track` alike."""

    spacing: tuple[float, float] | None
    aspect: float
    times: np.ndarray | None
    timing_source: str | None

    @property
    def pixel_size(self) -> np.ndarray:
        """(row, col) step in `unit`. Points times this have their true shape."""
        return np.array(self.spacing or (self.aspect, 1.0))

    @property
    def unit(self) -> str:
        """The unit of length: "mm", or "px" (column widths) with no scale."""
        return "px" if self.spacing is None else "mm"

    @property
    def true_times(self) -> np.ndarray | None:
        """`times`, unless they are only a video's playback time."""
        return None if self.timing_source == PLAYBACK else self.times

    @property
    def frame_rate(self) -> float | None:
        """Frames a second according to `times`, true or not, dropped ones included."""
        if self.times is None or len(self.times) < 2:
            return None
        return float(_ticks(self.times)[-1] / (self.times[-1] - self.times[0]))

    def calibrated(
        self,
        spacing: tuple[float, float] | float | None = None,
        frame_rate: float | None = None,
    ) -> Self:
        """Return a copy with the user's own scale, or true frames a second.

        `spacing` is (row, col) in mm. One number gives square pixels, unless only
        their shape was known: it is then their width, and the shape is kept.
        `frame_rate` sets the clock's speed; gaps where frames were dropped remain.
        """
        changes: dict[str, Any] = {}
        if self.spacing is None and spacing is not None and np.ndim(spacing) == 0:
            width = _checked_spacing(spacing)[1]
            spacing = (width * self.aspect, width)
        if spacing is not None:
            changes.update(spacing=spacing)
            if hasattr(self, "spacing_source"):
                changes.update(spacing_source=None)
        if frame_rate is not None:
            times = regular_times(len(self), frame_rate)
            if self.times is not None and len(self) > 1:
                times = _ticks(self.times) / frame_rate
            changes.update(times=times, timing_source=None)
        return self.replace(**changes)

    def replace(self, **changes: Any) -> Self:
        """Return a copy with some attributes changed."""
        return dataclasses.replace(self, **changes)  # type: ignore[type-var]

    def _check_calibration(self, frame_count: int) -> None:
        spacing = None if self.spacing is None else _checked_spacing(self.spacing)
        aspect = spacing[0] / spacing[1] if spacing else self.aspect
        if not 0 < aspect < np.inf:
            raise EchowallError(
                f"The pixel aspect is {aspect}. Give a pixel's height over its width."
            )
        times = None if self.times is None else _checked_times(self.times, frame_count)
        source = None if times is None else self.timing_source or "given"
        vars(self).update(
            spacing=spacing, aspect=float(aspect), times=times, timing_source=source
        )


def regular_times(frame_count: int, frame_rate: float) -> np.ndarray:
    """Return the times, in seconds, of evenly spaced frames."""
    if not 0 < frame_rate < np.inf:
        raise EchowallError(
            f"The frame rate is {frame_rate}. Give a positive number of frames a "
            "second, or leave it out."
        )
    return np.arange(frame_count) / frame_rate


def _ticks(times: np.ndarray) -> np.ndarray:
    """Return times in frame intervals from the first, counting the dropped frames."""
    steps = np.diff(times)
    is_gap = steps >= _GAP * np.quantile(steps, 0.25, method="lower")
    counts = np.where(is_gap, np.rint(steps / steps[~is_gap].mean()), 1)
    whole = np.cumsum([0, *counts])
    exact = (times - times[0]) * whole[-1] / (times[-1] - times[0])
    # Containers round their stamps. More than a frame off is a real change of pace.
    return whole if np.abs(exact - whole).max() < 1 else exact


def _checked_spacing(spacing: Any) -> tuple[float, float]:
    refusal = EchowallError(
        f"The spacing is {spacing}. Give positive millimetres a pixel as (row, col), "
        "or leave it out."
    )
    try:
        row, col = np.broadcast_to(np.asarray(spacing, dtype=float), 2)
    except (TypeError, ValueError):
        raise refusal from None
    if not (0 < row < np.inf and 0 < col < np.inf):
        raise refusal
    return float(row), float(col)


def _checked_times(times: Any, frame_count: int) -> np.ndarray:
    try:
        seconds = np.array(times, dtype=float)
    except (TypeError, ValueError):
        raise EchowallError("The times are not numbers. Give seconds.") from None
    if seconds.shape != (frame_count,):
        raise EchowallError(
            f"There are {seconds.size} times for {frame_count} frames. Give one time "
            "in seconds for each frame."
        )
    if not (np.isfinite(seconds).all() and (np.diff(seconds) > 0).all()):
        raise EchowallError("The times must be finite and rise from frame to frame.")
    seconds.flags.writeable = False
    return seconds
