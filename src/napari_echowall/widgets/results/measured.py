"""The active track's measurement, which follows every correction and every choice."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from qtpy.QtCore import QObject, Signal

import napari_echowall as ew

from ...core.function import Measurement
from ...core.function.curves import Curve, curves, measure_labels
from ...core.track import Track
from ..model.case import Case
from ..model.jobs import Latest
from ..model.session import Session
from . import choices

_NO_TRACK = "Track the loop, and its measurements show here."


class Measured(QObject):
    """Measures in the background. Get it with `Session.service`.

    Every choice is an undoable edit of the track's `analysis`, so it is saved with it.

    Attributes
    ----------
    track, result : Track and Measurement, or None
        The latest that are ready. They are never another loop's.
    labelled : dict of str to Curve
        The curves of any labels that are laid over the track's.
    remark : str
        Why there is no `result`.
    """

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.track: Track | None = None
        self.result: Measurement | None = None
        self.labelled: dict[str, Curve] = {}
        self.remark = _NO_TRACK
        self._labels: Any = None
        self._labelled_for: Any = None
        self._latest = Latest(self._take, self._clear)
        self._latest_labels = Latest(self._take_labelled, session.messages.refuse)
        session.cases.switched.connect(self._on_switched)
        session.tracks.changed.connect(self._request)
        self._request()

    def current(self) -> Measurement:
        """Return the measurement of the active track as it is now, or refuse."""
        if self.result is None or self.track is not self._session.track:
            return ew.measure(self._session.tracks.need_active())
        return self.result

    def lay_over(self, labels: Any) -> None:
        """Measure these labels too, or with None no longer."""
        self._labels, self._labelled_for = labels, None
        self._request()

    def choose(self, changes: Mapping[str, Any]) -> None:
        """Change the user's choices for measuring, or refuse."""
        track = self._session.tracks.need_active()
        try:
            chosen = choices.with_choices(track, **changes)
            if chosen.analysis != track.analysis:
                self._session.tracks.edit(chosen)
        finally:
            # A refused or fruitless gesture must not stay on the screen.
            self.changed.emit()

    def move_mark(self, index: int, frame: int) -> None:
        """Put one of `choices.marks` on a frame."""
        result = self.current()
        if frame != choices.marks(result.beats)[index][0]:
            self.choose(choices.moved(result, index, frame))

    def place(self, phase: str) -> None:
        """Move the nearest "ed" or "es" to the frame that is shown."""
        frame, marks = self._session.canvas.frame, choices.marks(self._beats())
        gaps = [abs(at - frame) if kind == phase else np.inf for at, kind in marks]
        self.move_mark(int(np.argmin(gaps)), frame)

    def toggle_beat(self) -> None:
        """Leave out the beat that is shown, or take it back in."""
        self.choose(choices.toggled(self._beats(), self._session.canvas.frame))

    def go_to(self, phase: str) -> None:
        """Show this beat's "ed" or "es" or, if it is shown already, the next beat's."""
        canvas, beats = self._session.canvas, self._beats()
        frames, beat = beats[f"{phase}_frame"], choices.beat_at(beats, canvas.frame)
        beat += frames.iat[beat] == canvas.frame
        canvas.show_frame(int(frames.iat[beat % len(frames)]))

    def _beats(self) -> Any:
        if (beats := self.current().beats).empty:
            raise ew.EchowallError("No beat was found in this loop.")
        return beats

    def _on_switched(self, previous: Case | None) -> None:
        if previous is not self._session.case:
            self._labels = None
            self._clear("")

    def _request(self) -> None:
        track = self._session.track
        if track is None:
            self._latest.drop()
            self._clear(_NO_TRACK)
            return
        self._latest.request(lambda: (track, ew.measure(track)))
        # Corrections leave the labels' curves as they are, and tracing them is slow.
        wanted = self._session.cine, track.closed, track.chamber, track.analysis
        if wanted != self._labelled_for:
            self._labelled_for, self.labelled = wanted, {}
            self._latest_labels.drop()
            if self._labels is not None:
                work = partial(measure_labels, self._labels, track)
                self._latest_labels.request(work)

    def _take(self, measured: tuple[Any, Any], remark: str = "") -> None:
        (self.track, self.result), self.remark = measured, remark
        self.changed.emit()

    def _take_labelled(self, result: Measurement) -> None:
        self.labelled = curves(result)
        self.changed.emit()

    def _clear(self, remark: str) -> None:
        self._labelled_for = None
        self._take((None, None), remark)
