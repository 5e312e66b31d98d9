"""Elliptic rings of even thickness, and the mean of a distribution over them.

A ring is six numbers: its centre's row and column, the logarithm of the epicardial
radius, two of elongation, and the endocardial radius over the epicardial.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy import special

from .scanlines import directions

_TRIALS = 1024
# The fewest trials that may share the weight, lest the search collapse on a fluke.
_FEWEST = 40


def radii(rings: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the inner and outer (..., count) radii of (..., 6) rings."""
    angle = 4 * np.pi * np.arange(count) / count
    shape = np.stack([np.ones(count), np.cos(angle), np.sin(angle)])
    outer = np.exp((rings[..., 2:5] @ shape).astype(np.float32))
    thickness = (np.exp(rings[..., 2:3]) * (1 - rings[..., 5:])).astype(np.float32)
    return np.maximum(outer - thickness, 0.1 * outer), outer


def outlines(ring: np.ndarray, count: int) -> np.ndarray:
    """Return one ring's (2, count, 2) walls."""
    return ring[:2] + np.stack(radii(ring, count))[..., np.newaxis] * directions(count)


@cache
def _normal_draws() -> np.ndarray:
    """Evenly spread draws from a six-dimensional normal: the same on every run."""
    golden = 1.1127756842787055  # The root of x^7 = x + 1.
    uniform = (0.5 + np.outer(range(1, _TRIALS + 1), golden ** -np.arange(1, 7))) % 1
    return special.ndtri(uniform)


def expected_ring(
    log_density: Callable[[np.ndarray], np.ndarray],
    mean: np.ndarray,
    covariance: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return a density's mean and covariance, by sampling round a guess at them.

    The mean suits a vague picture better than the mode does, and changes smoothly
    with the start.
    """
    draws = _normal_draws()
    powers = 0.7 ** np.arange(16)[:, np.newaxis]
    rings = mean + draws @ np.linalg.cholesky(covariance).T
    log_weights = log_density(rings) + (draws**2).sum(axis=1) / 2
    tempered = np.exp(np.maximum(powers * (log_weights - log_weights.max()), -50))
    tempered /= tempered.sum(axis=1, keepdims=True)
    weights = tempered[np.count_nonzero((tempered[:-1] ** 2).sum(axis=1) > 1 / _FEWEST)]
    mean = weights @ rings
    spread = (weights * (rings - mean).T) @ (rings - mean)
    return mean, 1.3 * spread + 1e-3 * covariance
