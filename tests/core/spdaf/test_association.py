from itertools import product

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from napari_echowall.core.spdaf.association import associate
from napari_echowall.core.spdaf.features import (
    find_features,
    link_strokes,
    step_template,
)


def enumerated(covariance, observation, offset, noise, strokes, gates):
    """The update in the textbook's form: a Kalman gain for each interpretation."""
    weights, shifts, covariances, labels = [], [], [], []
    count = strokes.max() + 1
    for valid in product([False, True], repeat=count):
        sites, slots = np.nonzero(np.isin(strokes, np.flatnonzero(valid)))
        if len(set(sites)) < len(sites):
            continue
        weight = 1.0
        for stroke in range(count):
            members = np.nonzero(strokes == stroke)[0]
            prior = 0.2 + 0.7 * len(members) / len(strokes)
            weight *= (
                prior if valid[stroke] else (1 - prior) / (2 * gates[members]).prod()
            )
        rows, seen = observation[sites], offset[sites, slots]
        innovation = rows @ covariance @ rows.T + np.diag(noise[sites, slots])
        gain = covariance @ rows.T @ np.linalg.inv(innovation)
        if len(sites):
            weight *= multivariate_normal(cov=innovation).pdf(seen)
        weights.append(weight)
        shifts.append(gain @ seen)
        covariances.append(covariance - gain @ rows @ covariance)
        labels.append(valid)
    alpha = np.array(weights) / sum(weights)
    mean = alpha @ np.array(shifts)
    mixed = sum(
        a * (c + np.outer(s - mean, s - mean))
        for a, s, c in zip(alpha, shifts, covariances, strict=True)
    )
    return mean, mixed, alpha @ np.array(labels)


@pytest.mark.parametrize("seed", range(4))
def test_update_equals_direct_enumeration(seed):
    rng = np.random.default_rng(seed)
    strokes = np.full((12, 2), -1)
    strokes[:4, 0], strokes[4:9, 0], strokes[9:, 0] = 0, 1, 2
    strokes[2:6, 1], strokes[8:11, 1] = 3, 4
    root = rng.normal(size=(5, 5))
    problem = (
        root @ root.T + np.eye(5),
        rng.normal(size=(12, 5)) / 3,
        np.where(strokes >= 0, rng.normal(size=strokes.shape), np.nan),
        rng.uniform(0.5, 2, strokes.shape),
        strokes,
        rng.uniform(2, 4, 12),
    )
    found = associate(*problem, interpretations=32)
    for ours, expected in zip(found, enumerated(*problem), strict=True):
        np.testing.assert_allclose(ours, expected, atol=1e-9)


def test_features_are_rising_steps_inside_the_gate():
    place = np.arange(-20, 21)
    rise = 1 / (1 + np.exp(-2 * (place - 3.4)))
    profiles = np.array([rise, 1 - rise, 0 * rise, rise, 500 + rise])
    found = find_features(profiles, step_template(5, 5), np.array([9.0, 9, 9, 2, 9]))
    assert np.isfinite(found.offset).sum(axis=1).tolist() == [1, 0, 0, 0, 1]
    np.testing.assert_allclose(found.offset[[0, 4], 0], 3.4, atol=0.2)


def test_strokes_break_at_jumps_wrap_round_rings_and_need_three_features():
    offset = np.full((10, 2), np.nan)
    offset[:, 0] = [0, 0, 5, 5, 5, 5, 9, 9, 0, 0]
    assert (
        link_strokes(offset, False, 3.0)[:, 0].tolist() == [-1] * 2 + [0] * 4 + [-1] * 4
    )
    assert link_strokes(offset, True, 3.0)[:, 0].tolist() == [
        1,
        1,
        0,
        0,
        0,
        0,
        -1,
        -1,
        1,
        1,
    ]
    offset[:, 1] = -7
    assert len(set(link_strokes(offset, True, 3.0)[:, 1]) - {-1}) == 1
