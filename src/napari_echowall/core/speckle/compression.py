"""Tell linear from log-compressed grey levels, and undo and redo the compression."""

import dataclasses

import numpy as np

from ..cine import Cine
from ..errors import EchowallError
from ..series import quantiles
from .texture import FEWEST_SITES, RAYLEIGH_LOG_DEVIATION, Sample, Texture, skewness_of

_DECIBELS_A_NEPER = 20 / float(np.log(10))
# Scanners smooth speckle, so its spread alone would suggest an absurd dynamic range.
# This is the most that the middle 98% of the tissue is taken to span.
_WIDEST_DECIBELS = 60.0
_GENTLEST = 0.2
# Amplitudes stay within this many nepers of the typical one, for float32's sake.
_REACH = 10.0
_FAINTEST = float(np.exp(-_REACH))


@dataclasses.dataclass(frozen=True)
class Compression:
    """How grey levels z encode amplitudes y, which are about 1 in typical tissue.

    Log-compressed data follow ``z = level + scale * ln(y)``, and linear data
    ``z = level * y``.

    Attributes
    ----------
    level : float
        The tissue's typical grey level.
    scale : float or None
        Grey levels for each neper; None for linear data.
    """

    level: float
    scale: float | None

    @property
    def linear(self) -> bool:
        """Whether grey levels are proportional to amplitudes."""
        return self.scale is None

    def undo(self, grey: np.ndarray) -> np.ndarray:
        """Return grey levels as positive float32 amplitudes."""
        if self.scale is None:
            values = np.multiply(grey, 1 / self.level, dtype=np.float32)
            return values.clip(_FAINTEST, 1 / _FAINTEST, out=values)
        values = self.to_log(grey)
        return np.exp(values, out=values)

    def redo(self, amplitude: np.ndarray) -> np.ndarray:
        """Return amplitudes as grey levels, neither rounded nor clipped."""
        return self.from_log(np.log(amplitude))

    def to_log(self, grey: np.ndarray) -> np.ndarray:
        """Return the logarithm of the amplitudes that grey levels stand for."""
        if self.scale is None:
            return np.log(self.undo(grey))
        values = np.subtract(grey, self.level, dtype=np.float32)
        values *= 1 / self.scale
        return values.clip(-_REACH, _REACH, out=values)

    def from_log(self, logarithm: np.ndarray, exponent: float = 1.0) -> np.ndarray:
        """Return grey levels from the logarithm of ``amplitude ** exponent``."""
        values = logarithm * ((self.scale or 1.0) / exponent)
        if self.scale is None:
            np.exp(values, out=values)
            values *= self.level
        else:
            values += self.level
        return values


def estimate_compression(
    cine: Cine, kind: str = "auto", dynamic_range: float | None = None
) -> Compression:
    """Find how a loop's grey levels encode the echo's amplitude.

    Parameters
    ----------
    cine : Cine
    kind : {"auto", "linear", "log"}
    dynamic_range : float, optional
        The decibels that the grey scale spans: 0 to 255 for 8-bit data, and
        otherwise the tissue's darkest to its brightest. It implies "log".
    """
    return measure_speckle(cine, kind, dynamic_range)[0]


def measure_speckle(
    cine: Cine,
    kind: str = "auto",
    dynamic_range: float | None = None,
    box: tuple[slice, slice] | None = None,
) -> tuple[Compression, Texture]:
    """Return the compression, and the texture of the log amplitude within `box`."""
    if kind == "linear" and dynamic_range is not None:
        raise EchowallError(
            "A dynamic range describes log-compressed data, but the compression is "
            "set to linear. Leave one of the two out."
        )
    sample = Sample.of(cine, box)
    if len(sample.centres) == 0:
        raise EchowallError(
            "There is no tissue to measure the speckle in. Check the loop's region, "
            "and that any outline lies inside the sector."
        )
    least, low, typical, high, most = quantiles(sample.centres, 0, 0.01, 0.5, 0.99, 1)

    if kind == "linear" and (low < 0 or high == 0):
        raise EchowallError(
            "Linear amplitudes are positive, and these pixels are not. Set the "
            "compression to log or auto."
        )
    if kind == "linear" or (
        kind == "auto" and dynamic_range is None and _looks_linear(sample)
    ):
        compression = Compression(typical if typical > 0 else high, None)
        centres, neighbours = map(
            compression.to_log, (sample.centres, sample.neighbours)
        )
        return compression, Sample(centres, neighbours, sample.extent).texture()

    texture = sample.texture()
    if dynamic_range is None:
        # The spread of a log-Rayleigh variable does not depend on its mean.
        scale = max(
            texture.deviation / RAYLEIGH_LOG_DEVIATION,
            (high - low) * _DECIBELS_A_NEPER / _WIDEST_DECIBELS,
        )
    else:
        span = 255 if cine.frames.dtype == np.uint8 else most - least
        scale = span * _DECIBELS_A_NEPER / dynamic_range
    scale = scale or 1.0
    return Compression(typical, scale), texture.scaled(1 / scale)


def tempered(compression: Compression, texture: Texture) -> tuple[Compression, Texture]:
    """Expand log-compressed data less where their speckle is not Rayleigh's.

    Averaging power lets bright pixels dominate. That is right for Rayleigh speckle,
    with its long dark tail, but it thickens bright structures if a scanner has made
    the speckle symmetric. A gentler expansion treats it as a mean of many looks.
    """
    if compression.scale is None:
        return compression, texture
    share = float(np.interp(texture.skewness, (-0.16, -0.06), (1, _GENTLEST)))
    gentler = Compression(compression.level, compression.scale / share)
    return gentler, texture.scaled(share)


def _looks_linear(sample: Sample) -> bool:
    """Whether speckle multiplies the level and is skewed to the bright side.

    Log-compressed speckle adds to the level and is skewed to the dark side. A dim
    display can mimic the skew, but is then clipped at black or rougher in the dark.
    """
    grey, level = sample.centres, sample.surroundings()
    if len(grey) < FEWEST_SITES or grey.min() < 0 or np.mean(grey == grey.min()) > 0.1:
        return False
    contrast = ((grey - level) / (grey + level + 1e-30))[np.argsort(level)]
    dark, bright = (
        np.array(quantiles(half, 0.1, 0.25, 0.5, 0.75, 0.9))
        for half in np.array_split(contrast, 2)
    )
    width = bright[3] - bright[1]
    low, _, middle, _, high = (1 + bright) / (1 - bright + 1e-6)
    # Rayleigh amplitudes give a width of 0.39 at any level, and a skewness of 0.18.
    skewed = skewness_of(low, middle, high) > 0.02
    return bool(width > 0.2 and 0.6 < (dark[3] - dark[1]) / width < 1.5 and skewed)
