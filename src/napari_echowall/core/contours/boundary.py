"""Outlines of masks and distances to them, fast enough for every frame of a loop."""

import numpy as np

from ..work import kernel
from .geometry import with_closing_point

_BLOCK = 16


def outer_boundary(mask: np.ndarray) -> np.ndarray:
    """Return the (N, 2) outline of the largest region of a non-empty boolean mask.

    It joins the middles of the region's pixel edges, anticlockwise on screen.
    """
    padded = np.zeros((mask.shape[0] + 2, mask.shape[1] + 2), np.uint8)
    padded[1:-1, 1:-1] = mask
    pixels = np.count_nonzero(mask)
    path = np.empty((4 * pixels, 2))
    start, stop = _follow_boundaries(padded, pixels, path)
    return path[start:stop] - 1


def distances(points: np.ndarray, contour: np.ndarray, closed: bool) -> np.ndarray:
    """Distance from each of (..., M, 2) points to its own (..., N, 2) contour."""
    line = with_closing_point(contour, closed)
    rows, cols = (np.array(points[..., k], "f4", order="C", ndmin=2) for k in (0, 1))
    squared = np.full(rows.shape, np.inf, "f4")
    _nearest(rows, cols, np.array(line, "f4", order="C", ndmin=3), squared)
    return np.sqrt(squared, dtype=float).reshape(points.shape[:-1])


@kernel
def _follow_boundaries(
    image: np.ndarray, pixels: int, path: np.ndarray
) -> tuple[int, int]:
    """Walk round each region with it on the left; return the largest one's span."""
    used, best_start, best_stop, best_area = 0, 0, 0, 0
    for top in range(1, image.shape[0] - 1):
        for left in range(1, image.shape[1] - 1):
            if image[top, left] != 1 or image[top, left - 1] != 0:
                continue
            # (down, right) points out of the region, across the edge being walked.
            row, col, down, right = top, left, 0, -1
            start, area = used, 0
            while True:
                path[used, 0], path[used, 1] = row + down / 2, col + right / 2
                used += 1
                area += right * col + (right > 0)
                if right < 0:
                    image[row, col] = 2
                if image[row - right, col + down] == 0:
                    down, right = -right, down
                elif image[row - right + down, col + down + right] == 0:
                    row, col = row - right, col + down
                else:
                    row, col = row - right + down, col + down + right
                    down, right = right, -down
                if row == top and col == left and right < 0:
                    break
            if area > best_area:
                best_start, best_stop, best_area = start, used, area
            if 2 * best_area > pixels:
                return best_start, best_stop
    return best_start, best_stop


@kernel
def _nearest(
    rows: np.ndarray, cols: np.ndarray, lines: np.ndarray, squared: np.ndarray
) -> None:
    zero, one = np.float32(0), np.float32(1)
    for k in range(len(lines)):
        line = lines[k]
        for first in range(0, rows.shape[1], _BLOCK):
            block = slice(first, first + _BLOCK)
            rs, cs, best = rows[k][block], cols[k][block], squared[k][block]
            # Neighbouring points lie close together, so most edges are too far
            # from all of them to matter.
            r, c = rs[len(rs) // 2], cs[len(rs) // 2]
            spread, nearest = zero, np.float32(np.inf)
            for m in range(len(rs)):
                spread = max(
                    spread, (rs[m] - r) * (rs[m] - r) + (cs[m] - c) * (cs[m] - c)
                )
            for n in range(0, len(line), 8):
                row, col = line[n, 0] - r, line[n, 1] - c
                nearest = min(nearest, row * row + col * col)
            reach = np.sqrt(nearest) + np.float32(2.001) * np.sqrt(spread)
            for n in range(len(line) - 1):
                top, left = line[n, 0], line[n, 1]
                down, right = line[n + 1, 0] - top, line[n + 1, 1] - left
                limit = reach + abs(down) + abs(right)
                if max(abs(top - r), abs(left - c)) > limit:
                    continue
                scale = np.float32(1 / (down * down + right * right + 1e-24))
                # With points innermost there is no reduction, so this vectorises.
                for m in range(len(rs)):
                    row, col = rs[m] - top, cs[m] - left
                    along = min(max((row * down + col * right) * scale, zero), one)
                    row, col = row - along * down, col - along * right
                    best[m] = min(best[m], row * row + col * col)
