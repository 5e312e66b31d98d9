"""Every change to a case's track."""

import dataclasses
from pathlib import Path
from typing import Any

import numpy as np
from qtpy.QtCore import QObject, Signal

from ...core.errors import EchowallError
from ...core.track import Track
from .case import Case, SetAside
from .cases import Cases
from .history import History, Step


class Tracks(QObject):
    """New tracks, undoable edits, painting and the mark of what is saved.

    Signals
    -------
    changed
        The active track may be another object. It also follows `Cases.changed`.
    arrived
        The active loop was just tracked, or given a saved track.
    chamber_changing
        The active loop is about to show another chamber; `changed` follows.
    concealment_changed
        `concealed` changed.
    """

    changed = Signal()
    arrived = Signal()
    chamber_changing = Signal()
    concealment_changed = Signal()

    def __init__(self, cases: Cases) -> None:
        super().__init__(cases)
        self._cases = cases
        self._concealed = False
        cases.changed.connect(self.changed)

    def need_active(self) -> Track:
        """Return the active track, or refuse."""
        return self.need_step().track

    def need_step(self) -> Step:
        """Return the active track's step of the history, or refuse."""
        if (step := self._cases.need_active().history.current) is None:
            raise EchowallError("This loop has no contours yet. Track it first.")
        return step

    def put(self, track: Track, case: Case | None = None) -> None:
        """Give a case a fresh result. The one before stays in the history."""
        case = case or self._cases.need_active()
        self.show_chamber(track.chamber, case)
        history = case.history.pushed(Step(track).calibrated(case.cine))
        self._set(case, history=history, painted={}, closed=track.closed)

    def show_chamber(self, chamber: str, case: Case | None = None) -> None:
        """Turn to a chamber's track, if it has one, and set the present one aside."""
        case = case or self._cases.need_active()
        if chamber == case.chamber:
            return
        if case.in_study:  # Its track would be saved over this chamber's.
            raise EchowallError(
                "A study has a row for each chamber. Add one to its table, with a "
                "column chamber."
            )
        if case.painted:
            raise EchowallError("Adopt or discard the repainted frame first.")
        aside = {**case.aside, case.chamber: SetAside(case.history, case.track_file)}
        history, track_file = aside.pop(chamber, (History(), None))
        closed, view = None if chamber == "lv" else False, case.view
        if history.current is not None:
            closed = history.current.track.closed
        if case.track is not None:
            view = case.track.analysis.get("view") or case.track.view
        if case is self._cases.active:
            self.chamber_changing.emit()
        shown = {"chamber": chamber, "history": history, "track_file": track_file}
        self._set(case, aside=aside, closed=closed, view=view, **shown)

    def edit(self, track: Track, **changes: Any) -> None:
        """Replace the active track by one that the user changed, as an undo step."""
        case = self._cases.need_active()
        step = case.history.current or Step(track)
        step = dataclasses.replace(step, track=track, edited=True, **changes)
        self._set(case, history=case.history.pushed(step.calibrated(case.cine)))

    def undo(self) -> None:
        """Go back to the track before the last change."""
        case = self._cases.need_active()
        self._set(case, history=case.history.moved(-1))

    def redo(self) -> None:
        """Make the last undone change again."""
        case = self._cases.need_active()
        self._set(case, history=case.history.moved(1))

    def note_paint(self, frames: dict[int, np.ndarray]) -> None:
        """Keep the frames of the active track's labels that the user repainted."""
        self._cases.update(self._cases.need_active(), painted=frames)

    def discard_paint(self) -> None:
        """Go back to the tracked labels."""
        self._set(self._cases.need_active(), painted={})

    def mark_saved(self, case: Case, track: Track, path: Path) -> None:
        """Note that `track` is now in a file."""
        # The user may have turned to another chamber while it was being written.
        if (before := case.aside.get(track.chamber)) is not None:
            saved = SetAside(dataclasses.replace(before.history, saved=track), path)
            self._cases.update(case, aside={**case.aside, track.chamber: saved})
        else:
            history = dataclasses.replace(case.history, saved=track)
            self._cases.update(case, history=history, track_file=path)

    @property
    def concealed(self) -> bool:
        """Whether contours and numbers are kept from a reader who is tracing."""
        return self._concealed

    def conceal(self, concealed: bool) -> None:
        """Hide the contours and their numbers, or show them again."""
        if concealed != self._concealed:
            self._concealed = concealed
            self.concealment_changed.emit()

    def _set(self, case: Case, **changes: Any) -> None:
        self._cases.update(case, **changes)
        if case is self._cases.active:
            self.changed.emit()
