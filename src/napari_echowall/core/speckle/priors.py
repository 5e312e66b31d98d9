"""The priors of the Bayesian filters, as weights on the gradient's magnitude."""

import dataclasses
from functools import cache

import numpy as np

from ..settings.despeckle import DespeckleSettings
from .pyramid import box, halve, smooth
from .solver import Prior
from .texture import Texture
from .windows import SIZES, odd

# For independent Rayleigh speckle, in units of the log power. They scale with the
# speckle's contrast, and with powers of its size found on phantoms. Each pair is for
# a crisp scene of flat regions, and for a soft one that slopes everywhere.
_FLOOR, _FLOOR_POWER = (0.33, 0.09), -0.5
_HUBER, _HUBER_POWER = (0.02, 0.42), -0.4
_WINDOW, _WINDOW_POWER = (2.6, 5.0), 0.5
_GROWTH = 0.9
_TV_WEIGHT, _TV_POWER = 1.4, 0.7
_L2_STIFFNESS = 4.5
# The paper has no floor, but needs one: its energy falls without end on a flat image.
_PAPER_FLOOR = 0.1


@dataclasses.dataclass(frozen=True)
class FixedWeight:
    """One weight for all pixels: total variation, or L2 with a huge threshold."""

    alpha: float
    huber_threshold: float

    def weights(
        self, gradient: np.ndarray, inside: np.ndarray, pixel: int
    ) -> np.ndarray:
        return np.full_like(gradient, self.alpha)


@dataclasses.dataclass(frozen=True, eq=False)
class AdaptiveWeight:
    """``gain / (G * H + floor)``: equation 11, with the reciprocal that it omits.

    `window` is H's width in pixels, or an image of widths. None averages over the
    whole frame, which is equation 10, and 1 gives the Benford prior.

    The floor rises by `growth` for each image pixel that a grid's pixel is wider.
    Coarse grids then keep small dark lesions, whose data term is weak, and the
    fine grids find their edges already there.
    """

    gain: float
    floor: float
    huber_threshold: float
    window: float | np.ndarray | None
    shape: str = "box"
    growth: float = 0.0

    def weights(
        self, gradient: np.ndarray, inside: np.ndarray, pixel: int
    ) -> np.ndarray:
        if self.window is None:
            mean = np.full_like(gradient, gradient.mean(where=inside > 0))
        elif isinstance(self.window, np.ndarray):
            mean = self._mean_by_pixel(gradient, self.window, pixel)
        else:
            mean = smooth(gradient, _taps(self.shape, self.window / pixel))
        if self.shape == "flat-top":  # Its negative lobes can outweigh the rest.
            np.maximum(mean, 0, out=mean)
        mean += self.floor * (1 + self.growth * (pixel - 1))
        return np.divide(self.gain, mean, out=mean)

    def _mean_by_pixel(
        self, gradient: np.ndarray, widths: np.ndarray, pixel: int
    ) -> np.ndarray:
        widths = halve(widths, pixel.bit_length() - 1).clip(SIZES[0], SIZES[-1])
        mean = np.zeros_like(gradient)
        for size in SIZES.tolist():
            share = np.maximum(1 - np.abs(widths - size) / 2, 0)
            mean += share * smooth(gradient, _taps(self.shape, size / pixel))
        return mean


def speckle_window(texture: Texture, softness: float) -> float:
    """The width of window that suits the speckle's size and the scene."""
    return _blend(_WINDOW, softness) * texture.cell**_WINDOW_POWER


def make_prior(
    settings: DespeckleSettings,
    texture: Texture,
    softness: float,
    window: float | np.ndarray,
) -> Prior:
    """Return the prior of a Bayesian method, for speckle measured on log amplitudes."""
    contrast, cell, strength = texture.contrast, texture.cell, settings.strength
    if settings.method == "l2":
        unreached = 100.0
        return FixedWeight(strength * _L2_STIFFNESS * cell * unreached, unreached)
    if settings.method == "tv":
        return FixedWeight(strength * _TV_WEIGHT * contrast * cell**_TV_POWER, 0.0)

    gain, floor, huber_threshold, growth = strength, _PAPER_FLOOR, 0.0, 0.0
    if settings.match_speckle:
        gain = strength * contrast**2
        floor = _blend(_FLOOR, softness) * contrast * cell**_FLOOR_POWER
        huber_threshold = _blend(_HUBER, softness) * contrast * cell**_HUBER_POWER
        growth = _GROWTH * (1 - softness) / cell
    if settings.method == "benford":
        return AdaptiveWeight(gain, floor, huber_threshold, 1.0, growth=growth)
    width = window if settings.weight == "local" else None
    return AdaptiveWeight(
        gain, floor, huber_threshold, width, settings.window_shape, growth
    )


def _blend(ends: tuple[float, float], softness: float) -> float:
    return float(ends[0] * (ends[1] / ends[0]) ** softness)


def _taps(shape: str, width: float) -> np.ndarray:
    size = odd(width)
    # A flat-top window is zero at both ends, so three points of it average nothing.
    return box(width) if shape == "box" or size <= 3 else _flat_top(size)


@cache
def _flat_top(size: int) -> np.ndarray:
    from scipy.signal.windows import flattop

    taps = flattop(size)
    return (taps / taps.sum()).astype(np.float32)
