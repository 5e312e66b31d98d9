"""Both walls on one set of scan-line profiles, by the dynamic programme.

The programme picks an edge for each wall on each line. A smooth shape is fitted to
the picks, as far as they deserve, and the next round searches closer to that shape.
Papillary muscles lie off any smooth shape, and so end up in the cavity.
"""

from functools import partial

import numpy as np

from ..settings.imdp import ImdpSettings
from ..track import POINT_COUNT
from .programme import refine
from .scanlines import (
    RADIUS,
    ScanLines,
    look_up,
    ring_covariance,
    running_sum,
    stretched,
)

# In samples: the two widths over which a step is measured, and the thinnest wall.
_NARROW, _WIDE, _THINNEST = 4, 10, 6
# In samples: the rise of a perfect step, which sampling alone blurs, and the most
# that an edge is taken to have spread.
_PERFECT_RISE, _MOST_SPREAD = 1.8, 1.2
# A step under this share of the grey range means little, however clean the image.
_FAINT = 0.03
# An edge's reward for each unit of log strength, the price of a squared step between
# lines, and a pick's precision for each unit of strength.
_EDGE_GAIN, _STIFFNESS, _PRECISION = 2.3, 0.13, 0.15
# SDs in samples: of a pick from the shape, in the first and last round, and of each
# harmonic of the shape, for both walls together and for each alone.
_FIRST_SD, _LAST_SD, _SHARED_SD, _OWN_SD = 10.0, 2.3, 1.8, 1.3
# The endocardium strays less from the shape, or it would take the papillary muscles.
_INNER_SHARE = 0.6
# A fall counts for less than a rise: it may be the pericardium's back, or a shadow.
_FALL = 0.85
_ripple = partial(ring_covariance, corner=3, order=6, harmonics=8)
# The narrow step over the wide one, at an edge as sharp as scanners show.
_SHARP = 0.86


def fit_walls(
    profiles: np.ndarray,
    seen: np.ndarray,
    lines: ScanLines,
    linear: bool,
    settings: ImdpSettings,
) -> tuple[np.ndarray, np.ndarray]:
    """Find the walls near those that `lines` were laid against.

    Parameters
    ----------
    profiles : (M, K) array
        Brightness along the lines.
    seen : (M, K) array of bool
        Which samples lie on tissue.
    lines : ScanLines
    linear : bool
        Whether brightness is amplitude, and not its logarithm.
    settings : ImdpSettings

    Returns
    -------
    positions : (2, N) array
    strength : (2, M) array
        Each wall's edge on each line: 1 is twice the noise, and 4 twice that.
    """
    if linear:  # Or the pericardium would dwarf the endocardium's step.
        profiles = np.sqrt(np.maximum(profiles, 0))
    bright = stretched(profiles, profiles[seen])
    finest, narrow, wide = (_steps(bright, seen, n) for n in (1, _NARROW, _WIDE))
    rise = (narrow / _noise(narrow) + wide / _noise(wide)) / 4
    # Blood is darker than muscle. Beyond lies bright pericardium, or more blood.
    strengths = np.stack(
        [np.maximum(rise, 0) ** 2, np.maximum(rise, -_FALL * rise) ** 2]
    )
    rewards = _EDGE_GAIN * np.log1p(strengths)

    smoothness = np.array([settings.endo_smoothness, settings.epi_smoothness])
    coupling = _SHARED_SD**2 + _OWN_SD**2 * np.eye(2)
    coupling /= np.sqrt(np.outer(smoothness, smoothness))
    angles = 2 * np.pi * np.arange(lines.count) / lines.count
    prior = np.kron(coupling, _ripple(angles, angles))
    shape = np.repeat(lines.walls, lines.count, axis=1)
    for sd in np.geomspace(_FIRST_SD, _LAST_SD, settings.iterations).tolist():
        off_shape = (np.arange(rise.shape[1]) - shape[..., np.newaxis]) / sd
        off_shape[0] /= _INNER_SHARE
        cost = partial(_cost, off_shape**2 / 2 - rewards)
        levels = [(round(sd / 3), 7, 7)] * (sd > 4) + [(1, 4, 4)]
        picks = refine(cost, shape.round(), _STIFFNESS * smoothness, levels, shape)
        strength = np.stack(
            [look_up(*pair) for pair in zip(strengths, picks, strict=True)]
        )
        found = [look_up(step, picks.T).T for step in (finest, narrow, wide)]
        trust = _trust(strength, *found[1:])
        picks = picks if linear else picks + _spread(found[0], found[2])
        variance = 1 / (_PRECISION * trust * np.minimum(strength, 30) + 1e-4)
        weights = np.linalg.solve(
            prior + np.diag(variance.ravel()), (picks - lines.walls).ravel()
        )
        shape = lines.walls + (prior @ weights).reshape(2, -1)
    wanted = np.kron(
        coupling, _ripple(2 * np.pi * np.arange(POINT_COUNT) / POINT_COUNT, angles)
    )
    return lines.walls + (wanted @ weights).reshape(2, -1), strength


def _cost(tables: np.ndarray, endo: np.ndarray, epi: np.ndarray) -> np.ndarray:
    too_thin = epi - endo < _THINNEST
    return look_up(tables[0], endo) + look_up(tables[1], epi) + 1e3 * too_thin


def _trust(strength: np.ndarray, narrow: np.ndarray, wide: np.ndarray) -> np.ndarray:
    """Rate each wall's picks as a whole: are they sharp, and found on most lines?

    The steepest place on a long ramp of brightness is no wall. There the start,
    which weighed other cues, is the better guess.
    """
    sharpness = np.clip(_share(narrow, wide) / _SHARP, 0, 1)
    weak = np.sort(strength)[:, strength.shape[1] * 3 // 10, np.newaxis]
    return sharpness**16 * np.minimum(weak, 2) ** 2 / 2


def _spread(finest: np.ndarray, wide: np.ndarray) -> np.ndarray:
    """How far the tissue's border lies to the bright side of each (2, M) pick.

    Logarithmic compression lifts the faint tail of a blurred edge, so that its
    steepest place lies out in the darker tissue.
    """
    rise = 1 / np.maximum(_share(finest, wide), 0.1)
    return np.clip(rise - _PERFECT_RISE, 0, _MOST_SPREAD) * np.sign(wide)


def _share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """The (2, 1) least-squares ratio of two (2, M) sets of steps."""
    return ((part * whole).sum(axis=1) / ((whole**2).sum(axis=1) + 1e-12))[:, None]


def _noise(steps: np.ndarray) -> float:
    """How much steps differ between neighbouring lines, near the walls."""
    steps = steps[:, RADIUS // 3 : RADIUS * 5 // 4]
    rough = steps - (np.roll(steps, 1, axis=0) + np.roll(steps, -1, axis=0)) / 2
    return float(np.hypot(np.abs(rough).mean(), _FAINT))


def _steps(profiles: np.ndarray, seen: np.ndarray, width: int) -> np.ndarray:
    """The outward rise at each position, between means of `width` samples.

    It fades where either side is not `seen`.
    """
    sums = running_sum(np.stack([profiles * seen, seen]))
    sums = np.pad(sums, ((0, 0), (0, 0), (width, width)), "edge")
    total, count = sums[..., width:] - sums[..., :-width]
    mean = total / np.maximum(count, 1)
    share = np.minimum(count[:, width:], count[:, :-width]) / width
    return (mean[:, width:] - mean[:, :-width]) * share
