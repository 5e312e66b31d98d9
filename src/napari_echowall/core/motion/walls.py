"""The working grid, and the bands of patches round one or both walls on it."""

from functools import cached_property

import numpy as np

from ..cine import Cine
from ..contours import geometry, spline
from ..contours.raster import eroded
from ..grid import Grid
from .band import (
    COARSE,
    CONTROLS,
    FINE,
    Patches,
    control_normals,
    step_precision,
)
from .pyramid import halved

# The ventricle's radius on the working grid: 0.7 mm pixels for an adult.
_RADIUS = 42
# Room for filling, drift and the search windows, in ventricle radii.
_MARGIN = 1.0
_SEARCH_MARGIN = 26
# The epicardium mostly follows the endocardium; this is what is left to find.
_EPICARDIAL_SLACK = 0.6


def working_grid(cine: Cine, walls: np.ndarray) -> tuple[Grid, float]:
    """Return the grid for (W, N, 2) walls, and the ventricle's radius on it."""
    size = float(geometry.radius(walls[0] * cine.pixel_size))
    pixel = max(size / _RADIUS, cine.pixel_size.min())
    margin = max(_MARGIN * size, _SEARCH_MARGIN * pixel)
    return Grid.around(cine, walls[0], margin, pixel), size / pixel


class WallBands:
    """The bands round the walls of a key frame. Poses are (W, 2K)."""

    def __init__(self, cine: Cine, walls: np.ndarray, closed: bool, frame: int) -> None:
        self.grid, self.radius = working_grid(cine, walls)
        self.walls = walls = self.grid.to_grid(walls)
        self.closed = closed
        self.black = float(self.grid.read(frame).min())
        self.rest = np.zeros((len(walls), 2 * CONTROLS))
        # The sector's edge does not move, so no patch may slide onto it.
        tissue = eroded(self.grid.tissue, 3).astype(np.float32)[np.newaxis]
        self.patches = [
            Patches.round(level, walls, closed, self.radius, visible)
            for level, visible in ((COARSE, halved(tissue)), (FINE, tissue))
        ]
        self.basis = spline.basis(walls.shape[1], CONTROLS, closed)
        self.precisions = [
            step_precision(wall, closed, self.radius) / slack**2
            for wall, slack in zip(walls, (1, _EPICARDIAL_SLACK), strict=False)
        ]
        self.each_axis = np.zeros((2 * CONTROLS, 2 * len(self.basis)))
        for axis, part in enumerate(np.hsplit(self.each_axis, 2)):
            part[axis * CONTROLS : (axis + 1) * CONTROLS] = self.basis.T

    def displacement(self, poses: np.ndarray) -> np.ndarray:
        """Return the (..., W, N, 2) displacements, in working pixels, of poses."""
        controls = poses.reshape(*poses.shape[:-1], 2, CONTROLS)
        return self.basis @ controls.swapaxes(-1, -2)

    @cached_property
    def outward(self) -> np.ndarray:
        """Maps an endocardial shift to the epicardial one that keeps wall area."""
        inner, outer = geometry.edge_lengths(self.walls, self.closed).sum(axis=1)
        normals = control_normals(self.walls[0], self.closed)
        across = np.concatenate([np.diag(n) for n in normals.T])
        deformation = np.kron(np.eye(2), np.eye(CONTROLS) - 1 / CONTROLS)
        lag = (1 - inner / outer) * across @ across.T @ deformation
        return np.eye(2 * CONTROLS) - lag
