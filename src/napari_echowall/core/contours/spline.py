"""Smooth curves through points, even resampling, and the B-spline basis."""

from functools import cache

import numpy as np

from .geometry import edge_lengths, with_closing_point

_DENSITY = 8


def through_points(points: np.ndarray, closed: bool, count: int) -> np.ndarray:
    """Return `count` evenly spaced points on a cubic spline through ordered points."""
    from scipy.interpolate import CubicSpline  # Slow to import; measuring needs none.

    knots = arc_lengths(points, closed)
    ends = "periodic" if closed else "natural"
    curve = CubicSpline(knots, with_closing_point(points, closed), bc_type=ends)
    dense = curve(np.linspace(0, knots[-1], _DENSITY * count, endpoint=not closed))
    return resample(dense, closed, count)


def resample(contour: np.ndarray, closed: bool, count: int) -> np.ndarray:
    """Return `count` points evenly spaced along an (N, 2) polyline, from its first."""
    arc = arc_lengths(contour, closed)
    wanted = np.linspace(0, arc[-1], count, endpoint=not closed)
    return at_positions(contour, np.interp(wanted, arc, np.arange(len(arc))), closed)


def arc_lengths(contour: np.ndarray, closed: bool) -> np.ndarray:
    """Distance along an (N, 2) polyline to each point, and to a ring's closing one."""
    return np.concatenate([[0.0], np.cumsum(edge_lengths(contour, closed))])


def at_positions(
    contour: np.ndarray, positions: np.ndarray, closed: bool
) -> np.ndarray:
    """Interpolate (..., N, D) values at (..., M) fractional indices."""
    count = contour.shape[-2]
    positions = positions % count if closed else positions.clip(0, count - 1)
    before = positions.astype(int)
    if positions.ndim == 1:
        start, stop = (contour.take(before + k, -2, mode="wrap") for k in (0, 1))
    else:
        start, stop = (
            np.take_along_axis(contour, (before[..., np.newaxis] + k) % count, -2)
            for k in (0, 1)
        )
    return start + (positions - before)[..., np.newaxis] * (stop - start)


def between(values: np.ndarray, known: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Interpolate (F, ...) values on the rising `known` frames to those `wanted`."""
    places = np.interp(wanted, known, np.arange(len(values)))
    flat = at_positions(values.reshape(len(values), -1), places, False)
    return flat.reshape(len(places), *values.shape[1:])


@cache
def basis(count: int, controls: int, closed: bool) -> np.ndarray:
    """Return the (count, controls) uniform cubic B-spline basis at even sites."""
    if closed:
        offset = np.arange(count)[:, np.newaxis] * controls / count - range(controls)
        offset = (offset + controls / 2) % controls - controls / 2
    else:
        offset = np.linspace(1, controls - 2, count)[:, np.newaxis] - range(controls)
    reach = np.abs(offset)
    values = (np.maximum(2 - reach, 0) ** 3 - 4 * np.maximum(1 - reach, 0) ** 3) / 6
    values.flags.writeable = False
    return values


@cache
def fitting(count: int, controls: int, closed: bool) -> np.ndarray:
    """Return the matrix that fits control points to a `basis`'s sites."""
    values = np.linalg.pinv(basis(count, controls, closed))
    values.flags.writeable = False
    return values


@cache
def correlation(controls: int, closed: bool, length: float) -> np.ndarray:
    """Return the control points' squared-exponential correlation matrix.

    `length` is the correlation length, as a fraction of the wall's.
    """
    place = np.linspace(0, 1, controls, endpoint=not closed)
    apart = place[:, np.newaxis] - place
    if closed:
        apart = np.sin(np.pi * apart) / np.pi
    # A little independence keeps the matrix invertible.
    values = np.exp(-0.5 * (apart / length) ** 2) + 0.05 * np.eye(controls)
    values.flags.writeable = False
    return values


def even_positions(points: int, count: int, closed: bool) -> np.ndarray:
    """Return `count` evenly spread fractional indices along a contour of `points`."""
    return np.arange(count) * (points / count if closed else (points - 1) / (count - 1))
