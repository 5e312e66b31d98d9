"""What the tracker saw on the frame on screen."""

from typing import Any

import numpy as np
from napari.layers import Points
from napari.utils.color import ColorArray

from ...core.cine import Cine
from ...core.track import Track
from .. import colours
from ..model import loop_layer
from ..model.jobs import Latest
from ..model.session import Session
from ..parts.controls import Fold, text
from ..parts.panel import Panel
from ..views.lines import draw_lines, mark_size

SCAN_LINES, ARTEFACTS, GATES, STROKES = "scan-lines", "artefacts", "gates", "strokes"
_FAINT = colours.GATE + "70"
_UNLIKELY, _LIKELY = "#7a3cff", "#ffffff"
_ZONES = {
    "blood": "#e0524d",
    "muscle": colours.ON_PANEL["endo"],
    "beyond": colours.ON_PANEL["epi"],
}
_LEGENDS = {
    "imdp": "Green: scan-lines.",
    "spdaf": "Green: validation gates. Strokes run from violet (clutter) to white "
    "(surely wall).",
}
_ARTEFACTS = " Pink dots: bright artefacts taken for blood."


class DiagnosticsPanel(Panel):
    """IMDP's scan-lines, reflectivities and artefacts; S-PDAF's gates and strokes."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._latest = Latest(self._show, session.messages.refuse)
        self.plot: Any = None
        self.legend = text()
        self.fold = Fold("What the tracker saw", self.legend)
        self.add(self.fold)
        self.fold.toggled.connect(self.refresh_if_shown)
        session.canvas.frame_changed.connect(self._on_frame)

    def refresh(self) -> None:
        """Ask for this frame's diagnostics if the fold is open."""
        session = self.session
        cine, track, frame = session.cine, session.track, session.canvas.frame
        available = track is not None and track.method in _LEGENDS
        self.fold.setVisible(available)
        if cine and track and available and self.fold.header.isChecked():
            self.legend.setText(_LEGENDS[track.method] + _searched(track, frame))
            self._latest.request(
                lambda: (track.method, frame, _look(track, cine, frame))
            )
        else:
            self.leave()

    def leave(self) -> None:
        """Take the diagnostic layers away."""
        self._latest.drop()
        self.session.layers.remove_everywhere(SCAN_LINES, ARTEFACTS, GATES, STROKES)

    def _on_frame(self) -> None:
        if self.fold.header.isChecked():
            self.refresh_if_shown()

    def _show(self, result: tuple[str, int, Any]) -> None:
        method, frame, seen = result
        (self._show_imdp if method == "imdp" else self._show_spdaf)(seen, frame)
        if self.plot is not None:
            self.plot.setVisible(method == "imdp" and seen.rayleigh)

    def _show_spdaf(self, seen: Any, frame: int) -> None:
        self.session.layers.remove_everywhere(SCAN_LINES, ARTEFACTS)
        draw_lines(self.session, GATES, [(g, _FAINT) for g in seen.gates], frame, 0.5)
        low, high = ColorArray([_UNLIKELY, _LIKELY])
        tints = (low + seen.probabilities[:, np.newaxis] * (high - low)).clip(0, 1)
        draw_lines(self.session, STROKES, zip(seen.strokes, tints, strict=True), frame)

    def _show_imdp(self, seen: Any, frame: int) -> None:
        session = self.session
        self.session.layers.remove_everywhere(GATES, STROKES)
        draw_lines(
            session, SCAN_LINES, [(s, _FAINT) for s in seen.scan_lines], frame, 0.5
        )
        points = loop_layer.on_frame(seen.artefacts, frame, session.layers.image())
        if (layer := session.layers.get(ARTEFACTS)) is None:
            size = 2 * mark_size(session.cases.need_active())
            style: dict[str, Any] = {
                "size": size,
                "face_color": "#ff8ae2",
                "border_width": 0,
            }
            session.layers.add(ARTEFACTS, Points, points, **style)
        else:
            layer.data = points
        self.legend.setText(_LEGENDS["imdp"] + _ARTEFACTS * bool(len(points)))
        if seen.rayleigh:
            self._plot_reflectivities(seen.reflectivities)

    def _plot_reflectivities(self, reflectivities: np.ndarray) -> None:
        if self.plot is None:
            from ..parts.plot import Plot

            self.plot = Plot(self.session, 170)
            self.plot.setLabels(bottom="scan-line", left="reflectivity (grey)")
            names = (f'<font color="{c}">{zone}</font>' for zone, c in _ZONES.items())
            self.plot.setTitle(" &nbsp; ".join(names))
            for colour in _ZONES.values():
                self.plot.plot(pen={"color": colour, "width": 2})
            self.fold.body.layout().addWidget(self.plot)
        for curve, values in zip(
            self.plot.listDataItems(), reflectivities.T, strict=True
        ):
            curve.setData(values)


def _searched(track: Track, frame: int) -> str:
    """Say where S-PDAF's gates are, if this frame has none."""
    from ...core.spdaf import searched_frames

    frames = searched_frames(track)
    if track.method != "spdaf" or frame in frames:
        return ""
    if not len(frames):
        return " No frame was searched, so motion alone placed the wall."
    nearest = frames[np.abs(frames - frame).argmin()]
    return f" This frame was not searched; the nearest that was is {nearest}."


def _look(track: Track, cine: Cine, frame: int) -> Any:
    from ...core import imdp, spdaf

    return (imdp if track.method == "imdp" else spdaf).inspect_frame(track, cine, frame)
