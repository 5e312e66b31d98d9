"""The three still phantoms of the IMDP paper."""

import numpy as np

from ..cine import Cine
from ..contours.raster import to_mask
from ..errors import EchowallError
from ..track import POINT_COUNT
from .simulation import Simulation

_SHAPE = (185, 260)
# Rayleigh parameters of blood, muscle, and the left and right surroundings.
_REFLECTIVITIES = {5: (10, 30, 100, 100), 7: (10, 20, 40, 10), 8: (10, 15, 22.5, 22.5)}


def paper_phantom(figure: int = 5, seed: int = 0) -> Simulation:
    """Return a phantom of Dias and Leitao: independent Rayleigh pixels, 260 by 185.

    The paper gives the contrasts but not the contours. Here the outer wall is an
    ellipse, and the inner one a smaller ellipse with three shallow lobes.

    Parameters
    ----------
    figure : {5, 7, 8}
        The paper's figure. Contrast is 3 in figure 5, 2 in figure 7 (where the
        surroundings are darker than the muscle on the right) and 1.5 in figure 8.
    seed : int
        Seeds the speckle.

    Returns
    -------
    simulation : Simulation
        One frame of linear float32 amplitudes, with no scale.
    """
    if figure not in _REFLECTIVITIES:
        raise EchowallError(f"Figure {figure} has no phantom. Use 5, 7 or 8.")
    blood, muscle, left, right = _REFLECTIVITIES[figure]
    turn = np.linspace(0, 2 * np.pi, POINT_COUNT, endpoint=False)[:, np.newaxis]
    circle = np.hstack([-np.sin(turn), np.cos(turn)])
    centre = (np.array(_SHAPE) - 1) / 2
    endo = centre + circle * (36, 44) * (1 + 0.06 * np.sin(3 * turn))
    epi = centre + circle * (60, 76)

    sigma = np.where(np.indices(_SHAPE)[1] < centre[1], left, right).astype(float)
    sigma[to_mask(epi, _SHAPE)] = muscle
    sigma[to_mask(endo, _SHAPE)] = blood
    image = np.random.default_rng(seed).rayleigh(sigma).astype(np.float32)
    return Simulation.of(Cine(image), np.array([[endo, epi]]), closed=True)
