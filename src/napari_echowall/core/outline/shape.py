"""The usual shape of a left ventricle's long axis, through three landmarks.

All points are on square pixels.
"""

import numpy as np

from ..contours import geometry, spline

# A wall's distance from the long axis, as a fraction of its length: the factors
# of h, h^2 and h^3, where h is the height above the base. The septum is flatter.
_SEPTAL_BULGE = (0.71, -1.36, 1.06)
_FREE_BULGE = (0.63, -0.60, 0.35)
# A dilated ventricle adds this to the first factor of both walls.
_DILATION = (0.15, 0.0, 0.0)
# A base this narrow for its length may be the outflow tract, beside which the
# free wall swings out at once, past the mitral valve.
_NARROW_BASE = 0.3
_OUTFLOW_BULGE = (1.6, -3.0, 1.9)
# The base's width matters less and less towards the apex.
_BASE_FADING = 0.9
# The cavity leans towards the hinge that lies farther from the apex.
_LEAN = 2.1
_QUARTER_TURN = np.linspace(0, np.pi / 2, 49)[:, np.newaxis]


def candidate_shapes(
    landmarks: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the shapes that a ventricle with (3, 2) landmarks may have.

    Returns
    -------
    shapes : (4, count, 2) array
        The usual shape and a fuller one, each from its septal hinge: first as the
        landmarks run, and then the other way. Half of the points lie on each wall.
    log_prior : (4,) array
    """
    length, width = long_axis_and_base(landmarks)
    usual = np.array([_SEPTAL_BULGE, _FREE_BULGE])
    if width < _NARROW_BASE * length:
        fuller, log_odds = np.array([_SEPTAL_BULGE, _OUTFLOW_BULGE]), 1.0
    else:
        fuller, log_odds = usual + _DILATION, -1.5
    shapes = [
        _shape(landmarks[::way], bulges, count)
        for way in (1, -1)
        for bulges in (usual, fuller)
    ]
    return np.stack(shapes), np.tile([0, log_odds], 2)


def long_axis_and_base(landmarks: np.ndarray) -> tuple[float, float]:
    """The length from mid base to apex, and the base's width across that line."""
    length = float(np.hypot(*(landmarks[1] - landmarks[[0, 2]].mean(axis=0))))
    return length, 2 * float(geometry.area(landmarks)) / max(length, 1e-12)


def _shape(landmarks: np.ndarray, bulges: np.ndarray, count: int) -> np.ndarray:
    septal, apex, free = landmarks
    base, half_base = (septal + free) / 2, (free - septal) / 2
    length = np.hypot(*(apex - base))
    up = (apex - base) / length
    tilt = half_base @ up
    half_width = np.hypot(*(half_base - tilt * up))
    across = (half_base - tilt * up) / half_width

    height, taper = np.sin(_QUARTER_TURN), np.cos(_QUARTER_TURN)
    walls = []
    for side, factors in zip((-1, 1), bulges, strict=True):
        bulge = length * height ** (1, 2, 3) @ factors[:, np.newaxis]
        out = side * taper * (half_width * (1 - _BASE_FADING * height) + bulge)
        out -= _LEAN * tilt * height * (1 - height)
        along = length * height + side * tilt * taper * (1 - height)
        wall = base + out * across + along * up
        walls.append(spline.resample(wall, False, count))
    return np.concatenate([walls[0], walls[1][-2::-1]])[::2]
