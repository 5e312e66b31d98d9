"""Find the frames at which the heart returns to a phase, with no ECG or timing.

Nothing here assumes that such frames are equal: it only picks pairs that are
alike enough for the motion between them to be measured directly.
"""

from itertools import pairwise

import numpy as np
from scipy import ndimage

from ..contours.raster import to_mask
from ..grid import Grid
from ..series import prominent_minima, quantiles
from . import kernels
from .pyramid import root_compressed
from .walls import WallBands

# The ventricle's radius in a thumbnail's pixels, and their least size in working ones.
_RADIUS, _FINEST = 8, 2
# How far the whole heart may have shifted, in ventricle radii.
_REACH = 0.6
# How much of the wall outside the contour is compared, likewise.
_RIM = 0.25
# A return must be at least this fraction of the loop's swing more like the key
# frame than the frames before and after it.
_PROMINENCE = 0.3
_SHORTEST_BEAT = 4
_PARTNERS_PER_BEAT = 3


class FrameSimilarity:
    """Compares thumbnails of frames with that of the key frame's ventricle."""

    def __init__(self, walls: WallBands, frame: int) -> None:
        grid, self._black = walls.grid, walls.black
        self._scale = scale = max(walls.radius / _RADIUS, _FINEST)
        self._reach = max(round(_REACH * walls.radius / scale), 2)
        self.farthest = scale * self._reach
        rim = max(round(_RIM * walls.radius / scale), 1)
        # A square, so that a whole thumbnail is one search window.
        wall, step = grid.to_image(walls.walls[0]), scale * grid.step
        side = int((np.ptp(wall, axis=0) / step).max()) + 2 * (rim + self._reach) + 2
        origin = (wall.min(axis=0) + wall.max(axis=0) - (side - 1) * step) / 2
        self._grid = Grid(
            grid.cine, origin, step, (side, side), max(int(step[0] / 3), 1)
        )
        cavity = to_mask(self._grid.to_grid(wall), self._grid.shape)
        weights = ndimage.binary_dilation(cavity, iterations=rim) & self._grid.tissue
        self._cavity = cavity.astype(np.float32).ravel()
        self._weights = weights.astype(np.float32).reshape(1, -1)
        self._template = self._read(np.array([frame]))

    def compare(self, frames: np.ndarray) -> tuple[np.ndarray, ...]:
        """Return the frames' differences, cavity brightness and (T, 2) shifts."""
        count, size, windows = len(frames), 2 * self._reach + 1, self._read(frames)
        template, weights = (
            a.repeat(count, 0) for a in (self._template, self._weights)
        )
        costs = np.empty((count, size, size), np.float32)
        kernels.compare_patches(template, windows, weights, 0, costs)
        best = np.column_stack(divmod(costs.reshape(count, -1).argmin(axis=1), size))
        brightness = (windows * self._cavity).sum(axis=1)
        return costs.min(axis=(1, 2)), brightness, self._scale * (best - self._reach)

    def _read(self, frames: np.ndarray) -> np.ndarray:
        thumbnails = self._grid.read_stack(frames).reshape(len(frames), -1)
        return root_compressed(thumbnails, self._black)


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
    low, high = quantiles(differences[1:], 0.05, 0.95)
    minima = prominent_minima(differences, _PROMINENCE * (high - low))
    # A minimum that stays unlike the key frame, such as in mid-diastole or
    # where the loop ends early, is not safe to match directly.
    floor = min((differences[frame] for frame in minima), default=low)
    limit = min(floor + 0.5 * (high - floor), low + 0.6 * (high - low))
    returns = {frame for frame in minima if differences[frame] <= limit}
    # When the probe moves, no frame may look much like the first. Muscle still
    # brightens the cavity in each systole, and each beat then gets its best frame.
    dark, bright = quantiles(brightness, 0.05, 0.95)
    swing = bright - dark
    for start, stop in pairwise(prominent_minima(-brightness, _PROMINENCE * swing)):
        if not returns.intersection(range(start, stop + 1)):
            returns.add(start + int(differences[start:stop].argmin()))
    kept = [0]
    for frame in sorted(returns):
        if frame - kept[-1] >= _SHORTEST_BEAT:
            kept.append(frame)
    return kept[1:]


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
