"""Frames made ready for matching, at three resolutions."""

from typing import NamedTuple

import numpy as np

from ..grid import Grid
from ..work import kernel

# Removing part of the local mean weakens shading, which stays with the probe,
# against speckle and edges, which move with the tissue.
_SHADING = 0.35


class Pyramid(NamedTuple):
    """One frame on the working grid, then halved, then halved again."""

    fine: np.ndarray
    coarse: np.ndarray
    thumbnail: np.ndarray


def read_pyramid(grid: Grid, frame: int, black: float) -> Pyramid:
    """Read a frame and even out its contrast; `black` is the darkest grey."""
    image = grid.read(frame)
    # The root keeps bright echoes from outweighing the muscle, on linear data too.
    np.sqrt(np.maximum(image - np.float32(black), 0, out=image), out=image)
    fine = np.empty_like(image)
    shading = halved(halved(halved(image)))
    scratch = np.empty((2, image.shape[1]), np.float32)
    _smooth_and_flatten(image, shading, scratch, fine)
    coarse = halved(fine)
    return Pyramid(fine, coarse, halved(coarse))


def halved(image: np.ndarray) -> np.ndarray:
    """Average 2 by 2 blocks of a float32 image."""
    half = np.empty((image.shape[0] // 2, image.shape[1] // 2), np.float32)
    _halve(image, half)
    return half


def to_level(points: np.ndarray, scale: int) -> np.ndarray:
    """Convert working coordinates to those of an image reduced `scale` times."""
    return points if scale == 1 else (points + 0.5) / scale - 0.5


@kernel
def _halve(image: np.ndarray, half: np.ndarray) -> None:
    for row in range(half.shape[0]):
        upper, lower, line = image[2 * row], image[2 * row + 1], half[row]
        for col in range(len(line)):
            left, right = np.uint64(2 * col), np.uint64(2 * col + 1)
            total = upper[left] + upper[right] + lower[left] + lower[right]
            line[col] = np.float32(0.25) * total


@kernel
def _smooth_and_flatten(
    image: np.ndarray, shading: np.ndarray, scratch: np.ndarray, result: np.ndarray
) -> None:
    """Blur by [1 2 1] / 4 and subtract part of `shading`, enlarged 8 times."""
    rows, cols = image.shape
    blurred, shade = scratch[0], scratch[1]
    quarter = np.float32(0.25)
    for row in range(rows):
        above, below = image[max(row - 1, 0)], image[min(row + 1, rows - 1)]
        middle, line = image[row], result[row]
        for col in range(cols):
            blurred[col] = quarter * (above[col] + 2 * middle[col] + below[col])
        line[0], line[cols - 1] = blurred[0], blurred[cols - 1]
        for col in range(cols - 2):
            total = blurred[col] + blurred[col + 2] + 2 * blurred[col + 1]
            line[col + 1] = quarter * total
        place = min(max((row - 3.5) / 8, 0.0), len(shading) - 1.001)
        upper, lower = shading[int(place)], shading[int(place) + 1]
        for col in range(len(upper)):
            shade[col] = _SHADING * (upper[col] + place % 1 * (lower[col] - upper[col]))
        last = np.float32(len(upper) - 1.001)
        for col in range(cols):
            at = min(max(np.float32(col - 3.5) / np.float32(8), np.float32(0)), last)
            left = np.uint32(at)
            rise = shade[left + np.uint32(1)] - shade[left]
            line[col] -= shade[left] + (at - np.float32(left)) * rise
