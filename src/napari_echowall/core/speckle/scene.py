"""Tell a crisp scene of flat regions from a soft one that slopes everywhere.

Total variation suits the first, but breaks the slopes of the second into steps.
"""

import numpy as np

from ..series import quantile
from .pyramid import box, halve, level_for, smooth
from .texture import Texture

# The median slope of a crisp scene and of a soft one: the rise in log power over a
# cell, relative to the speckle's contrast, seen through a blur of this many cells.
_CRISP, _SOFT = 0.075, 0.14
_BLUR = 6
_MOST_CELLS_ACROSS = 140


def scene_cell(tissue: np.ndarray, texture: Texture) -> float:
    """The scale at which to view the scene: a speckle, or more where those are fine."""
    extent = float(np.sqrt(np.count_nonzero(tissue)))
    return max(texture.cell, extent / _MOST_CELLS_ACROSS)


def measure_softness(
    power: np.ndarray, inside: np.ndarray, cell: float, contrast: float
) -> float:
    """Return 0 if most of the scene is flat, rising to 1 if most of it slopes.

    `power` is 0 wherever `inside` is. Their sides must be multiples of
    ``2 ** level_for(cell)``.
    """
    level = level_for(cell)
    block, share = 2**level, halve(inside, level)
    blurred = np.log(halve(power, level) / (share + 1e-6) + 1e-20) * share
    covered, taps = share, box(_BLUR * cell / block)
    for _ in range(2):
        blurred, covered = smooth(blurred, taps), smooth(covered, taps)
    scene = blurred / (covered + 1e-6)
    down, right = scene[1:, :-1] - scene[:-1, :-1], scene[:-1, 1:] - scene[:-1, :-1]
    squares = (down**2 + right**2)[share[:-1, :-1] > 0.5]
    if len(squares) == 0:
        return 0.0
    typical = np.sqrt(quantile(squares, 0.5))
    return float(np.interp(typical * cell / block / contrast, (_CRISP, _SOFT), (0, 1)))
