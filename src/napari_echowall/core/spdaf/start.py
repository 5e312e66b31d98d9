"""From the user's clicks to the key frame's contours."""

from typing import Any

import numpy as np

from ..cine import Cine, as_points, check_cine, check_frame
from ..contours import geometry
from ..contours.order import order_points
from ..contours.pairing import correspond, curve_through, keep_apart
from ..errors import EchowallError
from ..outline import find_epicardium, outline_apical
from ..track import POINT_COUNT

_SMALLEST_RADIUS = 3


def initial_contours(
    cine: Cine,
    points: Any,
    frame: int = 0,
    closed: bool | None = None,
    epi_points: Any = None,
) -> tuple[np.ndarray, np.ndarray | None, bool]:
    """Return the endocardium, any epicardium, and `closed`, as `track_spdaf` starts.

    The arguments are those of `track_spdaf`.
    """
    cine = check_cine(cine)
    frame, size = check_frame(frame, len(cine)), cine.pixel_size
    clicks = cine.check_points(points)
    ordered, closed = order_points(clicks * size, closed)
    # An apex or a lateral wall may leave the sector, but not most of the wall.
    if cine.is_tissue(clicks).mean() < 0.5:
        raise EchowallError(
            "Most of the points lie outside the sector of grey 2-D tissue. Place "
            "them on the ventricle's wall, as (row, col) in pixels."
        )
    if len(ordered) == 3 and not closed:
        endo = outline_apical(cine, ordered / size, frame)
    else:
        endo = curve_through(ordered, closed, POINT_COUNT) / size
    if geometry.radius(endo) < _SMALLEST_RADIUS:
        raise EchowallError(
            "The points enclose only a few pixels. Place them round the cavity, in "
            "pixels and not in millimetres."
        )
    if epi_points is None or (hasattr(epi_points, "__len__") and not len(epi_points)):
        return endo, None, closed
    if isinstance(epi_points, str):
        if epi_points != "auto":
            raise EchowallError(
                f'epi_points cannot be {epi_points!r}. Give points, "auto" or None.'
            )
        return endo, find_epicardium(cine, endo, closed, frame), closed
    outer = as_points(epi_points, "epicardial points") * size
    epi = correspond(endo * size, outer, closed)
    off_centre = np.linalg.norm(geometry.centroid(epi) - geometry.centroid(endo * size))
    if geometry.radius(epi) < geometry.radius(endo * size) + off_centre / 4:
        raise EchowallError(
            "The epicardial points do not enclose the endocardial ones. Check that "
            "the two are not swapped, and that both are (row, col)."
        )
    return endo, keep_apart(endo * size, epi, closed)[1] / size, closed
