"""Carry walls through a whole loop by speckle motion, anchored against drift."""

import dataclasses
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..cine import Cine
from ..track import Motion
from ..work import Progress, map_in_order, stage
from .band import CONTROLS, Match
from .confidence import rate_points
from .graph import solve_offsets
from .phases import Likeness, find_partners, find_returns
from .walls import Walls

# Frames that one task handles, which bounds the wait for a cancellation.
_BATCH = 48
# Frames of different beats may differ this much more than neighbours do.
_BEAT_SLACK = 1.5
# Errors of successive steps share their cause, so they add up faster than
# independent ones would.
_DRIFT = 4.0


class Followed(NamedTuple):
    """The result of `follow`."""

    motion: Motion
    """The walls on every frame, as material points in image pixels, and the links."""
    confidence: np.ndarray
    """(T, N), from 0 to 1."""


class _Link(NamedTuple):
    source: int
    target: int
    match: Match


@dataclasses.dataclass
class _Run:
    """Frames that are followed one by one, from one whose pose is known."""

    frames: np.ndarray
    pose: np.ndarray
    links: list[_Link] = dataclasses.field(default_factory=list)
    matchers: list = dataclasses.field(default_factory=list)

    @property
    def remaining(self) -> int:
        return len(self.frames) - 1 - len(self.links)

    def advance(self, walls: Walls) -> int:
        start = len(self.links)
        if not start:
            self.matchers = walls.remember(walls.read(self.frames[0]), self.pose)
        for source, target in pairwise(self.frames[start : start + _BATCH + 1]):
            last = self.links[-1].match.shift if self.links else walls.rest
            match = walls.step(self.matchers, target, last)
            match = match._replace(variance=_DRIFT * match.variance)
            self.links.append(_Link(source, target, match))
        if not self.remaining:
            self.matchers = []
        return len(self.links) - start


def follow(
    cine: Cine,
    walls: np.ndarray,
    closed: bool,
    frame: int = 0,
    *,
    anchor: bool = True,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Followed:
    """Follow the tissue under one frame's walls through the loop, both ways.

    Each frame is matched with the one before. Once a beat, the frame most like
    the key frame is matched with it directly, and a few more frames with the
    same phase of the beat before. One least-squares fit then reconciles them all.

    Parameters
    ----------
    cine : Cine
    walls : (W, N, 2) array
        The endocardium, then any epicardium, in image pixels.
    closed : bool
        Whether the walls are rings.
    frame : int
        The frame on which they lie.
    anchor : bool
        Whether to match frames of different beats.
    workers : int, optional
    progress : callable, optional

    Returns
    -------
    followed : Followed
    """
    model = Walls(cine, walls, closed, frame)
    directions = [np.arange(frame, len(cine)), np.arange(frame, -1, -1)]
    anchors: list[_Link] = []
    runs: list[list[_Run]] = []
    for frames in directions:
        starts = {0: model.rest}
        if anchor:
            share = (len(runs) > 0) * len(directions[0]) / (len(cine) + 1)
            part = stage(
                progress, 0.2 * share, 0.2 * (share + len(frames) / (len(cine) + 1))
            )
            starts |= _match_returns(model, frames, anchors, workers, part)
        stops = [*list(starts)[1:], len(frames) - 1]
        runs.append(
            [
                _Run(frames[start : stop + 1], pose)
                for (start, pose), stop in zip(starts.items(), stops, strict=True)
            ]
        )
    every_run = [run for side in runs for run in side]
    _advance_all(model, every_run, workers, stage(progress, 0.2, 0.8))

    poses = np.zeros((len(cine), *model.rest.shape))
    for run in every_run:
        shifts = [model.rest, *(link.match.shift for link in run.links)]
        poses[run.frames] = run.pose + np.cumsum(shifts, axis=0)
    steps = [link for run in every_run for link in run.links]
    moved = model.displacement(poses)
    if anchors:
        moved = _reconcile(model, moved, steps + anchors, frame, closed)
        pairs = [
            pair
            for side in runs
            for earlier, later in pairwise(side)
            for pair in find_partners(moved[:, 0], later.frames, earlier.frames)
        ]
        anchors += map_in_order(
            lambda pair: _match_partners(model, moved, *pair),
            pairs,
            workers,
            stage(progress, 0.8, 0.95),
        )
        moved = _reconcile(model, moved, steps + anchors, frame, closed)

    links = steps + anchors
    ends, shifts, variance = _stack(links, model)
    found = walls + moved * model.grid.step
    confidence = rate_points(
        ends,
        variance / model.radius**2,
        np.array([link.match.mismatch for link in links]).reshape(variance.shape),
        (shifts - np.diff(moved[ends], axis=1)[:, 0])[:, 0] / model.radius,
        cine.is_tissue(found[:, 0]),
        frame,
    )
    stage(progress, 0, 1)(1.0)
    in_pixels = variance * model.grid.step.prod()
    return Followed(
        Motion(found, ends, in_pixels, np.full(len(cine), np.inf)), confidence
    )


def _match_returns(
    model: Walls,
    frames: np.ndarray,
    anchors: list[_Link],
    workers: int | None,
    progress: Progress,
) -> dict[int, np.ndarray]:
    """Add links to the returns to ``frames[0]``; give their poses by place in `frames`."""
    if len(frames) < 2:
        return {}
    key = model.read(frames[0])
    likeness = Likeness(key, model.bands[0].wall, model.radius, model.tissue)
    batches = np.array_split(frames, -(-len(frames) // _BATCH))
    compared = [
        item
        for batch in map_in_order(
            lambda batch: [likeness.compare(model.read(index)) for index in batch],
            batches,
            workers,
            progress,
        )
        for item in batch
    ]
    at_key = model.remember(key, model.rest)
    poses: dict[int, np.ndarray] = {}
    previous, at_previous = 0, at_key
    for place in find_returns(np.array([difference for difference, _ in compared])):
        pyramid = model.read(frames[place])
        drifted = model.rest + np.repeat(compared[place][1], CONTROLS)
        match = _match_directly(model, at_key, pyramid, drifted)
        anchors.append(_Link(frames[0], frames[place], match))
        poses[place] = match.shift
        if previous:
            near = model.find(
                at_previous, pyramid, match.shift - poses[previous], _BEAT_SLACK
            )
            anchors.append(_Link(frames[previous], frames[place], near))
        previous, at_previous = place, model.remember(pyramid, match.shift)
        progress(1.0)
    return poses


def _match_directly(model, matchers, pyramid, drifted) -> Match:
    return model.find(matchers, pyramid, drifted, _BEAT_SLACK)


def _match_partners(model: Walls, moved: np.ndarray, source: int, target: int) -> _Link:
    fitted = model.bands[0].to_controls @ moved[[source, target]]
    start, stop = fitted.swapaxes(-1, -2).reshape(2, *model.rest.shape)
    matchers = model.remember(model.read(source), start)
    return _Link(source, target, model.find(matchers, model.read(target), stop - start))


def _advance_all(
    model: Walls, runs: list[_Run], workers: int | None, progress: Progress
) -> None:
    total, done = sum(run.remaining for run in runs), 0
    # A few runs at a time, since each one under way holds its templates.
    while waiting := [run for run in runs if run.remaining][:16]:
        for count in map_in_order(lambda run: run.advance(model), waiting, workers):
            done += count
            progress(done / total)


def _stack(links: list[_Link], model: Walls) -> tuple[np.ndarray, ...]:
    """Return the links' (L, 2) frames, (L, W, N, 2) motion and (L, N) variance."""
    ends = np.array([link[:2] for link in links], int).reshape(-1, 2)
    shifts = np.array([link.match.shift for link in links])
    variance = np.array([link.match.variance for link in links])
    return (
        ends,
        model.displacement(shifts.reshape(-1, *model.rest.shape)),
        variance.reshape(-1, len(model.bands[0].wall)),
    )


def _reconcile(
    model: Walls, moved: np.ndarray, links: list[_Link], frame: int, closed: bool
) -> np.ndarray:
    ends, shifts, variance = _stack(links, model)
    misfits = shifts - np.diff(moved[ends], axis=1)[:, 0]
    unseen = np.full(len(moved), np.inf)
    held = {frame: -moved[frame]}
    return moved + solve_offsets(ends, variance, unseen, held, closed, misfits)
