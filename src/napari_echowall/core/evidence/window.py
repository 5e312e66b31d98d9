"""The square of the image that a network looks at."""

import dataclasses
from functools import cache, cached_property

import numpy as np

from ..contours import geometry

INPUT_SIZE = 128
"""Pixels along a side of a network's input."""
# A window's side, over a long axis's length or a ring's outer diameter.
_MARGIN = 1.6


@dataclasses.dataclass(frozen=True, eq=False)
class Window:
    """A turned square, in the units of a loop's `pixel_size`.

    Attributes
    ----------
    centre : (2,) array
    side : float
    angle : float
        How far it is turned anticlockwise on screen, in radians.
    mirrored : bool
        Whether the network sees it with left and right swapped.
    """

    centre: np.ndarray
    side: float
    angle: float = 0.0
    mirrored: bool = False

    @classmethod
    def around(cls, wall: np.ndarray, closed: bool) -> "Window":
        """Frame a ring's epicardium, or a long axis's endocardium with its apex up."""
        if closed:
            return cls(geometry.centroid(wall), 2 * _MARGIN * geometry.radius(wall))
        base, apex = (wall[0] + wall[-1]) / 2, wall[geometry.landmark_indices(wall)[1]]
        down, right = base - apex
        side = _MARGIN * float(np.hypot(down, right))
        return cls((base + apex) / 2, side, float(np.arctan2(right, down)))

    def varied(
        self, zoom: float = 1.0, turn: float = 0.0, mirror: bool = False
    ) -> "Window":
        """Return the same place with a longer side, turned further, or mirrored."""
        return Window(
            self.centre, self.side * zoom, self.angle + turn, self.mirrored != mirror
        )

    @cached_property
    def axes(self) -> np.ndarray:
        """The two vectors from the centre to the middle of the bottom and the right."""
        cos, sin = np.cos(self.angle), np.sin(self.angle)
        sense = -1 if self.mirrored else 1
        return self.side / 2 * np.array([[cos, sin], [-sense * sin, sense * cos]])

    def from_pixels(self, pixels: np.ndarray, size: int) -> np.ndarray:
        """Place (..., 2) positions of a `size` by `size` picture of the window."""
        return self.centre + ((pixels + 0.5) * (2 / size) - 1) @ self.axes

    def to_pixels(self, points: np.ndarray, size: int) -> np.ndarray:
        """The inverse of `from_pixels`."""
        return self.to_steps(points - self.centre, size) + (size - 1) / 2

    def to_steps(self, vectors: np.ndarray, size: int) -> np.ndarray:
        """The same for (..., 2) differences between points."""
        return vectors @ self.axes.T * (2 * size / self.side**2)


@cache
def pixel_grid(size: int) -> np.ndarray:
    """Return the (size, size, 2) positions of a square picture's pixels."""
    grid = np.moveaxis(np.indices((size, size), float), 0, -1).copy()
    grid.flags.writeable = False
    return grid
