"""The points that start a tracker: the layers to click in, and what they say."""

import contextlib
import weakref
from typing import TYPE_CHECKING, Any

import numpy as np
from napari.layers import Layer, Points
from qtpy.QtCore import QObject, QTimer, Signal

from ...core.cine import check_frame
from ...core.errors import EchowallError
from ...core.views import SHORT_AXIS_VIEWS
from .. import colours
from ..model import loop_layer
from ..model.case import Case
from ..model.session import Session
from .lines import mark_size

if TYPE_CHECKING:
    from ...core.tracking import Start

CAVITY, INNER, OUTER = "cavity click", "inner wall clicks", "outer wall clicks"
PREVIEW = "first contour"
_COLOURS = {CAVITY: "white", INNER: colours.WALLS["endo"], OUTER: colours.WALLS["epi"]}
ROLES = tuple(_COLOURS)


class ClickLayers(QObject):
    """The active loop's clicks. Get it with `Session.service`.

    They are in layers of ours, one for each of `ROLES`, or in any Points layer of
    the user's. `changed` tells of any change in them.
    """

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._over_point = False
        self._chosen: weakref.WeakKeyDictionary[Case, Points] = (
            weakref.WeakKeyDictionary()
        )
        session.layers.changed.connect(self._watch)
        session.tracks.chamber_changing.connect(self._start_afresh)
        session.viewer.layers.events.inserted.connect(self._on_inserted)
        self._watch()

    def is_foreign(self, layer: Layer) -> bool:
        """Tell whether `layer` is a Points layer of the user's."""
        return isinstance(layer, Points) and self._session.layers.case_of(layer) is None

    def source(self) -> Points | None:
        """Return the user's layer that stands in for ours, if any.

        Until the user chooses or clicks, that is the top one that came with the loop.
        """
        session, case = self._session, self._session.cases.need_active()
        layers = list(session.viewer.layers)
        if self._chosen.get(case) in layers:
            return self._chosen[case]
        if any(session.layers.get(role) is not None for role in (CAVITY, INNER)):
            return None
        mine = (
            a
            for a in reversed(layers)
            if isinstance(a, Points) and session.layers.is_users(a)
        )
        return next(mine, None)

    def use_source(self, layer: Points | None) -> None:
        """Take the points from a layer of the user's or, with None, from ours."""
        case = self._session.cases.need_active()
        if layer is None:
            self.arm(INNER if case.closed is False else CAVITY)
        else:
            self._chosen[case], layer.visible = layer, True
        self.changed.emit()

    def set_view(self, closed: bool) -> None:
        """Name the view, and get ready for its clicks unless they are there."""
        case, source = self._session.cases.need_active(), self.source()
        if case.closed not in (None, closed):
            self.clear()
        self._session.cases.update(case, closed=closed)
        if source is None or not len(source.data):
            traced = self._count(INNER) and not self._count(CAVITY)
            self.arm(CAVITY if closed and not traced else INNER)
        else:
            source.visible = True
        self.changed.emit()

    def arm(self, role: str) -> Points:
        """Have the next clicks on the canvas go into the layer for `role`."""
        session = self._session
        if role != OUTER and (source := self.source()) is not None:
            self._take_over(source)
        layer = self._own_layer(role)
        if not all(own.visible for own in self._own_layers()):
            self._show_again()
        session.viewer.layers.selection.active = layer
        layer.mode = "add"
        self.changed.emit()
        return layer

    def armed(self) -> str | None:
        """Return the role whose layer is selected, if any."""
        active = self._session.viewer.layers.selection.active
        return next(
            (r for r in ROLES if active and self._session.layers.get(r) is active), None
        )

    def _own_layers(self) -> list[Points]:
        return [
            layer for layer in map(self._session.layers.get, ROLES) if layer is not None
        ]

    def _show_again(self) -> None:
        """Bring back the clicks that made the track, on the frame that they need."""
        for layer in self._own_layers():
            layer.visible = True
        if self._count(INNER) or self._count(OUTER):
            with contextlib.suppress(EchowallError):
                self._session.canvas.show_frame(self.read().frame)

    def _take_over(self, source: Points) -> None:
        """Go on from the points of a user's layer, which stays as it is."""
        clicks = None
        with contextlib.suppress(EchowallError):
            clicks = self.read()
        self._chosen.pop(self._session.cases.need_active(), None)
        self.clear()
        if clicks is not None and len(source.data):
            role = INNER if clicks.seed is None else CAVITY
            layer = self._own_layer(role)
            points = (
                clicks.endo_points if clicks.seed is None else clicks.seed[np.newaxis]
            )
            layer.data = loop_layer.on_frame(points, clicks.frame, layer)
            source.visible = False
            self._session.canvas.show_frame(clicks.frame)

    def _own_layer(self, role: str) -> Points:
        session, case = self._session, self._session.cases.need_active()
        if (layer := session.layers.get(role)) is None:
            layer = session.layers.add(
                role,
                Points,
                np.empty((0, session.layers.image().ndim)),
                size=4 * mark_size(case),
                face_color=_COLOURS[role],
                border_color="black",
            )
            layer.mouse_move_callbacks.append(self._on_hover)
        return layer

    def place(self, role: str, points: np.ndarray, frame: int) -> None:
        """Put (N, 2) points on a frame, in place of that role's."""
        cine = self._session.cases.need_active().cine
        points, frame = cine.check_points(points), check_frame(frame, len(cine))
        layer = self.arm(role)
        self.clear()
        layer.data = loop_layer.on_frame(points, frame, layer)
        layer.selected_data = set()
        self._session.canvas.show_frame(frame)

    def clear(self) -> None:
        """Remove our clicks."""
        for layer in self._own_layers():
            layer.selected_data = set()
            layer.data = layer.data[:0]

    def _start_afresh(self) -> None:
        """One chamber's points, ours or the user's, say nothing of another."""
        self._chosen.pop(self._session.cases.need_active(), None)
        if self.source() is not None:
            self._own_layer(INNER)
        self.clear()

    def set_find_outer(self, wanted: bool) -> None:
        """Say whether to seek the epicardium if it has no clicks."""
        self._session.cases.update(self._session.cases.need_active(), find_outer=wanted)
        self.changed.emit()

    def showing(self) -> bool:
        """Tell whether the clicks on the inner wall are in view."""
        layer = self.source() or self._session.layers.get(INNER)
        return layer is not None and layer.visible

    def hide(self, case: Case) -> None:
        """Hide a loop's clicks, now that they have made a track."""
        session = self._session
        source = self.source() if case is session.case else None
        for layer in (source, *(session.layers.get(role, case) for role in ROLES)):
            if layer is not None:
                session.layers.hide(layer, case)
        session.layers.remove(PREVIEW, case)

    def read(self) -> "Start":
        """Return the clicks, or refuse them if they are not on one frame's image."""
        from ...core.tracking import Start  # It brings the trackers, slow to import.

        session, case = self._session, self._session.cases.need_active()
        layers = {role: session.layers.get(role) for role in ROLES}
        if (source := self.source()) is not None:
            alone = len(source.data) == 1 and case.closed is not False
            layers |= {CAVITY: None, INNER: None} | {CAVITY if alone else INNER: source}
        points = dict.fromkeys(ROLES, np.empty((0, 2)))
        on: dict[str, set[int]] = {role: set() for role in ROLES}
        for role, layer in layers.items():
            if layer is not None and len(layer.data):
                placed = loop_layer.to_pixels(layer.data, layer, session.layers.image())
                points[role] = case.cine.check_points(placed[:, -2:], "clicks")
                if min(layer.ndim, session.layers.image().ndim) > 2:
                    on[role] = set(np.rint(placed[:, 0]).astype(int).tolist())
        # The walls move, but the middle of the cavity serves on any frame.
        frames = on[INNER] | on[OUTER] or on[CAVITY]
        if len(frames) > 1:
            first, second, *_ = sorted(frames)
            raise EchowallError(
                f"There are points on frame {first} and on frame {second}. Keep them "
                "on one frame, or clear them and start again."
            )
        frame = frames.pop() if frames else session.canvas.frame
        # The user may overrule the view that a study's row names.
        fits = case.closed in (None, case.view in SHORT_AXIS_VIEWS)
        return Start(
            frame=frame,
            view=case.view if fits else None,
            chamber=case.chamber,
            closed=case.closed,
            seed=points[CAVITY][-1:],
            endo_points=points[INNER],
            epi_points=points[OUTER],
            find_epi=case.find_outer and case.chamber == "lv",
        )

    def _count(self, role: str) -> int:
        layer = self._session.layers.get(role)
        return 0 if layer is None else len(layer.data)

    def _offer(self, layer: Layer) -> None:
        """Points that the user puts in a layer of their own count, if we have none."""
        case, clicked = self._session.case, self._count(CAVITY) + self._count(INNER)
        if case and not clicked and self.is_foreign(layer) and len(layer.data):
            self._chosen[case] = layer

    def _on_inserted(self, event: Any) -> None:
        self._offer(event.value)
        self.changed.emit()

    def _watch(self) -> None:
        for layer in self._session.viewer.layers:
            if isinstance(layer, Points):
                layer.events.data.connect(self._on_data)
        self.changed.emit()

    def _on_hover(self, layer: Points, event: Any) -> None:
        """Over a point a press drags it, and elsewhere it adds one."""
        over = layer.get_value(event.position, world=True) is not None
        if over != self._over_point and not event.is_dragging:
            self._over_point = over
            if layer.mode == ("add" if over else "select"):
                layer.mode = "select" if over else "add"

    def _on_data(self, event: Any) -> None:
        layer = event.source
        if event.action.endswith("ing"):
            return
        self._offer(layer)
        if layer is self._session.layers.get(CAVITY) and len(layer.data) > 1:
            # There is one cavity, so a second click moves the first.
            QTimer.singleShot(0, self._keep_last_seed)
        else:
            self.changed.emit()

    def _keep_last_seed(self) -> None:
        if (layer := self._session.layers.get(CAVITY)) is not None:
            layer.selected_data = set()
            layer.data = layer.data[-1:]


def wall_points(start: "Start") -> int:
    """Return how many clicks lie on the inner wall."""
    return 0 if start.endo_points is None else len(start.endo_points)
