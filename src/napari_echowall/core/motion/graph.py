"""The whole loop at once: least squares over motion measured between frames."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from ..contours.spline import even_positions

# Uncertainty varies slowly along a wall, so this many sets of weights, blended
# from one to the next, serve all its points.
_WEIGHT_SETS = 8


def solve_offsets(
    links: np.ndarray,
    link_variance: np.ndarray,
    frame_variance: np.ndarray,
    held: dict[int, np.ndarray],
    closed: bool,
    misfits: np.ndarray | None = None,
) -> np.ndarray:
    """Find how far to move the contours of every frame.

    Minimises, for each point, the sum over links (i, j) of
    ``|x[j] - x[i] - misfit|^2 / link_variance`` and over frames of
    ``|x[t]|^2 / frame_variance``, with the `held` frames fixed.

    Parameters
    ----------
    links : (L, 2) array of int
    link_variance : (L, N) array
    frame_variance : (T,) array
    held : dict of int to (W, N, 2) array
        The offsets of the frames that may not give way; at least one.
    closed : bool
    misfits : (L, W, N, 2) array, optional
        Each link's measured motion less the contours' present one.

    Returns
    -------
    offsets : (T, W, N, 2) array
    """
    count, fixed = len(frame_variance), np.stack(list(held.values()))
    offsets = np.zeros((count, *fixed.shape[1:]))
    free = np.setdiff1d(np.arange(count), list(held))
    if len(free):
        signs = np.tile([-1.0, 1.0], len(links))
        starts = np.arange(0, links.size + 1, 2)
        incidence = sparse.csr_array(
            (signs, links.ravel(), starts), (len(links), count)
        )
        known = incidence[:, list(held)] @ fixed.reshape(len(held), -1)
        wanted = (0 if misfits is None else misfits) - known.reshape(
            -1, *fixed.shape[1:]
        )
        unknown = incidence[:, free]
        pull = sparse.diags_array(1 / frame_variance[free])
        for blend in _blends(link_variance.shape[1], closed):
            points = np.flatnonzero(blend)
            weighted = unknown.T * (blend.sum() / (link_variance @ blend))
            target = wanted[:, :, points].reshape(len(links), -1)
            solution = splu((weighted @ unknown + pull).tocsc()).solve(
                weighted @ target
            )
            part = solution.reshape(len(free), -1, len(points), 2)
            offsets[np.ix_(free, range(part.shape[1]), points)] += (
                part * blend[points, np.newaxis]
            )
    offsets[list(held)] = fixed
    return offsets


def _blends(count: int, closed: bool) -> np.ndarray:
    """Overlapping triangles along the wall that sum to one at every point."""
    place = even_positions(_WEIGHT_SETS, count, closed)
    apart = np.abs(place - np.arange(_WEIGHT_SETS)[:, np.newaxis])
    if closed:
        apart = np.minimum(apart, _WEIGHT_SETS - apart)
    blends = np.maximum(1 - apart, 0)
    return blends[blends.any(axis=1)]
