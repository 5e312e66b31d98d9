"""How far each frame's scan-lines must slide to look like the loop's own."""

import numpy as np
from scipy import ndimage

from .scanlines import RADIUS, ScanLines, stretched

# Profiles are matched at half their resolution, this many samples either way.
_STEPS = np.arange(-10, 11)
SHIFTS = _STEPS.astype(np.float32) * 2 / RADIUS
"""The outward shifts that are tried, in epicardial radii."""
# How much of each line is matched: samples into the cavity, and beyond the wall.
_INSIDE, _BEYOND = 12, 5
# The independent samples in that much, and a mismatch too small to matter.
_FREEDOM, _NEGLIGIBLE = 3.0, 0.1
_OUTLIERS = 0.01


def match_profiles(profiles: np.ndarray, lines: ScanLines, frame: int) -> np.ndarray:
    """Return the (T, 2, M, shifts) likelihood of each wall's shift along each line.

    `profiles` is (T, M, K / 2): brightness along `lines`, averaged in pairs. The
    template is a mean of the frames most like `frame`.
    """
    count = profiles.shape[2]
    # Blurred a little, less half of the shading, which stays with the probe.
    identity = np.eye(count, dtype=np.float32)
    band = ndimage.gaussian_filter1d(identity, 0.7)
    band -= 0.5 * ndimage.uniform_filter1d(band, 21)
    bright = stretched(profiles, profiles[frame]) @ band
    apart = ((bright - bright[frame]) ** 2).mean(axis=(1, 2))
    weights = np.exp(-np.minimum(apart / (np.sort(apart)[len(apart) // 4] + 1e-9), 30))
    template = np.tensordot(weights / weights.sum(), bright, 1)

    # Squared differences, expanded so that all shifts are two matrix products.
    windows = _windows(lines, count)
    slid = identity[np.clip(np.arange(count) + _STEPS[:, np.newaxis], 0, count - 1)]
    pairs = np.einsum("sij,wi->ijws", slid, windows).reshape(count, count, -1)
    crossed = bright.swapaxes(0, 1) @ np.tensordot(template, pairs, 1)
    mismatch = bright**2 @ pairs.sum(axis=0) - 2 * crossed.swapaxes(0, 1)
    mismatch = mismatch.reshape(*bright.shape[:2], 2, -1).swapaxes(1, 2)
    mismatch = np.maximum(mismatch + (windows @ template.T**2)[..., np.newaxis], 0)

    usual = mismatch[..., np.abs(_STEPS) <= 2].min(axis=-1).mean(axis=0)
    mismatch += (usual / 2 + _NEGLIGIBLE**2)[..., np.newaxis]
    return (mismatch.min(axis=-1, keepdims=True) / mismatch) ** _FREEDOM + _OUTLIERS


def _windows(lines: ScanLines, count: int) -> np.ndarray:
    """(2, count) weights on the samples round each wall, out to mid-wall."""
    endo, epi = lines.walls[:, 0] / 2
    middle, sample = (endo + epi) / 2, np.arange(count) + 0.5
    spans = (endo - _INSIDE, middle + 2), (middle - 2, epi + _BEYOND)
    windows = np.clip([np.minimum(sample - a, b - sample) for a, b in spans], 0, 2)
    return (windows / windows.sum(axis=1, keepdims=True)).astype(np.float32)
