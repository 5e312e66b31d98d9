"""Quantiles, runs and turning points of short series."""

import numpy as np


def quantile(values: np.ndarray, share: float) -> float:
    """As `numpy.nanquantile`, in a tenth of its time; NaN if no value is a number."""
    return quantiles(values, share)[0]


def quantiles(values: np.ndarray, *shares: float) -> list[float]:
    """The `quantile` at each share, from one sort."""
    ordered = np.sort(values[~np.isnan(values)])
    if not len(ordered):
        return [np.nan] * len(shares)
    found = []
    for share in shares:
        below, fraction = divmod(share * (len(ordered) - 1), 1)
        low, high = ordered[int(below)], ordered[min(int(below) + 1, len(ordered) - 1)]
        found.append(float(low + fraction * (high - low)))
    return found


def true_runs(mask: np.ndarray) -> np.ndarray:
    """The (R, 2) start and stop of each run of True."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def prominent_minima(curve: np.ndarray, depth: float) -> list[int]:
    """Minima that the curve falls into, and leaves unless it ends, by over `depth`."""
    minima: list[int] = []
    peak, trough, falling = 0, 0, False
    values = curve.tolist()
    for frame, value in enumerate(values):
        if not falling:
            peak = frame if value > values[peak] else peak
            trough, falling = frame, value < values[peak] - depth
        elif value < values[trough]:
            trough = frame
        elif value > values[trough] + depth:
            minima.append(trough)
            peak, falling = frame, False
    return [*minima, trough] if falling else minima
