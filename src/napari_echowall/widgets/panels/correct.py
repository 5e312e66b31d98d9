"""Correct: the editing tools, the history, and the way to doubtful frames."""

import numpy as np

import napari_echowall as ew

from ...core.track import RELIABLE, Track
from ..model.session import Session
from ..parts.controls import Switch, column, row, steady, text
from ..parts.panel import Panel
from ..parts.playback import PlayButton
from ..views.contours import HANDLES, LABELS, ContourLayers
from ..views.keys import LEAST_CERTAIN, REDO, UNDO, DoubtTour

_PAINT = "paint"
_TOOLS = {
    "direct": ("Drag", "Drag a handle onto the wall. The whole loop follows."),
    "select": ("Move", "Drag a whole contour, or a corner of its box to resize it."),
    "vertex_insert": ("Add", "Click where the wall should pass, to add a handle."),
    "vertex_remove": (
        "Remove",
        "Click a handle to remove it and smooth the wall there.",
    ),
    _PAINT: ("Paint", "Repaint this frame: label 1 is cavity and 2 is myocardium."),
}


class CorrectPanel(Panel):
    """What the user needs while dragging handles; `ContourLayers` does the rest."""

    SHOWS_RESULTS = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._contours = session.service(ContourLayers)
        self.tools = Switch(_TOOLS)
        self.advice = text(lines=2)
        self.adopt_button = self.button(
            "Adopt painting", self._adopt, "Correct the track to the paint.", main=True
        )
        self.discard_button = self.button(
            "Discard", self._discard, "Go back to the tracked labels."
        )
        self._painting = row(self.adopt_button, self.discard_button)
        self.play = PlayButton(session)
        self.position = text(lines=1)
        self.weakest_button = self.button(
            f"Least certain frame ({LEAST_CERTAIN})",
            session.service(DoubtTour).go_on,
            "Go to the frame that most needs checking; again for the next.",
        )
        self.undo_button = self.button(
            "Undo", session.tracks.undo, UNDO.replace("-", "+")
        )
        self.redo_button = self.button(
            "Redo", session.tracks.redo, REDO.replace("-", "+")
        )
        self.remove_button = self.button(
            "Remove key frame", self._remove_key, "Give this frame back to the tracker."
        )
        self._controls = column(
            self.tools,
            row(self.play, self.weakest_button),
            row(self.undo_button, self.redo_button, self.remove_button),
            self.position,
            steady(self._painting),
        )
        self.add(self.extra(self.advice), self._controls)
        self.tools.chosen.connect(self.guarded(self._choose_tool))
        session.canvas.frame_changed.connect(self._show_frame)
        session.cases.updated.connect(self.refresh_if_shown)
        self._contours.tool_changed.connect(self.refresh_if_shown)

    def refresh(self) -> None:
        """Show the tool in use and what can be undone."""
        case, track = self.session.case, self.session.track
        self._controls.setVisible(track is not None)
        if case is None or track is None:
            self.advice.setText("Track a loop, and its contours can be corrected here.")
            return
        tool = self._tool()
        self.tools.set_value(tool)
        self.advice.setText(
            _TOOLS[tool][1] if tool else "Choose a tool to correct with."
        )
        self._painting.setVisible(bool(case.painted) or tool == _PAINT)
        self.undo_button.setEnabled(case.history.can_undo)
        self.redo_button.setEnabled(case.history.can_redo)
        self._show_frame()

    def leave(self) -> None:
        """Stop playing."""
        self.play.stop()

    def _tool(self) -> str | None:
        active = self.session.viewer.layers.selection.active
        if active is None:
            return None
        if active is self.session.layers.get(LABELS) and active.visible:
            return _PAINT
        ours = active is self.session.layers.get(HANDLES) and active.mode in _TOOLS
        return active.mode if ours else None

    def _choose_tool(self) -> None:
        self.play.stop()
        self.session.tracks.conceal(False)
        if self.tools.value() == _PAINT:
            self._contours.use_brush()
        else:
            self._contours.use_tool(self.tools.value())

    def _show_frame(self) -> None:
        track, frame = self.session.track, self.session.canvas.frame
        if track is not None and self.shown:
            self.remove_button.setEnabled(frame in track.key_frames)
            self.position.setText(_describe(track, frame))

    def _remove_key(self) -> None:
        session, frame = self.session, self.session.canvas.frame
        step = session.tracks.need_step()
        handles = {key: kept for key, kept in step.handles.items() if key[1] != frame}
        session.tracks.edit(ew.remove_key_frame(step.track, frame), handles=handles)

    def _adopt(self) -> None:
        from ...core.labels import walls_from_labels

        case = self.session.cases.need_active()
        track = self.session.tracks.need_active()
        if not case.painted:
            raise ew.EchowallError("Nothing is painted yet. Paint on the image first.")
        for frame, image in case.painted.items():
            endo, epi, _ = walls_from_labels(
                image, track.closed, aspect=track.aspect, like=track.endo[frame]
            )
            outer = None if epi is None or track.epi is None else _unpaired(epi)
            track = ew.correct(track, case.loop, frame, _unpaired(endo), outer)
        self.session.tracks.note_paint({})
        self.session.tracks.edit(track)
        self._contours.use_tool()

    def _discard(self) -> None:
        self.session.tracks.discard_paint()
        self._contours.use_tool()


def _unpaired(wall: np.ndarray) -> np.ndarray:
    """Drop a point: as many as the track has would be taken to follow its tissue."""
    return np.delete(wall, len(wall) // 4, axis=0)


def _describe(track: Track, frame: int) -> str:
    if reason := track.timeline.reason(frame):
        return f"Frame {frame} is not measured: {reason}."
    if frame in track.key_frames:
        return f"Frame {frame} is a key frame."
    weak = np.mean(track.confidence[frame] < RELIABLE)
    check = f", {weak:.0%} to check" if weak else ""
    return f"Frame {frame}: confidence {track.confidence[frame].mean():.2f}{check}."
