"""Volumes from two apical views."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ..contours import geometry
from ..errors import EchowallError
from ..settings.measure import MeasureSettings
from ..track import Track
from ..views import CHAMBERS
from . import volumes
from .body import body_surface, with_indices
from .chambers import emptied
from .choices import choices
from .measurement import tabulate
from .result import Measurement, fall, pumped, table
from .sizes import axis_of
from .trust import DOUBTFUL_MEANS
from .wall import WallMotion


class _View(NamedTuple):
    """One view's means over its beats; the first axis is ED, then ES."""

    cavity: volumes.Discs
    outer: volumes.Discs
    area: np.ndarray
    axis: np.ndarray
    beats: pd.DataFrame
    wall: WallMotion


def measure_biplane(first: Track, second: Track) -> Measurement:
    """Measure volumes and EF from two apical views at right angles.

    Parameters
    ----------
    first, second : Track
        The four- and two-chamber views of the left ventricle, or of the left atrium,
        in either order. A track with no view is taken for the one that is missing.
        The beats saved in each one's `analysis` apply.

    Returns
    -------
    result : Measurement
        Its `beats` has one row, with `edv_biplane_ml`, `ef_biplane_pct` and more.
        The views show different heartbeats, so each is first averaged over its own.
        Only `beats`, `summary` and `notes` are filled.
    """
    _check_views(first, second)
    one, two = _view(first), _view(second)
    scaled = all(view.wall.track.spacing is not None for view in (one, two))

    def length(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        # Unknown scales cannot tell the longer view, but they cancel in this mean.
        return np.maximum(a, b) if scaled else np.sqrt(a * b)

    def volume(a: volumes.Discs, b: volumes.Discs) -> np.ndarray:
        return a._replace(length=length(a.length, b.length)).volume(b.diameters)

    both = pd.concat([one.beats, two.beats])
    rate = 1 / (1 / both["heart_rate_bpm"]).mean()
    cavity = volume(one.cavity, two.cavity)
    if first.chamber == "la":
        # For the atrium's area-length volume, the guideline takes the shorter axis.
        shorter = one.axis * two.axis / length(one.axis, two.axis)
        by_area = volumes.area_length(one.area, two.area, shorter)
        values = emptied("biplane", *cavity) | emptied("biplane_area_length", *by_area)
    else:
        by_area = volumes.area_length(one.area, two.area, length(one.axis, two.axis))
        muscle = volume(one.outer, two.outer) - cavity
        axes = sorted([one.axis[0], two.axis[0]], reverse=True)
        values = {
            **pumped("biplane", cavity[0], cavity[1], rate),
            **pumped("biplane_area_length", by_area[0], by_area[1], rate),
            "mass_biplane": volumes.MUSCLE_DENSITY * muscle[0],
            "long_axis_mismatch": fall(*axes),
        }
    subject = (one if body_surface(one.wall.settings) else two).wall.settings
    values = {"heart_rate": rate} | with_indices(values, subject)
    reliable = bool(both["reliable"].all())
    unconfirmed = one.wall.unconfirmed | two.wall.unconfirmed
    notes = [] if reliable else [f"In one view or both: {DOUBTFUL_MEANS.lower()}"]
    notes += unconfirmed.values()
    if not scaled:
        ratios = "ef_", "la_emptying", "heart_"
        values = {s: v for s, v in values.items() if s.startswith(ratios)}
        notes.append("Volumes and mass need the spacing of both views.")
    elif values.get("long_axis_mismatch", 0) > 10:
        notes.append(
            "One view is over 10 % shorter than the other: it may miss the apex."
        )
    beats = table(
        {"first_view_beats": [len(one.beats)], "second_view_beats": [len(two.beats)]},
        values,
        scaled,
        confidence=both["confidence"].mean(),
        reliable=reliable,
        doubt=", ".join(both["doubt"][~both["reliable"]].unique()),
        included=True,
    )
    return Measurement(
        beats=beats,
        notes=tuple(notes),
        settings=MeasureSettings(),
        unconfirmed=unconfirmed,
        small=one.wall.small,
    )


def _check_views(first: Track, second: Track) -> None:
    need = "Biplane volumes need a four- and a two-chamber view of one left chamber"
    for track in (first, second):
        if track.closed:
            raise EchowallError(
                f"{need}, and one track is a ring. Give tracks that run from hinge to "
                "hinge."
            )
        if track.chamber != "lv" and {first.chamber, second.chamber} != {"la"}:
            raise EchowallError(
                f"{need}, and one track is of the {CHAMBERS[track.chamber]}. Measure "
                "it alone."
            )
    views = [view for track in (first, second) if (view := choices(track).view)]
    if len({"a4c", "a2c"} & set(views)) < len(views):
        raise EchowallError(
            f"{need}, not {' with '.join(views)}. Give one a4c and one a2c track."
        )


def _view(track: Track) -> _View:
    wall = WallMotion(track, choices(track))
    if wall.cut_off:
        raise EchowallError(
            f"The {wall.cut_off} is out of the sector in one view, so there are no "
            "volumes. Use views that show the whole chamber."
        )
    track, beats = wall.track, tabulate(wall).averaged
    if beats.empty:
        raise EchowallError(
            "One view has no beat to measure. Give tracks with an ED and an ES, and "
            "leave at least one beat in."
        )
    frames = beats[["ed_frame", "es_frame"]].to_numpy().T.ravel()

    def mean(values: np.ndarray) -> np.ndarray:
        return values.reshape(2, len(beats), *values.shape[1:]).mean(axis=1)

    endo = track.endo[frames] * track.pixel_size
    axis = axis_of(endo, wall.scope)
    cavity = volumes.Discs(*map(mean, volumes.discs(endo, axis)))
    outer = cavity._replace(length=np.full(2, np.nan))
    if track.epi is not None:
        epi = track.outlines(frames)["epi"] * track.pixel_size
        outer = volumes.Discs(*map(mean, volumes.discs(epi)))
    area, length = mean(geometry.area(endo)), mean(np.hypot(*axis.T))
    return _View(cavity, outer, area, length, beats, wall)
