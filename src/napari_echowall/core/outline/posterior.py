"""The expected wall, given a smooth prior and ambiguous evidence at each site.

The mean of the posterior is used and not its peak: where the image offers two
edges or none, it stays between them and near the prior.
"""

import numpy as np

_ROUNDS = 4
_DAMPING = 0.6
# Keeps a site that the prior pins down wider than the gap between two offsets.
_LEAST_VARIANCE = 0.3
# Neighbouring sites see the same echoes, so their evidence is not independent.
_EVIDENCE_DISCOUNT = 0.3


def expected_offsets(
    scores: np.ndarray, offsets: np.ndarray, covariance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Fit a Gaussian process to each site's scores by expectation propagation.

    Parameters
    ----------
    scores : (H, N, K) array
        Under each of H hypotheses, the log likelihood that the wall crosses site
        n at offset k.
    offsets : (K,) array
        Distances from the prior's mean, one unit apart.
    covariance : (N, N) array
        The prior covariance of the offsets.

    Returns
    -------
    mean : (H, N) array
    evidence : (H,) array
        Each hypothesis's log likelihood: how well each site is foretold by the others.
    """
    likelihood = np.exp(scores - scores.mean(axis=-1, keepdims=True))
    identity = np.eye(scores.shape[1])
    covariance = covariance + 1e-4 * identity
    precision, pull, mean = np.zeros((3, *scores.shape[:2], 1))
    variance = np.diagonal(covariance, axis1=-2, axis2=-1)[..., np.newaxis]
    for _ in range(_ROUNDS):
        # What the prior and all the other sites say about each site.
        others_variance = 1 / (1 / variance - precision)
        others_mean = (mean / variance - pull) * others_variance
        others_variance = others_variance + _LEAST_VARIANCE
        foretold = np.exp(-((offsets - others_mean) ** 2) / (2 * others_variance))
        foretold = _normalised(foretold + 1e-20)

        belief = _normalised(foretold * likelihood)
        centre = (belief * offsets).sum(axis=-1, keepdims=True)
        spread = (belief * (offsets - centre) ** 2).sum(axis=-1, keepdims=True)
        gained = np.maximum(1 / np.maximum(spread, 0.05) - 1 / others_variance, 0)
        pulled = centre * gained + (centre - others_mean) / others_variance
        precision += _DAMPING * (gained - precision)
        pull += _DAMPING * (pulled - pull)

        joint = np.linalg.solve(identity + covariance * precision.mT, covariance)
        variance = np.diagonal(joint, axis1=-2, axis2=-1)[..., np.newaxis]
        mean = joint @ pull

    evidence = np.log((foretold * likelihood).sum(axis=-1)).sum(axis=-1)
    return mean[..., 0], evidence


def probabilities(evidence: np.ndarray, log_prior: np.ndarray) -> np.ndarray:
    """Weigh hypotheses by their log likelihoods, summed over the sites."""
    log_odds = _EVIDENCE_DISCOUNT * evidence + log_prior
    return _normalised(np.exp(log_odds - log_odds.max()))


def _normalised(weights: np.ndarray) -> np.ndarray:
    return weights / weights.sum(axis=-1, keepdims=True)
