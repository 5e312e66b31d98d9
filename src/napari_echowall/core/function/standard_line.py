"""Where the guideline measures a parasternal view."""

import numpy as np

from ..contours import geometry
from ..errors import EchowallError
from ..m_mode import within
from ..track import Track
from . import volumes
from .crossings import cavity_crossings
from .segments import probe_is_above
from .sizes import lies_sideways
from .wall import WallMotion

# Levels in long axes from the valve. The line lies just past the mitral leaflets' tips,
# where the base does not reach in systole. The walls run parallel between the others.
_LEVEL, _BODY = 1 / 3, (0.25, 0.6)
# How far the line runs on beyond the endocardium, in cavity diameters.
_MARGIN = 0.5


def has_standard_line(track: Track, view: str | None) -> bool:
    """Tell whether a track is a left ventricle in a parasternal view."""
    if track.chamber != "lv":
        return False
    return track.closed or view == "plax" or (view is None and lies_sideways(track))


def standard_line(wall: WallMotion) -> np.ndarray:
    """Return the (2, 2) line across the cavity, from the side of the probe."""
    track, beats = wall.track, wall.beats
    if not has_standard_line(track, wall.settings.view):
        raise EchowallError(
            "Only a parasternal long or short axis has a standard line. Draw one "
            "across the cavity, or give the view as plax."
        )
    endo = track.endo * track.pixel_size
    full = endo[beats.ed if len(beats) else [wall.first_ed]].mean(axis=0)
    if track.closed:
        both = endo[np.r_[beats.ed, beats.es]] if len(beats) else full[None]
        middle, way = geometry.centroid(both).mean(axis=0), _through_septum(wall, full)
    else:
        middle, way = _across_long_axis(full)
    way = way * np.sign(way[0] or 1) * (1 if probe_is_above(track) else -1)
    near, far = cavity_crossings(full[None], track.closed, middle, way)[0][0]
    if np.isnan(near):
        raise EchowallError(
            "The contour has no two walls for the standard line to cross. Draw a line."
        )
    reach = np.array([[near], [far]]) + _MARGIN * (far - near) * np.array([[-1], [1]])
    return within((middle + reach * way) / track.pixel_size, track.image_shape)


def _through_septum(wall: WallMotion, ring: np.ndarray) -> np.ndarray:
    """From the middle of the anteroseptum if it is known, or else down the picture."""
    names, parts = wall.division.names, wall.division.lines(ring, 3)
    for name, part in zip(names, parts, strict=True):
        if name.split()[-1] in ("anteroseptal", "septal"):
            return _unit(geometry.centroid(ring) - part[1])
    return np.array([1.0, 0.0])


def _across_long_axis(line: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A point on the cavity's midline, and the direction at right angles to that."""
    base, axis = (line[0] + line[-1]) / 2, volumes.long_axis(line[None])[0]
    way = _unit(axis[::-1] * (1, -1))
    # An outflow tract lies off the midline, so the valve's middle gives only a start.
    for _ in range(2):
        points = [base + level * axis for level in _BODY]
        low, high = (
            point + cavity_crossings(line[None], False, point, way)[0].mean() * way
            for point in points
        )
        if np.isfinite(high - low).all():
            way = _unit((high - low)[::-1] * (1, -1))
    return base + _LEVEL * axis, way


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / np.hypot(*vector)
