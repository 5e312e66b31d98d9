"""Find the walls' bands of speckle in other frames, coarse to fine."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from . import kernels
from .band import COARSE, CONTROLS, FINE, Level, Patches
from .pyramid import read_pyramids
from .walls import WallBands

# Templates forget their past as the wall moves this many working pixels, so that
# their memory spans the same part of a beat at any frame rate.
_MEMORY = 1.7
# How much of its last step a wall is expected to repeat.
_MOMENTUM = 0.6
# Frames that are read at once: few enough to stay in the processor's cache.
_STACK = 8


class Matches(NamedTuple):
    """How the walls moved over L links. The uncertainty is the endocardium's."""

    ends: np.ndarray
    """(L, 2) source and target frames."""
    shift: np.ndarray
    """(L, W, 2K) displacement of the control points."""
    variance: np.ndarray
    """(L, N) variance of each point's displacement, in squared working pixels."""
    mismatch: np.ndarray
    """(L, S) for each fine patch, from 0 where one shift stands out to 1 for none."""
    grey: np.ndarray
    """(L, S) the level in the middle of each fine patch."""

    @classmethod
    def joined(cls, parts: Sequence["Matches"]) -> "Matches":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class Matcher:
    """Follows the bands from frame to frame. For one thread at a time.

    Parameters
    ----------
    bands : WallBands
    pose : (W, 2K) array
        Where they lie on the first frame.
    expected : (W, 2K) array, optional
        Their likeliest shift into the second.
    slack : float
        A factor on the prior's SD.
    """

    def __init__(
        self,
        bands: WallBands,
        pose: np.ndarray,
        expected: np.ndarray | None = None,
        slack: float = 1.0,
    ) -> None:
        self._bands, self._pose, self._started = bands, pose.copy(), False
        self._expected = np.array(bands.rest if expected is None else expected)
        self._precisions = [precision / slack**2 for precision in bands.precisions]
        self._levels = [
            (
                _level(COARSE, bands.patches[0], wall),
                _level(FINE, bands.patches[1], wall),
            )
            for wall in range(len(pose))
        ]
        self._factor = np.empty((2 * CONTROLS + 2, 2 * CONTROLS))
        self._scratch = np.empty_like(bands.each_axis), np.empty(2 * FINE.along)

    def through(self, frames: np.ndarray) -> Matches:
        """Follow the walls from the first of `frames`, where they lie, to the last."""
        bands, count = self._bands, len(frames) - 1
        widths = len(bands.basis), 2 * FINE.along, 2 * FINE.along
        matches = Matches(
            np.array([frames[:-1], frames[1:]]).T,
            np.empty((count, *bands.rest.shape)),
            *(np.zeros((count, width)) for width in widths),
        )
        for start in range(self._started, len(frames), _STACK):
            stack = frames[start : start + _STACK]
            images = read_pyramids(bands.grid, stack, bands.black)
            for index in range(len(stack)):
                if start + index:
                    self._step(images, index, matches, start + index - 1)
                else:
                    for levels, pose in zip(self._levels, self._pose, strict=True):
                        kernels.remember(levels, 0, images, index, pose, 1.0)
        self._started = True
        return matches

    def _step(
        self, images: tuple[np.ndarray, ...], index: int, matches: Matches, link: int
    ) -> None:
        """Match one of `images`, and blend its patches into the templates."""
        bands, expected, shifts = self._bands, self._expected, matches.shift[link]
        solved, unused = self._scratch
        for wall, levels in enumerate(self._levels):
            # The epicardium is led by the endocardium, so it needs no coarse search.
            pose, shift, first = self._pose[wall], shifts[wall], wall
            if wall:
                expected[1] += bands.outward @ (shifts[0] - expected[0])
            shift[:] = expected[wall]
            prior = expected[wall], self._precisions[wall]
            mismatch = unused if wall else matches.mismatch[link]
            kernels.find(
                levels, first, images, index, pose, prior, self._factor, shift, mismatch
            )
            if not wall:
                kernels.describe(
                    self._factor,
                    bands.each_axis,
                    levels[1][2][3],
                    solved,
                    matches.variance[link],
                    matches.grey[link],
                )
            pose += shift
            distance = math.sqrt(shift.dot(shift) / CONTROLS + 0.1)
            rate = 1 - math.exp(-distance / _MEMORY)
            kernels.remember(levels, first, images, index, pose, rate)
        expected[0] = _MOMENTUM * shifts[0]
        if len(shifts) > 1:
            expected[1] = bands.outward @ expected[0]


def _level(level: Level, patches: Patches, wall: int) -> kernels.LevelState:
    count, size = len(patches.basis), 2 * level.reach + 1
    return (
        (level.scale, level.power, level.search_sds),
        (patches.sites[wall], *patches[1:]),
        np.zeros((4, count, len(patches.taper)), np.float32),
        (
            np.empty((count, size, size), np.float32),
            np.empty(count),
            np.empty((2, size)),
        ),
    )
