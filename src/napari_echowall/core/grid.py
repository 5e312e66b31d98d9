"""The ventricle's surroundings on square pixels of a size that suits the work.

Working on such a grid makes an algorithm blind to the scanner's resolution and
pixel aspect, and makes its cost independent of the frame's size.
"""

import dataclasses
import math
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .cine import Cine
from .work import kernel


class _Taps(NamedTuple):
    """The part of the image that a grid covers, and what each working pixel takes."""

    part: tuple[slice, slice]
    tables: tuple[np.ndarray, ...]
    """For each axis, (working pixels, taps) indices into that part, and weights."""


@dataclasses.dataclass(frozen=True, eq=False)
class Grid:
    """Square working pixels laid over a loop's frames.

    Attributes
    ----------
    cine : Cine
    origin : (2,) array
        Where working pixel (0, 0) lies, in image pixels.
    step : (2,) array
        A working pixel's height and width, in image pixels.
    shape : (int, int)
    every_row : int
        Only one image row in so many is read, which is enough for large pixels.
    """

    cine: Cine
    origin: np.ndarray
    step: np.ndarray
    shape: tuple[int, int]
    every_row: int = 1

    @classmethod
    def around(
        cls, cine: Cine, points: np.ndarray, margin: float, pixel: float
    ) -> "Grid":
        """Cover (N, 2) image points plus `margin` with pixels of size `pixel`.

        Both lengths are in the units of ``cine.pixel_size``. The grid may reach
        beyond the image, whose border then extends.
        """
        step, reach = pixel / cine.pixel_size, margin / cine.pixel_size
        origin = points.min(axis=0) - reach
        rows, cols = np.ceil((points.max(axis=0) + reach - origin) / step) + 1
        return cls(cine, origin, step, (int(rows), int(cols)))

    def to_grid(self, points: np.ndarray) -> np.ndarray:
        """Convert (..., 2) image coordinates to working ones."""
        return (points - self.origin) / self.step

    def to_image(self, points: np.ndarray) -> np.ndarray:
        """Convert (..., 2) working coordinates to image ones."""
        return points * self.step + self.origin

    def read(self, frame: int) -> np.ndarray:
        """Return one frame as float32, each working pixel the mean of what it spans."""
        return self.read_stack([frame])[0]

    def read_stack(self, frames: Iterable[int]) -> np.ndarray:
        """The same for several frames."""
        part = self._taps.part
        return self._resample([self.cine.read(frame, *part) for frame in frames])

    def resample(self, image: np.ndarray) -> np.ndarray:
        """The same for any image of a frame's shape."""
        return self._resample([image[self._taps.part]])[0]

    @cached_property
    def tissue(self) -> np.ndarray:
        """Which working pixels lie inside the image and wholly on tissue."""
        covered = self.resample(self.cine.tissue.view(np.uint8)) > 0.99
        rows, cols = (
            np.abs(self._centres(axis) - (size - 1) / 2) <= size / 2
            for axis, size in enumerate(self.cine.image_shape)
        )
        return covered & rows[:, np.newaxis] & cols

    def _centres(self, axis: int) -> np.ndarray:
        return self.origin[axis] + self.step[axis] * np.arange(self.shape[axis])

    @cached_property
    def _taps(self) -> _Taps:
        spans, tables = [], []
        for axis, every in enumerate((self.every_row, 1)):
            size = -(-self.cine.image_shape[axis] // every)
            # A box one pixel wide interpolates linearly, which suits enlarging.
            width = max(float(self.step[axis]) / every, 1.0)
            start = self._centres(axis) / every + (0.5 - width / 2)
            index = np.floor(start) + np.arange(math.ceil(width) + 1)[:, np.newaxis]
            overlap = np.minimum(index + 1, start + width) - np.maximum(index, start)
            index = np.minimum(np.maximum(index, 0), size - 1).astype(np.uint32)
            first, last = int(index[0, 0]), int(index[-1, -1])
            spans.append(slice(first * every, last * every + 1, every))
            weights = (np.maximum(overlap, 0) / width).astype(np.float32)
            tables += [(index - index[0, 0]).T.copy(), weights.T.copy()]
        return _Taps((spans[0], spans[1]), tuple(tables))

    def _resample(self, parts: list[np.ndarray]) -> np.ndarray:
        stack = np.array(parts, np.uint8 if parts[0].dtype == np.uint8 else np.float32)
        lines = np.empty((4, stack.shape[2]), np.float32)
        rows, cols = self.shape
        # The last group of four rows may spill over.
        result = np.empty((len(stack) * rows + 3, cols), np.float32)
        _resample(stack, *self._taps.tables, lines, result)
        return result[:-3].reshape(len(stack), rows, cols)


@kernel
def _resample(
    stack: np.ndarray,
    rows: np.ndarray,
    row_weights: np.ndarray,
    cols: np.ndarray,
    col_weights: np.ndarray,
    lines: np.ndarray,
    result: np.ndarray,
) -> None:
    """Add rows, which vectorises, and then the columns of four rows at once."""
    for top in range(0, len(result) - 3, 4):
        for k in range(4):
            frame, row = divmod(min(top + k, len(result) - 4), len(rows))
            for tap in range(rows.shape[1]):
                source, weight = stack[frame, rows[row, tap]], row_weights[row, tap]
                for col in range(len(source)):
                    kept = lines[k, col] if tap else np.float32(0)
                    lines[k, col] = kept + weight * np.float32(source[col])
        out = result[top : top + 4]
        for col in range(result.shape[1]):
            a = b = c = d = np.float32(0)
            for tap in range(cols.shape[1]):
                place, weight = cols[col, tap], col_weights[col, tap]
                a += weight * lines[0, place]
                b += weight * lines[1, place]
                c += weight * lines[2, place]
                d += weight * lines[3, place]
            out[0, col], out[1, col], out[2, col], out[3, col] = a, b, c, d
