"""The wide dock, and its pages."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from qtpy.QtCore import QEvent, QSize, Qt
from qtpy.QtWidgets import QCheckBox, QComboBox, QStackedWidget

import napari_echowall as ew

from ...core.function.chart import segment_patches
from ...core.function.curves import curves, segment_quantities
from ..model.session import Session
from ..parts.controls import Switch, column, drop_down, row, text
from ..parts.panel import Panel, style_buttons
from ..parts.table import TableView
from ..parts.timeline import TimeStrip
from . import tables
from .curve_plot import BEATS_IN_VIEW, CurvePlot
from .exam_page import ExamPage
from .headline import Headline
from .line_page import LinePage
from .marks import CaliperLayer, LineLayer
from .measured import Measured
from .segment_chart import SEGMENTS, SegmentChart, draw_segments

HEIGHT = 205
_CURVE = "curve"
_LINE, _EXAM = "line", "exam"
_OWN = {
    _LINE: ("M-mode", "Septum, cavity and posterior wall along a line."),
    _EXAM: ("Exam", "Several views together: biplane volumes and the bull's-eye."),
}
_OTHERS = {
    "scores": ("Scores", "Agreement with the labels."),
    "filters": ("Filters", "The comparison of despeckling filters."),
    "readers": ("Readers", "Each reader's values for this loop."),
}


class ResultsDock(Panel):
    """Shows `Measured`. Get it with `Session.service`; `Dock` puts it in the window."""

    FOLLOWS_TRACK = False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._measured = measured = session.service(Measured)
        self._others: dict[str, pd.DataFrame] = {}
        self.headline = Headline(session)
        curve = {_CURVE: ("Curve", "Any quantity against the frame number.")}
        self.pages = Switch(curve | tables.PAGES | _OWN | _OTHERS)
        self.pages.set_value(_CURVE)
        self.note, self.table = text(), TableView()
        self.note.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.plot, self.chart = CurvePlot(session), SegmentChart()
        self.curve = drop_down("What to plot against the frame number.")
        self.charted = drop_down("What the chart shows.")
        self.by_segment = QCheckBox("By segment")
        self.by_segment.setToolTip("Plot each segment too, in its colour on the chart.")
        self.all_beats = QCheckBox("All beats")
        self.all_beats.setToolTip("Plot the whole loop, not a few beats at a time.")
        self.timeline = TimeStrip(session)
        self._chart_part = column(self.charted, self.chart)
        self._chart_part.setFixedWidth(170)
        self._curve_page = column(
            row(self.curve, self.by_segment, self.all_beats), self.plot
        )
        self._table_page = row(self._chart_part, self.table)
        self.line, self.exam = LinePage(session), ExamPage(session)
        self._own = {_LINE: self.line, _EXAM: self.exam}
        self._stack = QStackedWidget()
        for page in (
            self.note,
            self._curve_page,
            self._table_page,
            self.line,
            self.exam,
        ):
            self._stack.addWidget(page)
        shown = column(self._stack, self.timeline)
        self.add(self.pages, row(self.headline, shown))
        self.layout().setStretch(1, 1)
        self.layout().setContentsMargins(4, 0, 4, 2)
        for signal in (
            measured.changed,
            session.tracks.concealment_changed,
            self.pages.chosen,
            self.curve.activated,
            self.charted.activated,
            self.by_segment.toggled,
            self.all_beats.toggled,
        ):
            signal.connect(self.refresh_if_shown)
        session.service(CaliperLayer)
        session.service(LineLayer).wanted.connect(self._turn_to_line)
        self.plot.mark_moved.connect(self._on_mark_moved)
        self.table.row_clicked.connect(self._go_to_row)
        session.canvas.frame_changed.connect(self._draw_segments)
        session.cases.switched.connect(self._forget_others)
        session.viewer.events.theme.connect(self._follow_theme)
        self._follow_theme()

    def sizeHint(self) -> QSize:
        """Leave most of the height to the image."""
        return QSize(600, HEIGHT)

    def minimumSizeHint(self) -> QSize:
        """Never push the window off a small screen."""
        return QSize(300, HEIGHT - 40)

    def event(self, event: QEvent) -> bool:
        """Rest while the dock is closed, which orphans this widget."""
        if event.type() == QEvent.Type.ParentChange:
            for panel in (self, self.headline):
                panel.set_shown(self.parentWidget() is not None)
        return super().event(event)

    def offer(self, page: str, table: pd.DataFrame | None, turn: bool = False) -> None:
        """Give a page such as "scores" its table, or none; with `turn`, show it."""
        if self._others.pop(page, None) is None and table is None:
            return
        if table is not None:
            self._others[page] = table
            if turn:
                self.pages.set_value(page)
        self.refresh_if_shown()

    def table_to_save(self) -> tuple[str, pd.DataFrame]:
        """Return the name and the whole table of the page shown, or of the summary."""
        page = self.pages.value()
        if page == _LINE:
            return page, ew.measure_line(self.session.tracks.need_active()).beats
        if page == _EXAM:
            return page, self.exam.measuring()().summary
        page = page if page in tables.PAGES else "summary"
        return page, tables.saved(self._measured.current(), page)

    def refresh(self) -> None:
        """Draw the page that is chosen."""
        for name in _OTHERS:
            self.pages.buttons[name].setVisible(name in self._others)
        measured, concealed = self._measured, self.session.tracks.concealed
        undivided = measured.result is not None and measured.result.division is None
        self.pages.buttons["segments"].setEnabled(not undivided)
        gone = _OTHERS.keys() - self._others.keys() | {"segments" * undivided}
        if self.pages.value() in gone:
            self.pages.set_value(_CURVE)
        page = self.pages.value()
        blank = concealed or (measured.result is None and page not in _OTHERS)
        for name, own in self._own.items():
            own.set_shown(name == page and not blank)
        # These have figures of their own, and need the room.
        self.headline.setVisible(page not in self._own)
        self.timeline.setVisible(page != _EXAM)
        if blank:
            self.note.setText(
                "The contours are hidden." if concealed else measured.remark
            )
            self._stack.setCurrentWidget(self.note)
        elif page == _CURVE:
            self._draw_curve()
        elif page in self._own:
            self._stack.setCurrentWidget(self._own[page])
        else:
            self._draw_table(page)
        self._draw_segments()

    def leave(self) -> None:
        """Take the segments and the line off the loop."""
        self.session.layers.remove_everywhere(SEGMENTS)
        for own in self._own.values():
            own.set_shown(False)

    def _turn_to_line(self) -> None:
        self.pages.set_value(_LINE)
        self.refresh_if_shown()

    def _draw_curve(self) -> None:
        result = self._measured.result
        assert result is not None
        found = curves(result)
        _offer(self.curve, {name: each.quantity.title for name, each in found.items()})
        curve = found[self.curve.currentData()]
        theirs = self._measured.labelled.get(self.curve.currentData())
        self.by_segment.setEnabled(curve.segments is not None)
        self.all_beats.setEnabled(len(result.beats) > BEATS_IN_VIEW)
        self.plot.show_curve(
            curve if self.by_segment.isChecked() else curve._replace(segments=None),
            result.frames,
            result.beats,
            None if theirs is None else theirs.whole,
            self.all_beats.isChecked(),
        )
        self._stack.setCurrentWidget(self._curve_page)

    def _draw_table(self, page: str) -> None:
        track, result = self._measured.track, self._measured.result
        table = self._others.get(page)
        if table is None and track is not None and result is not None:
            _offer(
                self.charted, {q.column: q.title for q in segment_quantities(result)}
            )
            charted = self.charted.currentData()
            table = tables.shown(result, page, charted)
            if page == "segments":
                self.chart.set_patches(segment_patches(track, result, charted))
        self.table.set_table(table)
        self._chart_part.setVisible(page == "segments")
        self._stack.setCurrentWidget(self._table_page)

    def _draw_segments(self) -> None:
        track, result = self._measured.track, self._measured.result
        wanted = self.shown and self._chart_part.isVisibleTo(self)
        if not wanted or result is None or result.division is None:
            self.session.layers.remove_everywhere(SEGMENTS)
        elif track is not None and track is self.session.track:
            draw_segments(self.session, track, result.division)

    def _follow_theme(self) -> None:
        style_buttons(self, self.session)

    def _forget_others(self, previous: Any) -> None:
        if previous is not self.session.case:
            self._others.clear()

    def _on_mark_moved(self, index: int, frame: int) -> None:
        with self.session.messages.reporting():
            self._measured.move_mark(index, frame)

    def _go_to_row(self, index: int) -> None:
        for name in ("ED frame", "Frame"):
            if name in self.table.table:
                self.session.canvas.show_frame(int(self.table.table[name].iat[index]))


def _offer(box: QComboBox, entries: Mapping[Any, str]) -> None:
    """Fill a drop-down with values and their text, keeping its choice if it can."""
    chosen = box.currentData()
    box.clear()
    for value, title in entries.items():
        box.addItem(title, value)
    box.setCurrentIndex(list(entries).index(chosen) if chosen in entries else 0)
