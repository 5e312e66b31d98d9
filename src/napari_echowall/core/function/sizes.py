"""What each frame's contours measure on their own."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from skimage.measure import points_in_poly

from ..contours import boundary, geometry
from ..settings.measure import MeasureSettings
from ..track import Track
from . import volumes
from .result import Values
from .scope import Scope
from .segments import Segments

# Places near the apex as (along, across) in long axes, of which one must be in the
# sector. A wall that points at the probe may graze the sector's slanting side. One that
# lies across the beam is seen only well inside it.
_BEYOND_APEX = np.array([[1.03, side] for side in (-0.12, -0.06, 0, 0.06, 0.12)])
_BEYOND_SIDEWAYS_APEX = np.array([[1.1, 0.0]])
# An atrium's roof often grazes the sector's far edge, and little of a dome lies there.
_BELOW_ROOF = np.array([[0.9, 0.0]])


def whole_sizes(track: Track, scope: Scope, settings: MeasureSettings) -> Values:
    """The chamber's areas, lengths and volumes, each (T,)."""
    endo = track.endo * track.pixel_size
    cavity = geometry.area(endo)
    unknown = np.full(len(track), np.nan)
    outer = None if track.epi is None else track.outlines()["epi"] * track.pixel_size
    outer_area = unknown if outer is None else geometry.area(outer)
    sizes = {"cavity_area": cavity}
    if scope.muscle:
        sizes["wall_area"] = outer_area - cavity
    if scope.extent == "long_axis":
        axis = axis_of(endo, scope)
        sizes["long_axis"] = axis_length = np.hypot(*axis.T)
        if scope.volumes:
            sizes["volume_discs"] = volumes.discs(endo, axis).volume()
            sizes["volume_area_length"] = volumes.area_length(
                cavity, cavity, axis_length
            )
        if scope.muscle:
            whole = unknown if outer is None else volumes.discs(outer).volume()
            sizes["epi_volume_discs"] = whole
    if scope.extent != "diameter":
        return sizes

    scaled = track.spacing is not None
    length = (scaled and settings.long_axis_mm) or np.nan
    diameter = 2 * geometry.radius(endo)
    minor, major = geometry.ellipse_axes(endo)
    species = settings.species if scaled else None
    return sizes | {
        "diameter": diameter,
        "minor_diameter": minor,
        "major_diameter": major,
        "volume_ellipsoid": volumes.ellipsoid(cavity, length),
        "epi_volume_ellipsoid": volumes.ellipsoid(outer_area, length),
        "volume_teichholz": volumes.teichholz(diameter, species)
        if species
        else unknown,
    }


def axis_of(line: np.ndarray, scope: Scope) -> np.ndarray:
    """The (T, 2) long axis of a chamber's open contours, with square pixels."""
    return (volumes.long_axis if scope.end == "apex" else volumes.central_axis)(line)


def lies_sideways(track: Track) -> bool:
    """Tell whether an open track's long axis lies across the beam."""
    axis = volumes.long_axis(track.endo * track.pixel_size)
    return geometry.is_sideways(axis.mean(axis=0))


def cut_off(
    track: Track, scope: Scope, frames: Sequence[int] | np.ndarray
) -> str | None:
    """Name the end of a long axis that is out of the sector on most of some frames."""
    if scope.extent != "long_axis" or track.sector is None:
        return None
    line = track.endo[np.asarray(frames)] * track.pixel_size
    base, axis = (line[:, 0] + line[:, -1]) / 2, axis_of(line, scope)
    sector, across = track.sector * track.pixel_size, axis[:, ::-1] * (1, -1)

    def seen(places: Any) -> bool:
        points = [base + along * axis + side * across for along, side in places]
        return np.any([points_in_poly(p, sector) for p in points], axis=0).mean() >= 0.5

    sideways = geometry.is_sideways(axis.mean(axis=0))
    beyond = _BEYOND_SIDEWAYS_APEX if sideways else _BEYOND_APEX
    beyond = beyond if scope.end == "apex" else _BELOW_ROOF
    rows = (base + beyond[0, 0] * axis)[:, 0]
    cropped = np.mean((rows < sector[:, 0].min()) | (rows > sector[:, 0].max())) > 0.5
    if track.open_apex or cropped or not seen(beyond):
        return scope.end
    return None if seen([(-0.02, 0)]) else "base"


def free_wall(track: Track, segments: Segments) -> tuple[np.ndarray, np.ndarray]:
    """A right ventricle's (T,) length from lateral hinge to apex, and (T, 2) hinge."""
    endo = track.endo * track.pixel_size
    edges, hinge = geometry.edge_lengths(endo, False), round(segments.bounds[0])
    apex = np.full(len(track), segments.bounds[3])
    if not track.follows_tissue:
        apex = volumes.apex_position(endo)
    before = np.clip(apex[:, None] - np.arange(edges.shape[1]), 0, 1)
    return (edges * (1 - before if hinge else before)).sum(axis=1), endo[:, hinge]


def segment_sizes(track: Track, segments: Segments) -> Values:
    """Each segment's endocardial length, wall thickness and wedge of cavity: (T, S)."""
    endo = track.endo * track.pixel_size
    if track.epi is None:
        thickness = np.full(endo.shape[:2], np.nan)
    else:
        thickness = boundary.distances(endo, track.epi * track.pixel_size, track.closed)
    ends = geometry.with_closing_point(endo, track.closed)
    centres = np.broadcast_to(geometry.centroid(endo)[:, None], ends[:, 1:].shape)
    wedges = geometry.signed_area(
        np.stack([centres, ends[:, :-1], ends[:, 1:]], axis=2)
    )
    return {
        "length": segments.total(geometry.edge_lengths(endo, track.closed)),
        "thickness": segments.mean(thickness),
        "cavity_area": np.abs(segments.total(wedges)),
    }
