"""Speckle matching in a band round one wall, fitted to a smooth displacement."""

import dataclasses
from typing import NamedTuple

import numpy as np

from ..contours import geometry, spline
from ..contours.raster import sample
from . import kernels
from .pyramid import Pyramid, halved, to_level

CONTROLS = 12
_SITES = 28
# Where the patches' centres lie across the wall's line, in ventricle radii.
_DEPTHS = (-0.06, 0.08)
# At a hinge they move outward and towards the atrium, off the leaflet, which
# would drag the hinge along as the valve opens.
_HINGE_DEPTHS, _PAST_HINGE, _HINGE_ZONE = (0.06, 0.14), 0.07, 0.125
# The SD of one step's displacement before the images are seen, in ventricle radii.
_TRANSLATION, _CONTRACTION, _AFFINE, _LOCAL, _LOCAL_ACROSS = (
    0.04,
    0.03,
    0.02,
    0.008,
    0.01,
)
# The fraction of the wall's length over which local displacements are alike.
_COHERENCE = 0.15
# Templates forget their past as the wall moves this many working pixels, so that
# their memory spans the same part of a beat at any frame rate.
_MEMORY = 1.7


@dataclasses.dataclass(frozen=True)
class _Level:
    """One resolution of the search. Lengths are in its own pixels."""

    scale: int
    patch: int
    reach: int
    power: int
    spreads: tuple[float, ...]

    @property
    def window_size(self) -> int:
        return (self.patch + 2 * self.reach) ** 2

    def taper(self) -> np.ndarray:
        offsets = np.linspace(-1, 1, self.patch)
        line = np.pad(np.exp(-(offsets**2)), self.reach).astype(np.float32)
        return np.outer(line, line).ravel()

    def image(self, pyramid: Pyramid) -> np.ndarray:
        return pyramid.coarse if self.scale == 2 else pyramid.fine


_LEVELS = (_Level(2, 11, 5, 2, (4.0, 2.0)), _Level(1, 19, 2, 10, (2.0, 1.2)))


class Match(NamedTuple):
    """How a wall moved from one frame to another."""

    shift: np.ndarray
    """(2K,) displacement of the control points: rows, then columns."""
    variance: np.ndarray
    """(N,) variance of each point's displacement, in squared working pixels."""
    mismatch: np.ndarray
    """(N,) from 0 where one displacement stands out to 1 where none does."""
    inside: np.ndarray
    outside: np.ndarray
    """(N,) grey level on either side of the wall."""


class Band:
    """The sites round one wall, and the ways in which they may move together.

    A pose is the (2K,) displacement of the B-spline's control points from `wall`.
    All lengths are in working pixels.
    """

    def __init__(
        self, wall: np.ndarray, closed: bool, radius: float, tissue: np.ndarray
    ) -> None:
        self.wall = wall
        self.basis = np.array(spline.basis(len(wall), CONTROLS, closed))
        normals = geometry.normals(wall, closed)
        stop = len(wall) if closed else len(wall) - 1
        places = np.linspace(0, stop, _SITES, endpoint=not closed)
        rows = _site_rows(wall, normals, closed, radius)
        self.sites = np.concatenate(
            [spline.at_positions(row, places, closed) for row in rows]
        )
        site_basis = spline.at_positions(self.basis, places, closed)
        self.site_basis = np.tile(site_basis, (len(rows), 1))
        last_site = _SITES if closed else _SITES - 1
        along = np.linspace(0, last_site, len(wall), endpoint=not closed)
        self.sites_to_points = spline.at_positions(np.eye(_SITES), along, closed).T
        self.to_controls = np.linalg.pinv(self.basis)
        self.control_normals = self.to_controls @ normals
        self.control_normals /= np.linalg.norm(self.control_normals, axis=1)[:, None]
        self.precision = np.linalg.inv(self._step_covariance(closed, radius))
        fine = tissue.astype(np.float32)
        self.tissue = Pyramid(fine, halved(fine), fine)
        self.tapers = [level.taper() for level in _LEVELS]

    def displacement(self, pose: np.ndarray) -> np.ndarray:
        """Return the (..., N, 2) displacement of the wall's points in (..., 2K) poses."""
        return self.basis @ pose.reshape(*pose.shape[:-1], 2, CONTROLS).swapaxes(-1, -2)

    def sites_at(self, pose: np.ndarray) -> np.ndarray:
        """Return the (S, 2) sites in a pose."""
        return self.sites + self.site_basis @ pose.reshape(2, -1).T

    def _step_covariance(self, closed: bool, radius: float) -> np.ndarray:
        controls = self.to_controls @ (self.wall - self.wall.mean(axis=0)) / radius
        alike = spline.coherence(CONTROLS, closed, _COHERENCE)
        each_axis = (
            _TRANSLATION**2 + _AFFINE**2 * controls @ controls.T + _LOCAL**2 * alike
        )
        outward, across = controls.T.ravel(), self.control_normals.T.ravel()
        return radius**2 * (
            np.kron(np.eye(2), each_axis)
            + _CONTRACTION**2 * np.outer(outward, outward)
            + _LOCAL_ACROSS**2 * np.tile(alike, (2, 2)) * np.outer(across, across)
        )


def _site_rows(
    wall: np.ndarray, normals: np.ndarray, closed: bool, radius: float
) -> list[np.ndarray]:
    """Return the (N, 2) lines along the wall on which the patches are centred."""
    along = np.linspace(-0.5, 0.5, len(wall))[:, np.newaxis]
    hinge = (not closed) * np.clip(1 - (0.5 - np.abs(along)) / _HINGE_ZONE, 0, 1)
    tangents = np.sign(geometry.signed_area(wall)) * normals[:, ::-1] * (-1, 1)
    line = wall + hinge * _PAST_HINGE * radius * np.sign(along) * tangents
    return [
        line + (depth + hinge * (at_hinge - depth)) * radius * normals
        for depth, at_hinge in zip(_DEPTHS, _HINGE_DEPTHS, strict=True)
    ]


class Matcher:
    """Remembers how a band looked, and finds it in another frame."""

    def __init__(self, band: Band, pyramid: Pyramid, pose: np.ndarray) -> None:
        self.band = band
        self.pose = pose
        shapes = [(len(band.sites), level.window_size) for level in _LEVELS]
        self._templates = [np.zeros(shape, np.float32) for shape in shapes]
        self._visible = [np.zeros(shape, np.float32) for shape in shapes]
        self._windows = [np.zeros(shape, np.float32) for shape in shapes]
        self._weights: list[np.ndarray] = []
        self._remember(pyramid, 1.0)

    def find(self, pyramid: Pyramid, expected: np.ndarray, slack: float = 1.0) -> Match:
        """Measure the shift to `pyramid`, given a prior mean and its relative SD."""
        band, shift = self.band, expected.copy()
        precision = band.precision if slack == 1 else band.precision / slack**2
        factor = np.empty((len(shift) + 1, len(shift)))
        mismatch = np.empty(len(band.sites))
        for level, templates, windows, weights in zip(
            _LEVELS, self._templates, self._windows, self._weights, strict=True
        ):
            centre, size = shift.copy(), 2 * level.reach + 1
            sites = to_level(band.sites_at(self.pose + centre), level.scale)
            kernels.cut_windows(level.image(pyramid), sites, 1.0, windows)
            costs = np.empty((len(sites), size, size), np.float32)
            kernels.compare_patches(templates, windows, weights, costs)
            kernels.to_likelihood(costs, level.power, mismatch)
            bell = np.empty((2, size))
            for spread in level.spreads:
                kernels.fit_shifts(
                    costs,
                    float(level.scale),
                    spread,
                    band.site_basis,
                    centre,
                    expected,
                    precision,
                    shift,
                    factor,
                    bell,
                )
        variance = np.empty(len(band.wall))
        kernels.point_variance(factor, band.basis, np.empty_like(shift), variance)
        greys = sample(pyramid.thumbnail, to_level(sites, 4))
        per_site = np.concatenate([mismatch, greys]).reshape(4, _SITES)
        first, second, inside, outside = per_site @ band.sites_to_points
        return Match(shift, variance, (first + second) / 2, inside, outside)

    def move(self, pyramid: Pyramid, shift: np.ndarray) -> None:
        """Follow the wall into `pyramid`, and blend its look there into the memory."""
        self.pose = self.pose + shift
        distance = np.sqrt(shift @ shift / CONTROLS + 0.1)
        self._remember(pyramid, 1 - np.exp(-distance / _MEMORY))

    def _remember(self, pyramid: Pyramid, rate: float) -> None:
        band, self._weights = self.band, []
        sites = band.sites_at(self.pose)
        for level, templates, visible, taper in zip(
            _LEVELS, self._templates, self._visible, band.tapers, strict=True
        ):
            centres = to_level(sites, level.scale)
            kernels.cut_windows(level.image(pyramid), centres, rate, templates)
            kernels.cut_windows(level.image(band.tissue), centres, rate, visible)
            self._weights.append(visible * visible * taper)
