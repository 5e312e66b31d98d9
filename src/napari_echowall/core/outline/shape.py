"""The usual shape of a left ventricle's long axis, through three landmarks."""

import numpy as np

from ..contours import spline

# A wall's distance from the long axis, as a fraction of its length: the factors
# of h, h^2 and h^3, where h is the height above the base. The septum is flatter.
_SEPTAL_BULGE = (0.71, -1.36, 1.06)
_FREE_BULGE = (0.63, -0.60, 0.35)
# The base's width matters less and less towards the apex.
_BASE_FADING = 0.9
# The cavity leans towards the hinge that lies farther from the apex.
_LEAN = 2.1
_QUARTER_TURN = np.linspace(0, np.pi / 2, 49)[:, np.newaxis]


def ventricle_shape(landmarks: np.ndarray, count: int) -> np.ndarray:
    """Return `count` points, half on each wall, on square pixels.

    The (3, 2) `landmarks` are the septal hinge, the apex and the free wall's hinge.
    """
    septal, apex, free = landmarks
    base, half_base = (septal + free) / 2, (free - septal) / 2
    length = np.hypot(*(apex - base))
    up = (apex - base) / length
    tilt = half_base @ up
    half_width = np.hypot(*(half_base - tilt * up))
    across = (half_base - tilt * up) / half_width

    height, taper = np.sin(_QUARTER_TURN), np.cos(_QUARTER_TURN)
    walls = []
    for side, factors in ((-1, _SEPTAL_BULGE), (1, _FREE_BULGE)):
        bulge = length * np.polynomial.polynomial.polyval(height, (0, *factors))
        out = side * taper * (half_width * (1 - _BASE_FADING * height) + bulge)
        out -= _LEAN * tilt * height * (1 - height)
        along = length * height + side * tilt * taper * (1 - height)
        wall = base + out * across + along * up
        walls.append(spline.resample(wall, False, count))
    return np.concatenate([walls[0], walls[1][-2::-1]])[::2]
