"""Tracking only the usable frames of a loop, and getting across its breaks.

A tracker needs each frame to be much like the one before. So it is led along a route
that crosses each break between the two frames most alike, and turns back where it must.
"""

import dataclasses
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from ..cine import Cine
from ..errors import EchowallError
from ..timeline import State, Timeline
from ..timeline.thumbnails import WallPatterns, active_blocks, sample, thumbnails
from ..track import Motion, Track
from .start import Start

# How many frames on either side of a break are compared, and how much correlation a
# crossing may give up to save that many.
_REACH, _DETOUR = 128, 0.1
# Two steps lose up to this many times the correlation that one does.
_TWO_STEPS = 4
# The frames from which the moving part of the picture is told.
_SAMPLED = 16


@dataclasses.dataclass(frozen=True, eq=False)
class _InOrder:
    """A loop's frames in the order of a route, without a copy."""

    frames: Any
    route: np.ndarray

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.route), *self.frames.shape[1:]

    @property
    def dtype(self) -> np.dtype:
        return self.frames.dtype

    def __getitem__(self, step: int) -> np.ndarray:
        return self.frames[int(self.route[step])]


def on_usable_frames(
    cine: Cine, start: Start, run: Callable[[Cine, Start], dict[str, Any]]
) -> Track:
    """Make a track from the fields that a tracker gives for the usable frames."""
    frame = _key_frame(cine.timeline, start)
    timeline = cine.timeline.seen_from(frame)
    if timeline.usable.all() and not timeline.breaks:
        return Track.of(cine, **run(cine, start))
    route, visits = _route(cine, timeline, frame)
    led = cine.replace(
        frames=_InOrder(cine.frames, route),
        times=None,
        known_tissue=cine.tissue,
        known_timeline=Timeline.unbroken(len(route)),
    )
    if cine.times is not None and len(route) > 1:
        interval = np.median(np.diff(cine.times[timeline.usable]))
        times = interval * np.arange(len(route))
        led = led.replace(times=times, timing_source=cine.timing_source)
    fields = run(led, dataclasses.replace(start, frame=int(visits[frame])))
    return Track.of(cine, **_spread(fields, timeline, route, visits))


def _key_frame(timeline: Timeline, start: Start) -> int:
    """The usable frame that shows the start's picture, or the nearest to a dark one."""
    frame = start.frame
    if start.method and timeline.states[frame] <= State.FROZEN:
        return int(timeline.seen_from(frame).sources()[frame])
    usable = np.flatnonzero(timeline.usable)
    nearest = int(usable[np.abs(usable - frame).argmin()])
    if start.endo_points is not None:
        raise EchowallError(
            f"Frame {frame} is {timeline.reason(frame)}, so no wall can be followed "
            f"from it. Place the points on a clear frame, such as {nearest}."
        )
    return nearest


def _route(cine: Cine, timeline: Timeline, frame: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the frames in the order to visit them, and each one's step.

    That is its step on the one pass through its run from end to end.
    """
    runs = timeline.runs()
    own = next(number for number, run in enumerate(runs) if frame in run)
    route, visits = runs[own].tolist(), np.zeros(len(cine), int)
    likeness = _Likeness(cine, np.flatnonzero(timeline.usable))
    visits[runs[own]] = range(len(route))
    for side in (runs[own + 1 :], [run[::-1] for run in reversed(runs[:own])]):
        for run in side:
            route += _crossing(
                likeness, route[: -_REACH - 1 : -1], run[:_REACH].tolist()
            )
            visits[run] = len(route) + np.arange(len(run))
            route += run.tolist()
        route, visits = route[::-1], len(route) - 1 - visits
    return np.array(route), visits


class _Likeness:
    """Correlates the anatomy in a loop's frames."""

    def __init__(self, cine: Cine, usable: np.ndarray) -> None:
        self._cine, self._usable = cine, usable

    def between(self, first: list[int], second: list[int]) -> np.ndarray:
        patterns = self._anatomy.patterns(self._thumbnails(first + second))
        return self._anatomy.correlations(
            patterns[: len(first)], patterns[len(first) :]
        )

    @cached_property
    def _anatomy(self) -> WallPatterns:
        small = self._thumbnails(sample(self._usable, _SAMPLED).tolist())
        return WallPatterns(active_blocks(small))

    def _thumbnails(self, frames: list[int]) -> np.ndarray:
        cine = self._cine
        return thumbnails(cine.recording.read, [cine.first_frame + n for n in frames])


def _crossing(alike: _Likeness, behind: list[int], ahead: list[int]) -> list[int]:
    """Return the frames that lead from ``behind[0]`` to ``ahead[0]`` in small steps."""
    if min(len(behind), len(ahead)) > 1:
        # A replay of whole beats leads straight on, and then needs no search.
        near = 1 - alike.between([behind[0], ahead[1]], [ahead[0], behind[1]])
        if near[0, 0] <= _TWO_STEPS * max(near[0, 1], near[1, 0]):
            return []
    likeness = alike.between(behind, ahead)
    likeness -= _DETOUR / _REACH * np.indices(likeness.shape).sum(axis=0)
    leave, enter = np.unravel_index(likeness.argmax(), likeness.shape)
    return behind[1 : leave + 1] + ahead[enter:0:-1]


def _spread(
    fields: dict[str, Any], timeline: Timeline, route: np.ndarray, visits: np.ndarray
) -> dict[str, Any]:
    """Give each frame the walls from the step of the route that `visits` names."""
    visits, epi, motion = visits[timeline.sources()], fields["epi"], fields["motion"]
    return fields | {
        "endo": fields["endo"][visits],
        "epi": None if epi is None else epi[visits],
        "confidence": fields["confidence"][visits] * timeline.shown[:, np.newaxis],
        "key_frames": tuple(route[list(fields["key_frames"])]),
        "timeline": timeline,
        "motion": motion and _spread_motion(motion, timeline, route, visits),
        "diagnostics": {
            name: array[visits] if len(array) == len(route) else array
            for name, array in fields["diagnostics"].items()
        },
    }


def _spread_motion(
    motion: Motion, timeline: Timeline, route: np.ndarray, visits: np.ndarray
) -> Motion:
    links = route[motion.links]
    apart = links[:, 0] != links[:, 1]
    others = np.flatnonzero(~timeline.usable)
    ties = np.column_stack([timeline.sources()[others], others])
    return Motion(
        motion.walls[visits],
        np.concatenate([links[apart], ties]),
        np.concatenate(
            [motion.link_variance[apart], np.ones((len(ties), motion.walls.shape[2]))]
        ),
        np.where(timeline.usable, motion.frame_variance[visits], np.inf),
    )
