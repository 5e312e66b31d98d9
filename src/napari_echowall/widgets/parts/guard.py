"""Guards against accidents."""

from qtpy.QtCore import QEvent, QObject
from qtpy.QtWidgets import QMainWindow, QOpenGLWidget

from ..model.session import Session
from . import dialogs


class WindowGuard(QObject):
    """Protects the session's work from the main window, even with no dock open."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._canvas: QOpenGLWidget | None = None
        session.viewer.layers.events.removing.connect(self._before_removal)

    def watch(self, window: QMainWindow) -> None:
        """Start guarding the viewer's window."""
        window.installEventFilter(self)
        self._canvas = window.centralWidget().findChild(QOpenGLWidget)

    def _before_removal(self) -> None:
        # napari frees a layer's OpenGL objects in whichever context is current. If
        # that is Qt's own, Mesa can crash at a later draw.
        if self._canvas is not None:
            self._canvas.makeCurrent()

    def eventFilter(self, window: QObject, event: QEvent) -> bool:
        """Ask before the user closes the window; a script's ``close()`` goes ahead."""
        if event.type() != QEvent.Type.Close:
            return False
        session = self._session
        # Viewer.close empties the layer list first, which the user's close does not.
        if event.spontaneous() or (
            session.viewer is not None and session.viewer.layers
        ):
            for case in session.cases:
                if not dialogs.may_discard(window, case, "Close napari"):
                    event.ignore()
                    return True
        else:
            session.cancel()
        return False


class WheelGuard(QObject):
    """Keeps scrolling a dock from changing the scale or a setting under the pointer."""

    def eventFilter(self, field: QObject, event: QEvent) -> bool:
        """Pass the wheel on to the scroll area, unless the field has the focus."""
        if event.type() == QEvent.Type.Wheel and not field.hasFocus():
            event.ignore()
            return True
        return False
