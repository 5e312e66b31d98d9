"""Put clicks in order, and tell a ring from a line that runs hinge to hinge."""

import numpy as np

from ..errors import EchowallError
from .geometry import edge_lengths, ellipse_axes

# Length over width. Short-axis rings stay under the first, and most long-axis
# cavities are over the second.
_ROUND, _LONG = 1.35, 1.5
_MOST_CLICKS = 40


def order_points(points: np.ndarray, closed: bool | None) -> tuple[np.ndarray, bool]:
    """Return (N, 2) clicks on square pixels in order along the wall, and `closed`.

    Clicks that are already in order keep it. With ``closed=None``, three points
    are an open contour, and more are judged by their shape and the gap in them.
    """
    points, returned = _distinct(points)
    if closed is None and returned:
        closed = True
    if len(points) == 3:
        apex = 1 if closed else (edge_lengths(points, True).argmin() + 2) % 3
        return np.roll(points, 1 - apex, axis=0), bool(closed)

    spokes = points - points.mean(axis=0)
    around = points[np.argsort(np.arctan2(*spokes.T))]
    around = _shortened(around)
    perimeter, shortest = (edge_lengths(p, True).sum() for p in (points, around))
    in_order = bool(perimeter <= shortest * (1 + 1e-9))
    ring = points if in_order else around
    if closed:
        return ring, True

    _, axes = np.linalg.eigh(spokes.T @ spokes)
    width, length = map(float, ellipse_axes(ring))
    elongation = length / width
    edges = np.roll(ring, -1, axis=0) - ring
    # The mitral line runs across the cavity, and is the widest such gap.
    gaps = np.abs(edges @ axes[:, 0]) if elongation > _ROUND else np.hypot(*edges.T)
    base = int(gaps.argmax())
    if in_order and gaps[base] < 1.5 * gaps[-1]:
        base = len(ring) - 1
    line = np.roll(ring, -1 - base, axis=0)
    if closed is None and _is_ring(line, elongation, width):
        return ring, True
    return line, False


def _distinct(points: np.ndarray) -> tuple[np.ndarray, bool]:
    """Drop double clicks; also tell whether the last click returned to the first."""
    size = np.ptp(points, axis=0).max() if len(points) else 0.0
    cells = np.rint(points / (1e-3 * size + 1e-9))
    kept = np.sort(np.unique(cells @ (1, 1j), return_index=True)[1])
    if len(kept) < 3:
        raise EchowallError(
            f"A contour needs at least 3 different points, and there are {len(kept)}. "
            "Click a hinge, the apex and the other hinge, or more points on the wall."
        )
    spread = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
    if spread[1] < 0.05 * spread[0]:
        raise EchowallError(
            "The points lie on one straight line, so they enclose nothing. Place "
            "them along the wall, round the cavity."
        )
    return points[kept], bool((cells[0] == cells[-1]).all())


def _shortened(ring: np.ndarray) -> np.ndarray:
    """Move single points to where they lengthen a ring least, until none gains.

    In a narrow cavity, the bearing from the middle puts points on the wrong wall.
    """
    if len(ring) > _MOST_CLICKS:
        return ring
    count, own = len(ring), np.eye(len(ring), dtype=bool)
    before, after = (np.arange(count) - 1), (np.arange(count) + 1) % count
    while True:
        apart = np.linalg.norm(ring[:, np.newaxis] - ring, axis=-1)
        edges = apart[range(count), after]
        # What each point adds where it is, and would add on each other edge.
        present = edges[before] + edges - apart[before, after]
        gains = present[:, np.newaxis] - (apart + apart[:, after] - edges)
        gains[own | own[before]] = 0
        point, edge = divmod((gains / apart.max(axis=1)[:, None]).argmax(), count)
        if gains[point, edge] < 1e-9 * apart.max():
            return ring
        places = np.arange(count, dtype=float)
        places[point] = edge + 0.5
        ring = ring[places.argsort()]


def _is_ring(line: np.ndarray, elongation: float, width: float) -> bool:
    *steps, gap = edge_lengths(line, True)
    usual, longest = gap / np.median(steps), gap / max(steps)
    if gap < 0.3 * width:
        return True
    if elongation < _ROUND and (usual < 1.35 or longest < 1.15):
        return True
    if elongation > 1.8 or (elongation > _LONG and 4 < len(line) < 10):
        return False
    if len(line) > 4 and longest > 1 and usual > (1.2 if elongation > _ROUND else 1.9):
        return False
    raise EchowallError(
        "These points could be a ring or a line from hinge to hinge. Say which: "
        "closed=True for a short-axis view, closed=False for a long-axis one."
    )
