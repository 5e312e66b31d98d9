"""Initialise: say what to click, and preview the contour that the clicks give."""

from functools import partial
from typing import TYPE_CHECKING, Any

from qtpy.QtWidgets import QCheckBox

from ... import io
from ...core.cine import Cine
from ...core.errors import EchowallError
from ...core.views import CHAMBERS
from .. import colours
from ..model.jobs import Latest
from ..model.session import Session
from ..parts import dialogs
from ..parts.controls import Fold, Switch, column, labelled, row, steady, text
from ..parts.layer_choice import LayerChoice
from ..parts.panel import Panel
from ..parts.weights import ChosenWeights
from ..views.clicks import CAVITY, INNER, OUTER, PREVIEW, ClickLayers, wall_points
from ..views.contours import WALLS, ContourLayers, wall_lines
from ..views.lines import Line, draw_lines

if TYPE_CHECKING:
    from ...core.tracking import Start

_GATE_OPACITY = "60"
_ENOUGH_TO_TRACE = 7


class InitialisePanel(Panel):
    """Makes and selects the Points layer for the view, and previews the start."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._clicks = session.service(ClickLayers)
        self._previews = Latest(self._show_preview, self._refuse)
        self._weights = session.service(ChosenWeights)
        self._weights.changed.connect(self.refresh_if_shown)
        self._refused = False
        self._last_source: Any = None
        self.chamber = Switch(
            {
                key: (name.capitalize(), f"Track the {name}. A loop keeps one of each.")
                for key, name in CHAMBERS.items()
            }
        )
        self.view = Switch(
            {
                True: ("Short axis", "The ventricle is a ring. One click starts it."),
                False: ("Long axis", "Apical or parasternal. Three clicks start it."),
            }
        )
        self.advice = text(lines=4)
        self.target = Switch(
            {
                CAVITY: (
                    "Cavity",
                    "The next click goes near the middle of the cavity.",
                ),
                INNER: ("Inner wall", "The next clicks go on the endocardium."),
                OUTER: ("Outer wall", "The next clicks go on the epicardium."),
            }
        )
        self.clear_button = self.button("Clear", self._clear, "Remove the clicks.")
        self._targets = row(self.target, self.clear_button)
        self._targets.layout().setStretch(0, 1)
        self.find_outer = QCheckBox("Find the outer wall too")
        self.find_outer.setToolTip("With no clicks on the epicardium, seek it.")
        self.source = LayerChoice(
            session,
            self._clicks.is_foreign,
            "Any Points layer: one point in the cavity, or three or more on the inner "
            "wall in any order.",
            none="my clicks",
        )
        self.load_button = self.button(
            "Load points…", self._load, "Read points in pixels from a CSV file."
        )
        self.add(
            self.extra(self.chamber),
            self.view,
            self.advice,
            steady(self._targets),
            self.extra(column(steady(self.find_outer))),
            self.extra(
                Fold(
                    "Points that you have already",
                    labelled({"Layer": self.source}),
                    self.load_button,
                )
            ),
        )
        self.chamber.chosen.connect(self.guarded(self._choose_chamber))
        self.view.chosen.connect(self.guarded(self._choose_view))
        self.target.chosen.connect(self._clicks.arm)
        self.source.box.native.activated.connect(self.guarded(self._choose_source))
        self.find_outer.clicked.connect(self._clicks.set_find_outer)
        self._clicks.changed.connect(self.refresh_if_shown)
        session.viewer.layers.selection.events.active.connect(self._show_target)

    def refresh(self) -> None:
        """Say what to click next, and ask for the preview."""
        case = self.session.case
        self.setEnabled(case is not None)
        self.view.set_value(None if case is None else case.closed)
        self.chamber.set_value(None if case is None else case.chamber)
        self._targets.setVisible(case is not None and case.closed is not None)
        self.find_outer.hide()
        self._previews.drop()
        if case is None:
            self.advice.setText("Open a loop first.")
            return
        self.target.buttons[CAVITY].setVisible(bool(case.closed))
        left_ventricle = case.chamber == "lv"
        self.target.buttons[OUTER].setVisible(left_ventricle)
        self.view.buttons[True].setEnabled(left_ventricle)
        self._show_target()
        source = self._clicks.source()
        self.source.set_layer(source)
        try:
            clicks = self._clicks.read()
        except EchowallError as error:
            self._refuse(str(error))
            return
        if source is not self._last_source and case.track is None:
            self.session.canvas.show_frame(clicks.frame)  # where the points lie
        self._last_source = source
        using = (
            f"Using the layer '{source.name}'. " if source and len(source.data) else ""
        )
        self.advice.setText(using + _advice(clicks))
        self.find_outer.setChecked(clicks.find_epi)
        traced = clicks.method == "spdaf" and wall_points(clicks) >= 3
        self.find_outer.setVisible(
            traced and left_ventricle and clicks.epi_points is None
        )
        if traced and self._clicks.showing():
            self._previews.request(
                partial(_first_contour, case.cine, clicks, self._weights.value)
            )
        else:
            self._show_preview(None)

    def leave(self) -> None:
        """Take the preview away, and give the canvas back to any contours."""
        self._previews.drop()
        self._draw([], 0)
        self.session.layers.remove(PREVIEW)
        if self.session.track is not None and self._clicks.armed():
            self._clicks.hide(self.session.cases.need_active())
            self.session.service(ContourLayers).use_tool()

    def _choose_chamber(self) -> None:
        session, chamber = self.session, self.chamber.value()
        self.chamber.set_value(session.cases.need_active().chamber)
        session.jobs.need_idle()
        session.tracks.show_chamber(chamber)
        if session.track is not None:
            session.canvas.zoom_to_ventricle()
        else:
            session.canvas.zoom_to_loop()
            if chamber != "lv":
                self._clicks.arm(INNER)

    def _choose_view(self) -> None:
        self._clicks.set_view(self.view.value())

    def _choose_source(self) -> None:
        self._clicks.use_source(self.source.layer())

    def _show_target(self) -> None:
        self.target.set_value(self._clicks.armed())

    def _clear(self) -> None:
        self._clicks.use_source(None)
        self._clicks.clear()

    def _load(self) -> None:
        case = self.session.cases.need_active()
        path = dialogs.open_path(
            self, "Load points", case, "Tables (*.csv *.tsv *.txt)"
        )
        if path is not None:
            points, frame = io.read_points(path, like=case.loop_file)
            frame = self.session.canvas.frame if frame is None else frame
            self._clicks.place(CAVITY if len(points) == 1 else INNER, points, frame)

    def _refuse(self, sentence: str) -> None:
        self._show_preview(None)
        self._refused = True
        self.session.messages.refuse(sentence)

    def _show_preview(self, preview: tuple[list[Line], int] | None) -> None:
        if self._refused:
            self._refused = False
            self.session.messages.notify("")
        self._draw(*preview or ([], 0))

    def _draw(self, lines: list[Line], frame: int) -> None:
        # Until there is a track, its layer is free for the preview.
        role = WALLS if self.session.track is None else PREVIEW
        if lines or self.session.layers.get(role) is not None:
            draw_lines(self.session, role, lines, frame)


def _advice(clicks: "Start") -> str:
    count = wall_points(clicks)
    if clicks.seed is not None:
        return "Ready to track. To hold a wall to a place, you can also click on it."
    if count >= 3:
        more = "Drag a point to move it."
        if count < _ENOUGH_TO_TRACE:
            more += " Seven or more trace the wall."
        return f"Ready to track from {count} points on frame {clicks.frame}. {more}"
    if clicks.chamber == "rv":
        return (
            "Click seven or more points on the right ventricle's inner wall, from one "
            "hinge of the tricuspid valve over the apex to the other."
        )
    if clicks.chamber == "la":
        return (
            "Press Track: no clicks are needed. Or click a hinge of the mitral valve.",
            "Now click the middle of the atrium's roof.",
            "Now click the other hinge.",
        )[count]
    if clicks.closed is None:
        return (
            "Press Track: no clicks are needed. "
            "To place the start yourself, choose the view and click on the image."
        )
    if clicks.closed:
        return "Click once near the middle of the left ventricle's cavity."
    return (
        "On a frame where the wall is clear, click one hinge of the mitral valve.",
        "Now click the apex, on the inner wall.",
        "Now click the other hinge.",
    )[count]


def _first_contour(
    cine: Cine, clicks: "Start", weights: str | None
) -> tuple[list[Line], int]:
    from ...core.spdaf import gate_lines
    from ...core.tracking import first_contours

    key = first_contours(cine, clicks, weights)
    closed, walls = key.closed, dict(zip(("endo", "epi"), key.walls, strict=False))
    gates = gate_lines(cine, key.walls[0], closed)
    lines: list[Line] = [(gate, colours.GATE + _GATE_OPACITY) for gate in gates]
    return [*lines, *wall_lines(walls, closed)], clicks.frame
