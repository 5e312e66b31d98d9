"""The Study dock."""

from collections.abc import Callable
from functools import partial
from typing import Any

from qtpy.QtCore import QEvent, QObject, Qt
from qtpy.QtGui import QKeySequence
from qtpy.QtWidgets import QCheckBox, QMenu, QShortcut, QStackedWidget

from ...batch.entry import Entry
from ...batch.review import ACCEPTED, REJECTED
from ..dock import Dock
from ..model.session import Session
from ..panels.correct import CorrectPanel
from ..parts import dialogs
from ..parts.controls import Switch, row
from ..parts.panel import Panel
from ..results.measured import Measured
from ..steps import panels_of
from .head import StudyHead
from .listing import LoopList
from .reviewing import Reviewing
from .side_by_side import SideBySide

_REASONS = (
    "Poor image",
    "Foreshortened",
    "Wrong view",
    "Wall outside the sector",
    "No whole beat",
    "Irregular rhythm",
)
_PAGES = {
    "Correct": ("Correct", "Check the contours and correct them."),
    "Track": ("Clicks", "Track this loop from clicks of your own."),
    "Measure": ("Measure", "The view, the beats and the species."),
    "Open": ("Scale", "The loop's scale, frame rate and range of frames."),
}
_PAGE_HEIGHT = 190


class _LastUpdate(QObject):
    """Brings the results up to date as napari closes, even with the dock closed."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session

    def eventFilter(self, window: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Close:
            with self._session.messages.reporting():
                if (upkeep := self._session.service(Reviewing).upkeep) is not None:
                    upkeep.finish()
        return False


class StudyDock(Dock):
    """The list of loops, a key for each verdict, and the tools to correct with."""

    WIDTH = 450
    STATUS_LINES = 3

    def head(self) -> Any:
        """Make the choice of study and reader."""
        return StudyHead(self.session, self._may_leave)

    def build(self) -> None:
        """Add the list, the review's buttons and a page for each step."""
        session = self.session
        self.study = study = session.service(Reviewing)
        session.service(SideBySide)
        measured = session.service(Measured)
        self.loops = LoopList(session, self._may_leave)
        self.reasons = QMenu(self)
        for number, reason in enumerate([*_REASONS, "Other…"], start=1):
            action = self.header.guarded(partial(self._reject, reason))
            self.reasons.addAction(f"&{number}  {reason}", action)
        actions: dict[str, tuple[str, Callable[[], Any], str]] = {
            "P": ("Back", partial(self._step, -1), "The previous loop."),
            "N": ("Next", partial(self._step, 1), "The next loop."),
            "D": ("ED", partial(measured.go_to, "ed"), "Go to end-diastole."),
            "S": ("ES", partial(measured.go_to, "es"), "Go to end-systole."),
            "R": ("Reject", self._ask_why, "Leave this loop out, with a reason."),
            "A": ("Accept", partial(self._judge, ACCEPTED), "Accept, and go on."),
        }
        self.buttons = {
            key: self.header.button(f"{name} ({key})", action, tip, main=key == "A")
            for key, (name, action, tip) in actions.items()
        }
        self.blind = QCheckBox("Hide ours (H)")
        self.blind.setToolTip(
            "Hide the automatic contours and numbers, to trace blind."
        )
        self._keys = [
            self._shortcut(key, button.click)
            for key, button in (self.buttons | {"H": self.blind}).items()
        ] + [
            self._shortcut(f"Shift+{key}", partial(measured.place, phase))
            for key, phase in (("D", "ed"), ("S", "es"))
        ]
        self.steps, self._stack = Switch(_PAGES), QStackedWidget()
        self._pages: dict[str, Any] = {}
        self._stack.setFixedHeight(_PAGE_HEIGHT)
        self._review = row(*self.buttons.values())
        self.layout().addWidget(self.loops, 1)
        for part in (self._review, row(self.steps, self.blind), self._stack):
            self.layout().addWidget(part)
        self.loops.chosen.connect(self._go_to)
        self.steps.chosen.connect(self.show_step)
        self.blind.clicked.connect(study.set_blind)
        study.changed.connect(self._enable)
        study.relisted.connect(self._enable)
        study.shown.connect(self._show_fitting_step)
        session.tracks.arrived.connect(self._show_fitting_step)
        session.tracks.concealment_changed.connect(self._show_fitting_step)
        self._show_fitting_step()
        self._enable()

    def show_step(self, step: str) -> None:
        """Turn to a step's page."""
        kinds: Any = [CorrectPanel] if step == "Correct" else panels_of(step)
        if step not in self._pages:
            self._pages[step] = self.page(kinds)
            self._stack.addWidget(self._pages[step])
            for kind in kinds:
                panel: Panel = self.panels[kind]
                panel.make_compact()
        self.steps.set_value(step)
        self._stack.setCurrentWidget(self._pages[step])
        self.show_panels(kinds)

    def event(self, event: QEvent) -> bool:
        """Watch for the window's closing."""
        if event.type() == QEvent.Type.Show and (window := self.main_window()):
            window.installEventFilter(self.session.service(_LastUpdate))
        return super().event(event)

    def wants_results(self) -> bool:
        """Keep the wide dock open throughout, so that the image does not jump."""
        return self.session.service(Reviewing).case is not None

    def _shortcut(self, key: str, action: Callable[[], Any]) -> QShortcut:
        # Unlike napari's own bindings, these go ahead of the selected layer's.
        shortcut = QShortcut(QKeySequence(key), self)
        shortcut.setContext(Qt.ShortcutContext.WindowShortcut)
        shortcut.setAutoRepeat(False)
        shortcut.activated.connect(self.header.guarded(action))
        return shortcut

    def _enable(self) -> None:
        for control in (self._review, self.steps, self.blind, *self._keys):
            control.setEnabled(self.study.work is not None)
        self.blind.setChecked(self.study.blind)

    def _show_fitting_step(self) -> None:
        visible = self.session.track is not None and not self.session.tracks.concealed
        if not visible or self.steps.value() in (None, "Track"):
            self.show_step("Correct" if visible else "Track")

    def _may_leave(self) -> bool:
        """Ask before anything that is not saved goes from the viewer."""
        session, case = self.session, self.study.case
        session.jobs.need_idle()
        traced = case is not None and case.track and case.track.method == "labels"
        others = [
            layer.name
            for layer in session.viewer.layers
            if (owner := session.layers.case_of(layer)) is not case or case is None
            if owner is not None or not traced
        ]
        question = f"These layers will be closed: {', '.join(others)}."
        if others and not dialogs.confirm(self, question, "Close them"):
            return False
        return all(dialogs.may_discard(self, each, "Go on") for each in session.cases)

    def _go_to(self, entry: Entry | None) -> None:
        with self.session.messages.reporting():
            if entry is not None and self._may_leave():
                self.study.go_to(entry)

    def _step(self, count: int) -> None:
        self._go_to(self.study.neighbour(count))

    def _judge(self, status: str, reason: str = "") -> None:
        self.study.judge(status, reason)
        if (entry := self.study.next_to_review()) is not None:
            self._go_to(entry)
        else:
            work, upkeep = self.study.need_study()
            upkeep.update_now()
            self.session.messages.notify(
                f"No loop is left to review. The results are in {work.places.results}."
            )

    def _ask_why(self) -> None:
        button = self.buttons["R"]
        self.reasons.popup(button.mapToGlobal(button.rect().bottomLeft()))

    def _reject(self, reason: str) -> None:
        if reason not in _REASONS:
            reason = dialogs.ask_text(self, "Why is this loop rejected?")
        if reason:
            self._judge(REJECTED, reason)
