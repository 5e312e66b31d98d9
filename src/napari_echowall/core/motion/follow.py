"""Carry walls through a whole loop by speckle motion, anchored against drift."""

import dataclasses
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..cine import Cine
from ..track import Motion
from ..work import BATCH, Progress, both_ways, map_in_order, stage
from .anchors import match_pairs, match_returns
from .confidence import rate_points
from .links import Links
from .matcher import Matcher, Matches
from .phases import find_partners
from .walls import WallBands

# Each run under way holds its templates, so only this many start at once.
_RUNS_AT_ONCE = 16
# Errors of successive steps share their cause, so they add up faster than
# independent ones would.
_DRIFT = 4.0


class Followed(NamedTuple):
    """The result of `follow`."""

    motion: Motion
    """The walls on every frame, as material points in image pixels, and the links."""
    confidence: np.ndarray
    """(T, N), from 0 to 1."""


@dataclasses.dataclass
class _Run:
    """Frames that are followed one by one, from one whose pose is known."""

    frames: np.ndarray
    pose: np.ndarray
    steps: list[Matches] = dataclasses.field(default_factory=list)
    matcher: Matcher | None = None
    done: int = 0

    @property
    def remaining(self) -> int:
        return len(self.frames) - 1 - self.done

    def advance(self, walls: WallBands) -> int:
        matcher = self.matcher or Matcher(walls, self.pose)
        steps = matcher.through(self.frames[self.done : self.done + BATCH + 1])
        self.steps.append(steps._replace(variance=_DRIFT * steps.variance))
        self.done += len(steps.ends)
        self.matcher = matcher if self.remaining else None
        return len(steps.ends)

    def poses(self, end: np.ndarray | None) -> np.ndarray:
        """Add up the steps, and spread evenly whatever they miss a known `end` by."""
        shifts = [self.pose[np.newaxis], *(steps.shift for steps in self.steps)]
        poses = np.concatenate(shifts).cumsum(axis=0)
        if end is not None:
            poses += np.multiply.outer(np.linspace(0, 1, len(poses)), end - poses[-1])
        return poses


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
    model = WallBands(cine, walls, closed, frame)
    anchors: list[Matches] = []
    sides: list[list[_Run]] = []
    for frames, part in both_ways(frame, len(cine), stage(progress, 0, 0.25)):
        starts = {0: model.rest}
        if anchor:
            poses_at_returns, found = match_returns(model, frames, workers, part)
            starts |= poses_at_returns
            anchors += found
        spans = pairwise([*starts, len(frames) - 1])
        sides.append([_Run(frames[a : b + 1], starts[a]) for a, b in spans])
    runs = sides[0] + sides[1]
    _advance_all(model, runs, workers, stage(progress, 0.25, 0.8))

    poses = np.zeros((len(cine), *model.rest.shape))
    for side in sides:
        ends: list[np.ndarray | None] = [run.pose for run in side[1:]]
        for run, end in zip(side, [*ends, None], strict=True):
            poses[run.frames] = run.poses(end)
    moved = model.displacement(poses)
    pairs: list[tuple[int, int]] = []
    for side in sides:
        for earlier, later in pairwise(side):
            pairs += find_partners(moved[:, 0], later.frames, earlier.frames)
    anchors += match_pairs(model, poses, pairs, workers, stage(progress, 0.8, 1))
    steps = [each for run in runs for each in run.steps]
    # A loop of one frame has no step.
    steps = steps or [Matcher(model, model.rest).through(np.array([frame]))]
    links = Links.of(Matches.joined(steps + anchors), model)
    if anchors:
        moved = links.reconcile(moved, frame, closed)

    followed = walls + moved * model.grid.step
    on_tissue = cine.is_tissue(followed[:, 0])
    variance = links.variance * model.grid.step.prod()
    return Followed(
        Motion(followed, links.ends, variance, np.full(len(cine), np.inf)),
        rate_points(links, moved, model, on_tissue, frame),
    )


def _advance_all(
    model: WallBands, runs: list[_Run], workers: int | None, progress: Progress
) -> None:
    total, done = sum(run.remaining for run in runs), 0
    while waiting := [run for run in runs if run.remaining][:_RUNS_AT_ONCE]:
        for count in map_in_order(lambda run: run.advance(model), waiting, workers):
            done += count
            progress(done / total)
