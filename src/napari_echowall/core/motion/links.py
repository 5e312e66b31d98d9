"""Motion measured between pairs of frames, and the contours that fit it all."""

from typing import NamedTuple

import numpy as np

from ..contours import spline
from .band import FINE
from .graph import solve_offsets
from .matcher import Matches
from .walls import WallBands


class Links(NamedTuple):
    """L links as arrays, in working pixels."""

    ends: np.ndarray
    """(L, 2) source and target frames."""
    motion: np.ndarray
    """(L, W, N, 2)"""
    variance: np.ndarray
    mismatch: np.ndarray
    """(L, N) as in `Matches`, at the endocardium's points."""
    inside: np.ndarray
    outside: np.ndarray
    """(L, N) grey level on either side of it."""

    @classmethod
    def of(cls, matches: Matches, walls: WallBands) -> "Links":
        """Carry what was measured at control points and patches to the points."""
        places = spline.even_positions(FINE.along, len(walls.basis), walls.closed)
        to_points = spline.at_positions(np.eye(FINE.along), places, walls.closed).T
        mismatch, grey = (
            each.reshape(-1, 2, FINE.along) @ to_points
            for each in (matches.mismatch, matches.grey)
        )
        return cls(
            matches.ends,
            walls.displacement(matches.shift),
            matches.variance,
            mismatch.mean(axis=1),
            grey[:, 0],
            grey[:, 1],
        )

    def residuals(self, moved: np.ndarray) -> np.ndarray:
        """Return each link's motion less that of (T, W, N, 2) displacements."""
        return self.motion - (moved[self.ends[:, 1]] - moved[self.ends[:, 0]])

    def reconcile(self, moved: np.ndarray, frame: int, closed: bool) -> np.ndarray:
        """Return the displacements from `frame` that fit the links best."""
        unseen, held = np.full(len(moved), np.inf), {frame: -moved[frame]}
        return moved + solve_offsets(
            self.ends, self.variance, unseen, held, closed, self.residuals(moved)
        )
