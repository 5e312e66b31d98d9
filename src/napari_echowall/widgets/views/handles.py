"""From a dozen handles to a smooth change of the whole contour.

A handle's position is an index along the wall, so it follows its tissue
from frame to frame.
"""

import numpy as np

from ...core.contours import geometry
from ...core.errors import EchowallError

_SPANS = 12
_FEWEST = 4
_UNMOVED = 0.01  # Pixels. A Shapes layer rounds to float32.


def even_positions(count: int, closed: bool) -> np.ndarray:
    """Return the usual handles on a wall of `count` points; one sits on the apex."""
    if closed:
        return np.linspace(0, count, _SPANS, endpoint=False).round().astype(int)
    return np.linspace(0, count - 1, _SPANS + 1).round().astype(int)


def unmoved(before: np.ndarray, after: np.ndarray) -> bool:
    """Tell whether two lists of vertices are the same."""
    return before.shape == after.shape and np.allclose(before, after, 0, _UNMOVED)


def reshape(
    wall: np.ndarray, closed: bool, positions: np.ndarray, vertices: np.ndarray
) -> tuple[np.ndarray, np.ndarray] | None:
    """Bend an (N, 2) wall to follow its handles, which the user left at `vertices`.

    Returns
    -------
    wall, positions
        The wall's N points moved, and the handles, with any that was added or
        removed. None if the vertices are not these handles at all.
    """
    handles = wall[positions]
    extra = len(vertices) - len(handles)
    if extra == 0:
        (moved,) = np.nonzero(np.abs(vertices - handles).max(axis=1) > _UNMOVED)
        if len(moved) == 1:
            return _splice(wall, closed, positions, vertices, positions[moved[0]])
        return wall + _spread(vertices - handles, positions, wall, closed), positions
    longer, shorter = (vertices, handles) if extra > 0 else (handles, vertices)
    for index in range(len(longer)):
        if unmoved(np.delete(longer, index, axis=0), shorter):
            if extra < 0:
                return _without_handle(wall, closed, positions, index)
            return _with_handle(wall, closed, positions, vertices[index], index)
    return None


def _with_handle(
    wall: np.ndarray,
    closed: bool,
    positions: np.ndarray,
    vertex: np.ndarray,
    index: int,
) -> tuple[np.ndarray, np.ndarray]:
    if not closed and index in (0, len(positions)):
        # A vertex beyond a hinge is the new hinge.
        place = positions[-1 if index else 0]
    else:
        free = np.setdiff1d(np.arange(len(wall)), positions)
        if not len(free):
            raise EchowallError("Every point of this wall has a handle already.")
        nearest = geometry.project(vertex[np.newaxis], wall, closed)[1][0]
        place = free[np.abs(free - nearest).argmin()]
    positions = np.union1d(positions, [place])
    handles = wall[positions]
    handles[positions == place] = vertex
    return _splice(wall, closed, positions, handles, place)


def _without_handle(
    wall: np.ndarray, closed: bool, positions: np.ndarray, index: int
) -> tuple[np.ndarray, np.ndarray]:
    if len(positions) <= _FEWEST:
        raise EchowallError(f"A contour needs at least {_FEWEST} handles.")
    if not closed and index in (0, len(positions) - 1):
        raise EchowallError("The handle on a hinge cannot be removed. Drag it instead.")
    kept = np.delete(positions, index)
    handles = wall[kept]
    return _splice(wall, closed, kept, handles, positions[index])


def _splice(
    wall: np.ndarray,
    closed: bool,
    positions: np.ndarray,
    handles: np.ndarray,
    place: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Put the spline through the handles in place of the wall round `place`.

    Between the neighbouring handles no ripple of the tracker's is left, and beyond
    the next but one nothing moves.
    """
    around = _knots(positions, wall, closed)
    sites = np.append(np.arange(len(wall)), place)
    if closed:
        sites = (sites - positions[0]) % len(wall) + positions[0]
    rank = np.interp(sites, around, np.arange(len(around)))
    spans = np.abs(rank[:-1] - rank[-1])
    spans = np.minimum(spans, len(positions) - spans) if closed else spans
    share = np.sin(np.pi / 2 * np.clip(2 - spans, 0, 1))[:, np.newaxis] ** 2
    return wall + share * (_spread(handles, positions, wall, closed) - wall), positions


def _spread(
    values: np.ndarray, positions: np.ndarray, wall: np.ndarray, closed: bool
) -> np.ndarray:
    """Interpolate a value at each handle to every point of the wall."""
    from scipy.interpolate import CubicSpline  # Slow to import, so not with the dock.

    knots = _knots(positions, wall, closed)
    values = geometry.with_closing_point(values, closed)
    ends = "periodic" if closed else "natural"
    return CubicSpline(knots, values, bc_type=ends)(np.arange(len(wall)))


def _knots(positions: np.ndarray, wall: np.ndarray, closed: bool) -> np.ndarray:
    return np.append(positions, positions[0] + len(wall)) if closed else positions
