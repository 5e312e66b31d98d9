"""Finding where frames are missing or a clip starts again, from the pictures alone."""

import numpy as np
from scipy import ndimage

from ..series import quantile
from .model import Join
from .thumbnails import distances

# The frames that must seem to be missing for a stutter, and for a jump. Each is raised
# to this multiple of the loop's own scatter, which is large at few frames a beat.
_STUTTER, _JUMP = (0.75, 2.5), (1.6, 4.0)
# A heart speeds up by degrees, so either must also outdo the steps beside it by the
# first factor. Beyond the others, on steps and on double steps, it is a jump whatever
# the scatter.
_SUDDEN, _STARK, _STARK_DOUBLE = 1.1, 1.45, 1.3
# More than one frame is missing when this many seem to be: by the faster side alone, or
# by both where the speckle is saturated.
_SEVERAL, _SATURATED = 1.4, 1.25
# A picture is the first again if it differs by under this share of a step.
_AGAIN = 0.25


def with_jumps(
    pictures: np.ndarray,
    quiet: np.ndarray,
    kept: np.ndarray,
    joins: np.ndarray,
    timed: np.ndarray,
) -> np.ndarray:
    """Add replays, jumps and stutters to the joins of the `kept` pictures.

    `quiet` masks the blocks of the stillest tissue, whose speckle is the steadiest
    clock. `timed` masks the steps whose gap the file's own clock accounts for.
    """
    if len(kept) < 6:
        return joins
    still = pictures.compress(quiet, axis=1)
    steps, doubles = np.full((2, len(kept)), np.nan)
    steps[1:] = distances(still, kept[:-1], kept[1:])
    doubles[2:] = distances(still, kept[:-2], kept[2:])
    broken = (joins >= Join.REPLAY) | timed
    steps[broken] = doubles[broken | np.roll(broken, 1)] = np.nan
    sudden = steps > _SUDDEN * np.fmax(np.roll(steps, 1), np.roll(steps, -1))
    joins = _with_gaps(steps, doubles, sudden, joins.copy())

    a_step = max(distances(pictures, kept[:5], kept[1:6]).min(), 1e-9)
    from_first = np.full(len(kept), np.inf)
    suspects = kept[chosen := sudden | (joins == Join.JUMP)]
    from_first[chosen] = distances(pictures, suspects, 0 * suspects + kept[0]) / a_step
    joins[sudden & (from_first < _AGAIN)] = Join.REPLAY
    # Video coding can hide that a picture is the first again, unless it jumps there.
    joins[(joins == Join.JUMP) & (from_first < 1)] = Join.REPLAY
    return joins


def _with_gaps(
    steps: np.ndarray, doubles: np.ndarray, sudden: np.ndarray, joins: np.ndarray
) -> np.ndarray:
    missing = _missing_frames(steps, doubles)
    before, after = np.roll(steps, 1), np.roll(steps, -1)
    double = np.fmax(np.roll(doubles, 1), np.roll(doubles, -2))
    several = steps - double > (_SEVERAL - 1) * (double - np.fmax(before, after))
    # Speckle that changes wholly in two frames leaves the double step no larger.
    several |= (steps < _STARK * np.fmax(before, after)) & (missing > _SATURATED)
    stark = steps > np.maximum(
        _STARK * np.maximum(before, after), _STARK_DOUBLE * double
    )
    calm = ~ndimage.binary_dilation(stark, iterations=2) & np.isfinite(missing)
    scatter = quantile(np.abs(missing[calm]), 0.75) if calm.any() else 0
    stutter, jump = (max(least, times * scatter) for least, times in (_STUTTER, _JUMP))

    joins[sudden & (missing > stutter)] = Join.STUTTER
    joins[sudden & (missing > jump) & (several | (missing > 1.5 * _JUMP[0]))] = (
        Join.JUMP
    )
    joins[stark & (missing > _STUTTER[0])] = Join.JUMP
    # A lone foreign frame makes two large steps in a row.
    lone = np.minimum(steps, after) > _SUDDEN**2 * np.maximum(
        before, np.roll(after, -1)
    )
    lone &= np.fmax(missing, np.roll(missing, -1)) > max(jump, 2 * _JUMP[0])
    joins[lone | np.roll(lone, 1)] = Join.JUMP
    # A change of frame rate drops single frames time after time, but a cut is one gap.
    run, stutters = np.cumsum(joins >= Join.GAP), joins == Join.STUTTER
    joins[stutters & several & (np.bincount(run, stutters)[run] == 1)] = Join.JUMP
    return joins


def _missing_frames(steps: np.ndarray, doubles: np.ndarray) -> np.ndarray:
    """Estimate how many frames are missing before each, from the change into it.

    The changes over one and over two frames on either side give the scale, so that
    noise cancels. Unknown steps are NaN.
    """
    one, two = (np.pad(a, 2, constant_values=np.nan) for a in (steps, doubles))
    sides = np.array([[one[1:-3], two[1:-3]], [one[3:-1], two[4:]]])
    known = np.isfinite(sides).all(axis=1)
    with np.errstate(invalid="ignore", divide="ignore"):
        near, far = np.where(known[:, None], sides, 0).sum(axis=0) / known.sum(axis=0)
        if not known.any():
            return near
        a_frame = np.maximum(far - near, 0.5 * quantile(np.abs(far - near), 0.5))
        # From one side alone, a change of speed looks like a jump.
        return (steps - near) / a_frame * known.mean(axis=0)
