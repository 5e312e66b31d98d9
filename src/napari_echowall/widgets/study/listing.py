"""The list of a study's loops."""

import html
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from qtpy.QtCore import QAbstractTableModel, QModelIndex, QObject, QSize, Qt, Signal
from qtpy.QtGui import QColor
from qtpy.QtWidgets import QAbstractItemView, QHeaderView, QTableView

from ...batch.entry import DOUBTFUL, FAILED, Entry
from ...batch.records import stem_of
from ...batch.review import ACCEPTED, REJECTED
from ...core.views import check_view
from .. import colours
from ..model.session import Session
from . import rows
from .reviewing import Reviewing
from .thumbnails import SIDE, Thumbnails

_COLUMNS = {
    "Loop": 0,
    "Subject": 62,
    "Visit": 42,
    "View": 40,
    "Status": 72,
    "EF": 52,
    "Strain": 44,
}
"""Each column's width. The first takes what is left."""
_CELLS = {1: "subject", 2: "visit", 3: "view"}
_STATUS = 4
_COLOURS = {ACCEPTED: "#3fa66f", REJECTED: "#909090"} | dict.fromkeys(
    [DOUBTFUL, FAILED, rows.NEEDS_CLICKS], colours.WEAK
)
_ROLE = Qt.ItemDataRole


class _Rows(QAbstractTableModel):
    """The listed rows, and then the files that were skipped."""

    def __init__(
        self, parent: QObject, session: Session, may_leave: Callable[[], bool]
    ) -> None:
        super().__init__(parent)
        self._may_leave = may_leave
        self._session, self._study = session, session.service(Reviewing)
        self.thumbnails = Thumbnails(self)
        self.entries: list[Entry] = []
        self.skipped: list[tuple[str, str]] = []

    def relist(self) -> None:
        self.beginResetModel()
        work, self.entries = self._study.work, list(self._study.listed)
        self.skipped = list(work.skipped.items()) if work else []
        if work is None:
            self.thumbnails.forget()
        self.endResetModel()

    def rowCount(self, parent: Any = None) -> int:
        return len(self.entries) + len(self.skipped)

    def columnCount(self, parent: Any = None) -> int:
        return len(_COLUMNS)

    def headerData(self, section: int, orientation: Any, role: Any = 0) -> Any:
        across = orientation == Qt.Orientation.Horizontal
        return list(_COLUMNS)[section] if across and role == _ROLE.DisplayRole else None

    def flags(self, index: QModelIndex) -> Any:
        flags = Qt.ItemFlag.ItemIsEnabled
        if index.row() < len(self.entries):
            flags |= Qt.ItemFlag.ItemIsSelectable
            if index.column() in _CELLS:
                flags |= Qt.ItemFlag.ItemIsEditable
        return flags

    def data(self, index: QModelIndex, role: Any = 0) -> Any:
        place, column = index.row(), index.column()
        if place >= len(self.entries):
            file, reason = self.skipped[place - len(self.entries)]
            if role == _ROLE.ForegroundRole:
                return QColor(_COLOURS[REJECTED])
            texts = [Path(file).name, f"Skipped. {reason}"]
            shown = {
                _ROLE.DisplayRole: texts[column > 0],
                _ROLE.ToolTipRole: _plain(f"{file}\n{reason}"),
            }
            return shown.get(role)
        entry = self.entries[place]
        if role == _ROLE.DisplayRole:
            return self._texts(entry)[column]
        if role == _ROLE.EditRole:
            return entry.row.cells.get(_CELLS.get(column, ""), "")
        if role == _ROLE.DecorationRole and column == 0:
            return self.thumbnails.of(entry.row.path("file"))
        if role == _ROLE.ForegroundRole and column == _STATUS:
            colour = _COLOURS.get(rows.state_of(entry))
            return QColor(colour) if colour and entry is not self._study.entry else None
        if role == _ROLE.ToolTipRole:
            said = [f"{name}: {cell}" for name, cell in entry.row.typed.items() if cell]
            return _plain("\n".join([*said, rows.explanation(entry)]).strip())
        return None

    def setData(self, index: QModelIndex, value: Any, role: Any = 0) -> bool:
        entry, key = self.entries[index.row()], _CELLS[index.column()]
        text, before = value.strip(), entry.row.cells.get(key, "")
        with self._session.messages.reporting():
            if key == "view" and text:
                check_view(text)
            # The loops of one DICOM study get their subject together.
            grouped = key == "subject" and re.fullmatch(r"study \d+", before)
            changed = [
                other
                for other in self._study.need_study()[0].entries
                if other.row.source == entry.row.source or grouped
                if other.row.cells.get(key, "") == before
            ]
            reopens = key == "view" and self._study.entry in changed
            if text != before and (not reopens or self._may_leave()):
                self._study.set_cell(changed, key, text)
        return True

    def _texts(self, entry: Entry) -> list[str]:
        cells, study = entry.row.cells, self._study
        reader = entry.row.reader if study.reader is None else ""
        own_work = entry.result.facts.get("corrected")
        return [
            f"{entry.name or stem_of(entry.row)}\n{reader}".strip(),
            cells.get("subject", ""),
            cells.get("visit", ""),
            cells.get("view") or entry.result.view,
            rows.state_in_words(entry),
            *(["", ""] if study.blind and not own_work else rows.numbers_of(entry)),
        ]


def _plain(text: str) -> str:
    """A tooltip would take a user's cell for markup."""
    return f"<p style='white-space:pre-wrap'>{html.escape(text)}</p>"


class LoopList(QTableView):
    """Follows `Reviewing`. `chosen` gives the row that the user went to."""

    chosen = Signal(object)

    def __init__(self, session: Session, may_leave: Callable[[], bool]) -> None:
        super().__init__()
        self._study = session.service(Reviewing)
        self._rows = _Rows(self, session, may_leave)
        self._following = False
        self.setModel(self._rows)
        self.setIconSize(QSize(SIDE, SIDE))
        self.setShowGrid(False)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setEditTriggers(QAbstractItemView.EditTrigger.DoubleClicked)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(SIDE + 2)
        self.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        for column, width in list(enumerate(_COLUMNS.values()))[1:]:
            self.setColumnWidth(column, width)
        self.selectionModel().currentRowChanged.connect(self._on_current)
        self._study.relisted.connect(self._relist)
        self._study.changed.connect(self._follow)
        self._rows.thumbnails.arrived.connect(self._follow)
        self._relist()

    def _relist(self) -> None:
        self.clearSpans()
        self._rows.relist()
        for place in range(len(self._rows.entries), self._rows.rowCount()):
            self.setSpan(place, 1, 1, len(_COLUMNS) - 1)
        self._follow()

    def _follow(self) -> None:
        entry, entries = self._study.entry, self._rows.entries
        if entry in entries and self.currentIndex().row() != entries.index(entry):
            self._following = True
            self.selectRow(entries.index(entry))
            self.scrollTo(
                self.currentIndex(), QAbstractItemView.ScrollHint.PositionAtCenter
            )
            self._following = False
        self.viewport().update()

    def _on_current(self, index: QModelIndex) -> None:
        if not self._following and 0 <= index.row() < len(self._rows.entries):
            self.chosen.emit(self._rows.entries[index.row()])
            self._follow()
