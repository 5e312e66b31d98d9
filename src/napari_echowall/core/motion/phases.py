"""Find the frames at which the heart returns to a phase, with no ECG or timing.

Nothing here assumes that such frames are equal: it only picks pairs that are
alike enough for the motion between them to be measured directly.
"""

from itertools import pairwise

import numpy as np
from scipy import ndimage

from ..contours.raster import to_mask
from . import kernels
from .pyramid import Pyramid, to_level

_SCALE = 4
# How far the whole heart may have shifted, in ventricle radii.
_REACH = 0.6
# A return must be at least this fraction of the loop's swing more like the key
# frame than the frames before and after it.
_PROMINENCE = 0.3
_SHORTEST_BEAT = 4
_PARTNERS_PER_BEAT = 6


class Likeness:
    """Compares thumbnails of frames with that of the key frame's ventricle."""

    def __init__(
        self, key: Pyramid, wall: np.ndarray, radius: float, tissue: np.ndarray
    ) -> None:
        self._reach = max(round(_REACH * radius / _SCALE), 2)
        rim = max(round(0.25 * radius / _SCALE), 1)
        outline = to_level(wall, _SCALE)
        rows, cols = key.thumbnail.shape
        self._cavity = to_mask(outline, (rows, cols))
        ventricle = ndimage.binary_dilation(self._cavity, iterations=rim)
        weights = ventricle & tissue[2::_SCALE, 2::_SCALE][:rows, :cols]
        side = int(np.ptp(outline, axis=0).max()) + 2 * (rim + self._reach) + 3
        self._centre = (outline.min(axis=0) + outline.max(axis=0))[np.newaxis] // 2
        self._side = side | 1
        self._template = self._cut(key.thumbnail)
        self._weights = self._cut(weights.astype(np.float32))

    def compare(self, pyramid: Pyramid) -> tuple[float, float, np.ndarray]:
        """Return a frame's difference, its cavity's brightness, and the heart's shift."""
        size = 2 * self._reach + 1
        costs = np.empty((1, size, size), np.float32)
        window = self._cut(pyramid.thumbnail)
        kernels.compare_patches(self._template, window, self._weights, costs)
        best = np.array(divmod(int(costs.argmin()), size))
        brightness = float(pyramid.thumbnail[self._cavity].sum())
        return float(costs.min()), brightness, _SCALE * (best - self._reach)

    def _cut(self, thumbnail: np.ndarray) -> np.ndarray:
        window = np.zeros((1, self._side**2), np.float32)
        pad = self._side // 2 + 1
        padded = np.zeros(np.add(thumbnail.shape, 2 * pad), np.float32)
        padded[pad:-pad, pad:-pad] = thumbnail
        kernels.cut_windows(padded, self._centre + pad, 1.0, window)
        return window


def find_returns(differences: np.ndarray, brightness: np.ndarray) -> list[int]:
    """Pick the frames most like the first, about one a beat.

    Parameters
    ----------
    differences : (T,) array
        Each frame's difference from the first.
    brightness : (T,) array
        Each frame's brightness inside the first frame's wall.
    """
    if len(differences) <= _SHORTEST_BEAT:
        return []
    low, high = np.quantile(differences[1:], [0.05, 0.95])
    dips = _dips(differences, _PROMINENCE * (high - low))
    # A dip that stays far from the key frame's look, such as in mid-diastole or
    # where the loop ends early, is not safe to match directly.
    floor = min((differences[frame] for frame in dips), default=low)
    limit = min(floor + 0.5 * (high - floor), low + 0.6 * (high - low))
    returns = {frame for frame in dips if differences[frame] <= limit}
    # When the probe moves, no frame may look much like the first. Muscle still
    # brightens the cavity in each systole, and each beat then gets its best frame.
    swing = np.ptp(np.quantile(brightness, [0.05, 0.95]))
    for start, stop in pairwise(_dips(-brightness, _PROMINENCE * swing)):
        if not returns.intersection(range(start, stop + 1)):
            returns.add(start + int(differences[start:stop].argmin()))
    kept = [0]
    for frame in sorted(returns):
        if frame - kept[-1] >= _SHORTEST_BEAT:
            kept.append(frame)
    return kept[1:]


def _dips(curve: np.ndarray, depth: float) -> list[int]:
    """Minima that the curve falls into, and leaves unless it ends, by over `depth`."""
    dips: list[int] = []
    peak, trough, falling = 0, 0, False
    for frame, value in enumerate(curve):
        if not falling:
            peak = frame if value > curve[peak] else peak
            trough, falling = frame, value < curve[peak] - depth
        elif value < curve[trough]:
            trough = frame
        elif value > curve[trough] + depth:
            dips.append(trough)
            peak, falling = frame, False
    return [*dips, trough] if falling else dips


def find_partners(
    wall: np.ndarray, beat: np.ndarray, other: np.ndarray
) -> list[tuple[int, int]]:
    """Pair a few frames of `beat` with the frames of `other` at the same phase.

    The phase is judged from the (T, N, 2) wall's shape and how it is changing.
    Returns (frame of other, frame of beat) pairs.
    """
    if min(len(beat), len(other)) < _SHORTEST_BEAT:
        return []
    stride = max(len(beat) // _PARTNERS_PER_BEAT, 2)

    def phase(frames: np.ndarray) -> np.ndarray:
        shape = wall[frames] - wall[frames].mean(axis=1, keepdims=True)
        change = np.gradient(shape, axis=0) * stride
        return np.concatenate([shape, change], axis=1).reshape(len(frames), -1)

    ours, theirs = phase(beat)[stride::stride], phase(other)
    apart = (theirs**2).sum(axis=1) - 2 * ours @ theirs.T
    pairs = zip(other[apart.argmin(axis=1)], beat[stride::stride], strict=True)
    return [(int(first), int(second)) for first, second in pairs if first != second]
