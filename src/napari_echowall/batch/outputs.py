"""From a case's track to its numbers, its report and its picture."""

import datetime
from typing import Any

import napari_echowall as ew

from .. import io
from ..core.function import Measurement
from ..core.function.curves import measure_labels
from ..core.function.line import line_of
from ..core.function.quantities import beside_measure
from ..core.track import Track
from ..core.views import APICAL_VIEWS
from ..report import overlay
from .case import OpenCase, details_of
from .entry import Outcome
from .review import Review

_SCORES = ("dice", "mad", "hausdorff")


def describe(case: OpenCase, review: Review) -> Outcome:
    """Measure a case's track, and write its report and its picture."""
    request, files, cine, track = case.request, case.files, case.cine, case.track()
    # Labels that were traced would only be compared with themselves.
    scored = None if track.method == "labels" else request.recipe.labels
    labels = None if scored is None else ew.read_labels(scored, request.file, lazy=True)
    date = review.date or str(datetime.date.today())
    ew.write_report(
        files.report,
        track,
        cine,
        labels,
        overwrite=True,
        title=files.name,
        details=details_of(case.row, review, date),
        **request.recipe.label_values,
    )
    result, (line, no_line) = ew.measure(track), line_of(track)
    figure = overlay.overlay_figure(track, cine, overlay.phase_captions(result.beats))
    with io.atomic.writing(files.picture, overwrite=True) as picture:
        figure.savefig(picture, dpi=64, pil_kwargs={"quality": 85, "subsampling": 0})
    kept, averaged = result.beats[result.beats["included"]], result.averaged
    confidence = averaged["confidence"] if len(averaged) else track.confidence
    outcome = Outcome(
        doubtful=bool(result.doubtful),
        closed=track.closed,
        small=result.small,
        view=result.settings.view or "",
        chamber=track.chamber,
        date=date,
        notes=[
            *result.notes,
            *filter(None, [no_line]),
            *request.remarks,
            *(cine.notes if cine else ()),
        ],
        facts={
            "tracked_by": track.method,
            "frames": len(track),
            "confidence": float(confidence.mean()),
            "beats": len(averaged),
            "doubtful_beats": int((~kept["reliable"]).sum()),
        },
        means=result.means,
        sds=_sds(result),
        beats=result.beats.to_dict("records"),
    )
    if line is not None:
        _add_line(outcome, line)
    for caliper in result.calipers.to_dict("records"):
        for name in (name for name in caliper if name.startswith("length")):
            column = name.replace("length", f"caliper_{caliper['caliper']}")
            outcome.facts[column] = caliper[name]
    if labels is not None:
        _add_agreement(outcome, track, labels, case)
    return outcome


def _add_line(outcome: Outcome, line: Measurement) -> None:
    """Add a line's figures, under names of their own where `measure` has the same."""
    outcome.means |= beside_measure(line.means)
    outcome.sds |= beside_measure(_sds(line))
    for beat, along in zip(outcome.beats, line.beats.to_dict("records"), strict=True):
        beat |= beside_measure(along)
    outcome.notes += [f"Line: {n}" for n in line.notes if n not in outcome.notes]


def _add_agreement(outcome: Outcome, track: Track, labels: Any, case: OpenCase) -> None:
    values = case.request.recipe.label_values
    for wall in ew.summarise(ew.compare(track, labels, **values)).to_dict("records"):
        for score in _SCORES:
            unit = "" if score == "dice" else f"_{track.unit}"
            outcome.scores[f"{wall['wall']}_{score}{unit}"] = wall[score]
    outcome.reference = measure_labels(labels, track, **values).means
    if outcome.reference and outcome.view in APICAL_VIEWS:
        traced = ew.track_from_labels(labels, track, track.closed, **values)
        ew.save_track(traced, case.files.reference, overwrite=True)


def _sds(result: Measurement) -> dict[str, float]:
    return result.summary.set_index("quantity")["sd"].dropna().to_dict()
