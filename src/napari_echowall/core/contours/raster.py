"""Between contours and pixels: filling and sampling."""

import numpy as np

from ..work import kernel, read_only


def fill_polygon(image: np.ndarray, polygon: np.ndarray, value: int) -> None:
    """Set the pixels of a uint8 `image` whose centres lie inside an (N, 2) polygon."""
    corners = np.array(polygon, dtype=float, order="C")
    _fill(image, corners, value, np.empty(len(corners)))


def to_mask(polygon: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Return the region inside an (N, 2) polygon as a boolean image."""
    image = np.zeros(shape, np.uint8)
    fill_polygon(image, polygon, 1)
    return image.view(bool)


def dice(first: np.ndarray, second: np.ndarray) -> float:
    """Return the overlap of two masks, from 0 to 1; 0 if both are empty."""
    sizes = np.count_nonzero(first) + np.count_nonzero(second)
    return float(2 * np.count_nonzero(first & second) / (sizes or 1))


def sample(image: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Interpolate an image bilinearly at (..., 2) points; its border extends."""
    return sample_lines(image, points, points, 1)[..., 0]


def sample_lines(
    image: np.ndarray, starts: np.ndarray, steps: np.ndarray, count: int
) -> np.ndarray:
    """Return `count` values of `sample` along lines with (..., 2) starts and steps."""
    values = np.empty((starts.size // 2, count), np.float32)
    lines = (read_only(each, np.float64).reshape(-1, 2) for each in (starts, steps))
    _sample(read_only(image, np.float32), *lines, values)
    return values.reshape(*starts.shape[:-1], count)


@kernel
def _fill(
    image: np.ndarray, polygon: np.ndarray, value: int, crossings: np.ndarray
) -> None:
    top, bottom = np.inf, -np.inf
    for n in range(len(polygon)):
        top, bottom = min(top, polygon[n, 0]), max(bottom, polygon[n, 0])
    for row in range(int(max(top, 0)), int(min(bottom + 1, image.shape[0]))):
        found = 0
        for n in range(len(polygon)):
            start, stop = polygon[n - 1, 0], polygon[n, 0]
            if (start <= row) != (stop <= row):
                width = polygon[n, 1] - polygon[n - 1, 1]
                col = polygon[n - 1, 1] + (row - start) / (stop - start) * width
                place = found
                while place > 0 and crossings[place - 1] > col:
                    crossings[place] = crossings[place - 1]
                    place -= 1
                crossings[place] = col
                found += 1
        line = image[row]
        for pair in range(0, found, 2):
            first = int(max(np.ceil(crossings[pair]), 0))
            last = int(min(max(np.ceil(crossings[pair + 1]), 0), len(line)))
            line[first:last] = value


@kernel
def _sample(
    image: np.ndarray, starts: np.ndarray, steps: np.ndarray, values: np.ndarray
) -> None:
    rows, cols = image.shape
    for n in range(len(starts)):
        for k in range(values.shape[1]):
            row = min(max(starts[n, 0] + k * steps[n, 0], 0.0), rows - 1.000001)
            col = min(max(starts[n, 1] + k * steps[n, 1], 0.0), cols - 1.000001)
            # Unsigned indices spare the check for negative ones.
            r, c, one = np.uint32(row), np.uint32(col), np.uint32(1)
            corner, below = image[r, c], image[r + one, c]
            upper = corner + (col - c) * (image[r, c + one] - corner)
            lower = below + (col - c) * (image[r + one, c + one] - below)
            values[n, k] = upper + (row - r) * (lower - upper)


def eroded(mask: np.ndarray, reach: int = 1) -> np.ndarray:
    """Erode a mask by a square, many times faster than ndimage does; not at its rim."""
    padded = np.ones((mask.shape[0] + 2, mask.shape[1] + 2), bool)
    for _ in range(reach):
        padded[1:-1, 1:-1] = mask
        mask = among_nine(np.logical_and, padded)
    return mask


def dilated(mask: np.ndarray, reach: int = 1) -> np.ndarray:
    """Dilate a mask by a square that has `reach` pixels on each side of its middle."""
    return ~eroded(~mask, reach)


def among_nine(pick: np.ufunc, padded: np.ndarray) -> np.ndarray:
    """Reduce each 3 by 3 neighbourhood of an image that has a border one pixel wide."""
    rows = pick(pick(padded[:-2], padded[1:-1]), padded[2:])
    return pick(pick(rows[:, :-2], rows[:, 1:-1]), rows[:, 2:])
