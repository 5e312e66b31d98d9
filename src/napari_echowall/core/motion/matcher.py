"""Find a wall's band of speckle in another frame, coarse to fine."""

from typing import NamedTuple

import numpy as np

from ..contours.raster import sample
from . import kernels
from .band import CONTROLS, FINE, Band, Patches
from .pyramid import Pyramid, to_level

# Templates forget their past as the wall moves this many working pixels, so that
# their memory spans the same part of a beat at any frame rate.
_MEMORY = 1.7


class Match(NamedTuple):
    """How a wall moved from one frame to another."""

    shift: np.ndarray
    """(2K,) displacement of the control points."""
    variance: np.ndarray
    """(N,) variance of each point's displacement, in squared working pixels."""
    mismatch: np.ndarray
    """(N,) from 0 where one displacement stands out to 1 where none does."""
    inside: np.ndarray
    outside: np.ndarray
    """(N,) grey level on either side of the wall."""


class _Templates:
    """What one level's patches looked like, and which of their pixels are tissue."""

    def __init__(self, patches: Patches) -> None:
        self._patches = patches
        shape = (4, len(patches.basis), len(patches.taper))
        self._looks, self._visible, self._weights, self._windows = np.zeros(shape, "f4")
        size = 2 * patches.level.reach + 1
        self._costs = np.empty((len(patches.basis), size, size), np.float32)
        self._bell = np.empty((2, size))
        self.mismatch, self._gains = np.empty((2, len(patches.basis)))

    def remember(self, image: np.ndarray, pose: np.ndarray, rate: float) -> None:
        sites = self._patches.sites(pose)
        kernels.cut_windows(image, sites, rate, self._looks)
        kernels.cut_windows(self._patches.tissue, sites, rate, self._visible)
        kernels.weigh_pixels(self._visible, self._patches.taper, self._weights)

    def refine(
        self,
        image: np.ndarray,
        pose: np.ndarray,
        prior: tuple[np.ndarray, np.ndarray],
        shift: np.ndarray,
        factor: np.ndarray,
    ) -> np.ndarray:
        """Improve `shift` in place; return the sites that were searched round."""
        patches, level, centre = self._patches, self._patches.level, shift.copy()
        sites, costs = patches.sites(pose + centre), self._costs
        kernels.cut_windows(image, sites, 1.0, self._windows)
        kernels.compare_patches(self._looks, self._windows, self._weights, 1, costs)
        kernels.to_likelihood(costs, level.power, self.mismatch, self._gains)
        given = costs, self._gains, level.scale, patches.basis, centre, *prior
        for spread in level.spreads:
            kernels.fit_shifts(*given, spread, shift, factor, self._bell)
        return sites


class Matcher:
    """Remembers how a band looked, and finds it again. For one thread at a time."""

    def __init__(self, band: Band, pyramid: Pyramid, pose: np.ndarray) -> None:
        self._band, self._pose = band, pose
        self._coarse, self._fine = _Templates(band.coarse), _Templates(band.fine)
        self._remember(pyramid, 1.0)

    def find(self, pyramid: Pyramid, expected: np.ndarray, slack: float = 1.0) -> Match:
        """Measure the shift to `pyramid`, given a prior mean and its relative SD."""
        band, shift = self._band, expected.copy()
        factor = np.empty((len(shift) + 1, len(shift)))
        search = self._pose, (expected, band.precision / slack**2), shift, factor
        self._coarse.refine(pyramid.coarse, *search)
        sites = self._fine.refine(pyramid.fine, *search)
        variance = np.empty(len(band.wall))
        kernels.point_variance(factor, band.basis, np.empty_like(shift), variance)
        greys = sample(pyramid.blurred, to_level(sites, 4))
        per_site = np.concatenate([self._fine.mismatch, greys]).reshape(4, FINE.along)
        first, second, inside, outside = per_site @ band.sites_to_points
        return Match(shift, variance, (first + second) / 2, inside, outside)

    def move(self, pyramid: Pyramid, shift: np.ndarray) -> None:
        """Follow the wall into `pyramid`, and blend its look there into the memory."""
        self._pose = self._pose + shift
        distance = np.sqrt(shift @ shift / CONTROLS + 0.1)
        self._remember(pyramid, 1 - np.exp(-distance / _MEMORY))

    def _remember(self, pyramid: Pyramid, rate: float) -> None:
        self._coarse.remember(pyramid.coarse, self._pose, rate)
        self._fine.remember(pyramid.fine, self._pose, rate)
