import numpy as np

from napari_echowall.core.outline.posterior import expected_offsets

OFFSETS = np.arange(-30, 31)
COVARIANCE = 25 * np.exp(-np.abs(np.subtract.outer(range(8), range(8))) / 3)


def gaussian_scores(observed, variance):
    return -((OFFSETS - np.array(observed)[..., np.newaxis]) ** 2) / (2 * variance)


def test_gaussian_evidence_gives_the_closed_form():
    observed = np.array([4.0, 6, 3, -1, -5, 0, 2, 7])
    mean, _ = expected_offsets(gaussian_scores([observed], 30), OFFSETS, COVARIANCE)
    exact = COVARIANCE @ np.linalg.solve(COVARIANCE + 30 * np.eye(8), observed)
    np.testing.assert_allclose(mean[0], exact, atol=0.1)


def test_a_smooth_wall_has_more_evidence_than_a_ragged_one():
    scores = gaussian_scores([[4] * 8, [4, -4] * 4], 10)
    _, (smooth, ragged) = expected_offsets(scores, OFFSETS, COVARIANCE)
    assert smooth > ragged + 3
