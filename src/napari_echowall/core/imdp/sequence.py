"""Both walls through a loop: each frame's evidence, with motion as the prior in time.

Speckle gives the timing of each part of the wall, but too little of its travel:
it is the muscle's, and the traced border moves further as trabeculae close up. So
the prior has motion's course in time, and the evidence's mean and amplitude.
"""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ..contours import spline
from ..evidence.opinion import along_wall, presence
from ..evidence.sampling import Watcher, worth_a_look
from ..settings.imdp import ImdpSettings
from ..work import Progress, map_in_batches, map_in_order, stage
from .learned import RADIUS, LineEvidence, PositionPrior
from .scanlines import round_ring

# The most radii that the wall travels between two frames that are looked at.
_TRAVEL = 0.18
# The least and most that the border can travel, as a multiple of the speckle's.
_GAIN = (0.8, 2.2)
# The least and most that the wall's area can grow, over the cavity's loss of area.
# It grows at all because the long axis shortens, which brings muscle into the plane.
_THICKENING = (-0.1, 0.4)
# The SD of the prior in epicardial radii, where motion's confidence is 0 and 0.6.
_SPREAD = (0.12, 0.04)
# In frames looked at: the SD of the smoothing of what the evidence adds to the
# prior, and that of the mean, which spans a few beats.
_BRIEF, _SLOW = 0.6, 7.0


class FittedWalls(NamedTuple):
    """(T, 2, N, 2) walls on square pixels, and what speaks against them."""

    walls: np.ndarray
    error: np.ndarray
    """(T, N) the endocardium's expected error, in its own radii."""
    presence: np.ndarray
    """(T,) whether the frame shows a ventricle, from 0 to 1."""


def estimate_sequence(
    watcher: Watcher,
    followed: np.ndarray,
    confidence: np.ndarray,
    outer_radius: float,
    settings: ImdpSettings,
    workers: int | None,
    progress: Progress,
) -> FittedWalls:
    """Fit both walls along lines through the (T, N, 2) `followed` endocardium.

    `confidence` is motion's, by frame. Each point stays on its tissue's line.
    """
    centres = followed.mean(axis=1, keepdims=True)
    count, sample = followed.shape[1], outer_radius / RADIUS
    reach = np.linalg.norm(followed - centres, axis=-1, keepdims=True)
    steps = (followed - centres) * (sample / reach)
    seen = worth_a_look(followed, _TRAVEL)
    places = spline.even_positions(count, settings.scan_lines, True)

    def read(index: int) -> tuple[LineEvidence, float]:
        # Every other frame is mirrored, and the smoothing in time takes the mean.
        frame = seen[index]
        evidence = watcher.look(frame, sides=[index % 2 == 1])
        own = spline.at_positions(steps[frame], places, True)
        own *= sample / np.linalg.norm(own, axis=1, keepdims=True)
        return LineEvidence(evidence, centres[frame, 0], own), presence(evidence)

    lines, present = zip(
        *map_in_batches(read, range(len(seen)), workers, stage(progress, 0, 0.8)),
        strict=True,
    )
    likeliest = np.array([each.likeliest for each in lines])
    moved = spline.at_positions(reach / sample, places[np.newaxis], True)[..., 0]
    weights = np.array(present) + 1e-3
    prior = predict(moved, seen, likeliest, weights)
    spread = RADIUS * np.interp(confidence, (0, 0.6), _SPREAD)

    def fit(index: int) -> np.ndarray:
        frame = seen[index]
        return lines[index].fit(settings, PositionPrior(prior[frame], spread[frame]))

    fits = map_in_order(fit, range(len(seen)), 1, stage(progress, 0.8, 1))
    change, frames = np.array(list(fits)) - prior[seen], np.arange(len(prior))
    radii = prior + spline.between(_mean(change, weights, _BRIEF), seen, frames)

    apart = np.abs(likeliest - radii[seen])[:, 0]
    blur = np.array([each.blur[0] for each in lines])
    error = np.hypot(blur, apart / 2) / radii[seen, 0].mean(axis=1, keepdims=True)
    error = spline.between(_mean(error, weights, _BRIEF), seen, frames)
    return FittedWalls(
        centres[:, np.newaxis] + round_ring(radii, count)[..., None] * steps[:, None],
        along_wall(round_ring(error, count), True),
        spline.between(weights, seen, frames),
    )


def predict(
    moved: np.ndarray, seen: np.ndarray, likeliest: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Return (T, 2, M) radii from motion's (T, M), and the `seen` frames' own."""
    frames = np.arange(len(moved))
    course = moved - np.average(moved[seen], axis=0, weights=weights)
    gain = _slope(course[seen], likeliest[:, 0], weights, _GAIN)
    endo = gain * course
    endo += spline.between(
        _mean(likeliest[:, 0] - endo[seen], weights, _SLOW), seen, frames
    )
    # Each line's share of the wall has a nearly constant area.
    cavity, muscle = endo**2, likeliest[:, 1] ** 2 - likeliest[:, 0] ** 2
    cavity = cavity.mean(axis=1, keepdims=True)
    thickening = _slope(-cavity[seen], muscle, weights, _THICKENING)
    outer = endo**2 - thickening * cavity
    outer += spline.between(
        _mean(likeliest[:, 1] ** 2 - outer[seen], weights, _SLOW), seen, frames
    )
    return np.stack([endo, np.sqrt(np.maximum(outer, endo**2))], axis=1)


def _slope(
    cause: np.ndarray,
    effect: np.ndarray,
    weights: np.ndarray,
    limits: tuple[float, float],
) -> float:
    """Regress the mean over lines of one (F, M) array on that of another."""
    covariance = np.cov(
        cause.mean(axis=1), effect.mean(axis=1), aweights=weights, ddof=0
    )
    return float(np.clip(covariance[0, 1] / (covariance[0, 0] + 1e-9), *limits))


def _mean(values: np.ndarray, weights: np.ndarray, sigma: float) -> np.ndarray:
    """A weighted running mean over the first axis."""
    weights = weights.reshape(-1, *[1] * (values.ndim - 1))
    total, norm = (
        ndimage.gaussian_filter1d(each, sigma, axis=0)
        for each in (values * weights, weights)
    )
    return total / norm
