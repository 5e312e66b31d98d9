import numpy as np
import pytest

from napari_echowall.core.motion.graph import solve_offsets


def chain(count):
    return np.stack([np.arange(count - 1), np.arange(1, count)], axis=1)


@pytest.mark.parametrize("closed", [False, True])
def test_matches_dense_least_squares(closed):
    rng = np.random.default_rng(0)
    links = np.concatenate([chain(12), [[0, 7], [3, 10], [11, 2]]])
    variance = rng.uniform(0.2, 3, len(links))
    own = np.where(rng.random(12) < 0.5, np.inf, 4.0)
    misfits = rng.normal(size=(len(links), 2, 20, 2))
    held = {3: rng.normal(size=(2, 20, 2)), 9: rng.normal(size=(2, 20, 2))}

    identity = np.eye(12)
    steps = (identity[links[:, 1]] - identity[links[:, 0]]) / variance[:, None] ** 0.5
    design = np.vstack([steps, identity / own**0.5, 1e5 * identity[list(held)]])
    targets = np.vstack(
        [
            misfits.reshape(len(links), -1) / variance[:, None] ** 0.5,
            np.zeros((12, 80)),
            1e5 * np.reshape(list(held.values()), (2, -1)),
        ]
    )
    expected = np.linalg.lstsq(design, targets)[0].reshape(12, 2, 20, 2)

    per_point = np.tile(variance[:, None], 20)
    found = solve_offsets(links, per_point, own, held, closed, misfits)
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_each_stretch_of_wall_gives_way_at_its_own_weak_step():
    variance = np.full((4, 64), 1e-6)
    variance[0, :32] = variance[3, 32:] = 1
    held = {0: np.zeros((1, 64, 2)), 4: np.ones((1, 64, 2))}
    offsets = solve_offsets(chain(5), variance, np.full(5, np.inf), held, False)
    np.testing.assert_allclose(offsets[2, 0, [0, -1], 0], [1, 0], atol=1e-3)
