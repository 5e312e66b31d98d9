"""The frame round one or more panels."""

from collections.abc import Sequence
from typing import Any, ClassVar

from napari.utils.theme import get_theme
from qtpy.QtCore import QEvent, QSize, Qt
from qtpy.QtWidgets import (
    QAbstractSlider,
    QAbstractSpinBox,
    QComboBox,
    QFrame,
    QScrollArea,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from ..model.opening import SavedTracks
from ..model.session import Session, session_of
from ..model.warm_up import warm_up
from ..views.contours import ContourLayers
from ..views.keys import bind_keys
from .controls import SPACING, column
from .guard import WheelGuard, WindowGuard
from .header import Header
from .panel import Panel
from .status import Status

_WIDTH = 330


class Dock(QWidget):
    """A dock of the manifest: the choice of loop, its `PANELS`, and the status.

    A subclass need only name its panels::

        class MeasureDock(Dock):
            PANELS = (MeasurePanel,)

    The guided dock shows the same panels on one of its pages.
    """

    PANELS: ClassVar[Sequence[type[Panel]]] = ()

    def __init__(self, napari_viewer: Any) -> None:
        super().__init__()
        self.session = session_of(napari_viewer)
        self.panels: dict[type[Panel], Any] = {}
        self._current: list[Panel] = []
        self._closed = False
        self.session.helper(_start)
        self.header = Header(self.session)
        self._wheel_guard = WheelGuard(self)
        self.status = Status(self.session)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)
        self.setMinimumWidth(_WIDTH)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(6, 4, 6, 4)
        layout.setSpacing(SPACING)
        layout.addWidget(self.header)
        self.build()
        layout.addWidget(self.status)
        self.session.viewer.events.theme.connect(self._follow_theme)
        self._follow_theme()

    def build(self) -> None:
        """Fill the dock above the status."""
        self.layout().addWidget(self.page(self.PANELS))
        self.show_panels(self.PANELS)

    def page(self, kinds: Sequence[type[Panel]]) -> QScrollArea:
        """Make panels, and return them stacked in an area that scrolls if it must."""
        self.panels |= {kind: kind(self.session) for kind in kinds}
        stack = column(*(self.panels[kind] for kind in kinds))
        stack.layout().setSpacing(2 * SPACING)
        stack.layout().addStretch()
        for kind in (QAbstractSpinBox, QAbstractSlider, QComboBox):
            for field in stack.findChildren(kind):
                if not field.inherits("QScrollBar"):
                    field.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
                    field.installEventFilter(self._wheel_guard)
        area = QScrollArea()
        area.setWidgetResizable(True)
        area.setFrameShape(QFrame.Shape.NoFrame)
        area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        area.setWidget(stack)
        return area

    def show_panels(self, kinds: Sequence[type[Panel]]) -> None:
        """Say which panels are in view."""
        self._current = [self.panels[kind] for kind in kinds]
        for panel in self.panels.values():
            if panel not in self._current:
                panel.set_shown(False)
        for panel in (self.header, *self._current):
            panel.set_shown(not self._closed)

    def sizeHint(self) -> QSize:
        """Ask for the width that the panels are laid out for."""
        return QSize(_WIDTH, 480)

    def event(self, event: QEvent) -> bool:
        """Tell the panels when napari closes the dock, which orphans this widget."""
        if event.type() == QEvent.Type.ParentChange:
            self._closed = self.parentWidget() is None
            self.show_panels([type(panel) for panel in self._current])
        elif event.type() == QEvent.Type.Show:
            window = self.parentWidget()
            while window is not None and not window.inherits("QMainWindow"):
                window = window.parentWidget()
            if window is not None:
                self.session.helper(WindowGuard).watch(window)
        return super().event(event)

    def _follow_theme(self) -> None:
        accent = get_theme(self.session.viewer.theme).current.as_hex()
        self.setStyleSheet(
            f'QPushButton:checked, QPushButton[main="true"]:enabled '
            f"{{ background: {accent}; }}"
            'QPushButton[main="true"] { font-weight: bold; }'
            "QPushButton { padding: 5px 4px; }"
        )


def _start(session: Session) -> None:
    """Set going what lasts as long as the viewer, whichever docks are open."""
    session.helper(ContourLayers)
    session.helper(SavedTracks)
    bind_keys(session)
    session.warm_up(warm_up)
