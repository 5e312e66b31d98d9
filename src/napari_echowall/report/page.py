"""The report: one HTML page that needs no other file."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..core.cine import Cine
from ..core.errors import EchowallError
from ..core.function import Exam, Measurement, measure
from ..core.function.curves import measure_labels, segment_quantities
from ..core.function.line import line_of
from ..core.function.plausible import believed_scale
from ..core.function.quantities import QUANTITIES
from ..core.function.scope import scope_of
from ..core.labels.masks import Values
from ..core.metrics import METRICS, compare, summarise
from ..core.track import Track
from ..io.atomic import check_free
from .charts import curve_chart, segment_chart
from .exam import pictured_sections, write_exam_page
from .facts import chosen_settings, track_facts
from .html import grid, picture, write_page
from .lines import m_mode_figure, marked_overlay
from .overlay import phase_captions

_BEAT_COLUMNS = (
    "^(beat|e[ds]_frame|heart|fac|ef_|e[ds]v_discs_(ml$|px)|reliable|doubt|incl|rv_|tapse)"
    "|^la_.*_discs_(ml$|p)|(?<!peak_)strain_pct"
)


def write_report(
    path: str | Path,
    track: Track | Exam,
    cine: Cine | Sequence[Cine | None] | None = None,
    labels: Any = None,
    overwrite: bool = False,
    *,
    title: str | None = None,
    details: Mapping[str, str] | None = None,
    cavity: Values = None,
    myocardium: Values = None,
    **settings: Any,
) -> None:
    """Write a track's overlays, curves, tables and settings as one HTML page.

    Parameters
    ----------
    path : str or Path
    track : Track or Exam
        An exam's page has its results, its bull's-eye and each of its views.
    cine : Cine or sequence of Cine, optional
        The loop that was tracked, or an exam's loops in any order, to show under the
        walls.
    labels : array or mapping, optional
        As for `compare`, like `cavity` and `myocardium`. They add scores, and their
        outlines and curves are laid over the track's.
    overwrite : bool
        Whether an existing file may be replaced.
    title : str, optional
        The page's heading; by default it names the chamber.
    details : mapping of str to str, optional
        Lines of plain text to show under it, such as the subject and the reader.
    **settings
        As for `measure`.
    """
    check_free(path, overwrite)
    if isinstance(track, Exam):
        if labels is not None or settings:
            raise EchowallError(
                "An exam's report takes no labels or settings. Give settings to "
                "measure_exam, or save them in each track."
            )
        views = pictured_sections(track, cine if isinstance(cine, Sequence) else [cine])
        write_exam_page(path, track, views, overwrite, title or "Exam", details or {})
        return
    cine = None if cine is None else track.check_loop(cine)
    track = track.replace(analysis={**track.analysis, **settings})
    result = measure(track)
    line, no_line = line_of(track)
    facts, track = track_facts(track, cine, result), believed_scale(track)
    values: dict[str, Any] = {"cavity": cavity, "myocardium": myocardium}
    frames = phase_captions(result.beats)
    labelled = scores = None
    if labels is not None:
        compared = compare(track, labels, **values)
        scores, labelled = summarise(compared), measure_labels(labels, track, **values)
        worst = int(compared["frame"][compared["dice"].idxmin()])
        frames.setdefault(worst, f"lowest Dice, frame {worst}")

    shown = segment_quantities(result)
    charted = shown and result.beats["included"].any()
    overlay = marked_overlay(track, cine, frames, result, line, labels, **values)
    notes = [*result.notes, *(cine.notes if cine is not None else ())]
    write_page(
        "page",
        path,
        overwrite,
        title=title or scope_of(track, result.settings.view).title,
        details=details or {},
        track=track,
        notes=[*notes, *filter(None, [no_line])],
        overlay=picture(overlay),
        overlay_count=len(overlay.axes),
        curves=len(track) > 1 and curve_chart(result, labelled),
        chart=charted and segment_chart(track, result, shown[0]),
        summary=result.readable_summary().to_dict("records"),
        sizes=_sizes(result),
        line=line
        and {
            "picture": picture(m_mode_figure(track, line, cine)),
            "summary": line.readable_summary()
            .query("quantity != 'heart_rate_bpm'")
            .to_dict("records"),
            "sizes": _sizes(line),
            "notes": [note for note in line.notes if note not in notes],
        },
        calipers=grid(result, result.calipers),
        beats=grid(result, result.beats.filter(regex=_BEAT_COLUMNS)),
        segments=grid(
            result, result.segment_summary.filter(regex="^(?!segment|beats)")
        ),
        scores=None if scores is None else scores.to_dict("records"),
        score_names={
            key: name.format(unit=track.unit) for key, name in METRICS.items()
        },
        facts=facts,
        doubtful=result.doubtful,
        choices=chosen_settings(result.settings),
    )


def _sizes(result: Measurement) -> list[tuple[Any, float]]:
    """With no beat, the sizes on the only frame that has any."""
    if len(result.beats):
        return []
    sizes = result.frames.filter(QUANTITIES).mean().dropna()
    shown = [QUANTITIES[column].shown(result.small) for column in sizes.index]
    return [(each, sizes[each.column] * each.factor) for each in shown]
