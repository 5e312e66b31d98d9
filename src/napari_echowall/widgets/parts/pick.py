"""One click or one drag on the image, whichever layer is selected."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ..model.canvas import pixel_at
from ..model.session import Session


class Pick:
    """Waits for the user's next press on the canvas.

    ``then(start, end)`` gets the (row, col) of the press and of the release, and
    ``dragging(start, end)`` the same on the way. A change of loop calls it off.
    """

    def __init__(
        self,
        session: Session,
        prompt: str,
        then: Callable[[np.ndarray, np.ndarray], Any],
        dragging: Callable[[np.ndarray, np.ndarray], Any] | None = None,
    ) -> None:
        session.need_case()
        self.call_off(session)
        self._session, self._then, self._dragging = session, then, dragging
        viewer = session.viewer
        # With no layer selected, the press neither adds a point nor moves a handle.
        self._selected = viewer.layers.selection.active
        viewer.layers.selection.clear()
        viewer.scene.camera.mouse_pan = False
        viewer.cursor.style = "cross"
        viewer.mouse_drag_callbacks.append(self._on_press)
        session.helpers[Pick] = self
        session.case_changed.connect(self.stop)
        session.notify(prompt)

    @classmethod
    def call_off(cls, session: Session) -> None:
        """Stop any pick that is waiting."""
        if (waiting := session.helpers.get(cls)) is not None:
            waiting.stop()

    def stop(self) -> None:
        """Stop waiting, and give the canvas back."""
        session, viewer = self._session, self._session.viewer
        if session.helpers.get(Pick) is not self:
            return
        del session.helpers[Pick]
        session.case_changed.disconnect(self.stop)
        viewer.mouse_drag_callbacks.remove(self._on_press)
        viewer.scene.camera.mouse_pan = True
        viewer.cursor.style = "standard"
        if not viewer.layers.selection and self._selected in viewer.layers:
            with session.rearranging():
                viewer.layers.selection.active = self._selected
        session.notify("")

    def _on_press(self, viewer: Any, event: Any) -> Iterator[None]:
        def pixel() -> np.ndarray:
            return pixel_at(viewer, self._session.need_case().layer, event.position)

        start = pixel()
        yield
        while event.type == "mouse_move":
            if self._dragging is not None:
                self._dragging(start, pixel())
            yield
        self.stop()
        with self._session.reporting():
            self._then(start, pixel())
