"""Correct each frame's walls by matching its scan-lines with the loop's own.

Speckle motion is precise from frame to frame, but drifts, and stalls where the wall
drops out. Each wall of each frame therefore gets a smooth radial correction, found
for the whole loop at once. Lengths are in epicardial radii.
"""

import numpy as np
from scipy import linalg, ndimage

from .scanlines import RADIUS, ScanLines, stretched

# Profiles are matched at half their resolution, this many samples either way.
_REACH = 10
# The stretch of each line that is matched: samples into the cavity, and beyond the wall.
_INSIDE, _BEYOND = 7, 8
# The independent samples in such a stretch, and a mismatch too small to matter.
_FREEDOM, _NEGLIGIBLE = 3.0, 0.1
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


def align(
    walls: np.ndarray, lines: ScanLines, profiles: np.ndarray, frame: int
) -> np.ndarray:
    """Return the walls, corrected on every frame but one.

    Parameters
    ----------
    walls : (T, 2, N, 2) array
        On square pixels.
    lines : ScanLines
    profiles : (T, M, K / 2) array
        Brightness along `lines`, with samples averaged in pairs.
    frame : int
        The frame whose walls are right.
    """
    centre = walls[:, :1].mean(axis=2, keepdims=True)
    reach = np.linalg.norm(walls - centre, axis=-1)
    outward, size = (walls - centre) / reach[..., np.newaxis], reach[frame, 1].mean()
    likelihood = _match(profiles, lines, frame)
    moves = (
        np.sqrt((np.diff(walls[:, 0], axis=0) ** 2).sum(axis=-1).mean(axis=-1)) / size
    )
    freshness = np.clip(moves.mean() / _FRESH, 0.05, 1)

    waves, on_points = _waves(lines.count), _waves(walls.shape[2])
    information, pull = _shape_prior(reach / size @ np.linalg.pinv(on_points).T, frame)
    shifts = np.arange(-_REACH, _REACH + 1, dtype=np.float32) * 2 / RADIUS
    moments = shifts[:, np.newaxis] ** np.arange(3, dtype=np.float32)
    offsets = np.zeros(likelihood.shape[:-1])
    for sd in _SEARCH_SDS:
        # What the likelihood adds to a Gaussian round the estimate, as a Gaussian.
        near = shifts - offsets[..., np.newaxis].astype(np.float32)
        near = np.exp(np.maximum(near * near * np.float32(-0.5 / sd**2), -30))
        (mean, variance), (before, vague) = (
            _mean_and_variance(weights @ moments)
            for weights in (near * likelihood, near)
        )
        precision = np.maximum(1 / variance - 1 / vague, 0) / 2
        force = precision * offsets + (mean - before) / variance / 2
        blocks = information.copy()
        products = precision @ (waves[:, :, np.newaxis] * waves[:, np.newaxis]).reshape(
            lines.count, -1
        )
        for wall, part in enumerate([slice(_TERMS), slice(_TERMS, None)]):
            blocks[:, part, part] += products[:, wall].reshape(-1, _TERMS, _TERMS)
        forces = pull + (force @ waves).reshape(len(walls), -1)
        terms = _smooth(freshness * blocks, freshness * forces, moves, frame)
        offsets = terms @ waves.T

    # The first harmonic is a shift of the whole ring, which keeps points on their tissue.
    radial = terms @ on_points.T
    shift = -terms[:, :, 1:3].mean(axis=1)[:, np.newaxis, np.newaxis]
    radial -= (outward * shift).sum(axis=-1)
    return walls + size * (shift + outward * radial[..., np.newaxis])


def _waves(count: int) -> np.ndarray:
    """(count, 5) harmonics round the ring: size, two of shift, two of elongation."""
    turn = np.exp(2j * np.pi * np.arange(count) / count)
    return np.stack(
        [turn.real**0, turn.real, turn.imag, (turn**2).real, (turn**2).imag], 1
    )


def _match(profiles: np.ndarray, lines: ScanLines, frame: int) -> np.ndarray:
    """Return the (T, 2, M, shifts) likelihood of each wall's shift along each line."""
    count = profiles.shape[2]
    # Blurred a little, less half of the shading, which stays with the probe.
    identity = np.eye(count, dtype=np.float32)
    band = ndimage.gaussian_filter1d(identity, 0.7)
    band -= 0.5 * ndimage.uniform_filter1d(band, 21)
    bright = stretched(profiles, profiles[frame]) @ band
    apart = ((bright - bright[frame]) ** 2).mean(axis=(1, 2))
    weights = np.exp(-np.minimum(apart / (np.sort(apart)[len(apart) // 4] + 1e-9), 30))
    template = np.tensordot(weights / weights.sum(), bright, 1)

    endo, epi = lines.walls[:, 0] / 2
    middle, sample = (endo + epi) / 2, np.arange(count) + 0.5
    stretches = [(endo - _INSIDE, middle + 2), (middle - 2, epi + _BEYOND)]
    windows = np.clip(
        [np.minimum(sample - a, b - sample) / 2 for a, b in stretches], 0, 1
    )
    windows = (windows / windows.sum(axis=1, keepdims=True)).astype(np.float32)
    sources = np.clip(
        np.arange(count) + np.arange(-_REACH, _REACH + 1)[:, np.newaxis], 0, count - 1
    )
    # Squared differences, expanded so that every shift is one matrix product.
    gather = (identity[sources] * windows[:, np.newaxis, :, np.newaxis]).transpose(
        2, 3, 0, 1
    )
    gather = gather.reshape(count, count, -1)
    crossed = bright.swapaxes(0, 1) @ np.tensordot(template, gather, 1)
    mismatch = (bright**2 @ gather.sum(axis=0)) - 2 * crossed.swapaxes(0, 1)
    mismatch = mismatch.reshape(*bright.shape[:2], 2, -1).swapaxes(1, 2)
    mismatch = np.maximum(mismatch + (windows @ template.T**2)[..., np.newaxis], 0)

    least = mismatch[..., _REACH - 2 : _REACH + 3].min(axis=-1)
    mismatch += (least.mean(axis=0) / 2 + _NEGLIGIBLE**2)[..., np.newaxis]
    return (mismatch.min(axis=-1, keepdims=True) / mismatch) ** _FREEDOM + 0.01


def _mean_and_variance(moments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    mean = moments[..., 1] / moments[..., 0]
    return mean, np.maximum(moments[..., 2] / moments[..., 0] - mean**2, 0) + 1e-4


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
    # Both walls mostly slip together, and in size and place more than in shape.
    walk = np.linalg.inv(
        np.kron([[1.3, 0.7], [0.7, 0.9]], np.diag([1, 1, 1, 0.36, 0.36]))
    )
    ties = np.pad(1 / (_WANDER**2 + (_SLIP * moves) ** 2), 1)[:, np.newaxis, np.newaxis]
    diagonal = information + (ties[:-1] + ties[1:]) * walk
    diagonal[frame] += 1e12 * np.eye(size)
    columns = np.concatenate([diagonal, -ties[1:] * walk, 0 * diagonal], axis=1)
    column = np.arange(size)
    banded = columns[:, column + np.arange(2 * size)[:, np.newaxis], column]
    banded = banded.swapaxes(0, 1).reshape(2 * size, -1)
    return linalg.solveh_banded(banded, pull.ravel(), lower=True).reshape(count, 2, -1)
