"""Summing up the rows of one subject and visit, with a report for each."""

import dataclasses
import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd

import napari_echowall as ew

from ..core.errors import EchowallError
from .biplane import IDENTITY, by_visit, measured_track
from .case import OpenCase
from .content import hashed
from .entry import DOUBTFUL, OK, Entry
from .folder import EXAMS, STATE, read_state, write_state

_LONGEST_NAME = 80


@dataclasses.dataclass
class _Summed:
    """What came of an exam, as plain values that a rerun reads back."""

    key: str
    status: str = "none"
    remarks: str = ""
    values: dict[str, Any] = dataclasses.field(default_factory=dict)


def exam_table(folder: Path, entries: list[Entry]) -> pd.DataFrame:
    """Return a row for each visit of several rows, and bring its report up to date."""
    index = folder / STATE / "exams.json"
    before = {name: _Summed(**each) for name, each in read_state(index).items()}
    now: dict[str, _Summed] = {}
    rows = []
    taken: set[str] = set()
    for group in by_visit(entries):
        if not (used := list(filter(_can_be_placed, group))):
            continue
        cells = group[0].row.cells
        who = {name: cells[name] for name in IDENTITY if name in cells}
        name = _free_name(who, taken)
        key = hashed([who, [(e.name, e.status, e.result.key) for e in group]])
        summed, page = before.get(name), folder / EXAMS / f"{name}.html"
        if not (summed and summed.key == key and (page.exists() or not summed.values)):
            summed = _sum_up(page, key, who, group, used)
        now[name] = summed
        rows.append(
            who
            | {"exam": name, "cases": " + ".join(entry.name for entry in used)}
            | {"status": summed.status, **summed.values, "remarks": summed.remarks}
        )
    for name in before:  # It may name a subject who has been renamed.
        if name not in now or not now[name].values:
            (folder / EXAMS / f"{Path(name).name}.html").unlink(missing_ok=True)
    if now != before:
        write_state(index, {name: vars(each) for name, each in now.items()})
    table = pd.DataFrame(rows)
    return table[sorted(table, key=lambda column: column == "remarks")]


def _can_be_placed(entry: Entry) -> bool:
    result = entry.result
    return bool(
        result.facts and (result.view or result.closed or result.chamber != "lv")
    )


def _free_name(who: dict[str, str], taken: set[str]) -> str:
    stem = re.sub(r"[^\w-]+", "_", "_".join(who.values()))[:_LONGEST_NAME].strip("_-")
    name, count = stem or "exam", 1
    while name.casefold() in taken:
        count += 1
        name = f"{stem}-{count}"
    taken.add(name.casefold())
    return name


def _sum_up(
    page: Path, key: str, who: dict[str, str], group: list[Entry], used: list[Entry]
) -> _Summed:
    from ..report.exam import linked_section, write_exam_page  # Slow to import.

    left_out = [
        f"Without {e.name} ({'no view' if e.result.facts else e.status})."
        for e in group
        if e not in used
    ]
    files = [entry.files for entry in used if entry.files]
    try:
        cases = map(OpenCase, (entry.row for entry in used), files)
        exam = ew.measure_exam(map(measured_track, cases))
    except EchowallError as error:
        return _Summed(key, remarks=str(error))
    exam = dataclasses.replace(exam, notes=(*left_out, *exam.notes))
    sections = [
        linked_section(
            view,
            files[view.number].picture.read_bytes(),
            f"../reports/{quote(files[view.number].report.name)}",
            {"Case": used[view.number].name, "Review": str(used[view.number].review)},
        )
        for view in exam.views
    ]
    details = {name.capitalize(): cell for name, cell in who.items()}
    details["Date"] = max(e.row.cells.get("date", e.result.date) for e in used)
    write_exam_page(page, exam, sections, True, "Exam", details)

    values: dict[str, Any] = dict(exam.means)
    views = exam.summary.set_index("quantity")["views"]
    if "global_longitudinal_strain_pct" in views:
        values["strain_views"] = views["global_longitudinal_strain_pct"]
    for segment in exam.segments.query("reliable").to_dict("records"):
        column = f"{segment['name'].replace(' ', '_')}_strain_pct"
        values[column] = segment["longitudinal_strain_pct"]
    return _Summed(key, DOUBTFUL if exam.doubtful else OK, " ".join(exam.notes), values)
