"""Open: the loop's scale, timing and range of frames."""

import numpy as np
from qtpy.QtWidgets import QDoubleSpinBox, QSpinBox

from ...core.errors import EchowallError
from .. import colours
from ..model.calibrate import set_calibration, trim, untrim
from ..model.session import Session
from ..parts import dialogs
from ..parts.controls import Fold, column, labelled, row, text
from ..parts.panel import Panel
from ..parts.pick import Pick
from ..parts.playback import PlayButton
from ..parts.rate import RateField, describe_source
from ..views.lines import draw_lines

RULER = "calibration line"
_SHORTEST_LINE = 10
_WELCOME = (
    "Press Open loop, or open an image in any other way. To try Echowall out, choose "
    "File > Open Sample > Echowall."
)


class LoopPanel(Panel):
    """Shows where spacing and frame rate came from, and lets the user change them."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._line = np.zeros(2)
        self.summary, self.scale_source = text(), text(lines=2)
        self.height_field = _millimetres("Millimetres from one row to the next.", 5)
        self.width_field = _millimetres("Millimetres from one column to the next.", 5)
        self.ruler_button = self.button(
            "Calibrate with a line",
            self._draw_ruler,
            "Drag along something of known length, such as the depth scale.",
        )
        self.length = _millimetres("The true length of the line that you drew.", 2)
        self.apply_button = self.button(
            "Set scale", self._calibrate, "Set the scale from the line.", main=True
        )
        self._ask_length = row(text("The line is"), self.length, self.apply_button)
        self.rate = RateField(session)
        self.first, self.last = QSpinBox(), QSpinBox()
        self.first.setToolTip("The first frame to keep.")
        self.last.setToolTip("The last frame to keep.")
        self.trim_button = self.button("Trim", self._trim, "Keep only these frames.")
        self.whole_button = self.button(
            "Whole loop", self._untrim, "Bring back the frames that were trimmed."
        )
        self.play = PlayButton(session)
        self._trimming = Fold(
            "Trim to a range of frames",
            labelled({"First frame": self.first, "Last frame": self.last}),
            row(self.play, self.trim_button, self.whole_button),
        )
        self._fields = column(
            self.scale_source,
            labelled(
                {"Pixel width": self.width_field, "Pixel height": self.height_field}
            ),
            self.ruler_button,
            self._ask_length,
            self.rate,
            self._trimming,
        )
        self.add(self.summary, self._fields)
        self.width_field.valueChanged.connect(self.guarded(self._set_width))
        self.height_field.valueChanged.connect(self.guarded(self._set_height))
        for end in (self.first, self.last):
            end.valueChanged.connect(self._show_frame)

    def refresh(self) -> None:
        """Show the loop's size, scale and range."""
        case = self.session.case
        self._fields.setVisible(case is not None)
        if case is None:
            self.summary.setText(_WELCOME)
            return
        cine, (rows, cols) = case.cine, case.cine.image_shape
        count = "One frame" if len(cine) == 1 else f"{len(cine)} frames"
        size = f"{count} of {rows} by {cols} pixels."
        self.summary.setText(" ".join([size, *cine.notes]))
        self.scale_source.setText(
            "Scale: unknown, so results are in pixels."
            if cine.spacing_source is None
            else f"Scale: {describe_source(cine.spacing_source)}."
        )
        height, width = cine.spacing or (0, 0)
        fields = self.height_field, self.width_field, self.first, self.last
        for field, value in zip(fields, (height, width, 0, len(cine) - 1), strict=True):
            field.blockSignals(True)
            if isinstance(field, QSpinBox):
                field.setMaximum(len(cine) - 1)
            field.setValue(value)
            field.blockSignals(False)
        self._trimming.setVisible(len(cine) > 1 or case.whole is not None)
        self.whole_button.setEnabled(case.whole is not None)
        self._ask_length.setVisible(self.session.layers.get(RULER) is not None)

    def leave(self) -> None:
        """Stop playing, and give up any calibration that was begun."""
        self.play.stop()
        self.session.service(Pick).stop()
        self.session.layers.remove(RULER)

    def _set_spacing(self, height: float, width: float) -> None:
        case = self.session.cases.need_active()
        try:
            set_calibration(self.session, case, case.cine.calibrated((height, width)))
        finally:
            self.refresh()

    def _set_width(self) -> None:
        width = self.width_field.value()
        self._set_spacing(width * self.session.cases.need_active().cine.aspect, width)

    def _set_height(self) -> None:
        cine, height = self.session.cases.need_active().cine, self.height_field.value()
        self._set_spacing(
            height, cine.spacing[1] if cine.spacing else height / cine.aspect
        )

    def _draw_ruler(self) -> None:
        prompt = "Drag along a known length on the image, such as the depth scale."
        self.session.canvas.zoom_to_loop()
        self.session.service(Pick).ask(prompt, self._on_ruler, self._show_ruler)

    def _show_ruler(self, start: np.ndarray, end: np.ndarray) -> None:
        line = np.array([start, end]), colours.GATE
        draw_lines(self.session, RULER, [line], self.session.canvas.frame)

    def _on_ruler(self, start: np.ndarray, end: np.ndarray) -> None:
        if np.hypot(*(end - start)) < _SHORTEST_LINE:
            self.session.layers.remove(RULER)
            self.refresh()
            raise EchowallError(
                "That line is too short to calibrate with. Hold the button down and "
                "drag from one end of a known length to the other."
            )
        self._line = end - start
        self._show_ruler(start, end)
        self.refresh()
        self.length.setValue(0)
        self.length.setFocus()
        self.length.selectAll()

    def _calibrate(self) -> None:
        self.length.interpretText()
        if not self.length.value():
            raise EchowallError("Type the line's true length in millimetres.")
        aspect = self.session.cases.need_active().cine.aspect
        width = self.length.value() / np.hypot(*(self._line * (aspect, 1)))
        self.session.layers.remove(RULER)
        self._set_spacing(width * aspect, width)

    def _show_frame(self, frame: int) -> None:
        self.session.canvas.show_frame(frame)

    def _may_drop_track(self, action: str) -> bool:
        case = self.session.cases.need_active()
        if not case.tracks or case.unsaved:
            return dialogs.may_discard(self, case, action)
        question = "The contours will go, and the loop must be tracked again."
        return dialogs.confirm(self, question, action)

    def _trim(self) -> None:
        case = self.session.cases.need_active()
        first, last = self.first.value(), self.last.value()
        if first >= last:
            raise EchowallError("The last frame must come after the first.")
        if last - first + 1 < len(case.cine) and self._may_drop_track("Trim"):
            trim(self.session, case, first, last + 1)

    def _untrim(self) -> None:
        if self._may_drop_track("Bring back the whole loop"):
            untrim(self.session, self.session.cases.need_active())


def _millimetres(tooltip: str, decimals: int) -> QDoubleSpinBox:
    field = QDoubleSpinBox()
    field.setDecimals(decimals)
    field.setRange(0, 1000)
    field.setStepType(QDoubleSpinBox.StepType.AdaptiveDecimalStepType)
    field.setSpecialValueText("unknown")
    field.setSuffix(" mm")
    field.setKeyboardTracking(False)
    field.setToolTip(tooltip)
    return field
