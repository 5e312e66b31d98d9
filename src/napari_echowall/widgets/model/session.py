"""What all the docks of one viewer share."""

import contextlib
import dataclasses
import weakref
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np
from napari.components import ViewerModel
from napari.layers import Image, Layer
from qtpy.QtCore import QObject, Signal

from ...core.cine import Cine
from ...core.errors import EchowallError
from ...core.track import Track
from . import canvas, loop_layer
from .case import Case, State
from .jobs import REFUSALS, Job, Work, sentence

Helper = TypeVar("Helper")


class Session(QObject):
    """The loops of one viewer, which of them is being worked on, and the running job.

    It outlives the docks, so closing one loses nothing. Connect its signals to
    methods of a widget, not to lambdas, so that they go when the widget does.

    Signals
    -------
    case_changed
        Another loop is active, or its scale, timing or frames changed.
    track_changed
        `track` may be another object. It also follows each `case_changed`.
    track_arrived
        The active loop was just tracked, or given a saved track.
    frame_changed(int)
        The time slider moved.
    layers_changed
        A layer was added, removed, moved or renamed.
    unsaved_changed
        The user saved, or painted in the track's labels.
    job_changed
        `job` began or ended.
    noticed(str, bool)
        A sentence for the user, and whether it is a refusal.
    """

    case_changed = Signal()
    track_changed = Signal()
    track_arrived = Signal()
    frame_changed = Signal(int)
    layers_changed = Signal()
    unsaved_changed = Signal()
    job_changed = Signal()
    noticed = Signal(str, bool)

    def __init__(self, viewer: ViewerModel) -> None:
        super().__init__()
        self._viewer = weakref.ref(viewer)
        self.cases: list[Case] = []
        self.case: Case | None = None
        self.job: Job | None = None
        self.warming: Job | None = None
        self.helpers: dict[Any, Any] = {}
        self._rearranging = False
        self._frame = 0
        events = viewer.layers.events
        events.inserted.connect(self._on_inserted)
        events.removing.connect(self._on_removing)
        events.removed.connect(self._on_removed)
        events.moved.connect(self._on_layer_list)
        viewer.layers.selection.events.active.connect(self._on_selected)
        viewer.dims.events.point.connect(self._on_slider)
        for layer in viewer.layers:
            self._watch(layer, self.cases[-1] if self.cases else None)
        shown = [case for case in self.cases if case.layer.visible] or self.cases
        selected = self.case_of(viewer.layers.selection.active)
        self.activate(selected or next(reversed(shown), None))

    @property
    def viewer(self) -> ViewerModel:
        """The viewer itself, not the proxy that napari hands to docks."""
        return self._viewer()

    @property
    def cine(self) -> Cine | None:
        """The active loop."""
        return None if self.case is None else self.case.cine

    @property
    def track(self) -> Track | None:
        """The active loop's track."""
        return None if self.case is None else self.case.track

    @property
    def frame(self) -> int:
        """The frame of the active loop that is shown, or the nearest. Settable."""
        if self.case is None:
            return 0
        frame = canvas.shown_frame(self.viewer, self.case.layer)
        return min(max(frame, 0), len(self.case.cine) - 1)

    @frame.setter
    def frame(self, frame: int) -> None:
        if self.case is not None:
            canvas.show_frame(self.viewer, self.case.layer, frame)

    def helper(self, kind: Callable[["Session"], Helper]) -> Helper:
        """Return the session's one object of a class, making it at first need."""
        if kind not in self.helpers:
            self.helpers[kind] = kind(self)
        return self.helpers[kind]

    def need_case(self) -> Case:
        """Return the active case, or refuse."""
        if self.case is None:
            raise EchowallError("There is no loop. Open one first.")
        return self.case

    def need_track(self) -> Track:
        """Return the active track, or refuse."""
        if (track := self.need_case().track) is None:
            raise EchowallError("This loop has no contours yet. Track it first.")
        return track

    def need_idle(self) -> None:
        """Refuse if a job is running."""
        if self.job is not None:
            raise EchowallError(f"{self.job.title} is under way. Wait, or cancel it.")

    # Tracks

    def set_track(self, track: Track, case: Case | None = None) -> None:
        """Give a case a fresh result. The one before stays in the history."""
        case = case or self.need_case()
        case.push(State(track))
        case.painted.clear()
        if case is self.case:
            self.track_changed.emit()

    def edit(self, track: Track, **changes: Any) -> None:
        """Replace the active track by one that the user changed, as an undo step."""
        case = self.need_case()
        state = case.state or State(track)
        case.push(dataclasses.replace(state, track=track, edited=True, **changes))
        self.track_changed.emit()

    def undo(self) -> None:
        """Go back to the track before the last change."""
        self.need_case().step(-1)
        self.track_changed.emit()

    def redo(self) -> None:
        """Make the last undone change again."""
        self.need_case().step(1)
        self.track_changed.emit()

    # Work and messages

    def run(
        self, title: str, work: Work, then: Callable[[Any], Any], can_stop: bool = True
    ) -> None:
        """Call ``work(progress)`` on a thread, and ``then(result)`` on the GUI's.

        The docks show `title`, the progress and Cancel. By the end another loop
        may be active and the dock closed, so `then` should hold on to its case.
        If `then` is a generator, the window gets a turn at each ``yield``.
        Work that leaves a mark and reports no progress has ``can_stop=False``.
        """
        self.need_idle()

        def steps(result: Any, error: Exception | None) -> Iterator[None]:
            self.job = None
            try:
                with self.reporting():
                    if error is not None:
                        raise error
                    if isinstance(later := then(result), Iterator):
                        self.job, job.can_stop = job, False
                        yield from later
            finally:
                self.job = None if self.job is job else self.job
                self.job_changed.emit()

        self.notify("")
        job = self.job = Job(title, work, steps)
        job.can_stop = can_stop
        self.job_changed.emit()

    def warm_up(self, work: Work) -> None:
        """Run `work` quietly beside any job, to compile before the user needs it."""

        def finish(result: Any, error: Exception | None) -> None:
            # An error here would come again from the user's own job, and be shown then.
            self.warming = None
            self.job_changed.emit()

        self.warming = Job("warm-up", work, finish)
        self.job_changed.emit()

    def cancel(self) -> None:
        """Stop the running job. Everything stays as it was before."""
        if self.job is not None and self.job.can_stop:
            self.job.cancel()
            self.notify(f"{self.job.title} was cancelled.")
            self.job = None
            self.job_changed.emit()

    def notify(self, text: str) -> None:
        """Show a sentence at the foot of the docks."""
        self.noticed.emit(text, False)

    def refuse(self, text: str) -> None:
        """Show a sentence at the foot of the docks, marked as a problem."""
        self.noticed.emit(text, True)

    @contextlib.contextmanager
    def reporting(self) -> Iterator[None]:
        """Turn a refusal within the block into a sentence for the user."""
        try:
            yield
        except REFUSALS as error:
            self.refuse(sentence(error))

    # Cases and their layers

    def case_of(self, layer: Layer | None) -> Case | None:
        """Return the case whose loop is `layer`, or for which it was made."""
        for case in self.cases:
            if any(layer is own for own in (case.layer, *case.layers.values())):
                return case
        return None

    def is_users(self, layer: Layer, case: Case | None = None) -> bool:
        """Tell whether a layer is the user's own, and came with no other loop."""
        case = case or self.case
        elsewhere = any(
            layer in other.guests for other in self.cases if other is not case
        )
        return self.case_of(layer) is None and not elsewhere

    def activate(self, case: Case | None, *, alone: bool = False) -> None:
        """Work on `case`. With `alone`, hide the other loops and zoom to it.

        That is also done once either loop has contours, lest they lie over the other.
        """
        previous, self.case = self.case, case
        changed = previous is not case
        alone |= changed and any(c.track for c in (previous, case) if c is not None)
        if changed and previous is not None:
            layers = [*previous.layers.values(), *(previous.guests if alone else ())]
            previous.hidden = [layer for layer in layers if layer.visible]
            for layer in previous.hidden:
                layer.visible = False
        while case is not None and case.hidden:
            case.hidden.pop().visible = True
        if alone and case is not None:
            for other in self.cases:
                other.layer.visible = other is case
            self.zoom_to_ventricle()
        if changed:
            self.announce_case()

    def zoom_to_loop(self) -> None:
        """Fill the canvas with the active loop, whatever other layers there are."""
        case = self.need_case()
        corners = np.array([(0, 0), case.cine.image_shape])
        canvas.zoom_to(self.viewer, case.layer, corners, 0.97)

    def zoom_to_ventricle(self) -> None:
        """Fill most of the canvas with the active track, or else with the loop."""
        if (track := self.track) is None:
            self.zoom_to_loop()
        else:
            outer = track.endo if track.epi is None else track.epi
            canvas.zoom_to(self.viewer, self.need_case().layer, outer, 0.7)

    def announce_case(self) -> None:
        """Tell the docks and layers that the active loop is another, or changed."""
        self._frame = self.frame
        self.case_changed.emit()
        self.track_changed.emit()

    def close_case(self, case: Case) -> None:
        """Remove a loop, its layers and its tracks."""
        self.cases.remove(case)
        if case is self.case:
            self.activate(self.cases[-1] if self.cases else None, alone=True)
        for layer in (*case.layers.values(), case.layer):
            if layer in self.viewer.layers:
                self.viewer.layers.remove(layer)
        self.layers_changed.emit()

    def layer(self, role: str, case: Case | None = None) -> Any:
        """Return a case's layer for `role`, if it is in the viewer."""
        case = case or self.case
        layer = None if case is None else case.layers.get(role)
        return layer if layer is not None and layer in self.viewer.layers else None

    def add_layer(
        self, role: str, kind: type, data: Any, case: Case | None = None, **style: Any
    ) -> Any:
        """Add a layer over a case's loop, leaving the selection and the frame alone."""
        case = case or self.need_case()
        self.remove_layer(role, case)
        style = loop_layer.placement(case.layer) | {"name": role} | style
        layer = case.layers[role] = kind(data, **style)
        if case is not self.case and layer.visible:
            layer.visible = False
            case.hidden.append(layer)
        layers = self.viewer.layers
        place = len(layers)
        if kind is Image and case.layer in layers:
            images = [a for a in (case.layer, *case.layers.values()) if a in layers]
            place = 1 + max(layers.index(a) for a in images if isinstance(a, Image))
        selected = layers.selection.active
        with self.rearranging():
            layers.insert(place, layer)
            layers.selection.active = selected
        return layer

    def remove_layer(self, role: str, case: Case | None = None) -> None:
        """Remove a case's layer for `role`, if there is one."""
        case = case or self.case
        layer = None if case is None else case.layers.pop(role, None)
        if layer is not None and layer in self.viewer.layers:
            selected = self.viewer.layers.selection.active
            self.viewer.layers.remove(layer)
            if selected is not None and selected is not layer:
                self.viewer.layers.selection.active = selected

    @contextlib.contextmanager
    def rearranging(self) -> Iterator[None]:
        """Within the block, changes to layers are ours and not the user's."""
        before, self._rearranging = self._rearranging, True
        try:
            yield
        finally:
            self._rearranging = before

    def reread(self, case: Case) -> None:
        """Take a loop from its layer again, and lay its other layers over it."""
        case.reread()
        for layer in case.layers.values():
            if layer.ndim == case.layer.ndim:
                loop_layer.lay_over(layer, case.layer)
        if case is self.case:
            self.announce_case()

    def _watch(self, layer: Layer, host: Case | None = None) -> Case | None:
        """Listen to a layer. A new loop gives a case; any other came with `host`."""
        layer.events.name.connect(self._on_layer_list)
        if self.case_of(layer) is not None:
            return None
        if not isinstance(layer, Image):
            if host is not None:
                host.guests.append(layer)
            return None
        try:
            self.cases.append(Case(layer))
        except EchowallError as error:
            self.refuse(str(error))
            return None
        layer.events.data.connect(self._on_loop_changed)
        for name in loop_layer.TRANSFORMS:
            getattr(layer.events, name).connect(self._on_loop_changed)
        return self.cases[-1]

    def _on_loop_changed(self, event: Any) -> None:
        case = self.case_of(event.source)
        if case is None or self._rearranging:
            return
        with self.reporting():
            layer, known = case.layer, dict(case.layer.metadata)
            if layer.data is not case.data and loop_layer.facts(layer):
                # They are no longer the file's pixels.
                layer.metadata[loop_layer.KEY] = loop_layer.facts(layer) | {
                    "path": None
                }
            if layer.data is case.data or not (case.layers or case.whole or case.track):
                self.reread(case)
                return
            # Other pixels are another loop. The contours stay with the old ones.
            case.layer = Image(
                case.data,
                name=f"{layer.name} (before)",
                metadata=known,
                **loop_layer.placement(layer),
            )
            fresh = self._watch(layer)
            if fresh is not None:
                fresh.guests, case.guests = case.guests, []
            if case is self.case:
                self.activate(fresh)
            if case.track is None:
                self.close_case(case)
            self.layers_changed.emit()

    def _on_inserted(self, event: Any) -> None:
        if (case := self._watch(event.value, self.case)) is not None:
            self.activate(case)
        self.layers_changed.emit()

    def _on_removing(self) -> None:
        # napari selects a neighbour, which is no wish of the user's to change loops.
        self._before_removal, self._rearranging = self._rearranging, True

    def _on_removed(self, event: Any) -> None:
        self._rearranging = self._before_removal
        for host in self.cases:
            host.guests = [guest for guest in host.guests if guest is not event.value]
        case = self.case_of(event.value)
        if case is not None and not case.unsaved:
            own = case.layer, *case.layers.values()
            if not any(layer in self.viewer.layers for layer in own):
                self.cases.remove(case)
                if case is self.case:
                    self.activate(self.cases[-1] if self.cases else None)
        self.layers_changed.emit()

    def _on_layer_list(self) -> None:
        self.layers_changed.emit()

    def _on_selected(self, event: Any) -> None:
        if not self._rearranging and (case := self.case_of(event.value)) is not None:
            self.activate(case)

    def _on_slider(self) -> None:
        if (frame := self.frame) != self._frame:
            self._frame = frame
            self.frame_changed.emit(frame)


_SESSIONS: "weakref.WeakKeyDictionary[ViewerModel, Session]" = (
    weakref.WeakKeyDictionary()
)


def session_of(viewer: ViewerModel) -> Session:
    """Return the viewer's session, starting it if need be."""
    viewer = getattr(viewer, "__wrapped__", viewer)
    if viewer not in _SESSIONS:
        _SESSIONS[viewer] = Session(viewer)
    return _SESSIONS[viewer]
