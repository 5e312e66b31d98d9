"""From the user's clicks to the key frame's contours."""

import numpy as np

from ..cine import Cine, check_frame
from ..contours import geometry
from ..contours.order import order_points
from ..contours.pairing import correspond, curve_through, keep_apart
from ..errors import EchowallError
from ..evidence.locate import closer_look
from ..evidence.maps import ATRIUM, ENDO, REGION_OF, Viewfinder
from ..evidence.network import NO_NETWORK, network_for
from ..evidence.opinion import blur_at, opinion_of
from ..evidence.recognition import Recognised
from ..evidence.walls import long_axis_wall
from ..outline.apical import outline_and_error
from ..outline.epicardium import epicardium_in, find_epicardium
from ..surroundings import trust_in_order
from ..track import POINT_COUNT
from .stages import KeyFrame
from .start import Start

_SMALLEST_RADIUS = 3


def first_contours(cine: Cine, start: Start, weights: str | None = None) -> KeyFrame:
    """Return the walls through a start's points, from which S-PDAF sets out."""
    frame, size = check_frame(start.frame, len(cine)), cine.pixel_size
    if start.endo_points is None:
        raise EchowallError(
            "S-PDAF has nothing to start from. Give at least 3 points on the inner "
            "wall: round a ring, or hinge, apex and hinge."
        )
    clicks = cine.check_points(start.endo_points)
    ordered, closed = order_points(clicks * size, start.closed)
    if start.chamber == "la" and len(clicks) == len(ordered) == 3:
        ordered = clicks * size  # Its ring need not be the shortest side.
    # An apex or a lateral wall may leave the sector, but not most of the wall.
    if cine.is_tissue(clicks).mean() < 0.5:
        raise EchowallError(
            "Most of the points lie outside the sector of grey 2-D tissue. Place "
            "them on the ventricle's wall, as (row, col) in pixels."
        )
    endo = curve_through(ordered, closed, POINT_COUNT) / size
    trust = trust_in_order(cine, frame, endo, closed)
    weights, error = weights_for(start, weights), None
    if len(ordered) == 3 and not closed:
        network = network_for(weights, closed)
        region = REGION_OF.get(start.chamber, ENDO)
        endo, error = outline_and_error(cine, ordered / size, frame, network, region)
    if geometry.radius(endo) < _SMALLEST_RADIUS:
        raise EchowallError(
            "The points enclose only a few pixels. Place them round the cavity, in "
            "pixels and not in millimetres."
        )
    walls = [endo]
    if start.epi_points is not None:
        walls.append(
            _epicardium_through(start.epi_points * size, endo * size, closed) / size
        )
    elif start.find_epi and start.chamber == "lv":
        walls.append(find_epicardium(cine, endo, closed, frame, weights=weights))
    return KeyFrame(frame, np.array(walls), closed, error, trust)


def recognised_contours(cine: Cine, found: Recognised) -> KeyFrame:
    """Return the walls of a long axis's chamber that was found with no click."""
    sighting, region = found.sighting, found.region
    evidence = closer_look(sighting.network, cine, found.frame, sighting.window)
    endo = long_axis_wall(evidence, region)
    if endo is None:
        raise EchowallError(
            "The walls are too unclear to find with no click. Click a mitral hinge, "
            "the far end of the chamber, and the other hinge."
        )
    walls = [endo] if region == ATRIUM else [endo, epicardium_in(evidence, endo, False)]
    error = blur_at(evidence, endo, False, region)
    viewfinder = Viewfinder(sighting.network, cine, evidence.window)
    opinion = opinion_of(viewfinder, evidence, endo, region)
    walls_in_pixels = np.array(walls) / cine.pixel_size
    return KeyFrame(found.frame, walls_in_pixels, False, error, opinion=opinion)


def weights_for(start: Start, weights: str | None) -> str | None:
    """Turn the networks off for a chamber or a view that they were not made for."""
    unknown = start.chamber not in REGION_OF or (
        weights is None and start.view == "plax"
    )
    return NO_NETWORK if unknown else weights


def _epicardium_through(
    points: np.ndarray, endo: np.ndarray, closed: bool
) -> np.ndarray:
    """The wall through `points` that pairs with `endo`, all on square pixels."""
    epi = correspond(endo, points, closed)
    off_centre = np.linalg.norm(geometry.centroid(epi) - geometry.centroid(endo))
    if geometry.radius(epi) < geometry.radius(endo) + off_centre / 4:
        raise EchowallError(
            "The epicardial points do not enclose the endocardial ones. Check that "
            "the two are not swapped, and that both are (row, col)."
        )
    return keep_apart(endo, epi, closed)[1]
