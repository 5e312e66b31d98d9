import numpy as np
import pytest
from scipy import ndimage, optimize

from napari_echowall.core.speckle import pyramid, solver
from napari_echowall.core.speckle.classical import squeeze_box
from napari_echowall.core.speckle.priors import AdaptiveWeight, FixedWeight


@pytest.fixture
def image():
    return np.random.default_rng(0).exponential(size=(12, 16)).astype(np.float32)


@pytest.mark.parametrize("alpha, threshold", [(0.7, 0.05), (200.0, 100.0)])
def test_the_steps_reach_the_minimum_of_the_energy(
    image, monkeypatch, alpha, threshold
):
    image[:, 8:] *= 10

    def energy(flat):
        f = flat.reshape(image.shape)
        down = np.diff(f, axis=0, append=f[-1:])
        slope = np.hypot(down, np.diff(f, axis=1, append=f[:, -1:]))
        huber = np.where(slope < threshold, slope**2 / threshold, 2 * slope - threshold)
        return np.sum(f + image * np.exp(-f) + alpha * huber / 2)

    limits = {"maxfun": 10**6}
    best = optimize.minimize(
        energy, 0.0 * image.ravel().astype(float), method="L-BFGS-B", options=limits
    )
    monkeypatch.setattr(solver, "_FINE_ROUNDS", [(2000, 0.1)])
    prior = FixedWeight(alpha, threshold)
    found, _ = solver.solve(image, np.ones_like(image), prior, 1.0, range(2))
    np.testing.assert_allclose(found.ravel(), best.x, atol=0.02)


def test_the_weight_is_the_reciprocal_of_the_mean_gradient(image):
    def weights(window, shape="box"):
        prior = AdaptiveWeight(1.0, 0.1, 0.0, window, shape)
        return prior.weights(image.copy(), np.ones_like(image), 1)

    local = 1 / (ndimage.uniform_filter(image, 5, mode="nearest") + 0.1)
    np.testing.assert_allclose(weights(5), local, rtol=1e-5)
    np.testing.assert_allclose(weights(np.full_like(image, 5)), local, rtol=1e-5)
    np.testing.assert_allclose(weights(None), 1 / (image.mean() + 0.1), rtol=1e-5)
    # Three points of a flat-top window would be the identity, so a box stands in.
    np.testing.assert_allclose(weights(3, "flat-top"), weights(3))
    assert not np.allclose(weights(9, "flat-top"), weights(9), rtol=0.05)
    assert weights(9, "flat-top").min() > 0


def test_resizing_matches_numpy_and_scipy(image):
    blocks = image.reshape(3, 4, 4, 4).mean(axis=(1, 3))
    np.testing.assert_allclose(pyramid.halve(image, 2), blocks, rtol=1e-5)
    zoomed = ndimage.zoom(image, 2, order=1, mode="nearest", grid_mode=True)
    np.testing.assert_allclose(pyramid.double(image), zoomed, rtol=1e-5)


def test_a_squeeze_replaces_only_extrema_by_the_mean_of_the_rest(image):
    result = squeeze_box(image, np.full(image.shape, 5), 1)
    for row, col in np.ndindex(8, 12):
        window = image[row : row + 5, col : col + 5]
        value, near = window[2, 2], window[1:4, 1:4]
        if value in (near.min(), near.max()):
            value = (window.sum() - value) / 24
        assert result[row + 2, col + 2] == pytest.approx(value, rel=1e-5)
