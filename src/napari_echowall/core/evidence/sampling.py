"""Which frames of a loop a network looks at, and through which windows."""

import dataclasses
import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from ..contours import geometry
from ..series import prominent_minima
from .maps import Evidence, Viewfinder

# A window follows the heart in steps of this share of its side, so that one
# window serves a whole beat and the network's small errors stay the same in it.
_WINDOW_STEP = 0.16
# A turn in the cavity's size counts from this share of its range, and of its radius.
_PROMINENCE, _JITTER = 0.3, 0.02
# The last frame repeats a turn that lies within this share of the travel before it.
_CLOSE = 0.25


def worth_a_look(wall: np.ndarray, travel: float) -> np.ndarray:
    """Return the frames of a (T, N, 2) wall that show something new.

    They are its ends, those where the cavity is largest and smallest in each beat, and
    enough between them that it moves about `travel` radii at most to the next.
    """
    size = geometry.radius(wall)
    depth = max(_PROMINENCE * np.ptp(size), _JITTER * size[0])
    turns = [frame for way in (1, -1) for frame in prominent_minima(way * size, depth)]
    steps = np.sqrt((np.diff(wall, axis=0) ** 2).sum(axis=-1).mean(axis=-1))
    path = np.append(0, np.cumsum(steps)) / (travel * size[0])
    chosen = sorted({0, *turns})
    if len(chosen) == 1 or path[-1] - path[chosen[-1]] > _CLOSE:
        chosen.append(len(wall) - 1)
    marks = [
        start + (stop - start) * part / math.ceil(stop - start)
        for start, stop in pairwise(path[chosen].tolist())
        for part in range(1, math.ceil(stop - start))
    ]
    return np.unique([*chosen, *path.searchsorted(marks)])


class Watcher:
    """Gives the evidence of any frame, through a window that stays with the heart."""

    def __init__(self, viewfinder: Viewfinder, shifts: np.ndarray) -> None:
        """`shifts` is (T, 2): how far the heart lies from where `viewfinder` has it."""
        self._first, self._step = viewfinder, _WINDOW_STEP * viewfinder.window.side
        self._steps = np.rint(shifts / self._step).astype(int)
        self._viewfinder = lru_cache(maxsize=4)(self._moved)

    def look(self, frame: int, sides: Sequence[bool]) -> Evidence:
        return self._viewfinder(*self._steps[frame]).look(frame, sides=sides)

    def _moved(self, *steps: int) -> Viewfinder:
        first = self._first
        if not any(steps):
            return first
        centre = first.window.centre + np.multiply(steps, self._step)
        window = dataclasses.replace(first.window, centre=centre)
        return Viewfinder(first.network, first.cine, window)
