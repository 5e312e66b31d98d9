"""Where patches lie round a wall, and the ways in which they may move together.

A pose is the (2K,) displacement of a B-spline's control points from the key
frame's wall: rows, then columns. Lengths are in working pixels.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from ..contours import geometry, spline
from .pyramid import to_level

CONTROLS = 12
# At a hinge the patches move off the leaflet, which would drag the hinge along as
# the valve opens. The fraction of the wall where they do, and how far past its
# end they go, in ventricle radii.
_HINGE_ZONE = 0.125
_PAST_HINGE = 0.07
# The SD of one step's displacement before the images are seen, in ventricle radii.
_TRANSLATION, _CONTRACTION, _AFFINE = 0.04, 0.03, 0.02
_LOCAL, _LOCAL_ACROSS = 0.008, 0.01
# The fraction of the wall's length over which local displacements correlate.
_CORRELATION_LENGTH = 0.15


class Level(NamedTuple):
    """One resolution of the search."""

    scale: int
    """The size of its pixels."""
    patch: int
    reach: int
    """A patch's width and the search's radius, in its own pixels."""
    power: int
    """Half the number of independent speckles in a patch."""
    search_sds: tuple[float, ...]
    """How far from the fit so far a match may lie, in each round of refitting."""
    along: int
    """Patches along the wall at each depth."""
    depths: tuple[tuple[float, float], ...]
    """How far outside the line they lie, in radii: usually, and at a hinge."""


COARSE = Level(2, 9, 4, 2, (4.0, 2.0), 22, ((-0.03, 0.09),))
FINE = Level(1, 15, 2, 10, (2.0, 1.2), 26, ((-0.075, 0.05), (0.07, 0.13)))


class Patches(NamedTuple):
    """The S patches of one level round each of W walls."""

    sites: np.ndarray
    """(W, S, 2) their centres at rest, in the level's pixels."""
    basis: np.ndarray
    """(S, K)"""
    taper: np.ndarray
    """The flat weights of a patch's pixels."""
    tissue: np.ndarray
    """(1, rows, cols) how much of each pixel can be matched."""

    @classmethod
    def round(
        cls,
        level: Level,
        walls: np.ndarray,
        closed: bool,
        radius: float,
        tissue: np.ndarray,
    ) -> "Patches":
        places = spline.even_positions(walls.shape[1], level.along, closed)
        rows = _rows(walls, closed, radius * np.array(level.depths), radius)
        sites = spline.at_positions(rows, places, closed).reshape(len(walls), -1, 2)
        basis = np.vstack([spline.basis(level.along, CONTROLS, closed)] * rows.shape[1])
        return cls(to_level(sites, level.scale), basis, _taper(level), tissue)


@cache
def _taper(level: Level) -> np.ndarray:
    line = np.exp(-(np.linspace(-1, 1, level.patch) ** 2))
    line = np.pad(line, (level.reach + 1) // 2).astype(np.float32)
    return np.outer(line, line).ravel()


def step_precision(wall: np.ndarray, closed: bool, radius: float) -> np.ndarray:
    """Return the (2K, 2K) precision of a wall's shift before the images are seen."""
    to_controls = spline.fitting(len(wall), CONTROLS, closed)
    controls = to_controls @ (wall - wall.mean(axis=0)) / radius
    correlation = spline.correlation(CONTROLS, closed, _CORRELATION_LENGTH)
    each_axis = (
        _TRANSLATION**2 + _AFFINE**2 * controls @ controls.T + _LOCAL**2 * correlation
    )
    outward, across = controls.T.ravel(), control_normals(wall, closed).T.ravel()
    covariance = _CONTRACTION**2 * np.outer(outward, outward)
    covariance += (
        _LOCAL_ACROSS**2 * np.tile(correlation, (2, 2)) * np.outer(across, across)
    )
    covariance[:CONTROLS, :CONTROLS] += each_axis
    covariance[CONTROLS:, CONTROLS:] += each_axis
    return np.linalg.inv(radius**2 * covariance)


def control_normals(wall: np.ndarray, closed: bool) -> np.ndarray:
    """Return the (K, 2) outward direction at each control point."""
    to_controls = spline.fitting(len(wall), CONTROLS, closed)
    normals = to_controls @ geometry.normals(wall, closed)
    return normals / np.hypot(*normals.T)[:, np.newaxis]


def _rows(
    walls: np.ndarray, closed: bool, depths: np.ndarray, radius: float
) -> np.ndarray:
    """Return the (W, len(depths), N, 2) lines on which patches are centred."""
    normals = geometry.normals(walls, closed)
    tangents = np.sign(geometry.signed_area(walls[0])) * normals[..., ::-1] * (-1, 1)
    along = np.arange(walls.shape[1])[:, np.newaxis] / (walls.shape[1] - 1) - 0.5
    hinge = (not closed) * np.maximum(1 - (0.5 - np.abs(along)) / _HINGE_ZONE, 0)
    line = walls + hinge * _PAST_HINGE * radius * np.sign(along) * tangents
    return np.stack([line + (a + hinge * (b - a)) * normals for a, b in depths], 1)
