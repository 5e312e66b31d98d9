"""The base of every step of the job."""

from collections.abc import Callable
from typing import Any, ClassVar

from napari.utils.theme import get_theme
from qtpy.QtWidgets import QPushButton, QWidget

from ..model.session import Session
from .controls import fill


class Panel(QWidget):
    """One step of the job, which any dock can hold.

    A subclass builds its controls with `add` and `button`, and overrides `refresh`
    to show the session's state.
    """

    SHOWS_RESULTS: ClassVar[bool] = False
    """Whether the wide dock should be open beside this panel."""
    FOLLOWS_TRACK: ClassVar[bool] = True
    """Whether each change of the track refreshes it."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._shown = False
        self._extras: list[QWidget] = []
        fill(self)
        if self.FOLLOWS_TRACK:
            session.tracks.changed.connect(self.refresh_if_shown)

    @property
    def shown(self) -> bool:
        """Whether the panel is in an open dock, and on its current page."""
        return self._shown

    def set_shown(self, shown: bool) -> None:
        """Bring the panel into view or out of it. Its dock calls this."""
        was, self._shown = self._shown, shown
        if shown and not was:
            self.refresh_if_shown()
        elif was and not shown:
            self.leave()

    def refresh(self) -> None:
        """Show the session's loop and track, either of which may be None.

        It is called when the panel comes into view, and while it is in view after
        each change of the loop or the track. A refusal raised here is shown.
        """

    def leave(self) -> None:
        """Take any previews off the canvas, since the panel went out of view."""

    def refresh_if_shown(self) -> None:
        """Call `refresh`, unless the panel is out of view. Connect controls to this."""
        if self.shown:
            with self.session.messages.reporting():
                self.refresh()

    def add(self, *widgets: QWidget) -> None:
        """Append widgets to the panel, top to bottom."""
        for widget in widgets:
            self.layout().addWidget(widget)

    def extra(self, widget: QWidget) -> QWidget:
        """Mark a widget as one that `make_compact` leaves out, and return it."""
        self._extras.append(widget)
        return widget

    def make_compact(self) -> None:
        """Show only what reviewing a study needs."""
        for widget in self._extras:
            widget.hide()

    def button(
        self, title: str, action: Callable[[], Any], tooltip: str, *, main: bool = False
    ) -> QPushButton:
        """Return a button whose refusals are shown. `main` marks the way forward."""
        button = QPushButton(title)
        button.setToolTip(tooltip)
        button.setProperty("main", main)
        button.clicked.connect(self.guarded(action))
        return button

    def guarded(self, action: Callable[[], Any]) -> Callable[..., None]:
        """Return a slot that calls ``action()`` and shows any refusal."""

        def slot(*signalled: Any) -> None:
            with self.session.messages.reporting():
                action()

        return slot


def mark_main(button: QPushButton, main: bool) -> None:
    """Mark a button as the way forward, or no longer."""
    if button.property("main") != main:
        button.setProperty("main", main)
        button.style().polish(button)


def style_buttons(dock: QWidget, session: Session) -> None:
    """Give a dock's chosen and main buttons the theme's accent."""
    accent = get_theme(session.viewer.theme).current.as_hex()
    dock.setStyleSheet(
        f'QPushButton:checked, QPushButton[main="true"]:enabled '
        f"{{ background: {accent}; }}"
        'QPushButton[main="true"] { font-weight: bold; }'
        "QPushButton { padding: 5px 4px; }"
    )
