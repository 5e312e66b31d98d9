"""Correct each frame's walls by how its scan-lines match the loop's own.

Speckle motion is precise from frame to frame, but drifts, and stalls where the wall
drops out. Each wall of each frame therefore gets a smooth radial correction, found
for the whole loop at once. Lengths are in epicardial radii.
"""

import numpy as np
from scipy import linalg

from .matching import SHIFTS

# A correction's SD: its change between frames, alone and as a share of the motion
# between them, and its size.
_WANDER, _SLIP, _SIZE = 0.004, 0.5, 0.15
# SDs of how the ring differs from the start frame's: in elongation, in evenness of
# thickness, and in the wall's area as a share.
_ELONGATION, _UNEVENNESS, _AREA = 0.018, 0.03, 0.1
# Frames tell something new once the wall has moved this far.
_FRESH = 0.05
_SEARCH_SDS = (0.2, 0.1, 0.05)
_TERMS = 5
# Both walls mostly slip together, and in size and place more than in shape.
_WALK = np.linalg.inv(np.kron([[1.3, 0.7], [0.7, 0.9]], np.diag([1, 1, 1, 0.36, 0.36])))


def align(walls: np.ndarray, likelihood: np.ndarray, frame: int) -> np.ndarray:
    """Return the walls, corrected on every frame but one.

    Parameters
    ----------
    walls : (T, 2, N, 2) array
        On square pixels, anticlockwise from the top.
    likelihood : (T, 2, M, shifts) array
        Of each wall's `SHIFTS` along each scan-line.
    frame : int
        The frame whose walls are right.
    """
    spokes = walls - walls[:, :1].mean(axis=2, keepdims=True)
    reach = np.hypot(spokes[..., 0], spokes[..., 1])
    outward, size = spokes / reach[..., np.newaxis], reach[frame, 1].mean()
    steps = np.diff(walls[:, 0], axis=0) / size
    moves = np.sqrt(2 * (steps**2).mean(axis=(1, 2)))
    freshness = np.clip(moves.mean() / _FRESH, 0.05, 1)

    waves, on_points = _waves(likelihood.shape[2]), _waves(walls.shape[2])
    products = np.einsum("mi,mj->mij", waves, waves)
    information, pull = _shape_prior(reach / size @ np.linalg.pinv(on_points).T, frame)
    offsets = np.zeros(likelihood.shape[:-1])
    for sd in _SEARCH_SDS:
        precision, force = _as_gaussian(likelihood, offsets, sd)
        blocks = information.copy()
        for wall, part in enumerate([slice(_TERMS), slice(_TERMS, None)]):
            blocks[:, part, part] += np.tensordot(precision[:, wall], products, 1)
        forces = pull + (force @ waves).reshape(len(walls), -1)
        terms = _smooth(freshness * blocks, freshness * forces, moves, frame)
        offsets = terms @ waves.T

    # Taking the first harmonic as a shift of the ring keeps points on their tissue.
    radial = terms @ on_points.T
    shift = -terms[:, :, 1:3].mean(axis=1)[:, np.newaxis, np.newaxis]
    radial -= (outward * shift).sum(axis=-1)
    return walls + size * (shift + outward * radial[..., np.newaxis])


def _waves(count: int) -> np.ndarray:
    """(count, 5) harmonics round the ring: size, two of shift, two of elongation."""
    angle = 2 * np.pi * np.arange(count) / count
    waves = [wave(k * angle) for k in (1, 2) for wave in (np.cos, np.sin)]
    return np.stack([np.ones(count), *waves], axis=1)


def _as_gaussian(
    likelihood: np.ndarray, offsets: np.ndarray, sd: float
) -> tuple[np.ndarray, np.ndarray]:
    """The precision and pull that `likelihood` adds to a Gaussian round `offsets`."""
    near = SHIFTS - offsets[..., np.newaxis].astype(np.float32)
    near = np.exp(np.maximum(near * near * np.float32(-0.5 / sd**2), -30))
    powers = SHIFTS[:, np.newaxis] ** np.arange(3, dtype=np.float32)
    moments = np.stack([near * likelihood @ powers, near @ powers])
    mean = moments[..., 1] / moments[..., 0]
    variance = np.maximum(moments[..., 2] / moments[..., 0] - mean**2, 0) + 1e-4
    precision = np.maximum(1 / variance[0] - 1 / variance[1], 0)
    force = precision * offsets + (mean[0] - mean[1]) / variance[0]
    # Neighbouring lines share their speckle, so each counts as half.
    return precision / 2, force / 2


def _shape_prior(terms: np.ndarray, frame: int) -> tuple[np.ndarray, np.ndarray]:
    """The information and pull that keep (T, 2, 5) harmonics like those of `frame`."""
    one = np.eye(_TERMS)
    rows = np.vstack(
        [
            np.kron([0.5, 0.5], one[3:]) / _ELONGATION,
            np.kron([-1, 1], one[1:]) / _UNEVENNESS,
        ]
    )
    information = rows.T @ rows
    pull = (terms[frame] - terms).reshape(len(terms), -1) @ information
    area = np.diff(terms[:, :, 0] ** 2)
    slope = np.kron(terms[:, :, 0] * (-2, 2), one[0]) / (area[frame] * _AREA)
    pull += slope * (1 - area / area[frame]) / _AREA
    information += np.eye(2 * _TERMS) / _SIZE**2
    return information + slope[:, :, np.newaxis] * slope[:, np.newaxis], pull


def _smooth(
    information: np.ndarray, pull: np.ndarray, moves: np.ndarray, frame: int
) -> np.ndarray:
    """Solve for (T, 2, 5) corrections that wander little, and are 0 on `frame`."""
    count, size = pull.shape
    ties = np.pad(1 / (_WANDER**2 + (_SLIP * moves) ** 2), 1)[:, np.newaxis, np.newaxis]
    diagonal = information + (ties[:-1] + ties[1:]) * _WALK
    diagonal[frame] += 1e12 * np.eye(size)
    # The block-tridiagonal system, stored by diagonals.
    columns = np.concatenate([diagonal, -ties[1:] * _WALK, 0 * diagonal], axis=1)
    column = np.arange(size)
    banded = columns[:, column + np.arange(2 * size)[:, np.newaxis], column]
    banded = banded.swapaxes(0, 1).reshape(2 * size, -1)
    return linalg.solveh_banded(banded, pull.ravel(), lower=True).reshape(count, 2, -1)
