"""The ventricle's surroundings on square pixels of a size that suits the work.

Working on such a grid makes an algorithm blind to the scanner's resolution and
pixel aspect, and makes its cost independent of the frame's size.
"""

import dataclasses
from functools import cached_property

import numpy as np

from .cine import Cine
from .work import kernel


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
    """

    cine: Cine
    origin: np.ndarray
    step: np.ndarray
    shape: tuple[int, int]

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
        return self._resample(self.cine.read(frame, *self._window))

    @cached_property
    def tissue(self) -> np.ndarray:
        """Which working pixels lie inside the image and wholly on tissue."""
        covered = self._resample(self.cine.tissue[self._window].view(np.uint8)) > 0.99
        rows, cols = (
            np.abs(self._centres(axis) - (size - 1) / 2) <= size / 2
            for axis, size in enumerate(self.cine.image_shape)
        )
        return covered & rows[:, np.newaxis] & cols

    def _centres(self, axis: int) -> np.ndarray:
        return self.origin[axis] + self.step[axis] * np.arange(self.shape[axis])

    @cached_property
    def _taps(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each axis, the image pixels under each working pixel, and weights."""
        taps = []
        for axis, size in enumerate(self.cine.image_shape):
            # A box one pixel wide interpolates linearly, which suits enlarging.
            width = max(self.step[axis], 1.0)
            start = self._centres(axis)[:, np.newaxis] + 0.5 - width / 2
            index = np.floor(start) + np.arange(int(np.ceil(width)) + 1)
            overlap = np.minimum(index + 1, start + width) - np.maximum(index, start)
            weights = (np.maximum(overlap, 0) / width).astype(np.float32)
            index = np.clip(index, 0, size - 1)
            taps.append((index.astype(np.uint32), weights))
        return taps

    @cached_property
    def _window(self) -> tuple[slice, slice]:
        rows, cols = (slice(int(i.min()), int(i.max()) + 1) for i, _ in self._taps)
        return rows, cols

    @cached_property
    def _taps_in_window(self) -> tuple[np.ndarray, ...]:
        (rows, row_weights), (cols, col_weights) = self._taps
        return rows - rows[0, 0], row_weights, cols - cols[0, 0], col_weights

    def _resample(self, window: np.ndarray) -> np.ndarray:
        stored = np.uint8 if window.dtype == np.uint8 else np.float32
        result = np.empty(self.shape, np.float32)
        _resample(
            np.array(window, stored, order="C"),
            *self._taps_in_window,
            np.empty(window.shape[1], np.float32),
            result,
        )
        return result


@kernel
def _resample(
    window: np.ndarray,
    rows: np.ndarray,
    row_weights: np.ndarray,
    cols: np.ndarray,
    col_weights: np.ndarray,
    line: np.ndarray,
    result: np.ndarray,
) -> None:
    for row in range(result.shape[0]):
        line[:] = 0
        for tap in range(rows.shape[1]):
            source, weight = window[rows[row, tap]], row_weights[row, tap]
            for col in range(len(line)):
                line[col] += weight * np.float32(source[col])
        for col in range(result.shape[1]):
            total = np.float32(0)
            for tap in range(cols.shape[1]):
                total += col_weights[col, tap] * line[cols[col, tap]]
            result[row, col] = total
