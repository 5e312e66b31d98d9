"""Small copies of a loop's frames, and how much they differ."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
from scipy import ndimage

from ..series import quantile
from ..work import chunks, kernel, map_in_order, read_only

_BLOCKS_ACROSS = 64
_ROWS_A_BLOCK = 4
_STEPS_SAMPLED = 256
# A block is in the picture if it changes by this share of a typical moving block.
_ACTIVE = 0.25
# As fractions of the picture's width: the scales between speckle and the fall of
# gain with depth, and how far breathing moves the heart.
_FINEST, _COARSEST, _REACH = 1 / 57, 1 / 13, 1 / 10


def thumbnails(
    read: Callable[[int], np.ndarray], frames: Sequence[int], workers: int = 1
) -> np.ndarray:
    """Return the block means of some frames."""
    rows, cols = read(frames[0]).shape
    tall, wide = (max(size // _BLOCKS_ACROSS, 1) for size in (rows, cols))
    small = np.empty((len(frames), rows // tall, cols // wide), np.float32)

    def fill(part: slice) -> None:
        line = np.empty(small.shape[2] * wide, np.float32)
        for image, frame in zip(small[part], frames[part], strict=True):
            pixels = read(frame)
            stored = np.uint8 if pixels.dtype == np.uint8 else np.float32
            _block_means(read_only(pixels, stored), tall, line, image)
        small[part][~np.isfinite(small[part])] = 0

    list(map_in_order(fill, chunks(len(frames)), workers))
    return small


@kernel
def _block_means(
    pixels: np.ndarray, tall: int, line: np.ndarray, means: np.ndarray
) -> None:
    wide, every = len(line) // means.shape[1], -(-tall // _ROWS_A_BLOCK)
    share = np.float32(1 / (wide * ((tall + every - 1) // every)))
    for block in range(len(means)):
        for row in range(0, tall, every):
            for col in range(len(line)):
                kept = line[col] if row else np.float32(0)
                line[col] = kept + np.float32(pixels[block * tall + row, col])
        for col in range(means.shape[1]):
            total = np.float32(0)
            for offset in range(wide):
                total += line[np.uint64(col * wide + offset)]
            means[block, col] = share * total


def usual(steps: np.ndarray) -> float:
    """The median of the steps in which anything moved."""
    moving = steps[steps > 0.1 * quantile(steps, 0.95)]
    return quantile(moving, 0.5) if len(moving) else 0.0


def active_blocks(small: np.ndarray) -> np.ndarray:
    """Tell the blocks that keep changing from the surround and its text."""
    before = np.linspace(0, len(small) - 2, min(len(small) - 1, _STEPS_SAMPLED)).astype(
        int
    )
    changes = np.abs(small[before + 1] - small[before])
    sizes = changes.mean(axis=(1, 2))
    if not sizes.any():
        return np.zeros(small.shape[1:], bool)
    # A cut to black changes every block, and must count for no more than one step.
    most = usual(sizes) or sizes.max()
    activity = np.tensordot(most / np.maximum(sizes, most), changes, 1).astype(float)
    return activity > _ACTIVE * (activity**2).sum() / activity.sum()


def quiet_blocks(small: np.ndarray, kept: np.ndarray, active: np.ndarray) -> np.ndarray:
    """Tell which of the active blocks lie where the heart's walls pass least."""
    spread = _blurred(small[sample(kept, 64)], 1.5, step=2).std(axis=0)
    spread = spread.repeat(2, 0).repeat(2, 1)[: len(active), : active.shape[1]]
    motion = _blurred(spread, 1.5)[active]
    return motion <= quantile(motion, 0.4)


def _blurred(images: np.ndarray, sigma: float, step: int = 1) -> np.ndarray:
    """Blur (..., rows, cols) by products of matrices, keeping every `step`-th pixel."""
    down, across = (_blur(size, sigma, step) for size in images.shape[-2:])
    narrow = images.reshape(-1, len(across)) @ across
    return down.T @ narrow.reshape(*images.shape[:-1], -1)


@lru_cache(maxsize=8)
def _blur(size: int, sigma: float, step: int) -> np.ndarray:
    weights = ndimage.gaussian_filter1d(np.eye(size, dtype="f4"), sigma)
    return np.ascontiguousarray(weights[:, ::step])


def sample(items: np.ndarray, most: int) -> np.ndarray:
    """Return evenly spaced items, at most so many."""
    return items[:: -(-len(items) // most)]


def distances(
    pictures: np.ndarray, first: np.ndarray, second: np.ndarray
) -> np.ndarray:
    """How much pairs of (T, blocks) pictures differ, little swayed by valve or ECG."""
    roots = np.empty(len(first))
    for part in chunks(len(first)):
        change = pictures[first[part]] - pictures[second[part]]
        roots[part] = np.sqrt(np.abs(change, out=change), out=change).mean(axis=1)
    return roots**2


class WallPatterns:
    """Compares thumbnails by their walls and chambers, not speckle or gain."""

    def __init__(self, active: np.ndarray) -> None:
        width = max(np.sqrt(active.sum()), 1)
        self._step = max(round(1.4 * _FINEST * width), 1)
        self._reach = round(_REACH * width / self._step)
        self._weights = active.astype(np.float32)
        self._sigmas = _FINEST * width, _COARSEST * width
        self._scales = [
            active[:: self._step, :: self._step]
            / (_blurred(self._weights, sigma, self._step) + 1e-6)
            for sigma in self._sigmas
        ]

    def patterns(self, small: np.ndarray) -> np.ndarray:
        """Return differences of Gaussians of (T, rows, cols), each of unit length."""
        patterns = np.empty((len(small), *self._scales[0].shape), np.float32)
        for part in chunks(len(small)):
            shown = small[part] * self._weights
            band, coarse = (
                _blurred(shown, sigma, self._step) * scale
                for sigma, scale in zip(self._sigmas, self._scales, strict=True)
            )
            band -= coarse
            length = np.sqrt(np.einsum("tij,tij->t", band, band)) + 1e-30
            np.divide(band, length[:, np.newaxis, np.newaxis], out=patterns[part])
        return patterns

    def correlations(
        self, first: np.ndarray, second: np.ndarray, shifted: bool = False
    ) -> np.ndarray:
        """Correlate each of some patterns with each of others, at best if `shifted`."""
        span = range(-self._reach, self._reach + 1) if shifted else [0]
        others = second.reshape(len(second), -1).T
        best = np.full((len(first), len(second)), -1.0)
        for shift in ((down, right) for down in span for right in span):
            moved = np.roll(first, shift, (1, 2)).reshape(len(first), -1)
            np.maximum(best, moved @ others, out=best)
        return best
