"""Point-to-point correspondence between contours, and keeping two walls apart."""

import numpy as np

from . import geometry, spline
from .order import order_points

_DENSE = 512
# The thinnest wall allowed, in ventricle radii: 1.5 mm in an adult.
_THINNEST = 0.05
# How far a user may slide points along the wall (RMS, in radii) and keep their order.
_SLIDE = 0.15


def curve_through(points: np.ndarray, closed: bool, count: int) -> np.ndarray:
    """Return `count` even points on the wall through ordered clicks.

    Three clicks on a ring give their circle.
    """
    if not closed or len(points) > 3:
        return spline.through_points(points, closed, count)
    sides = points[1:] - points[0]
    spoke = complex(*np.linalg.solve(2 * sides, (sides**2).sum(axis=1)))
    sense = np.sign(geometry.signed_area(points))
    circle = spoke * (1 - np.exp(2j * np.pi * sense * np.arange(count) / count))
    return points[0] + np.stack([circle.real, circle.imag], axis=1)


def correspond(reference: np.ndarray, points: np.ndarray, closed: bool) -> np.ndarray:
    """Return the wall through `points`, sampled to pair with (N, 2) `reference`.

    The points may come in any number, order or direction. Each result point lies
    the same fraction of the way along as its partner does, unless `points`
    already pairs with `reference` about as well, when it is returned as it is.
    """
    clicks, _ = order_points(points, closed)
    if len(clicks) == 3 and not closed:
        return _by_landmarks(reference, clicks)
    curve = curve_through(clicks, closed, _DENSE)
    if geometry.signed_area(curve) * geometry.signed_area(reference) < 0:
        curve = curve[::-1]
    arc = spline.arc_lengths(reference, closed)
    places = arc[: len(reference)] / arc[-1] * (_DENSE if closed else _DENSE - 1)
    starts = np.arange(_DENSE if closed else 1)[:, np.newaxis]
    trials = spline.at_positions(curve[np.newaxis], starts + places, closed)
    misfits = (trials - reference).var(axis=1).sum(axis=1)
    same_count = points.shape == reference.shape
    allowed = 1.5 * misfits.min() + (_SLIDE * geometry.radius(reference)) ** 2
    if same_count and (points - reference).var(axis=0).sum() <= allowed:
        return points
    return trials[misfits.argmin()]


def keep_apart(
    endo: np.ndarray, epi: np.ndarray, closed: bool, move_endo: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Push one of two paired (..., N, 2) walls, by default the outer, off the other."""
    held = epi if move_endo else endo
    normals = geometry.normals(held, closed)
    thinnest = _THINNEST * geometry.radius(endo)[..., np.newaxis]
    thickness = ((epi - endo) * normals).sum(axis=-1)
    push = np.maximum(thinnest - thickness, 0)[..., np.newaxis] * normals
    return (endo - push, epi) if move_endo else (endo, epi + push)


def uncross(walls: np.ndarray, closed: bool, pixel_size: np.ndarray) -> None:
    """Push any epicardium of (T, W, N, 2) image walls off the endocardium, in place."""
    if walls.shape[1] == 2:
        endo, epi = walls.swapaxes(0, 1) * pixel_size
        walls[:, 1] = keep_apart(endo, epi, closed)[1] / pixel_size


def _by_landmarks(reference: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """Map an open contour affinely so that it has these hinges and this apex."""
    own = reference[geometry.landmark_indices(reference)]
    if geometry.signed_area(own) * geometry.signed_area(landmarks) < 0:
        landmarks = landmarks[::-1]
    mapping = np.linalg.solve(own[1:] - own[0], landmarks[1:] - landmarks[0])
    return landmarks[0] + (reference - own[0]) @ mapping
