"""The S-PDAF update: a mixture over interpretations of the strokes.

The equations are reconstructed from the published abstract.
"""

from typing import NamedTuple

import numpy as np

from ..work import kernel, subroutine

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
        How the state moves the contour along each normal; N is at most 64.
    offset, noise : (N, F) arrays
        Each feature's distance from the prediction, and its variance.
    strokes : (N, F) array of int
        Each feature's stroke, or -1.
    gates : (N,) array
        Half the length over which clutter is uniform.
    interpretations : int
        How many of the likeliest interpretations to keep.
    """
    count, size = strokes.max() + 1, len(covariance)
    features = offset, noise, strokes
    predicted_variance = ((observation @ covariance) * observation).sum(axis=1)
    scores, normals = np.zeros((2, count)), np.zeros(count, np.uint64)
    _score_strokes(*features, gates, predicted_variance, scores, normals)
    # Taking the points as independent is cheap, and good enough to prune by.
    valid = np.zeros((interpretations, count), bool)
    best, totals = np.argsort(-scores[0])[:MAX_STROKES], np.empty(interpretations)
    kept = _choose_likeliest(scores[0], normals, best, totals, valid)

    shifts, covariances = np.zeros((kept, size)), np.empty((kept, size, size))
    log_weight = valid[:kept] @ scores[1]
    _update_each(
        covariance, observation, *features, valid, shifts, covariances, log_weight
    )
    alpha = np.exp(log_weight - log_weight.max())
    alpha /= alpha.sum()
    shift = alpha @ shifts
    deviations = shifts - shift
    mixed = (alpha @ covariances.reshape(kept, -1)).reshape(size, size)
    return Update(
        shift, mixed + (deviations.T * alpha) @ deviations, alpha @ valid[:kept]
    )


@kernel
def _score_strokes(
    offset: np.ndarray,
    noise: np.ndarray,
    strokes: np.ndarray,
    gates: np.ndarray,
    predicted_variance: np.ndarray,
    scores: np.ndarray,
    normals: np.ndarray,
) -> None:
    """Give each stroke's log odds of being wall, and a bit for each of its normals.

    Row 0 of `scores` takes the points as independent. Row 1 leaves out their
    density as wall, which `_update_each` adds jointly.
    """
    for stroke in range(len(normals)):
        length = 0
        for n in range(len(strokes)):
            for slot in range(strokes.shape[1]):
                if strokes[n, slot] == stroke:
                    length += 1
                    normals[stroke] |= np.uint64(1) << np.uint64(n)
                    scores[1, stroke] += np.log(2 * gates[n])
                    variance = noise[n, slot] + predicted_variance[n]
                    scores[0, stroke] += _log_normal(offset[n, slot], variance)
        gain = (_FULL_STROKE_PRIOR - _SHORT_STROKE_PRIOR) * length / len(strokes)
        prior = _SHORT_STROKE_PRIOR + gain
        scores[1, stroke] += np.log(prior / (1 - prior))
        scores[0, stroke] += scores[1, stroke]


@kernel
def _choose_likeliest(
    scores: np.ndarray,
    normals: np.ndarray,
    best: np.ndarray,
    totals: np.ndarray,
    valid: np.ndarray,
) -> int:
    """Fill rows of `valid` with subsets of the `best` strokes; return how many.

    Row 0 stays the interpretation in which every stroke is clutter.
    """
    kept = 1
    for subset in range(1, 1 << len(best)):
        total, taken, overlap = 0.0, np.uint64(0), np.uint64(0)
        for k in range(len(best)):
            if subset >> k & 1:
                total += scores[best[k]]
                overlap |= taken & normals[best[k]]
                taken |= normals[best[k]]
        if overlap:
            continue
        row = kept
        if kept == len(valid):
            row = 1
            for other in range(2, kept):
                row = other if totals[other] < totals[row] else row
            if total <= totals[row]:
                continue
        totals[row], kept = total, max(kept, row + 1)
        for k in range(len(best)):
            valid[row, best[k]] = subset >> k & 1
    return kept


@kernel
def _update_each(
    prior: np.ndarray,
    observation: np.ndarray,
    offset: np.ndarray,
    noise: np.ndarray,
    strokes: np.ndarray,
    valid: np.ndarray,
    shifts: np.ndarray,
    covariances: np.ndarray,
    log_weight: np.ndarray,
) -> None:
    """Run each interpretation's Kalman update, a feature at a time.

    The product of the innovations' densities is the features' joint likelihood,
    which rewards strokes that agree on one shape.
    """
    size = len(prior)
    cross = np.empty(size)
    for index in range(len(shifts)):
        shift, covariance = shifts[index], covariances[index]
        for i in range(size):
            for j in range(size):
                covariance[i, j] = prior[i, j]
        for n in range(len(strokes)):
            for slot in range(strokes.shape[1]):
                if strokes[n, slot] < 0 or not valid[index, strokes[n, slot]]:
                    continue
                innovation, variance = offset[n, slot], noise[n, slot]
                for i in range(size):
                    total = 0.0
                    for j in range(size):
                        total += covariance[i, j] * observation[n, j]
                    cross[i] = total
                    variance += observation[n, i] * total
                    innovation -= observation[n, i] * shift[i]
                log_weight[index] += _log_normal(innovation, variance)
                for i in range(size):
                    gain = cross[i] / variance
                    shift[i] += gain * innovation
                    for j in range(size):
                        covariance[i, j] -= gain * cross[j]


@subroutine
def _log_normal(value: float, variance: float) -> float:
    return -0.5 * (value * value / variance + np.log(2 * np.pi * variance))
