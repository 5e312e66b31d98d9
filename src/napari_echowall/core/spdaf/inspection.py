"""The filter's gates and strokes, for showing."""

from typing import NamedTuple

import numpy as np

from ..cine import Cine, check_frame
from ..contours import geometry
from ..settings.spdaf import SpdafSettings
from ..track import Track
from .edges import GATE_REACH, normal_sites
from .kalman import Measurements


class StrokeInspection(NamedTuple):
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


def searched_frames(track: Track) -> np.ndarray:
    """Return the frames on which the filter sought strokes."""
    if "gates" not in track.diagnostics:
        return np.empty(0, int)
    return np.flatnonzero(np.isfinite(track.diagnostics["gates"][:, 0, 0, 0]))


def inspect_frame(track: Track, cine: Cine, frame: int) -> StrokeInspection:
    """Return the gates and strokes that the filter used on a frame.

    There are none outside `searched_frames`, which are few where motion is measured.
    """
    frame = check_frame(frame, len(track))
    strokes, probabilities, gates = [], [], np.empty((0, 2, 2))
    if "gates" in track.diagnostics:
        seen = Measurements(
            *(track.diagnostics[k][frame] for k in Measurements._fields)
        )
        gates = seen.gates[np.isfinite(seen.gates).all(axis=(1, 2))]
        for number in range(seen.strokes.max() + 1):
            sites, slots = np.nonzero(seen.strokes == number)
            # A stroke that wraps round a ring starts after its gap.
            start = np.diff(sites, prepend=sites[-1] - len(gates)).argmax()
            strokes.append(np.roll(seen.features[sites, slots], -start, axis=0))
            probabilities.append(seen.probabilities[sites[0], slots[0]])
    return StrokeInspection(gates, strokes, np.array(probabilities))
