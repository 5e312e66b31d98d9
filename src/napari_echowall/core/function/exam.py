"""One subject's visit, from the tracks of all its views."""

import dataclasses
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..errors import EchowallError
from ..settings.measure import MeasureSettings
from ..track import Track
from ..views import APICAL_VIEWS, CHAMBERS
from .biplane import measure_biplane
from .body import body_surface, on_body
from .bullseye import segment_table
from .choices import choices
from .line import line_of
from .measurement import measure
from .quantities import QUANTITIES
from .result import SUMMARY_COLUMNS, Measurement, Summarised, summary_row
from .segments import is_mirrored

OF_SUBJECT = ("species", "height_cm", "weight_kg")
"""The settings that hold for every view of an exam."""

# Where several views could give a figure, the first of these that the exam has does.
_FOR_VOLUMES = ("a4c", "a2c", "a3c", "plax")
_SHORT_AXES = ("sax-mid", "sax", "sax-basal", "sax-apical")
_FOR_LINE = ("plax", *_SHORT_AXES, *APICAL_VIEWS)
_FEWEST_TIMED = 4


class ExamView(NamedTuple):
    """One track of an exam, as it was measured.

    `number` is its place among the tracks given, from 0. Only a left ventricle is sure
    to have a `view`.
    """

    number: int
    chamber: str
    view: str
    track: Track
    result: Measurement
    line: Measurement | None

    @property
    def name(self) -> str:
        """The view, after the chamber unless that is the left ventricle."""
        chamber = "" if self.chamber == "lv" else self.chamber
        return f"{chamber} {self.view}".strip()


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Exam(Summarised):
    """What one visit's views amount to.

    Attributes
    ----------
    summary : DataFrame
        A row for each figure, as in `Measurement.summary`, with the `views` that it
        comes from.
    segments : DataFrame
        A row for each of the 16 segments: longitudinal strain at ES and at its peak,
        the time to that, and a `status` of "measured", "doubtful" or "missing".
    notes : tuple of str
        What is missing or doubtful.
    views : tuple of ExamView
        Each `track`, with its own `result` and any `line`.
    small : bool
        As in `Measurement`.
    """

    summary: pd.DataFrame
    segments: pd.DataFrame
    notes: tuple[str, ...]
    views: tuple[ExamView, ...]
    small: bool = False

    @property
    def doubtful(self) -> bool:
        """Whether any figure rests on doubtful beats."""
        return bool(self.summary["doubtful_beats"].any())


def measure_exam(
    tracks: Iterable[Track],
    *,
    species: str | None = None,
    height_cm: float | None = None,
    weight_kg: float | None = None,
) -> Exam:
    """Measure one subject's visit from the tracks of its views.

    Parameters
    ----------
    tracks : iterable of Track
        At most one for each chamber and view, in any order. A long axis of the left
        ventricle must name its view. The choices in each one's `analysis` apply.
    species : {"human", "rodent"}, optional
    height_cm, weight_kg : float, optional
        Together they index volumes and mass to body surface. Each of the three is
        by default what the tracks' choices say.

    Returns
    -------
    exam : Exam
        Its `summary` has biplane volumes, global strain, dimensions and the other
        chambers, as far as the views allow, and its `segments` the bull's-eye.
    """
    given = list(tracks) if isinstance(tracks, Iterable) else []
    if not given or not all(isinstance(track, Track) for track in given):
        raise EchowallError("An exam needs a list of one or more tracks.")
    said = {"species": species, "height_cm": height_cm, "weight_kg": weight_kg}
    subject = _subject(given, said)
    notes = on_body(subject)
    views = _measured(given, subject, notes)
    views, guessed = _with_sides(views, notes)
    left, atria, right = (
        {each.view: each for each in views if each.chamber == chamber}
        for chamber in CHAMBERS
    )
    strained = _among(left, APICAL_VIEWS) or _among(left, ("plax",))
    segments = segment_table({each.view: each.result for each in strained}, guessed)
    parts = [
        _mean_of(left.values() or views, "heart_rate_bpm"),
        _row("body_surface_m2", body_surface(subject)),
        *_volumes(left, notes),
        *_global_strain(strained, segments, notes),
        *(
            _rows(each.result, each.name, "^(fac|circumferential_strain_pct|radial)")
            for each in _among(left, _SHORT_AXES)[:1]
        ),
        *[
            _rows(each.line, f"{each.name} line", "^(?!heart)")
            for each in _among(left, _FOR_LINE)
            if each.line is not None
        ][:1],
        *_volumes(atria, notes),
        _mean_of(atria.values(), "la_reservoir_strain_pct"),
        *(
            _rows(each.result, each.name, "^(rv_|tapse)")
            for each in (_among(right, ("a4c", "")) or list(right.values()))[:1]
        ),
    ]
    rows = [row for part in parts for row in part]
    return Exam(
        pd.DataFrame(rows, columns=[*SUMMARY_COLUMNS, "views"]),
        segments,
        tuple(dict.fromkeys([*notes, *_views_notes(views)])),
        tuple(views),
        any(each.result.small for each in views),
    )


_Rows = list[dict[Any, Any]]


def _subject(tracks: list[Track], said: dict[str, Any]) -> MeasureSettings:
    """What is said of the subject, or else what the tracks agree on."""
    saved = [choices(track) for track in tracks]
    for name in (name for name in OF_SUBJECT if said[name] is None):
        found = {getattr(each, name) for each in saved} - {None}
        if len(found) > 1:
            raise EchowallError(
                f"The tracks differ in {name} ({', '.join(sorted(map(str, found)))}). "
                "Give one subject's tracks, or say which holds."
            )
        said[name] = found.pop() if found else None
    return MeasureSettings(**said)


def _measured(
    tracks: list[Track], subject: MeasureSettings, notes: list[str]
) -> list[ExamView]:
    shared = {k: v for k in OF_SUBJECT if (v := getattr(subject, k)) is not None}
    views: dict[tuple[str, str], ExamView] = {}
    for number, given in enumerate(tracks):
        track = given.replace(analysis={**given.analysis, **shared})
        view = choices(track).view or ("sax" if track.closed else "")
        if not view and track.chamber == "lv":
            raise EchowallError(
                f"Track {number + 1} of the exam has no view. Say whether it is a4c, "
                "a2c, a3c or plax."
            )
        if (track.chamber, view) in views:
            raise EchowallError(
                f"The exam has two tracks of the {CHAMBERS[track.chamber]} in "
                f"{view or 'no named view'}. Give each its own view, or leave one out."
            )
        line, why_not = line_of(track)
        notes += filter(None, [why_not])
        views[track.chamber, view] = ExamView(
            number, track.chamber, view, track, measure(track), line
        )
    order = [*APICAL_VIEWS, *_FOR_LINE, ""]
    return sorted(
        views.values(),
        key=lambda each: ([*CHAMBERS].index(each.chamber), order.index(each.view)),
    )


def _with_sides(
    views: list[ExamView], notes: list[str]
) -> tuple[list[ExamView], list[str]]:
    """Take apical views of unknown side as standard, unless another is mirrored.

    Return also the views for which no other one vouches.
    """
    apical = [v for v in views if v.chamber == "lv" and v.view in APICAL_VIEWS]
    sides = {
        each.view: is_mirrored(each.track, each.result.settings) for each in apical
    }
    unknown = [view for view, mirrored in sides.items() if mirrored is None]
    if not unknown or any(sides.values()):
        return views, []
    vouched = len(unknown) < len(sides)
    notes.append(
        f"The standard display is assumed in {' and '.join(unknown)}, "
        + (
            "as in the other apical views. "
            if vouched
            else "so segments are doubtful. "
        )
        + "If a picture is mirrored, or to confirm that it is not, say so."
    )
    return [
        each._replace(result=measure(each.track, mirrored=False))
        if each.chamber == "lv" and each.view in unknown
        else each
        for each in views
    ], [] if vouched else unknown


def _among(views: dict[str, ExamView], names: Iterable[str]) -> list[ExamView]:
    return [views[name] for name in names if name in views]


def _rows(result: Measurement, views: str, pattern: str) -> _Rows:
    """The known rows of a summary whose quantity matches."""
    return [
        row | {"views": views}
        for row in result.summary_rows()
        if re.match(pattern, row["quantity"]) and not np.isnan(row["mean"])
    ]


def _row(column: str, value: float | None, **others: Any) -> _Rows:
    if value is None:
        return []
    return [summary_row(QUANTITIES[column], value) | {"views": ""} | others]


def _mean_of(views: Iterable[ExamView], column: str, name: str = "") -> _Rows:
    """One row, called `name`, in which each view that has `column` counts the same."""
    rows = [row for v in views for row in _rows(v.result, v.name, f"{column}$")]
    if not rows:
        return []
    return _row(
        name or column,
        float(np.mean([row["mean"] for row in rows])),
        sd=rows[0]["sd"] if len(rows) == 1 else np.nan,
        views=", ".join(row["views"] for row in rows),
        **{key: sum(row[key] for row in rows) for key in ("beats", "doubtful_beats")},
    )


def _volumes(views: dict[str, ExamView], notes: list[str]) -> Iterator[_Rows]:
    """One chamber's volumes: biplane if they can be, or else from the best view."""
    pair = _among(views, ("a4c", "a2c"))
    if len(pair) == 2:
        try:
            both = measure_biplane(*(each.track for each in pair))
        except EchowallError as error:
            notes.append(f"No biplane volumes. {error}")
        else:
            notes += both.notes
            names = ", ".join(each.name for each in pair)
            counts = {
                "beats": sum(len(each.result.averaged) for each in pair),
                "doubtful_beats": sum(
                    int((~each.result.averaged["reliable"]).sum()) for each in pair
                ),
            }
            rows = _rows(both, names, "(?!heart|.*area_length)")
            yield [row | counts for row in rows]
            return
    for each in _among(views, (*_FOR_VOLUMES, "")):
        if rows := _rows(each.result, each.name, ".*_discs_"):
            if each.view != "plax":
                notes.append(
                    f"The {CHAMBERS[each.chamber]}'s volumes are from one plane; "
                    "biplane needs a4c and a2c."
                )
            yield rows
            return


def _global_strain(
    views: list[ExamView], segments: pd.DataFrame, notes: list[str]
) -> Iterator[_Rows]:
    mean = _mean_of(views, "longitudinal_strain_pct", "global_longitudinal_strain_pct")
    if not mean:
        return
    used = mean[0]["views"].split(", ")
    if lacking := [view for view in APICAL_VIEWS if view not in used]:
        notes.append(
            f"Global longitudinal strain is from {' and '.join(used)} alone, without "
            f"{' or '.join(lacking)}."
        )
    yield mean
    yield _mean_of(views, "peak_strain_pct", "global_peak_strain_pct")
    timed = segments[segments["status"] == "measured"].dropna(subset="time_to_peak_ms")
    if len(timed) >= _FEWEST_TIMED:
        times = timed["time_to_peak_ms"]
        source = {"views": f"{len(timed)} segments", "beats": mean[0]["beats"]}
        yield _row("time_to_peak_ms", times.mean(), **source)
        yield _row("time_to_peak_sd_ms", times.std(), **source)


def _views_notes(views: list[ExamView]) -> Iterator[str]:
    """Each view's notes, with one that several share said once."""
    sayers: dict[str, list[str]] = {}
    for each in views:
        own = [*each.result.notes, *(each.line.notes if each.line else ())]
        for note in dict.fromkeys(own):
            if note not in on_body(each.result.settings):
                sayers.setdefault(note, []).append(each.name)
    return (f"{', '.join(names)}: {note}" for note, names in sayers.items())
