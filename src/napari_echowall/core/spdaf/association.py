"""The S-PDAF update: every way of calling strokes wall or clutter has its say."""

from functools import cache
from typing import NamedTuple

import numpy as np

# A stroke's prior probability of being wall grows with its length between these.
_SHORT_STROKE_PRIOR, _FULL_STROKE_PRIOR = 0.2, 0.9
MAX_STROKES = 8
MAX_INTERPRETATIONS = 12


class Update(NamedTuple):
    """The posterior after one frame's strokes."""

    shift: np.ndarray
    """(D,) change of the state from its prediction."""
    covariance: np.ndarray
    """(D, D)"""
    probabilities: np.ndarray
    """(M,) probability that each stroke is wall."""


def associate(
    covariance: np.ndarray,
    observation: np.ndarray,
    offset: np.ndarray,
    noise: np.ndarray,
    strokes: np.ndarray,
    gates: np.ndarray,
    interpretations: int = MAX_INTERPRETATIONS,
) -> Update:
    """Update a Gaussian prediction with strokes, any of which may be clutter.

    An interpretation calls each stroke wall or clutter, and no two wall strokes
    share a normal. Each gives a Kalman update; they are mixed by probability.

    Parameters
    ----------
    covariance : (D, D) array
        Of the predicted state.
    observation : (N, D) array
        How the state moves the contour along each normal.
    offset, noise : (N, F) arrays
        Each feature's distance from the prediction, and its variance.
    strokes : (N, F) array of int
        Each feature's stroke, or -1.
    gates : (N,) array
        Half the length over which clutter is spread evenly.
    interpretations : int
        How many of the likeliest interpretations to keep.
    """
    member = strokes == np.arange(strokes.max() + 1)[:, np.newaxis, np.newaxis]
    covers = member.any(axis=2)
    if not len(member):
        return Update(np.zeros(len(covariance)), covariance, np.zeros(0))
    offsets = np.where(member, offset, 0).sum(axis=2)
    noises = np.where(member, noise, 0).sum(axis=2) + ~covers
    fraction = covers.mean(axis=1)
    prior = _SHORT_STROKE_PRIOR + (_FULL_STROKE_PRIOR - _SHORT_STROKE_PRIOR) * fraction
    log_odds = np.log(prior / (1 - prior)) + covers @ np.log(2 * gates + 1e-12)

    def evidence(variance: np.ndarray) -> np.ndarray:
        misfit = offsets**2 / variance + np.log(2 * np.pi * variance)
        return log_odds - 0.5 * (covers * misfit).sum(axis=1)

    # Taking the points as independent is cheap, and good enough to prune by.
    spread = ((observation @ covariance) * observation).sum(axis=1)
    valid = _likeliest(evidence(noises + spread), covers, interpretations)

    weights, pulls = valid @ (covers / noises), valid @ (offsets / noises)
    prior_precision = np.linalg.inv(covariance)
    precisions = (
        prior_precision + (observation.T * weights[:, np.newaxis]) @ observation
    )
    covariances = np.linalg.inv(precisions)
    forces = pulls @ observation
    shifts = (covariances @ forces[..., np.newaxis])[..., 0]
    # The joint likelihood rewards strokes that agree on one shape.
    log_weight = valid @ evidence(noises) + 0.5 * (
        (shifts * forces).sum(axis=1) - np.linalg.slogdet(precisions)[1]
    )
    alpha = np.exp(log_weight - log_weight.max())
    alpha /= alpha.sum()
    shift = alpha @ shifts
    apart = shifts - shift
    mixed = np.tensordot(alpha, covariances, 1) + (apart.T * alpha) @ apart
    return Update(shift, mixed, alpha @ valid)


def _likeliest(scores: np.ndarray, covers: np.ndarray, count: int) -> np.ndarray:
    """Return the (I, M) best interpretations, and always that of all clutter."""
    best = np.argsort(-scores)[:MAX_STROKES]
    subsets = _subsets(len(best))
    subsets = subsets[(subsets @ covers[best]).max(axis=1) <= 1]
    ranked = np.argsort(-(subsets[1:] @ scores[best]))[: count - 1]
    valid = np.zeros((len(ranked) + 1, len(scores)))
    valid[1:, best] = subsets[1 + ranked]
    return valid


@cache
def _subsets(count: int) -> np.ndarray:
    return (np.arange(2**count)[:, np.newaxis] >> np.arange(count) & 1).astype(float)
