"""The question before napari closes on unsaved corrections."""

from qtpy.QtCore import QEvent, QObject

from ..model.session import Session
from . import dialogs


class CloseGuard(QObject):
    """An event filter for the main window. It stays when the docks are closed."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session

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
