"""The page of a whole exam."""

import contextlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..core.cine import Cine
from ..core.errors import EchowallError
from ..core.function import Exam
from ..core.function.exam import ExamView
from ..core.function.plausible import believed_scale
from ..core.views import CHAMBERS
from .charts import bullseye_chart
from .facts import chosen_settings, track_facts
from .html import data_address, grid, picture, write_page
from .lines import m_mode_figure, marked_overlay
from .overlay import phase_captions

Section = dict[str, Any]
"""What the page shows of one view."""


def pictured_sections(exam: Exam, loops: Sequence[Cine | None]) -> list[Section]:
    """Draw each view on its own loop, wherever that is among `loops`."""
    for number, loop in enumerate(loops, start=1):
        if loop is not None and all(v.track.find_in(loop) is None for v in exam.views):
            raise EchowallError(
                f"Loop {number} is none of those that were tracked. Give the exam's "
                "own loops."
            )
    return [_pictured(view, _loop_of(view, loops)) for view in exam.views]


def linked_section(
    view: ExamView, jpeg: bytes, link: str, facts: Mapping[str, str]
) -> Section:
    """Show a view by a picture at hand, and a link to its own report."""
    shown = {"overlay": data_address(jpeg, "jpeg"), "overlay_count": 2, "link": link}
    return _section(view, None, facts) | shown


def write_exam_page(
    path: str | Path,
    exam: Exam,
    sections: list[Section],
    overwrite: bool,
    title: str,
    details: Mapping[str, str],
) -> None:
    """Write an exam's results, its bull's-eye, and a section for each view."""
    segments = exam.segments[exam.segments["status"] != "missing"]
    write_page(
        "exam",
        path,
        overwrite,
        title=title,
        details=details,
        notes=exam.notes,
        summary=exam.readable_summary().to_dict("records"),
        bullseye=len(segments) and bullseye_chart(exam.segments),
        segments=grid(exam, segments.drop(columns="status")),
        views=sections,
    )


def _loop_of(view: ExamView, loops: Sequence[Cine | None]) -> Cine | None:
    """The track's own frames. One that knows only its size takes no loop of several."""
    fitting = []
    for loop in filter(None, loops):
        with contextlib.suppress(EchowallError):
            fitting.append(view.track.check_loop(loop))
    known = view.track.fingerprint is not None or len(fitting) == 1
    return fitting[0] if fitting and known else None


def _pictured(view: ExamView, cine: Cine | None) -> Section:
    track, result, line = believed_scale(view.track), view.result, view.line
    overlay = marked_overlay(track, cine, phase_captions(result.beats), result, line)
    return _section(view, cine, {}) | {
        "overlay": picture(overlay),
        "overlay_count": len(overlay.axes),
        "m_mode": line and picture(m_mode_figure(track, line, cine)),
    }


def _section(view: ExamView, cine: Cine | None, first: Mapping[str, str]) -> Section:
    result = view.result
    facts = track_facts(view.track, cine, result) | chosen_settings(result.settings)
    return {
        "title": f"{CHAMBERS[view.chamber].capitalize()} {view.view}",
        "m_mode": None,
        "link": None,
        "calipers": grid(result, result.calipers),
        "facts": {**first, **{k: v for k, v in facts.items() if v is not False}},
    }
