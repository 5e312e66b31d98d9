"""The head of every dock: which loop, and what became of its layers."""

from qtpy.QtWidgets import QMenu, QPushButton

from ...core.cine import Cine
from ..model.opening import open_file
from ..model.session import Session
from ..views.contours import ContourLayers
from . import dialogs
from .controls import column, drop_down, row, text
from .panel import Panel


class Header(Panel):
    """The choice of loop, Open loop, and the way back from deleting layers."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.loops = drop_down("The loop that the docks work on.")
        self.loops.setPlaceholderText("No loop is open")
        self.open_button = self.button(
            "Open loop…",
            self._open,
            "Open DICOM, video, GIF, NIfTI, MetaImage, NRRD, TIFF or a saved track, "
            "with its scale and timing.",
        )
        self.more = QPushButton("⋯")
        self.more.setToolTip("Open a folder of frames, or close this loop.")
        self.more.setFixedWidth(26)
        self.menu = QMenu(self)
        self.menu.addAction("Open a folder of frames…", self.guarded(self._open_folder))
        self.menu.addAction("Close this loop", self.guarded(self.close_loop))
        self.more.clicked.connect(self._show_menu)
        self.missing = text()
        self.restore_button = self.button(
            "Restore layers", self._restore, "Put the deleted layers back."
        )
        self.close_button = self.button(
            "Close loop", self.close_loop, "Remove this loop with its contours."
        )
        self._deleted = column(
            self.missing, row(self.restore_button, self.close_button)
        )
        self.facts = text()
        self.add(
            row(self.loops, self.open_button, self.more), self.facts, self._deleted
        )
        self.loops.activated.connect(self._choose)
        session.layers_changed.connect(self.refresh_if_shown)

    def refresh(self) -> None:
        """List the loops, and tell of any deleted layers."""
        session, case = self.session, self.session.case
        self.loops.clear()
        self.loops.addItems([each.name for each in session.cases])
        self.loops.setCurrentIndex(-1 if case is None else session.cases.index(case))
        gone = case is not None and case.layer not in session.viewer.layers
        self._deleted.setVisible(gone or session.helper(ContourLayers).missing())
        what = "The loop's layer" if gone else "A layer of this track"
        kept = "" if session.track is None else " The contours are kept."
        self.missing.setText(f"{what} was deleted.{kept}")
        self.facts.setText("" if case is None else _facts(case.cine))
        self.facts.setVisible(case is not None)

    def close_loop(self) -> None:
        """Close the active loop, asking first if corrections are unsaved."""
        case = self.session.need_case()
        if dialogs.may_discard(self, case, "Close the loop"):
            self.session.close_case(case)

    def _choose(self, index: int) -> None:
        case = self.session.cases[index]
        self.session.activate(case, alone=True)
        if case.layer in self.session.viewer.layers:
            self.session.viewer.layers.selection.active = case.layer

    def _show_menu(self) -> None:
        self.menu.popup(self.more.mapToGlobal(self.more.rect().bottomLeft()))

    def _open(self) -> None:
        if path := dialogs.open_path(self, "Open a loop or a track", self.session.case):
            open_file(self.session, path)

    def _open_folder(self) -> None:
        if path := dialogs.open_folder(self, "Open a folder", self.session.case):
            open_file(self.session, path)

    def _restore(self) -> None:
        case, layers = self.session.need_case(), self.session.viewer.layers
        if case.layer not in layers:
            layers.insert(0, case.layer)
        if case.track is not None:
            self.session.helper(ContourLayers).use_tool()


def _facts(cine: Cine) -> str:
    sizes = dict.fromkeys(f"{size:.3g}" for size in cine.spacing or ())
    scale = f"{' by '.join(sizes)} mm" if sizes else "no scale"
    if len(cine) == 1:
        return f"One frame · {scale}"
    if cine.true_times is not None:
        return f"{len(cine)} frames · {cine.frame_rate:.4g} a second · {scale}"
    rate = "unknown" if cine.times is None else "unconfirmed"
    return f"{len(cine)} frames · rate {rate} · {scale}"
