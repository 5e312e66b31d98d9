"""A study's work in the background: Track all, and keeping its results up to date."""

import contextlib
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any

from qtpy.QtCore import QObject, QTimer, Signal

from ...batch.entry import Entry
from ...batch.review import REJECTED
from ...batch.running import CancelledRunError, saved_outcome
from ...batch.worklist import Worklist
from ..model.jobs import CancelledError, Job
from ..model.session import Session
from .track_all import track_rows

# Drawing a report holds Python's lock, so it waits until the reader pauses.
_REST_MS = 1500
_POLL_MS = 200
_LAST_WAIT_S = 20


class Upkeep(QObject):
    """Runs the batch's own rows in the background.

    Signals
    -------
    changed
        Some rows may have other outcomes, or `tracking` began or ended.
    tracked
        Track all ran to its end, or the study was first brought up to date.
    """

    changed = Signal()
    tracked = Signal()

    def __init__(self, session: Session, work: Worklist) -> None:
        super().__init__(session)
        self._session, self._work = session, work
        self.tracking: Job | None = None
        self._updating: Job | None = None
        self._owed, self._changed = True, False
        self._opened_stale = any(entry.outcome is None for entry in work.entries)
        self._turn = threading.Lock()
        self._rest, self._poll = QTimer(self), QTimer(self)
        self._rest.setSingleShot(True)
        self._rest.timeout.connect(self.update_now)
        self._poll.timeout.connect(self._on_poll)
        self.give_way()

    def track_all(self, entries: Sequence[Entry]) -> None:
        """Track each of some rows that needs it."""
        self._stop_updating()
        self.tracking = self._start(
            lambda progress: self._bring_up_to_date(entries, progress), self._on_tracked
        )
        self.changed.emit()

    def cancel(self) -> None:
        """Stop tracking. The rows that are done stay done."""
        if self.tracking is not None:
            self.tracking.cancel()
            self.tracking = None
            self.update_soon()
            self.changed.emit()

    def update_soon(self) -> None:
        """Note a change, to be measured and reported when the reader pauses."""
        self._owed = self._changed = True
        self.give_way()

    def give_way(self) -> None:
        """Leave the processor to the reader for a moment."""
        if self._owed:
            self._stop_updating()
            self._rest.start(_REST_MS)

    def update_now(self) -> None:
        """Start on what has changed, unless Track all is under way."""
        self._stop_updating()
        if self.tracking is None:
            self._updating = self._start(
                lambda progress: self._bring_up_to_date((), progress), self._on_updated
            )

    def finish(self) -> None:
        """Stop tracking, and wait a little for the results to take in every change.

        What is left undone is done when the study is next opened or run.
        """
        self.cancel()
        self._stop_updating()
        self._poll.stop()
        deadline = time.monotonic() + _LAST_WAIT_S

        def watch(fraction: float) -> None:
            if time.monotonic() > deadline:
                raise CancelledError

        if self._owed and self._changed:
            with contextlib.suppress(CancelledRunError):
                self._bring_up_to_date((), watch)
        self._owed = False

    def _start(self, work: Callable[..., Any], then: Callable[[], None]) -> Job:
        def finish(result: Any, error: Exception | None) -> None:
            with self._session.messages.reporting():
                then()
                if error is not None:
                    raise error

        self._poll.start(_POLL_MS)
        return Job("study", work, finish)

    def _stop_updating(self) -> None:
        self._rest.stop()
        if self._updating is not None:
            self._updating.cancel()
            self._updating = None

    def _on_poll(self) -> None:
        if self.tracking is None and self._updating is None:
            self._poll.stop()
        self.changed.emit()

    def _on_tracked(self) -> None:
        self.tracking, self._opened_stale = None, False
        self.tracked.emit()
        self.changed.emit()
        self.give_way()

    def _on_updated(self) -> None:
        self._updating, self._owed = None, False
        if self._opened_stale and not self._changed:
            self.tracked.emit()
        self._opened_stale = False
        self.changed.emit()

    def _bring_up_to_date(self, tracked: Sequence[Entry], progress: Any) -> None:
        """Track some rows, measure any other whose track changed, and sum them up."""
        work = self._work

        def report(fraction: float) -> None:
            try:
                progress(fraction)
            except CancelledError:
                raise CancelledRunError from None

        with self._turn:
            work.identify(progress=lambda fraction: report(0))
            track_rows(work, tracked, report)
            for entry in list(work.entries):
                report(1)
                if (files := entry.files) is not None:
                    measurable = files.track.exists() or entry.status == REJECTED
                    if measurable and saved_outcome(entry.row, files) is None:
                        work.task(entry)(1, tracking=False)
                    work.reload(entry)
            report(1)
            work.write_summaries()
