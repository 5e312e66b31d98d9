"""From maps of log odds to walls. Points are on square pixels."""

import numpy as np
from scipy import ndimage

from ..contours import geometry, spline
from ..contours.boundary import outer_boundary
from ..track import POINT_COUNT
from .maps import ENDO, EPI, Evidence

# In pixels of the maps, where a wall is about four thick.
_SMALLEST_AREA, _INTO_WALL = 6, 2.0
_DENSE = 2 * POINT_COUNT


def borders(
    logits: np.ndarray, offsets: np.ndarray, most: int = 1
) -> tuple[np.ndarray, np.ndarray]:
    """Find where (N, K) outward profiles of log odds leave their region.

    Returns the `most` places nearest to offset zero, as (N, most) with NaN for none,
    and their standard deviations: those of the logistic curves that fit there.
    """
    inside = logits > 0
    line, k = np.nonzero(inside[:, :-1] > inside[:, 1:])
    before = logits[line, k]
    scale = (offsets[1] - offsets[0]) / (before - logits[line, k + 1])
    places = offsets[k] + before * scale
    nearest = np.lexsort((np.abs(places), line))
    rank = np.arange(len(line)) - line.searchsorted(line)
    found = np.full((2, len(logits), max(most, rank.max(initial=0) + 1)), np.nan)
    found[:, line, rank] = places[nearest], np.pi / 3**0.5 * scale[nearest]
    return found[0, :, :most].copy(), found[1, :, :most].copy()


def outline(
    evidence: Evidence, region: int, around: np.ndarray | None = None
) -> np.ndarray | None:
    """Return the border of a region's largest part, or of the part `around` a point."""
    window, size = evidence.window, evidence.size
    mask = evidence.logits[region] > 0
    if around is not None:
        parts, _ = ndimage.label(mask)
        place = np.rint(window.to_pixels(around, size)).astype(int).clip(0, size - 1)
        mask &= parts == parts[tuple(place)]
    if np.count_nonzero(mask) < _SMALLEST_AREA:
        return None
    ring = spline.resample(window.from_pixels(outer_boundary(mask), size), True, _DENSE)
    ring = ndimage.gaussian_filter1d(ring, 1.5, axis=0, mode="wrap")
    normals = geometry.normals(ring, True)
    offsets = np.linspace(-2, 2, 9) * window.side / size
    moves, _ = borders(evidence.along(region, ring, normals, offsets), offsets)
    return ring + np.nan_to_num(moves) * normals


def long_axis_wall(evidence: Evidence, region: int = ENDO) -> np.ndarray | None:
    """Return the wall of the ventricle or the `ATRIUM`, from hinge to hinge."""
    ring = outline(evidence, region)
    if ring is None:
        return None
    down = evidence.window.axes[0] * (1 if region == ENDO else -1)
    ring = ring if geometry.signed_area(ring) < 0 else ring[::-1]
    ring = np.roll(ring, -np.argmin(ring @ down), axis=0)
    # The mitral ring has no muscle behind it for the ventricle, and the ventricle's
    # cavity behind it for the atrium.
    reach = _INTO_WALL * evidence.window.side / evidence.size
    behind = ring + reach * geometry.normals(ring, True)
    bare = (
        evidence.at(EPI, behind) < 0
        if region == ENDO
        else evidence.at(ENDO, behind) > 0
    )
    bare[: _DENSE // 4] = bare[-_DENSE // 4 :] = False
    runs, _ = ndimage.label(bare)
    base = np.flatnonzero(runs == 1 + np.bincount(runs, minlength=2)[1:].argmax())
    if len(base) < 4:
        return None
    wall = np.concatenate([ring[base[-1] + 2 :], ring[: base[0] - 1]])
    # Networks round the corners, so the walls are carried on to the ring's line.
    middle = ring[base[len(base) // 6 : len(base) - len(base) // 6]]
    across = np.linalg.svd(middle - middle.mean(axis=0))[2][1]
    ends = wall[[0, -1]]
    hinges = ends - np.outer((ends - middle.mean(axis=0)) @ across, across)
    return spline.resample(np.vstack([hinges[0], wall, hinges[1]]), False, POINT_COUNT)
