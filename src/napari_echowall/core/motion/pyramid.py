"""Frames made ready for matching, at two resolutions."""

from collections.abc import Iterable

import numpy as np

from ..grid import Grid
from ..work import kernel

# Removing part of the local mean weakens shading, which stays with the probe,
# against speckle and edges, which move with the tissue.
_SHADING = 0.35


def read_pyramids(
    grid: Grid, frames: Iterable[int], black: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return frames halved and whole, compressed, smoothed and with less shading."""
    images = root_compressed(grid.read_stack(frames), black)
    shading = halved(halved(halved(images)))
    _smooth_and_flatten(
        images, shading, np.empty((shading.shape[1] + 2, images.shape[2]), np.float32)
    )
    return halved(images), images


def root_compressed(images: np.ndarray, black: float) -> np.ndarray:
    """Take the root of grey levels above `black`, in place.

    The root keeps bright echoes from outweighing the muscle, on linear data too.
    """
    _root(images.reshape(-1), np.float32(black))
    return images


def halved(images: np.ndarray) -> np.ndarray:
    """Average 2 by 2 blocks of a float32 stack."""
    count, rows, cols = images.shape
    half = np.empty((count, rows // 2, cols // 2), np.float32)
    _halve(images, half)
    return half


def to_level(points: np.ndarray, scale: int) -> np.ndarray:
    """Convert working coordinates to those of an image reduced `scale` times."""
    return (points + (1 - scale) / 2) / scale


@kernel
def _root(values: np.ndarray, black: float) -> None:
    for k in range(len(values)):
        values[k] = np.sqrt(max(values[k] - black, np.float32(0)))


@kernel
def _halve(images: np.ndarray, half: np.ndarray) -> None:
    for n in range(len(half)):
        for row in range(half.shape[1]):
            upper, lower = images[n, 2 * row], images[n, 2 * row + 1]
            for col in range(half.shape[2]):
                left, right = np.uint64(2 * col), np.uint64(2 * col + 1)
                total = upper[left] + upper[right] + lower[left] + lower[right]
                half[n, row, col] = np.float32(0.25) * total


@kernel
def _smooth_and_flatten(
    images: np.ndarray, shading: np.ndarray, scratch: np.ndarray
) -> None:
    """Blur by [1 2 1] / 4 in place, less part of `shading` enlarged 8 times."""
    count, rows, cols = images.shape
    above, summed, sixteenth = scratch[-1], scratch[-2], np.float32(1 / 16)
    for n in range(count):
        for col in range(cols):
            place = min(max((col - 3.5) / 8, 0.0), shading.shape[2] - 1.001)
            left = int(place)
            for row in range(shading.shape[1]):
                low, high = shading[n, row, left], shading[n, row, left + 1]
                scratch[row, col] = _SHADING * (low + (place - left) * (high - low))
            above[col] = images[n, 0, col]
        for row in range(rows):
            line, below = images[n, row], images[n, min(row + 1, rows - 1)]
            for col in range(cols):
                middle = line[col]
                summed[col] = above[col] + middle + middle + below[col]
                above[col] = middle
            place = min(max((row - 3.5) / 8, 0.0), shading.shape[1] - 1.001)
            upper, lower = scratch[int(place)], scratch[int(place) + 1]
            down = np.float32(place - int(place))
            for col in range(cols - 2):
                centre, near = summed[col + 1], upper[col + 1]
                blurred = summed[col] + centre + centre + summed[col + 2]
                shade = near + down * (lower[col + 1] - near)
                line[col + 1] = sixteenth * blurred - shade
            line[0], line[cols - 1] = line[1], line[cols - 2]
