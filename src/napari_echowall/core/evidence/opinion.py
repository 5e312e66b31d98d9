"""A network's opinion of a known contour, and how far it is to be believed."""

import dataclasses

import numpy as np

from ..cine import Cine
from ..contours import geometry, spline
from ..contours.raster import dice, to_mask
from .atrium import atrium_window
from .limits import lies_across_the_beam
from .locate import settle
from .maps import ATRIUM, BOTH, ENDO, Evidence, Viewfinder
from .network import Network
from .walls import borders
from .window import Window

# Below the first of each pair the network has not understood the picture, and
# above the second it has: its Dice with the contour, and its belief in a ventricle.
_AGREEMENT, _PRESENCE = (0.72, 0.84), (0.5, 0.9)
# A ring's outer radius over its inner one, until the network has looked.
_USUAL_WALL = 1.6
# How far from a contour a border is sought, in ventricle radii.
_REACH = 0.5
_OFFSETS = np.linspace(-_REACH, _REACH, 25)
# The error in ventricle radii (SD) at which confidence is one half, by whether the
# wall is a ring. A long cavity has more border for its area, and so tolerates less.
_TOLERABLE = {True: 0.125, False: 0.083}


@dataclasses.dataclass(frozen=True, eq=False)
class Opinion:
    """One frame's evidence on a `region`, with a `trust` above 0 and up to 1."""

    viewfinder: Viewfinder
    evidence: Evidence
    region: int
    trust: float


def consult(
    network: Network, cine: Cine, frame: int, endo: np.ndarray, region: int = ENDO
) -> Opinion | None:
    """Look at the chamber that a wall on square pixels encloses.

    Returns None where the network is not to be believed at all.
    """
    window = Window.around(endo, network.closed)
    if region == ATRIUM:
        window = atrium_window(network, cine, frame, endo)
    elif network.closed:
        window = window.varied(_USUAL_WALL)
        seen = settle(network, cine, [frame], window, geometry.centroid(endo))
        window = window if seen is None else seen.window
    if lies_across_the_beam(network, cine, window):
        return None
    viewfinder = Viewfinder(network, cine, window)
    return opinion_of(viewfinder, viewfinder.look(frame, sides=BOTH), endo, region)


def opinion_of(
    viewfinder: Viewfinder, evidence: Evidence, endo: np.ndarray, region: int
) -> Opinion | None:
    """Judge what was seen through a viewfinder by its agreement with a wall."""
    ours = to_mask(evidence.window.to_pixels(endo, evidence.size), (evidence.size,) * 2)
    agreement = dice(ours, evidence.logits[region] > 0)
    trust = float(np.interp(agreement, _AGREEMENT, (0, 1))) * presence(evidence)
    return Opinion(viewfinder, evidence, region, trust) if trust > 0 else None


def presence(evidence: Evidence) -> float:
    """From 0 to 1: how firmly the network takes the picture for a ventricle."""
    return float(np.interp(evidence.traits["ventricle"], _PRESENCE, (0, 1)))


def blur_at(
    evidence: Evidence, endo: np.ndarray, closed: bool, region: int = ENDO
) -> np.ndarray:
    """Return the SD of the network's border beside each point, in ventricle radii.

    On cases that it has not seen, this is close to the network's true error.
    """
    normals = geometry.radius(endo) * geometry.normals(endo, closed)
    _, blur = borders(evidence.along(region, endo, normals, _OFFSETS), _OFFSETS)
    return along_wall(np.fmin(blur[:, 0], _REACH / 2), closed)


def along_wall(values: np.ndarray, closed: bool) -> np.ndarray:
    """Smooth (..., N) values over the stretch of wall in which errors are alike."""
    weights = spline.correlation(values.shape[-1], closed, 0.05)
    return values @ weights / weights.sum(axis=0)


def confidence_of(error: np.ndarray, closed: bool) -> np.ndarray:
    """Turn expected errors, in ventricle radii, into confidences."""
    return 1 / (1 + (error / _TOLERABLE[closed]) ** 4)
