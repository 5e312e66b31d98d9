"""Going through a study: which row is open, and saving each change as it is made."""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any

from qtpy.QtCore import QObject, Signal

from ...batch.case import OpenCase, details_of
from ...batch.entry import Entry
from ...batch.request import holds
from ...batch.review import ACCEPTED, read_review, write_review
from ...batch.worklist import Worklist
from ...core.errors import EchowallError
from ...core.function.choices import choices
from ...core.track import Track
from ..model.case import Case
from ..model.jobs import Latest
from ..model.session import Session
from ..parts.saving import finished_track
from ..results.measured import Measured
from ..views.clicks import ROLES as CLICKS
from ..views.contours import ROLES
from . import rows
from .loading import Loaded, load
from .upkeep import Upkeep


class Reviewing(QObject):
    """The open study. Get it with `Session.service`.

    Only the open row and the next are in memory, and they share one set of layers.

    Attributes
    ----------
    work : Worklist or None
    listed : list of Entry
        The chosen reader's rows, in the order of review.
    entry : Entry or None
        The row that is open, or on its way.
    case : Case or None
        What the viewer shows of the study.
    blind : bool
        Whether each loop opens with the automatic contours hidden.

    Signals
    -------
    relisted
        `listed` is another list.
    changed
        `entry` is another, or some row's status or numbers may be.
    shown
        `case` is another.
    """

    relisted = Signal()
    changed = Signal()
    shown = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.work: Worklist | None = None
        self.upkeep: Upkeep | None = None
        self.reader: str | None = None
        self.listed: list[Entry] = []
        self.entry: Entry | None = None
        self.case: Case | None = None
        self.blind = False
        self._open: Entry | None = None
        self._open_digest = ""
        self._ahead: Loaded | None = None
        self._busy_since_start = False
        self._loads = Latest(self._present, self._on_unreadable)
        self._loads_ahead = Latest(self._keep_ahead, lambda words: None)
        session.tracks.changed.connect(self._save)
        session.cases.closed.connect(self._on_closed)
        session.service(Measured).changed.connect(self._take_numbers)

    def open(
        self, source: Path, out: Path | None, unknown: Callable[[Exception], None]
    ) -> None:
        """Open a folder or a table in the background. `unknown` gets any refusal."""

        def work(progress: Any) -> Worklist | EchowallError:
            try:
                return Worklist(source, out, progress)
            except EchowallError as error:
                return error

        def begin(found: Worklist | EchowallError) -> None:
            if isinstance(found, EchowallError):
                unknown(found)
                return
            self.close()
            self.work, self.upkeep = found, Upkeep(self._session, found)
            self.upkeep.changed.connect(self._on_upkeep)
            self.upkeep.tracked.connect(self._on_tracked)
            self.read_as(None)
            self._busy_since_start = False

        self._session.jobs.run("Opening the study", work, begin)

    def close(self) -> None:
        """Let go of the study, once its results are up to date."""
        upkeep, self.upkeep, self.work = self.upkeep, None, None
        self.listed, self.entry, self._open, self._ahead = [], None, None, None
        self._loads.drop()
        self._loads_ahead.drop()
        self._close_case()
        self.relisted.emit()
        if upkeep is not None:
            upkeep.finish()
            upkeep.deleteLater()

    def read_as(self, reader: str | None) -> None:
        """List one reader's rows, making them if there are none; or with None, all."""
        work, upkeep = self.need_study()
        self.reader, name = reader, (reader or "").casefold()
        if reader and name not in (e.row.reader.casefold() for e in work.entries):
            work.add_reader(reader)
            upkeep.update_soon()
        own = [e for e in work.entries if name in ("", e.row.reader.casefold())]
        self.listed = rows.by_trust(own)
        self.relisted.emit()
        self.go_to(self.listed[0])

    def track_all(self) -> None:
        """Track every listed row that needs it, in the background."""
        self._busy_since_start = False
        self.need_study()[1].track_all(list(self.listed))

    def go_to(self, entry: Entry) -> None:
        """Open a row."""
        work, upkeep = self.need_study()
        upkeep.give_way()
        ahead, self._ahead = self._ahead, None
        self.entry, self._busy_since_start = entry, True
        self._loads.drop()
        self._loads_ahead.drop()
        self.changed.emit()
        if ahead is not None and ahead.entry is entry and ahead.is_current():
            self._present(ahead)
        else:
            self._loads.request(lambda: load(work, entry))

    def neighbour(self, step: int) -> Entry:
        """Return the row some steps after the open one, going round at the ends."""
        self.need_study()
        place = self.listed.index(self.entry) if self.entry in self.listed else 0
        return self.listed[(place + step) % len(self.listed)]

    def next_to_review(self) -> Entry | None:
        """Return the next row that awaits a verdict, other than the open one."""
        place = self.listed.index(self.entry) if self.entry in self.listed else 0
        others = self.listed[place + 1 :] + self.listed[:place]
        return next(filter(rows.awaits_review, others), None)

    def judge(self, status: str, reason: str = "") -> None:
        """Accept or reject the open row."""
        session, (_, upkeep), entry = self._session, self.need_study(), self.entry
        seen = entry is self._open and session.case is self.case
        if entry is None or entry.files is None or (status == ACCEPTED and not seen):
            raise EchowallError("This row's loop is not on screen.")
        if status == ACCEPTED:
            track = finished_track(session)
            if session.tracks.concealed:
                raise EchowallError("Show the contours, or trace your own, first.")
            # Track all may have replaced the file since the reader saw it.
            replaced = entry.files.track_digest() != self._open_digest
            if replaced or not session.cases.need_active().history.is_saved:
                self._keep(entry, track)
        entry.review = write_review(entry.files, status, reason)
        self._busy_since_start = True
        upkeep.update_soon()
        self._describe()

    def set_cell(self, entries: list[Entry], key: str, text: str) -> None:
        """Change a cell of some rows in the study's table."""
        work, upkeep = self.need_study()
        before = [entry.outcome for entry in entries]
        work.set_cells(entries, **{key: text})
        for entry, outcome in zip(entries, before, strict=True):
            entry.outcome = outcome  # until it is measured again
        upkeep.update_soon()
        if key == "view" and self.entry in entries:
            self.go_to(self.entry)
        self._describe()

    def set_blind(self, blind: bool) -> None:
        """Hide the automatic contours, now and on each loop to come; or show them."""
        self.blind = blind
        self._session.tracks.conceal(blind)
        self.changed.emit()

    def need_study(self) -> tuple[Worklist, Upkeep]:
        """Return the open study, or refuse."""
        if self.work is None or self.upkeep is None:
            raise EchowallError("There is no study. Open a folder or a table first.")
        return self.work, self.upkeep

    def _present(self, loaded: Loaded) -> None:
        session, entry, case = self._session, loaded.entry, loaded.case
        before, self.case, self._open = self.case, case, entry
        assert entry.files is not None
        self._open_digest = entry.files.track_digest() if loaded.is_current() else ""
        own_work = case.history.current is not None and case.history.current.edited
        session.layers.clear_but(before, ROLES)
        if self.blind and not own_work:
            session.tracks.conceal(True)
        if before is not None and before in session.cases:
            session.cases.replace(before, case, loaded.ed_frame)
        else:
            session.cases.activate(session.cases.add(case), alone=True)
        session.canvas.show_frame(loaded.ed_frame)
        session.tracks.conceal(self.blind and not own_work)
        if case.track is not None:
            session.tracks.arrived.emit()
        session.messages.notify(
            "" if session.tracks.concealed else rows.explanation(entry)
        )
        self.shown.emit()
        self.changed.emit()
        work, coming = self.need_study()[0], self.next_to_review() or self.neighbour(1)
        if coming is not entry:
            self._loads_ahead.request(lambda: load(work, coming))

    def _keep_ahead(self, loaded: Loaded) -> None:
        self._ahead = loaded

    def _on_unreadable(self, words: str) -> None:
        self._close_case()  # The last loop must not pass for this row's.
        self._session.messages.refuse(words)
        self.changed.emit()

    def _close_case(self) -> None:
        if self.case is not None and self.case in self._session.cases:
            self._session.cases.close(self.case)

    def _may_move(self) -> bool:
        """Tell whether a row can be opened unasked, which clears the viewer."""
        session, case = self._session, self.case
        working = self._busy_since_start or session.jobs.current is not None
        clicking = any(session.layers.get(role, case) for role in CLICKS)
        owners = map(session.layers.case_of, session.viewer.layers)
        others = any(owner is None or owner is not case for owner in owners)
        unsaved = any(each.unsaved for each in session.cases)
        return not (working or clicking or others or unsaved)

    def _on_closed(self, case: Case) -> None:
        if case is self.case:
            self.case = self._open = None

    def _save(self) -> None:
        case, entry = self.case, self._open
        if case and entry and case.track and not case.history.is_saved:
            with self._session.messages.reporting():
                self._keep(entry, case.track)

    def _keep(self, entry: Entry, track: Track) -> None:
        """Save the open row's track. Any cell that it overrules follows it."""
        work, upkeep = self.need_study()
        assert entry.files is not None and self.case is not None
        outcome, given = entry.result, OpenCase(entry.row, entry.files).request.given
        # Before the table, which another program may hold or have changed.
        OpenCase(entry.row, entry.files).keep(track)
        if overruled := [key for key in given if not holds(track, key, given[key])]:
            values = choices(track).as_dict()
            values |= {"spacing": track.spacing, "frame_rate": track.frame_rate}
            work.set_cells([entry], **{key: values[key] for key in overruled})
            OpenCase(entry.row, entry.files).keep(track)
        self._session.tracks.mark_saved(self.case, track, entry.files.track)
        self._open_digest, self._busy_since_start = entry.files.track_digest(), True
        entry.review = read_review(entry.files, self._open_digest)
        facts = outcome.facts | {"corrected": entry.files.is_corrected()}
        entry.outcome = dataclasses.replace(outcome, facts=facts)
        upkeep.update_soon()
        self._describe()

    def _describe(self) -> None:
        if self.case is not None and self._open is not None:
            details = details_of(self._open.row, self._open.review, "")
            self._session.cases.update(self.case, details=details)
        self.changed.emit()

    def _take_numbers(self) -> None:
        """Show a correction's numbers in the list at once, ahead of its report."""
        measured, entry = self._session.service(Measured), self._open
        result, outcome = measured.result, entry.outcome if entry else None
        current = self.case is not None and measured.track is self.case.track
        if current and result and outcome and outcome.facts.get("corrected"):
            outcome.means, outcome.doubtful = result.means, result.doubtful
            self.changed.emit()

    def _on_upkeep(self) -> None:
        entry, case = self._open, self.case
        waiting = entry is self.entry and case is not None and case.track is None
        if entry and waiting and entry.result.facts and self._may_move():
            self.go_to(entry)
            self._busy_since_start = False
        self.changed.emit()

    def _on_tracked(self) -> None:
        self.listed = rows.by_trust(self.listed)
        self.relisted.emit()
        first = self.listed[0]
        replaced = first.files and first.files.track_digest() != self._open_digest
        if self._may_move() and (replaced or first is not self._open):
            self.go_to(first)
