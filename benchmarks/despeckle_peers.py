"""Other libraries' despeckling filters, and the search for their best settings.

They all get true linear amplitudes as float32, on the scale that suits them best.
"""

import itertools
import warnings
from functools import cache

import numpy as np
from despeckle_phantoms import error
from skimage import restoration
from srad import SRAD

ROOTS = (0, 0.25, 0.5)  # 0 stands for the logarithm.
ITERATIONS = (9, 12, 18, 25, 35, 50, 70, 100, 140, 200, 280, 400, 560, 800)
WEIGHTS = tuple((0.35 * 2 ** (np.arange(19) / 4)).tolist())


def box_cox(amplitude, root):
    """A root of the amplitude, scaled to match the logarithm at the typical level."""
    logarithm = np.log(amplitude)
    return np.expm1(root * (logarithm - logarithm.mean())) / root if root else logarithm


def on_a_root(denoise):
    def despeckle(amplitude, *settings):
        *settings, root = settings
        result = denoise(box_cox(amplitude, root), *settings)
        scale = np.exp(np.log(amplitude).mean())
        return scale * (1 + root * result) ** (1 / root) if root else np.exp(result)

    return despeckle


def chambolle(image, weight, iterations):
    return restoration.denoise_tv_chambolle(image, weight, 0, iterations)


def bregman(image, weight, iterations):
    return restoration.denoise_tv_bregman(image, 0.25 / weight, iterations, 0)


def non_local_means(image, cut_off, patch, distance):
    return restoration.denoise_nl_means(image, patch, distance, cut_off)


def srad(amplitude, decay, iterations, step, root):
    """The package returns 8 bits, so it is given values that fill them."""
    values = amplitude**root
    gain = 255 / np.percentile(values, 99)
    with warnings.catch_warnings(action="ignore"):
        result = SRAD(values * gain, iterations, step, decay)
    return (result.clip(1) / gain) ** (1 / root)


TV = "Chambolle's TV"
PEERS = {
    TV: (on_a_root(chambolle), WEIGHTS, ITERATIONS, ROOTS),
    "The same on the log, default stop": (
        on_a_root(restoration.denoise_tv_chambolle),
        WEIGHTS,
        [0],
    ),
    "Bregman's TV": (on_a_root(bregman), WEIGHTS[::2], (4, 8, 16, 32, 64), ROOTS),
    "Non-local means": (
        on_a_root(non_local_means),
        (0.1 * 2 ** (np.arange(11) / 3)).tolist(),
        (5, 7, 11, 15, 21),
        (4, 6, 8, 11, 16),
        ROOTS,
    ),
    "srad": (
        srad,
        (0.005 * 2.0 ** np.arange(9)).tolist(),
        ITERATIONS[3::2],
        (0.5, 1.0),
        (0.25, 0.5, 1.0),
    ),
}


class Tuning:
    """One peer on one still whose truth is known."""

    def __init__(self, peer, amplitude, truth):
        function, *self._grids = PEERS[peer]
        self.run = lambda settings: function(amplitude, *settings)
        self.error = cache(lambda settings: error(self.run(settings), truth))
        self.best = self._downhill(self._grids)

    def quickest(self, allowed):
        """The settings with the fewest iterations whose error is `allowed`."""
        weights, counts, roots = self._grids
        tuned = (self._downhill([weights, [count], roots]) for count in counts)
        return next((each for each in tuned if self.error(each) <= allowed), self.best)

    def _downhill(self, grids):
        """Walk from the middle of the grids until no neighbour has less error."""
        here = tuple(grid[len(grid) // 2] for grid in grids)
        while True:
            near = [
                grid[max(grid.index(value) - 1, 0) : grid.index(value) + 2]
                for grid, value in zip(grids, here, strict=True)
            ]
            # The first two settings trade off, so they also move together.
            steps = [(*pair, *here[2:]) for pair in itertools.product(*near[:2])]
            for axis in range(2, len(grids)):
                steps += [(*here[:axis], to, *here[axis + 1 :]) for to in near[axis]]
            better = (step for step in steps if self.error(step) < self.error(here))
            if (found := next(better, None)) is None:
                return here
            here = found
