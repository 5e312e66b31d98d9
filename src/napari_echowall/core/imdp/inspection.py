"""What the paper's model sees on one frame of a track."""

import dataclasses

import numpy as np

from ..cine import Cine, check_frame
from ..contours.geometry import centroid
from ..contours.raster import sample
from ..contours.spline import at_positions
from ..errors import EchowallError
from ..track import Track
from .artefacts import find_artefacts
from .rayleigh import Zones

_SAMPLES = np.array([48, 24, 12])


@dataclasses.dataclass(frozen=True, eq=False)
class Inspection:
    """IMDP's view of one frame.

    Attributes
    ----------
    scan_lines : (M, 2, 2) array
        Each line's two ends as (row, col).
    reflectivities : (M, 3) array
        Sigma of blood, muscle and what lies beyond, on the frame's grey scale.
    artefacts : (K, 2) array
        Points on bright islands in the cavity.
    """

    scan_lines: np.ndarray
    reflectivities: np.ndarray
    artefacts: np.ndarray


def inspect_frame(track: Track, cine: Cine, frame: int) -> Inspection:
    """Return the scan-lines, reflectivities and artefacts of one frame."""
    frame = check_frame(frame, min(len(track), len(cine)))
    if track.epi is None or not track.closed:
        raise EchowallError("Scan-lines need two closed walls. Track with IMDP first.")
    count = track.settings.get("scan_lines", 32)
    places = np.arange(count) * track.endo.shape[1] / count
    endo, epi = (at_positions(w[frame], places, True) for w in (track.endo, track.epi))
    centre = np.broadcast_to(centroid(endo), endo.shape)
    knots = np.stack([centre, endo, epi, epi + (epi - endo) / 2], axis=1)
    along = np.concatenate(
        [k + (np.arange(n) + 0.5) / n for k, n in enumerate(_SAMPLES)]
    )
    points = at_positions(knots, along[np.newaxis], False)
    amplitude = sample(cine.read(frame), np.rint(points))
    walls = np.repeat(np.cumsum(_SAMPLES)[:2, np.newaxis], count, axis=1)
    sigma = Zones.of(amplitude, cine.is_tissue(points)).reflectivities(walls)
    artefact = find_artefacts(amplitude, float(np.median(sigma[:, 0])), walls[0])
    return Inspection(knots[:, [0, -1]], sigma, points[artefact])
