"""How far each followed point can be trusted."""

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.csgraph import connected_components

from ..series import quantile
from ..track import UNSEEN
from .links import Links
from .walls import WallBands

# The uncertainty, in ventricle radii a step, at which confidence is one half.
_TOLERABLE = 0.015
# A point's error builds up over about this many frames.
_MEMORY = 19
# Errors grow as the wall departs from its shape on the key frame: that departure
# in ventricle radii, and the factor on the uncertainty.
_DEFORMATION = (0, 0.25), (0.7, 1.15)
# Under the first of these fractions of the wall's usual grey there is no echo,
# and over the second there is enough.
_FAINT = (0.25, 0.6)
# Beyond this median mismatch, two frames have no pattern in common.
_UNRELATED = 0.85
# A step this much less distinct than the loop's poorer ones has lost the wall.
_SUDDEN = 0.45
# A wall this many radii outside its box on the key frame is at the grid's edge.
_STRAYED = 0.7
# The factor on the confidence of a wall that has been lost.
_LOST = 0.3


def rate_points(
    links: Links, moved: np.ndarray, walls: WallBands, on_tissue: np.ndarray, frame: int
) -> np.ndarray:
    """Return the (T, N) confidence of a wall that was followed from `frame`.

    It falls where matches were ambiguous, where the wall has no visible edge, where
    steps and anchors disagree, outside the sector, and after a lost track.

    Parameters
    ----------
    links : Links
        The first T - 1 are the steps, one into each frame but `frame`.
    moved : (T, W, N, 2) array
        The walls' displacement from `frame`, in working pixels.
    walls : WallBands
    on_tissue : (T, N) array of bool
    frame : int
    """
    count, radius = len(on_tissue), walls.radius
    if count == 1:
        return np.ones(on_tissue.shape)
    steps = np.argsort(links.ends[: count - 1, 1])
    match_variance = links.variance[steps] * links.mismatch[steps]
    residuals = links.residuals(moved)[steps, 0]
    step_error = np.sqrt(match_variance + (residuals**2).mean(axis=-1)) / radius
    recent_error = ndimage.uniform_filter1d(step_error, _MEMORY, axis=0)
    inside, outside = links.inside[steps], links.outside[steps]
    contrast = np.hstack([inside, outside]).std(axis=1, keepdims=True) + 1e-12
    edge = np.clip((outside - inside) / contrast, -1, 2)
    uncertainty = (0.75 * recent_error + 0.25 * step_error) * (1.15 - 0.2 * edge)
    deformed = np.delete(moved[:, 0], frame, axis=0).std(axis=1).sum(axis=1) / radius
    uncertainty *= np.interp(deformed, *_DEFORMATION)[:, np.newaxis]
    echo = np.maximum(inside, outside) / (quantile(outside, 0.5) + 1e-12)
    rated = np.interp(echo, _FAINT, (UNSEEN, 1)) / (1 + (uncertainty / _TOLERABLE) ** 3)
    confidence = np.insert(rated, frame, 1, axis=0) * np.where(on_tissue, 1, UNSEEN)
    rest = walls.walls[0]
    beyond = np.abs(rest + moved[:, 0] - (rest.min(axis=0) + rest.max(axis=0)) / 2)
    strayed = (beyond - np.ptp(rest, axis=0) / 2).max(axis=(1, 2)) > _STRAYED * radius
    confidence[strayed | ~_reachable(links, count, frame)] *= _LOST
    return confidence


def _reachable(links: Links, count: int, frame: int) -> np.ndarray:
    """Which frames a chain of sound matches joins to the key frame."""
    distinct = 1 - np.median(links.mismatch, axis=1)
    sound, steps = distinct > 1 - _UNRELATED, distinct[: count - 1]
    sound[: count - 1] &= steps > _SUDDEN * quantile(steps, 0.25)
    if sound[: count - 1].all():
        return np.ones(count, bool)
    graph = sparse.coo_array(
        (np.ones(sound.sum()), links.ends[sound].T), (count, count)
    )
    _, parts = connected_components(graph, directed=False)
    return parts == parts[frame]
