"""The M-mode line and the calipers as Shapes layers, and the user's edits of them."""

from typing import Any

import numpy as np
from napari.layers import Shapes
from qtpy.QtCore import QObject, QTimer, Signal

import napari_echowall as ew

from ...core.function.calipers import caliper_lengths, placed_calipers
from ...core.function.chart import figures
from ...core.function.plausible import believed_scale
from ...core.settings.measure import MeasureSettings
from .. import colours
from ..model import loop_layer
from ..model.session import Session
from ..views.lines import mark_size, set_data
from .measured import Measured

LINE, CALIPERS = "M-mode line", "calipers"


class _Marks(QObject):
    """A layer of straight lines that shows a choice, and changes it when edited."""

    ROLE: str

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session, self._drawing = session, False
        self._measured = session.service(Measured)

    @property
    def layer(self) -> Shapes | None:
        """The active loop's layer, if it is in the viewer."""
        return self._session.layers.get(self.ROLE)

    def _add(self, colour: str, **style: Any) -> Shapes:
        case = self._session.cases.need_active()
        layer = self._session.layers.add(self.ROLE, Shapes, None, opacity=1, **style)
        layer.current_edge_color, layer.current_edge_width = colour, mark_size(case)
        layer.events.data.connect(self._on_data)
        return layer

    def _fill(self, layer: Shapes, lines: list[np.ndarray]) -> None:
        shown = layer.data
        if len(shown) == len(lines) and all(
            old.shape == new.shape and np.allclose(old, new, atol=0.01)
            for old, new in zip(shown, lines, strict=True)
        ):
            return
        self._drawing = True
        try:
            set_data(layer, [(line, "line") for line in lines])
            if lines:
                layer.edge_color = layer.current_edge_color
                layer.edge_width = layer.current_edge_width
        finally:
            self._drawing = False

    def _arm(self, layer: Shapes, prompt: str) -> None:
        layer.visible = True
        self._session.viewer.layers.selection.active = layer
        layer.mode = "add_line"
        self._session.messages.notify(prompt)

    def _on_data(self, event: Any) -> None:
        if not self._drawing and event.action in ("added", "changed", "removed"):
            # napari is still at work on the shape.
            QTimer.singleShot(0, self._on_edit)

    def _on_edit(self) -> None:
        if (layer := self.layer) is None:
            return
        self._session.messages.notify("")
        ends = (np.asarray(shape, float)[[0, -1]] for shape in layer.data)
        with self._session.messages.reporting():
            self._adopt([e for e in ends if np.hypot(*(e[1] - e[0])[-2:]) >= 1])
        self._redraw()
        if layer.mode == "add_line" and layer.nshapes:
            layer.mode, layer.selected_data = "direct", {layer.nshapes - 1}

    def _adopt(self, lines: list[np.ndarray]) -> None:
        raise NotImplementedError

    def _redraw(self) -> None:
        raise NotImplementedError


class LineLayer(_Marks):
    """The line, on every frame. Get it with `Session.service`.

    `wanted` tells that the user is about to place it.
    """

    ROLE = LINE
    wanted = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._line: np.ndarray | None = None
        # A flat layer does not follow a change of its loop's scale.
        session.cases.changed.connect(self.remove)

    def show(self, line: np.ndarray | None) -> None:
        """Draw the line that was measured along, or none."""
        self._line = line
        if line is not None:
            self._own()
        self._redraw()

    def remove(self) -> None:
        """Take the line off the loop."""
        self._line = None
        self._session.layers.remove_everywhere(LINE)

    def draw_anew(self) -> None:
        """Take the line in a selected layer of the user's, or wait for a drag."""
        session = self._session
        session.tracks.need_active()
        self.wanted.emit()
        theirs = session.viewer.layers.selection.active
        if isinstance(theirs, Shapes) and session.layers.is_users(theirs):
            lines = [shape for shape in theirs.data if len(shape) == 2]
            if lines:
                image = session.layers.image()
                self._adopt([loop_layer.to_pixels(lines[-1], theirs, image)[:, -2:]])
                return
        self._arm(self._own(), "Drag across the septum, the cavity and the far wall.")

    def use_standard(self) -> None:
        """Go back to the view's standard line."""
        self.wanted.emit()
        self._adopt([])

    def _own(self) -> Shapes:
        if (layer := self.layer) is not None:
            return layer
        flat = loop_layer.flat_placement(self._session.layers.image())
        return self._add(colours.GATE, ndim=2, **flat)

    def _adopt(self, lines: list[np.ndarray]) -> None:
        line = lines[-1].round(2) if lines else None
        if line is not None:
            result = ew.measure_line(self._session.tracks.need_active(), *line)
            said = self._measured.current().notes
            new = (note for note in result.notes if note not in said)
            self._session.messages.notify(next(new, ""))
            self._line = line
        self._measured.choose({"m_mode_line": None if line is None else line.ravel()})

    def _redraw(self) -> None:
        if (layer := self.layer) is not None:
            self._fill(layer, [] if self._line is None else [self._line])


class CaliperLayer(_Marks):
    """Each caliper on its frame, with its reading. Get it with `Session.service`."""

    ROLE = CALIPERS

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        session.tracks.changed.connect(self._redraw)
        self._redraw()

    def draw_another(self) -> None:
        """Wait for a drag."""
        self._arm(
            self._own(), "Drag from one end to the other. Delete removes a caliper."
        )

    def _own(self) -> Shapes:
        if (layer := self.layer) is not None:
            return layer
        ndim = self._session.layers.image().ndim
        readings = {"reading": np.array([], object)}
        text = {
            "string": "{reading}",
            "color": "white",
            "size": 10,
            "anchor": "upper_left",
        }
        layer = self._add("white", ndim=ndim, features=readings, text=text)
        layer.feature_defaults = {"reading": ""}
        return layer

    def _adopt(self, lines: list[np.ndarray]) -> None:
        session, case = self._session, self._session.cases.need_active()
        numbers = [
            number
            for line in lines
            for number in (round(line[0, :-2].sum()), *line[:, -2:].round(2).ravel())
        ]
        if case.track is not None:
            self._measured.choose({"calipers": numbers})
        else:
            calipers = MeasureSettings.resolve(calipers=numbers).calipers
            session.cases.update(case, choices={**case.choices, "calipers": calipers})
            session.messages.notify("Calipers are saved with the loop's track.")

    def _redraw(self) -> None:
        session, case = self._session, self._session.case
        if case is None or case not in session.layers.of:
            return
        track, given = case.track, case.analysis.get("calipers")
        frames, ends = placed_calipers(MeasureSettings(calipers=given))
        # A layer that the user removed stays away until it is asked for.
        if len(frames) and CALIPERS not in session.layers.of[case].own:
            self._own()
        if (layer := self.layer) is None:
            return
        self._fill(
            layer,
            [
                loop_layer.on_frame(*each, layer)
                for each in zip(ends, frames, strict=True)
            ],
        )
        scale = case.cine if track is None else believed_scale(track)
        readings = [
            f"{number}: {figures(length)} {scale.unit}"
            for number, length in enumerate(caliper_lengths(ends, scale.pixel_size), 1)
        ]
        if readings != layer.features["reading"].tolist():
            layer.features = {"reading": np.array(readings, object)}
            layer.feature_defaults = {"reading": ""}
