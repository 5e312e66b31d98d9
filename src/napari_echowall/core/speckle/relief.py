"""Give back the relief that a prior on gradients flattens.

Such a prior lowers every peak and fills every hollow, so the echoes over their
estimate still show the tissue. Adding that back, blurred, is Tukey's twicing.
"""

import numpy as np

from .pyramid import double, gaussian, halve, smooth
from .texture import Texture

# The blur's standard deviation in pixels for independent speckle, and the power of
# the speckle's size that it grows with.
_BLUR, _BLUR_POWER = 3.5, 0.38
# The gain for a residual that is all tissue, of which the blur hides about half.
_GAIN = 2.0
# The share of the blurred speckle's variance that the estimate leaves in the residual.
_SPECKLE_LEFT = 0.55
_OUTLYING = 4.0  # Times the mean size: about three standard deviations.


def restore_relief(
    estimate: np.ndarray,
    ratio: np.ndarray,
    data_weight: np.ndarray,
    texture: Texture,
    strength: float,
    levels: range,
) -> None:
    """Add to the solver's `estimate` of the log power, in place.

    `ratio` and `data_weight` are its ``w q exp(-f)`` and w. All three lie on the first
    of `levels`, and the work is done on the last.
    """
    block, halvings = 2 ** levels[-1], len(levels) - 1
    blur = _BLUR * texture.cell**_BLUR_POWER * strength**0.5
    taps, weight = gaussian(blur / block), halve(data_weight, halvings)
    seen, expected = smooth(halve(ratio, halvings), taps), smooth(weight, taps)
    # Their log ratio where it is small, but bounded beside black areas.
    residual = 2 * (seen - expected) / (seen + expected + 1e-6)

    looks = (4 * np.pi * blur**2 + block**2) / texture.cell**2
    speckle = _SPECKLE_LEFT * texture.contrast**2 / looks
    # From the mean size, which a few strong edges sway less than the mean square.
    size = float(np.sum(np.abs(residual) * weight) / np.count_nonzero(weight))
    variance = np.pi / 2 * size**2
    # James and Stein's shrinkage: nothing is added if speckle explains it all.
    if variance > speckle:
        # What stands far out is a sharp line's misfit, and would spread as a halo.
        residual = residual.clip(-_OUTLYING * size, _OUTLYING * size)
        residual *= _GAIN * (1 - speckle / variance)
        estimate += double(residual, halvings)
