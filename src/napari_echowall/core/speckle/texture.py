"""Measure the speckle's contrast and size from a sample of the tissue."""

import dataclasses

import numpy as np

from ..cine import Cine
from ..series import quantile, quantiles

LAGS = np.array([1, 2, 3, 4, 6, 8, 12, 16, 24])
"""The distances, in pixels, at which grey levels are compared."""

RAYLEIGH_LOG_DEVIATION = float(np.pi / np.sqrt(24))
"""Standard deviation of the logarithm of a Rayleigh amplitude."""

_FRAMES = 4
_MOST_SITES, _PIXELS_A_SITE = 2000, 16
FEWEST_SITES = 30
# The mean of the smallest three quarters of |2 z(0) - z(-h) - z(h)|, for independent
# log-Rayleigh z of unit standard deviation.
_KEPT, _TRIMMED_MEAN = 0.75, 1.165
# Doubling the lag raises the spread by less than this once past the speckle: the
# first where anatomy adds to it, the second where nothing does.
_KNEE, _PLATEAU = 1.3, 1.12
_FEWEST_SPECKLES = 40  # Across the tissue, unless a plateau shows otherwise.


@dataclasses.dataclass(frozen=True, eq=False)
class Texture:
    """Speckle as measured, in the units of the values that it was measured on.

    Attributes
    ----------
    deviation : float
        Standard deviation within uniform tissue; 0 if there is no speckle.
    size : (float, float)
        A speckle's extent in rows and columns: its correlation, summed over lags.
    skewness : float
        Skewness, from the 5th, 50th and 95th percentiles. Log-Rayleigh speckle has
        -0.25, and a scanner's smoothing brings it towards 0.
    """

    deviation: float = 0.0
    size: tuple[float, float] = (1.0, 1.0)
    skewness: float = 0.0

    @property
    def contrast(self) -> float:
        """A deviation in nepers over Rayleigh's: ``n ** -0.5`` for a mean of n."""
        return self.deviation / RAYLEIGH_LOG_DEVIATION

    @property
    def cell(self) -> float:
        """Side of the square of pixels that holds one independent sample."""
        return float(np.sqrt(self.size[0] * self.size[1]))

    def scaled(self, factor: float) -> "Texture":
        """The texture of the same values times `factor`."""
        return dataclasses.replace(self, deviation=self.deviation * factor)


@dataclasses.dataclass(frozen=True, eq=False)
class Sample:
    """Grey levels at scattered sites of the tissue, and on a cross round each.

    Attributes
    ----------
    centres : (sites,) array
    neighbours : (2 axes, 2 sides, lags, sites) array
        NaN where the cross leaves the tissue.
    extent : float
        Square root of the sampled area, in pixels.
    """

    centres: np.ndarray
    neighbours: np.ndarray
    extent: float

    @classmethod
    def of(cls, cine: Cine, box: tuple[slice, slice] | None = None) -> "Sample":
        """Sample a few frames from all over the loop, optionally within `box`."""
        box = box or (slice(None), slice(None))
        tissue, reach = cine.tissue[box], LAGS[-1]
        area = int(np.count_nonzero(tissue))
        rows, cols = _scatter(tissue, area)
        steps = np.multiply.outer([-1, 1], LAGS)
        across = np.append(np.zeros_like(steps), steps)[:, np.newaxis]
        down = np.append(steps, np.zeros_like(steps))[:, np.newaxis]
        padded = np.zeros(np.add(tissue.shape, 2 * reach), bool)
        padded[reach:-reach, reach:-reach] = tissue

        frames = np.unique(np.linspace(0, len(cine) - 1, _FRAMES).astype(int))
        width, places = tissue.shape[1], rows * tissue.shape[1] + cols
        offsets = np.append(down * width + across, 0)[:, np.newaxis]
        shares = np.array_split(places, len(frames))
        values = [
            cine.read(frame, *box).take(share + offsets, mode="clip")
            for frame, share in zip(frames, shares, strict=True)
        ]
        table = np.concatenate(values, axis=1, dtype=np.float32)
        width = padded.shape[1]
        places = (rows + reach) * width + cols + reach
        table[:-1][~padded.take(places + (down * width + across))] = np.nan
        neighbours = table[:-1].reshape(2, *steps.shape, len(places))
        return cls(table[-1], neighbours, float(np.sqrt(area)))

    def surroundings(self) -> np.ndarray:
        """The mean level near each site, with little of the site's own speckle."""
        near = self.neighbours[:, :, 3:6].reshape(12, -1)
        return np.where(np.isnan(near), self.centres, near).mean(axis=0)

    def texture(self) -> Texture:
        """Read the speckle from the knee in the spread of second differences.

        Second differences ignore shading, and trimming them ignores edges.
        """
        # Scanners flatten speckle towards black and clip it at white.
        level = self.surroundings()
        usable = self.centres > self.centres.min(initial=np.inf)
        usable &= self.centres < self.centres.max(initial=-np.inf)
        if usable.sum() < FEWEST_SITES:
            return Texture()
        usable &= level >= quantile(level[usable], 0.25)
        neighbours = self.neighbours.compress(usable, axis=-1)
        spread = _spread(2 * self.centres[usable] - neighbours[:, 0] - neighbours[:, 1])

        sharper = int(spread[:, :2].sum(axis=1).argmax())
        deviation = _past_the_knee(spread[sharper], self.extent)
        if deviation == 0:
            return Texture()
        sizes = np.array([_size(curve / deviation) for curve in spread])
        rows, cols = np.minimum(sizes, 4 * sizes[sharper])
        residuals = (self.centres - level)[usable]
        skewness = skewness_of(*quantiles(residuals, 0.05, 0.5, 0.95))
        return Texture(deviation, (float(rows), float(cols)), skewness)


def skewness_of(low: float, middle: float, high: float) -> float:
    """Bowley's skewness, from a median and a quantile on each side of it."""
    return float((low + high - 2 * middle) / (high - low + 1e-30))


def _scatter(tissue: np.ndarray, area: int) -> tuple[np.ndarray, np.ndarray]:
    """Rows and columns of sites that cover the tissue evenly, but not as a grid."""
    wanted = min(max(area // _PIXELS_A_SITE, 600), _MOST_SITES, area)
    count = np.arange(wanted * tissue.size // max(area, 1))
    # Roberts's sequence: steps of the plastic number's first two inverse powers.
    rows = (np.modf(count * 0.7548776662)[0] * tissue.shape[0]).astype(int)
    cols = (np.modf(count * 0.5698402910)[0] * tissue.shape[1]).astype(int)
    inside = tissue[rows, cols]
    return rows[inside], cols[inside]


def _spread(differences: np.ndarray) -> np.ndarray:
    """Robust standard deviation for each axis and lag, never falling with the lag."""
    ordered = np.sort(np.abs(differences), axis=-1)  # NaN goes last.
    means = np.zeros(ordered.shape[:-1])
    for index in np.ndindex(means.shape):
        if kept := int(_KEPT * ordered[index].searchsorted(np.inf)):
            means[index] = ordered[index][:kept].sum() / kept
    return np.maximum.accumulate(means / _TRIMMED_MEAN, axis=-1)


def _past_the_knee(spread: np.ndarray, extent: float) -> float:
    """The spread that speckle accounts for, in tissue `extent` pixels across."""
    reach = max(extent / _FEWEST_SPECKLES, 4)
    for lag, near in zip(LAGS, spread, strict=True):
        far = np.interp(2 * lag, LAGS, spread)
        knee = 2 * lag <= reach and far < _KNEE * near
        if knee or (2 * lag <= 3 * reach and far < _PLATEAU * near):
            return float(far)
    # With no knee the scanner has removed the speckle, and the rise is anatomy.
    return float(np.interp(reach / 2, LAGS, spread))


def _size(relative_spread: np.ndarray) -> float:
    """A speckle's extent, from the lag at which the spread is 0.7 of its whole."""
    lag = np.interp(0.7, np.append(0, relative_spread), np.append(0, LAGS))
    return max(2.05 * float(lag) - 0.45, 1.0)  # Fitted to Gaussian point spreads.
