"""The filter's gates and strokes, for showing."""

from typing import NamedTuple

import numpy as np

from ..cine import Cine, check_frame
from ..contours import geometry
from ..settings.spdaf import SpdafSettings
from ..track import Track
from .kalman import GATE_REACH, normal_sites


class Inspection(NamedTuple):
    """What S-PDAF saw round the endocardium on one frame, in image pixels."""

    gates: np.ndarray
    """(N, 2, 2) inner and outer end of each validation gate."""
    strokes: list[np.ndarray]
    """Each stroke's (M, 2) points."""
    probabilities: np.ndarray
    """The probability that each stroke is wall."""


def gate_lines(cine: Cine, contour: np.ndarray, closed: bool) -> np.ndarray:
    """Return the (N, 2, 2) ends of the widest gates round a contour, in pixels."""
    true_shape = contour * cine.pixel_size
    reach = GATE_REACH * geometry.radius(true_shape) / cine.pixel_size
    outward = reach * geometry.normals(true_shape, closed)
    lines = np.stack([contour - outward, contour + outward], axis=1)
    return lines[normal_sites(len(contour), SpdafSettings().normals, closed)]


def inspect_frame(track: Track, cine: Cine, frame: int) -> Inspection:
    """Return the gates and strokes with which a frame was tracked.

    Where no strokes were sought, as on the key frame, there are only gates.
    """
    frame, seen = check_frame(frame, len(track)), track.diagnostics
    if "gates" not in seen or not seen["gates"][frame].any():
        gates = gate_lines(cine, track.endo[frame], track.closed)
        return Inspection(gates, [], np.zeros(0))
    gates, numbers = seen["gates"][frame], seen["strokes"][frame]
    places = seen["places"][frame][..., np.newaxis]
    points = gates[:, :1] + places * np.diff(gates, axis=1)
    strokes, probabilities = [], []
    for number in range(numbers.max() + 1):
        sites, slots = np.nonzero(numbers == number)
        # A stroke that wraps round a ring starts after its gap.
        start = np.diff(sites, prepend=sites[-1] - len(gates)).argmax()
        strokes.append(np.roll(points[sites, slots], -start, axis=0))
        probabilities.append(seen["probabilities"][frame, sites[0], slots[0]])
    return Inspection(gates, strokes, np.array(probabilities))
