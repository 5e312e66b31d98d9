"""Resize and filter images by small windows, faster than general routines can."""

from functools import lru_cache

import numpy as np

from ..work import kernel


def level_for(cell: float) -> int:
    """How often to halve an image for each pixel to hold a few speckles."""
    return 1 + round(np.log2(cell))


def halve(image: np.ndarray, times: int = 1) -> np.ndarray:
    """Average blocks of 2 by 2 float32 pixels; the sides must divide evenly."""
    for _ in range(times):
        result = np.empty((image.shape[0] // 2, image.shape[1] // 2), np.float32)
        _halve(image, result)
        image = result
    return image


def double(image: np.ndarray, times: int = 1) -> np.ndarray:
    """Interpolate an image bilinearly to twice its size."""
    for _ in range(times):
        rows, cols = image.shape
        result = np.empty((2 * rows, 2 * cols), np.float32)
        _double(image, np.empty(cols + 2, np.float32), result)
        image = result
    return image


def smooth(image: np.ndarray, taps: np.ndarray) -> np.ndarray:
    """Convolve both axes with odd, symmetric float32 taps; the border extends."""
    if len(taps) == 1:
        return image
    result = np.empty_like(image)
    _smooth(image, taps, np.empty(image.shape[1] + len(taps) - 1, np.float32), result)
    return result


@lru_cache(64)
def box(width: float) -> np.ndarray:
    """Return the taps of a box, whose width need not be whole."""
    reach = int(np.ceil(max(width - 1, 0) / 2))
    taps = np.minimum(max(width, 1) / 2 + 0.5 - np.abs(np.arange(-reach, reach + 1)), 1)
    return (taps / taps.sum()).astype(np.float32)


@lru_cache(64)
def gaussian(deviation: float) -> np.ndarray:
    """Return the taps of a Gaussian."""
    reach = round(3 * deviation)
    taps = np.exp(-0.5 * (np.arange(-reach, reach + 1) / deviation) ** 2)
    return (taps / taps.sum()).astype(np.float32)


@kernel
def _halve(image: np.ndarray, result: np.ndarray) -> None:
    for row in range(result.shape[0]):
        upper, lower, out = image[2 * row], image[2 * row + 1], result[row]
        for col in range(len(out)):
            left = upper[2 * col] + lower[2 * col]
            out[col] = np.float32(0.25) * (
                left + upper[2 * col + 1] + lower[2 * col + 1]
            )


@kernel
def _double(image: np.ndarray, line: np.ndarray, result: np.ndarray) -> None:
    rows, cols = image.shape
    most, rest = np.float32(0.75), np.float32(0.25)
    for row in range(2 * rows):
        near, out = image[row // 2], result[row]
        far = image[min(max(row // 2 + 2 * (row % 2) - 1, 0), rows - 1)]
        for col in range(cols):
            line[col + 1] = most * near[col] + rest * far[col]
        line[0], line[cols + 1] = line[1], line[cols]
        for col in range(cols):
            out[2 * col] = most * line[col + 1] + rest * line[col]
            out[2 * col + 1] = most * line[col + 1] + rest * line[col + 2]


@kernel
def _smooth(
    image: np.ndarray, taps: np.ndarray, line: np.ndarray, result: np.ndarray
) -> None:
    rows, cols = image.shape
    reach = len(taps) // 2
    middle = line[reach:]
    for row in range(rows):
        out = result[row]
        source, centre = image[row], taps[reach]
        for col in range(cols):
            middle[col] = centre * source[col]
        for away in range(1, reach + 1):
            above, below = image[max(row - away, 0)], image[min(row + away, rows - 1)]
            weight = taps[reach + away]
            for col in range(cols):
                middle[col] += weight * (above[col] + below[col])
        for col in range(reach):
            line[col], middle[cols + col] = middle[0], middle[cols - 1]
        for col in range(cols):
            out[col] = centre * middle[col]
        for away in range(1, reach + 1):
            left, right = line[reach - away :], line[reach + away :]
            weight = taps[reach + away]
            for col in range(cols):
                out[col] += weight * (left[col] + right[col])
