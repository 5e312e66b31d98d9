"""Where the mitral valve lies on a cavity's outline, and whether it has one.

Outlines are (N, 2) rings of evenly spaced points with square pixels, anticlockwise.
"""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ..contours import geometry

# A valve takes 10 to 30 % of a long-axis outline; these leave a margin.
_SHORTEST_VALVE, _LONGEST_VALVE = 0.07, 0.36
_CORNER_REACH = 0.025
"""The part of the outline, on each side, over which a corner's angle is taken."""
_SQUARE_CORNER = np.radians(60)


class Valve(NamedTuple):
    """The hinges' indices: the valve runs from `start` round to `stop`."""

    start: int
    stop: int
    likely: bool
    """Whether the outline looks like a long-axis view rather than a ring."""


def valve_from_gap(bare: np.ndarray) -> Valve | None:
    """Find the valve as the longest stretch with no myocardium beside it."""
    if not bare.any() or bare.all():
        return None
    shift = int(bare.argmin())
    runs, _ = ndimage.label(np.roll(bare, -shift))
    run = np.flatnonzero(runs == 1 + np.bincount(runs)[1:].argmax()) + shift
    if not _SHORTEST_VALVE < len(run) / len(bare) < 0.5:
        return None
    return Valve(run[0] % len(bare), run[-1] % len(bare), True)


def valve_from_shape(outline: np.ndarray) -> Valve:
    """Find the valve as a straight stretch between two corners, facing the apex."""
    count = len(outline)
    points = outline @ np.array([1, 1j])
    reach = round(_CORNER_REACH * count)
    ahead, behind = np.roll(points, -reach) - points, points - np.roll(points, reach)
    turn = np.angle(ahead * behind.conj())

    corners = np.flatnonzero(turn == ndimage.maximum_filter1d(turn, 3, mode="wrap"))
    start, stop = (grid.ravel() for grid in np.meshgrid(corners, corners))
    span = (stop - start) % count
    fits = (span > _SHORTEST_VALVE * count) & (span < _LONGEST_VALVE * count)
    if not fits.any():
        return Valve(int(turn.argmax()), int(turn.argmax() + count // 5) % count, False)
    start, stop, span = start[fits], stop[fits], span[fits]

    chord = points[stop] - points[start]
    across = ((points - points[start, None]) * (np.abs(chord) / chord)[:, None]).imag
    on_valve = (np.arange(count) - start[:, None]) % count < span[:, None]
    bulge = np.abs(across * on_valve).max(axis=1) / np.abs(chord)
    # A side wall is also straight between two corners, but has little behind it.
    depth = across.max(axis=1) / across.max()
    sharpness = np.minimum(turn[start], turn[stop])
    best = np.argmax(sharpness + (turn[start] + turn[stop]) / 4 + 2 * depth - 6 * bulge)

    width = np.abs(chord[best])
    straight = bulge[best] < 0.015 + 1 / width  # give or take a pixel
    narrow, wide = geometry.ellipse_axes(outline)
    # The more a cavity looks cut off, the less long it need be. An oblique short
    # axis is oval, and a flattened septum is straight but has blunt corners.
    least = (1.0 if sharpness[best] > _SQUARE_CORNER else 1.3) if straight else 1.75
    return Valve(int(start[best]), int(stop[best]), bool(wide > least * narrow))
