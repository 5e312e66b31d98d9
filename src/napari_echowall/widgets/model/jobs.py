"""Work off the GUI thread, with progress and cancellation."""

import threading
from collections.abc import Callable, Iterator
from typing import Any

from qtpy.QtCore import QObject, QTimer, Signal

from ...core.errors import EchowallError

Work = Callable[[Callable[[float], None]], Any]
"""A function of a progress callback. It must not touch layers or widgets."""

REFUSALS = (EchowallError, OSError, MemoryError)
"""The errors that are the user's to mend, and so are shown as a sentence."""

_TURN_MS = 10


class CancelledError(Exception):
    """Raised in a worker, by its progress callback, to stop it."""


class Job(QObject):
    """One call on a thread of its own.

    ``finish(result, error)`` is called on the GUI thread, unless the job was
    cancelled first. So a cancellation takes effect at once, although the thread
    runs on until it next reports progress. If `finish` is a generator, the event
    loop runs between its steps.
    """

    _ended = Signal(object, object)
    _running: set["Job"] = set()  # noqa: RUF012

    def __init__(
        self, title: str, work: Work, finish: Callable[[Any, Exception | None], Any]
    ) -> None:
        super().__init__()
        self.title = title
        self.fraction = 0.0
        self.can_stop = True
        self._cancelled = False
        self._finish = finish
        self._ended.connect(self._deliver)
        self._running.add(self)
        self._thread = threading.Thread(target=self._run, args=(work,), name=title)
        self._thread.start()

    @classmethod
    def any_running(cls) -> bool:
        """Tell whether any job, even a cancelled one, has yet to end."""
        return bool(cls._running)

    def cancel(self) -> None:
        """Stop the work and drop its result."""
        self._cancelled = True

    def _report(self, fraction: float) -> None:
        if self._cancelled or not threading.main_thread().is_alive():
            raise CancelledError
        self.fraction = fraction

    def _run(self, work: Work) -> None:
        outcome: tuple[Any, Exception | None]
        try:
            outcome = work(self._report), None
        except Exception as error:
            outcome = None, error
        if threading.main_thread().is_alive():
            self._ended.emit(*outcome)

    def _deliver(self, result: Any, error: Exception | None) -> None:
        self._thread.join()
        self._running.discard(self)
        if not self._cancelled and (steps := self._finish(result, error)) is not None:
            self._step(steps)

    def _step(self, steps: Iterator[None]) -> None:
        self._running.discard(self)
        for _ in steps:
            self._running.add(self)
            QTimer.singleShot(_TURN_MS, lambda: self._step(steps))
            break


class Latest:
    """Quiet background work, such as a preview, of which only the newest counts.

    One request runs at a time, and each new one replaces any that is waiting.
    ``show(result)`` or ``refuse(sentence)`` is called on the GUI thread.
    """

    def __init__(
        self, show: Callable[[Any], None], refuse: Callable[[str], None]
    ) -> None:
        self._show, self._refuse = show, refuse
        self._job: Job | None = None
        self._waiting: Callable[[], Any] | None = None
        self._wanted = False
        if isinstance(owner := getattr(show, "__self__", None), QObject):
            owner.destroyed.connect(lambda: self.drop())

    def request(self, work: Callable[[], Any]) -> None:
        """Have ``work()`` run, and its result shown."""
        self._waiting, self._wanted = work, False
        if self._job is None:
            self._start(work)

    def drop(self) -> None:
        """Show nothing of what was asked for so far."""
        self._waiting, self._wanted = None, False

    def _start(self, work: Callable[[], Any]) -> None:
        self._waiting, self._wanted = None, True
        self._job = Job("preview", lambda progress: work(), self._finish)

    def _finish(self, result: Any, error: Exception | None) -> None:
        self._job = None
        if self._waiting is not None:
            self._start(self._waiting)
        elif not self._wanted:
            return
        elif error is None:
            self._show(result)
        elif isinstance(error, REFUSALS):
            self._refuse(sentence(error))
        else:
            raise error


def sentence(error: Exception) -> str:
    """Put one of the `REFUSALS` in words."""
    if isinstance(error, MemoryError):
        return "There is not enough memory. Trim the loop, or close other loops."
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    return str(error)
