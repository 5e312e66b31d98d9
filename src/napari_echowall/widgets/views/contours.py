"""The active track as layers, and the user's edits of them as corrections.

Three layers show a track. WALLS draws the smooth contours of the frame on screen,
with weak stretches in their own colour. HANDLES is the Shapes layer that the user
edits: each contour as a dozen vertices. napari would join those by straight lines, so
it is transparent, and WALLS draws the handles too. LABELS fills the walls in.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from napari.layers import Labels, Shapes
from napari.utils import CyclicLabelColormap
from napari.utils.color import ColorArray
from qtpy.QtCore import QObject, QTimer, Signal

import napari_echowall as ew

from ...core.contours import geometry
from ...core.lazy import LazyFrames
from ...core.track import CAVITY, RELIABLE, Track
from .. import colours
from ..model import loop_layer
from ..model.case import Case
from ..model.session import Session
from . import handles
from .lines import Line, add_lines, draw_lines, mark_size, set_data

WALLS, HANDLES, LABELS = "walls", "contours", "tracked labels"
ROLES = WALLS, HANDLES, LABELS

# A Shapes layer is slow to refill. Of a longer loop it holds only the frame shown.
_HANDLE_FRAMES = 64
_REST_MS = 250
_HANDLE_MODES = ("direct", "vertex_insert", "vertex_remove")
_TURN = np.linspace(0, 2 * np.pi, 9)
_HANDLE = 3.5 * np.column_stack([np.cos(_TURN), np.sin(_TURN)])
"""A handle's outline, in pixels of the screen."""


class ContourLayers(QObject):
    """Keeps the three layers true to the session. Get it with `Session.service`."""

    tool_changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._drawing = self._brushing = self._handed_over = False
        self._contents: list[tuple[int, str]] = []
        self._rest = QTimer(self)
        self._rest.setSingleShot(True)
        self._rest.timeout.connect(self._offer_handles)
        session.tracks.changed.connect(self._redraw)
        session.cases.replaced.connect(self._on_replaced)
        session.tracks.chamber_changing.connect(self._on_replaced)
        session.tracks.arrived.connect(self.use_tool)
        session.canvas.frame_changed.connect(self._on_frame)
        session.viewer.layers.selection.events.active.connect(self._on_tool)
        session.viewer.scene.camera.events.zoom.connect(self._refresh_walls)
        session.tracks.concealment_changed.connect(self._on_concealment)
        self._redraw()

    def missing(self) -> bool:
        """Tell whether the user removed a layer that shows the active track."""
        roles = ROLES if self._session.track is not None else ()
        return any(self._session.layers.get(role) is None for role in roles)

    def restore(self) -> None:
        """Bring back any of the three layers that the user removed."""
        for role in ROLES:
            if self._session.layers.get(role) is None:
                self._session.layers.remove(role)
        self._redraw()

    def use_tool(self, mode: str = "direct") -> None:
        """Select the handles' layer, in one of napari's modes for Shapes."""
        self._session.tracks.need_active()
        if self.missing():
            self.restore()
        if self._session.tracks.concealed:
            return
        layer = self._session.layers.get(HANDLES)
        layer.visible = self._session.layers.get(WALLS).visible = True
        self._session.viewer.layers.selection.active = layer
        layer.mode = mode
        if not self._session.cases.need_active().painted:
            labels = self._session.layers.get(LABELS)
            labels.editable = False  # This clears the brush's own undo history.
            labels.editable = True
            if self._brushing:
                labels.visible = self._brushing = False
        self._on_tool()

    def use_brush(self) -> None:
        """Show and select the labels, ready to paint the cavity."""
        self.use_tool()
        layer = self._session.layers.get(LABELS)
        self._brushing, layer.visible = not layer.visible, True
        self._session.viewer.layers.selection.active = layer
        layer.mode, layer.selected_label = "paint", CAVITY

    def _on_concealment(self) -> None:
        session = self._session
        if session.track is None:
            return
        if session.tracks.concealed:
            for layer in filter(None, map(session.layers.get, ROLES)):
                layer.visible = False
        else:
            self.use_tool()

    def _on_tool(self) -> None:
        if (layer := self._session.layers.get(HANDLES)) is not None:
            # A box to move, or a shape being drawn, is napari's to show.
            layer.opacity = 0.7 * layer.mode.startswith(("select", "add"))
        self._refresh_walls()
        self._rest.start(0)
        self.tool_changed.emit()

    def add_layers(self, case: Case) -> Iterator[None]:
        """Add whichever layers `case` never had, empty, with a step for each.

        napari takes a tenth of a second or more over each, so a job does this step
        by step. A layer that the user removed stays away until it is asked for.
        """
        session, layers = self._session, self._session.viewer.layers
        adders = {LABELS: self._add_labels, HANDLES: self._add_handles}
        for role, add in (adders | {WALLS: self._add_walls}).items():
            if case in session.layers.of and role not in session.layers.of[case].own:
                add(case)
                if (walls := session.layers.get(WALLS, case)) is not None:
                    with session.layers.rearranging():
                        layers.move(layers.index(walls), len(layers))
                yield

    def _add_walls(self, case: Case) -> None:
        add_lines(self._session, WALLS, case)

    def _add_labels(self, case: Case) -> None:
        # A DirectLabelColormap would have napari compile for seconds.
        colormap = CyclicLabelColormap(colors=["transparent", *colours.WALLS.values()])
        layer = self._session.layers.add(
            LABELS,
            Labels,
            self._no_labels(case),
            case,
            colormap=colormap,
            opacity=0.3,
            visible=False,
            metadata={loop_layer.KEY: {"is_labels": True}},
        )
        layer.brush_size = round(8 * mark_size(case))
        layer.events.paint.connect(self._on_paint)

    def _no_labels(self, case: Case) -> np.ndarray:
        ndim = self._session.layers.image(case).ndim
        return np.broadcast_to(np.uint8(0), case.cine.frames.shape[-ndim:])

    def _add_handles(self, case: Case) -> None:
        layer = self._session.layers.add(
            HANDLES, Shapes, None, case, ndim=self._session.layers.image(case).ndim
        )
        layer.current_face_color = layer.current_edge_color = "transparent"
        layer.current_edge_width = 6 * mark_size(case)  # To be easy to catch.
        layer.events.data.connect(self._on_edit)
        layer.events.mode.connect(self._on_tool)
        layer.mouse_drag_callbacks.append(self._on_press)
        layer.mouse_move_callbacks.append(self._on_hover)

    def _on_replaced(self) -> None:
        """The layers pass to another loop or chamber, and are drawn once it is in."""
        self._contents, self._handed_over = [], True

    def _empty(self) -> None:
        session, self._drawing = self._session, True
        if (layer := session.layers.get(HANDLES)) is not None and session.track is None:
            set_data(layer, [])
        self._drawing = False
        if (layer := session.layers.get(LABELS)) is not None:
            set_data(layer, self._no_labels(session.cases.need_active()))
        if (layer := session.layers.get(WALLS)) is not None:
            set_data(layer, layer.data[:0])

    def _redraw(self) -> None:
        session, track = self._session, self._session.track
        if self._handed_over:
            self._empty()
            self._handed_over = False
        if track is None:
            return
        list(self.add_layers(session.cases.need_active()))
        drawers = {LABELS: self._draw_labels, HANDLES: self._draw_handles}
        for role, draw in (drawers | {WALLS: self._draw_walls}).items():
            if session.layers.get(role) is not None:
                draw(track)
        if session.tracks.concealed:
            self._on_concealment()

    def _on_frame(self) -> None:
        self._refresh_walls()
        self._rest.start(_REST_MS)

    def _refresh_walls(self) -> None:
        track, layer = self._session.track, self._session.layers.get(WALLS)
        if track is not None and layer is not None and not self._handed_over:
            self._draw_walls(track)

    def _draw_walls(self, track: Track, **dragged: np.ndarray) -> None:
        frame = self._session.canvas.frame
        walls = {name: wall[frame] for name, wall in track.walls.items()} | dragged
        lines = list(wall_lines(walls, track.closed, track.confidence[frame]))
        others = self._session.cases.need_active().tracks[1:]
        lines += [
            (geometry.with_closing_point(each.endo[frame], each.closed), colours.ASIDE)
            for each in others
        ]
        editor = self._session.viewer.layers.selection.active
        if editor and editor is self._session.layers.get(HANDLES):
            outline = _HANDLE / self._session.canvas.screen_pixels()
            for name in walls if editor.mode in _HANDLE_MODES else ():
                places = walls[name][self._positions(name, frame)]
                lines += [(at + outline, colours.WALLS[name]) for at in places]
        draw_lines(self._session, WALLS, lines, frame)

    def _draw_labels(self, track: Track) -> None:
        case = self._session.cases.need_active()
        data: Any = LazyFrames(track.to_labels, case.cine.frames.shape, np.uint8)
        data.painted = case.painted
        if self._session.layers.image().ndim == 2:
            data = case.painted.get(0, data[0])
        self._session.layers.get(LABELS).data = data

    def _on_paint(self, event: Any) -> None:
        data = event.source.data
        self._session.tracks.note_paint({0: data} if data.ndim == 2 else data.painted)

    def _positions(self, wall: str, frame: int) -> np.ndarray:
        step = self._session.tracks.need_step()
        usual = handles.even_positions(step.track.endo.shape[1], step.track.closed)
        return step.handles.get((wall, frame), usual)

    def _vertices(self, track: Track, frame: int, wall: str) -> np.ndarray:
        return track.walls[wall][frame, self._positions(wall, frame)]

    def _draw_handles(self, track: Track) -> None:
        session, loop = self._session, self._session.layers.image()
        frames = (
            range(len(track))
            if len(track) <= _HANDLE_FRAMES
            else [session.canvas.frame]
        )
        # The inner wall comes last, so that a click within both picks it.
        self._contents = [(f, wall) for f in frames for wall in reversed(track.walls)]
        kind = "polygon" if track.closed else "path"
        shapes = [
            (loop_layer.on_frame(self._vertices(track, frame, wall), frame, loop), kind)
            for frame, wall in self._contents
        ]
        layer = session.layers.get(HANDLES)
        self._drawing = True
        try:
            set_data(layer, shapes)
            if layer.edge_width[-1] != layer.current_edge_width:
                layer.edge_width = layer.current_edge_width
            frame, wall = zip(*self._contents, strict=True)
            layer.features = {"frame": frame, "wall": wall}
        finally:
            self._drawing = False
        self._offer_handles()

    def _on_hover(self, layer: Shapes, event: Any) -> None:
        if self._rest.isActive():
            self._rest.start(0)

    def _offer_handles(self) -> None:
        """Select this frame's contours, so that their vertices can be dragged."""
        session = self._session
        track, frame = session.track, session.canvas.frame
        layer = session.layers.get(HANDLES)
        if track is None or layer is None or layer.mode.startswith("add"):
            return
        if (frame, "endo") not in self._contents:
            self._draw_handles(track)
            return
        here = {n for n, (f, _) in enumerate(self._contents) if f == frame}
        if layer.mode == "select":
            here = here & set(layer.selected_data)
        if here != set(layer.selected_data):
            layer.selected_data = here

    def _on_press(self, layer: Shapes, event: Any) -> Iterator[None]:
        """Bend the smooth contour as the handle moves; the release corrects it."""
        self._rest.stop()
        yield
        while event.type == "mouse_move":
            # napari moves the vertex in another callback, which may come after this.
            QTimer.singleShot(0, self._show_drag)
            yield
        self._rest.start(0)

    def _show_drag(self) -> None:
        session = self._session
        track, layer = session.track, session.layers.get(HANDLES)
        if track is None or layer is None or session.layers.get(WALLS) is None:
            return
        dragged = {}
        for index in set(layer.selected_data) & set(range(len(self._contents))):
            frame, wall = self._contents[index]
            bent = self._bend(track, frame, wall, layer.data[index][:, -2:])
            if frame == session.canvas.frame and bent is not None:
                dragged[wall] = bent[0]
        self._draw_walls(track, **dragged)

    def _bend(
        self, track: Track, frame: int, wall: str, vertices: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray] | None:
        contour, positions = track.walls[wall][frame], self._positions(wall, frame)
        return handles.reshape(contour, track.closed, positions, vertices)

    def _on_edit(self, event: Any) -> None:
        session, layer = self._session, event.source
        if self._drawing or event.action not in ("changed", "added", "removed"):
            return
        if layer is not session.layers.get(HANDLES):
            return
        before = session.tracks.need_active()
        with session.messages.reporting():
            self._adopt(layer)
        if session.track is before:
            self._redraw()

    def _adopt(self, layer: Shapes) -> None:
        session, case = self._session, self._session.cases.need_active()
        track, shapes = session.tracks.need_active(), layer.data
        if len(shapes) < len(self._contents):
            raise ew.EchowallError(
                "A frame cannot be without its contour. Drag the handles, or remove "
                "the key frame."
            )
        edits: dict[int, dict[str, np.ndarray]] = {}
        positions = dict(session.tracks.need_step().handles)
        for (frame, wall), shape in zip(self._contents, shapes, strict=False):
            vertices = np.asarray(shape[:, -2:], float)
            if not handles.unmoved(self._vertices(track, frame, wall), vertices):
                if bent := self._bend(track, frame, wall, vertices):
                    vertices, positions[wall, frame] = bent
                edits.setdefault(frame, {})[wall] = vertices
        for shape in shapes[len(self._contents) :]:
            # A contour that the user drew afresh replaces the wall nearest to it.
            frame, vertices = session.canvas.frame, np.asarray(shape[:, -2:], float)
            nearest = _nearest_wall(track, frame, vertices)
            edits.setdefault(frame, {})[nearest] = vertices
        for frame, walls in edits.items():
            track = ew.correct(track, case.loop, frame, **walls)
        if edits:
            session.messages.notify("")  # First, since saving the edit may be refused.
            session.tracks.edit(track, handles=positions)


def wall_lines(
    walls: dict[str, np.ndarray], closed: bool, confidence: np.ndarray | None = None
) -> Iterator[Line]:
    """Yield each wall as a line in its colour, or the weak colour where it is weak."""
    for name, wall in walls.items():
        line = geometry.with_closing_point(wall, closed)
        colour = ColorArray(colours.WALLS[name])
        if confidence is not None:
            weak = confidence[: len(line) - 1, np.newaxis] < RELIABLE
            colour = np.where(weak, ColorArray(colours.WEAK), colour)
        yield line, colour


def _nearest_wall(track: Track, frame: int, vertices: np.ndarray) -> str:
    def distance(wall: str) -> float:
        contour = track.walls[wall][frame]
        return float(geometry.project(vertices, contour, track.closed)[0].mean())

    return min(track.walls, key=distance)
