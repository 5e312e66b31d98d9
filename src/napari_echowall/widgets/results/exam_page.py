"""The exam of the active loop and of those that the user joins to it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from qtpy.QtGui import QResizeEvent
from qtpy.QtWidgets import QMenu, QPushButton

import napari_echowall as ew

from ...core.function import Exam
from ...core.function.bullseye import COLUMNS, bullseye_patches
from ...core.function.choices import choices
from ...core.function.quantities import QUANTITIES
from ..model.case import Case
from ..model.jobs import Latest
from ..model.session import Session
from ..parts import saving
from ..parts.controls import column, drop_down, row, text
from ..parts.panel import Panel
from ..parts.table import TableView
from . import tables
from .segment_chart import SegmentChart


class ExamPage(Panel):
    """The bull's-eye and the figures, measured while they are in view."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._exam: Exam | None = None
        self._latest = Latest(self._show, self._refuse)
        self.chart, self.table, self.note = SegmentChart(rims=()), TableView(), text()
        self.chart.setToolTip(
            "Anterior is at the top, and the septum on the left. Deeper green is more "
            "shortening. Grey has no value; hatching and ? mark doubt."
        )
        self.others, self.menu = QPushButton(), QMenu(self)
        self.others.setToolTip("Tick the other tracked loops of this subject's visit.")
        self.others.setMenu(self.menu)
        self.charted = drop_down("What the bull's-eye shows.")
        for name in COLUMNS:
            self.charted.addItem(QUANTITIES[name].title, name)
        report = self.button(
            "Exam report…", self._save_report, "One page for all views."
        )
        controls = row(self.others, self.charted, report)
        figures = column(controls, self.table, self.note)
        for place in (1, 2):
            figures.layout().setStretch(place, 1)
        self.add(row(self.chart, figures))
        self.note.hide()
        self.charted.activated.connect(self._draw_chart)
        self.menu.aboutToShow.connect(self._offer_others)
        session.cases.closed.connect(self.refresh_if_shown)

    def members(self) -> list[Case]:
        """Return the exam's loops, the active one first."""
        active = self.session.cases.need_active()
        joined = (c for c in self.session.cases if c.exam is active.exam and c.tracks)
        return [active, *(case for case in joined if case is not active)]

    def measuring(self) -> Callable[[], Exam]:
        """Return the work that measures the exam as it is now, or refuse."""
        tracks = []
        for case in self.members():
            for track in case.tracks:
                if track.chamber == "lv" and not (track.closed or choices(track).view):
                    raise ew.EchowallError(
                        f"'{case.name}' has no view. Choose it under Measure."
                    )
                tracks.append(track)
        return partial(ew.measure_exam, tracks)

    def refresh(self) -> None:
        """Ask for the exam."""
        if self.session.track is None:
            return
        count = len(self.members())
        self.others.setText(f"{count} loop{'s' * (count > 1)}")
        try:
            self._latest.request(self.measuring())
        except ew.EchowallError as error:
            self._latest.drop()
            self._refuse(str(error))

    def leave(self) -> None:
        """Stop measuring."""
        self._latest.drop()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Keep the bull's-eye as large as the page is high."""
        self.chart.setFixedWidth(min(self.height(), self.width() // 2))

    def _offer_others(self) -> None:
        self.menu.clear()
        active, *joined = self.members()
        for case in self.session.cases:
            if case.tracks and case is not active:
                action = self.menu.addAction(case.name.replace("&", "&&"))
                action.setCheckable(True)
                action.setChecked(case in joined)
                action.toggled.connect(partial(self._join, case))
        if self.menu.isEmpty():
            self.menu.addAction("Open and track the other views").setEnabled(False)

    def _join(self, case: Case, joined: bool) -> None:
        exam = self.session.cases.need_active().exam if joined else object()
        self.session.cases.update(case, exam=exam)
        self.refresh_if_shown()

    def _show(self, exam: Exam) -> None:
        self._exam = exam
        self.table.set_table(tables.of_exam(exam))
        self.note.hide()
        self.table.show()
        self._draw_chart()

    def _refuse(self, sentence: str) -> None:
        self._exam = None
        self.note.setText(sentence)
        self.table.hide()
        self.note.show()
        self._draw_chart()

    def _draw_chart(self) -> None:
        exam, name = self._exam, self.charted.currentData()
        self.chart.set_patches(
            [] if exam is None else bullseye_patches(exam.segments, name)
        )

    def _save_report(self) -> None:
        session, cases, measure = self.session, self.members(), self.measuring()
        if painted := [case.name for case in cases if case.painted]:
            raise ew.EchowallError(
                f"'{painted[0]}' has a repainted frame. Adopt or discard it first."
            )
        names, loops = [case.name for case in cases], [case.loop for case in cases]
        details = saving.report_details(cases[0]) | {"Loop": ", ".join(names)}

        def write(path: Path, progress: object) -> None:
            ew.write_report(path, measure(), loops, overwrite=True, details=details)

        saving.save(self, session, "exam", saving.WEB_PAGE, write)
