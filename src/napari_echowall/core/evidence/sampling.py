"""Which frames of a loop a network looks at, and through which windows."""

import dataclasses
import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from ..cine import Cine
from ..contours import geometry
from ..series import prominent_minima
from .maps import BOTH, Evidence, Viewfinder
from .network import Network
from .window import Window

# A window follows the heart in steps of this share of its side, so that one
# window serves a whole beat and the network's small errors stay the same in it.
_WINDOW_STEP = 0.16
# A turn in the cavity's size counts from this share of its range, and of its radius.
_PROMINENCE, _JITTER = 0.3, 0.02


def worth_a_look(wall: np.ndarray, travel: float) -> np.ndarray:
    """Return the frames of a (T, N, 2) wall that show something new.

    They are its first and last, those where the cavity is largest and smallest in each
    beat, and enough between them that it moves at most `travel` radii to the next.
    """
    size = geometry.radius(wall)
    depth = max(_PROMINENCE * np.ptp(size), _JITTER * size[0])
    turns = [frame for way in (1, -1) for frame in prominent_minima(way * size, depth)]
    chosen = sorted({0, len(wall) - 1, *turns})
    steps = np.sqrt((np.diff(wall, axis=0) ** 2).sum(axis=-1).mean(axis=-1))
    path = np.append(0, np.cumsum(steps)) / (travel * size[0])
    marks = [
        start + (stop - start) * part / math.ceil(stop - start)
        for start, stop in pairwise(path[chosen].tolist())
        for part in range(1, math.ceil(stop - start))
    ]
    return np.unique([*chosen, *path.searchsorted(marks)])


class Watcher:
    """Gives the evidence of any frame, through a window that stays with the heart."""

    def __init__(
        self,
        network: Network,
        cine: Cine,
        window: Window,
        shifts: np.ndarray,
    ) -> None:
        """`shifts` is (T, 2): how far the heart lies from where `window` has it."""
        self._network, self._cine, self._window = network, cine, window
        self._steps = np.rint(shifts / (_WINDOW_STEP * window.side)).astype(int)
        self._viewfinder = lru_cache(maxsize=4)(self._make_viewfinder)

    def look(self, frame: int, sides: Sequence[bool] = BOTH) -> Evidence:
        return self._viewfinder(*self._steps[frame]).look(frame, sides=sides)

    def _make_viewfinder(self, *steps: int) -> Viewfinder:
        centre = self._window.centre + np.multiply(
            steps, _WINDOW_STEP * self._window.side
        )
        window = dataclasses.replace(self._window, centre=centre)
        return Viewfinder(self._network, self._cine, window)
