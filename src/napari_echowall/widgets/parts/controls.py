"""Small controls and layouts, made the same way everywhere."""

from collections.abc import Callable, Mapping
from typing import Any

from napari.layers import Layer
from qtpy.QtCore import Qt, Signal
from qtpy.QtWidgets import (
    QButtonGroup,
    QComboBox,
    QFormLayout,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from ..model.session import Session

SPACING = 5


def text(words: str = "") -> QLabel:
    """Return a label that wraps, and shows file and layer names as plain text."""
    label = QLabel(words)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(True)
    label.setMinimumWidth(1)
    return label


def row(*widgets: QWidget) -> QWidget:
    """Put widgets side by side."""
    return _boxed(QHBoxLayout, widgets)


def column(*widgets: QWidget) -> QWidget:
    """Put widgets one above the other."""
    return _boxed(QVBoxLayout, widgets)


def labelled(fields: Mapping[str, QWidget]) -> QWidget:
    """Put each widget beside its name, which shares its tooltip."""
    box = QWidget()
    layout = QFormLayout(box)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(SPACING)
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for name, field in fields.items():
        label = QLabel(name)
        label.setToolTip(field.toolTip())
        layout.addRow(label, field)
    return box


def drop_down(tooltip: str = "") -> QComboBox:
    """Return a combo box that long entries do not widen."""
    box = QComboBox()
    _keep_narrow(box, tooltip)
    return box


class Fold(QWidget):
    """Widgets folded away behind a title. `toggled` says when it opens or closes."""

    toggled = Signal(bool)

    def __init__(self, title: str, *widgets: QWidget) -> None:
        super().__init__()
        self.title = title
        self.header = QToolButton()
        self.header.setCheckable(True)
        self.header.setStyleSheet("QToolButton { background: none; border: none; }")
        self.body = column(*widgets)
        self.body.layout().setContentsMargins(8, 0, 0, SPACING)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        layout.addWidget(self.header)
        layout.addWidget(self.body)
        self.header.toggled.connect(self._show)
        self._show(False)

    def _show(self, opened: bool) -> None:
        self.header.setText(f"{'▾' if opened else '▸'} {self.title}")
        self.body.setVisible(opened)
        self.toggled.emit(opened)


class Switch(QWidget):
    """A row of buttons of which at most one is down. `chosen` tells of a click."""

    chosen = Signal(object)

    def __init__(self, options: Mapping[Any, tuple[str, str]], across: int = 9) -> None:
        """Take each option's value with its text and tooltip, `across` to a row."""
        super().__init__()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        self._group = QButtonGroup(self)
        self.buttons: dict[Any, QPushButton] = {}
        for value, (title, tooltip) in options.items():
            button = self.buttons[value] = QPushButton(title)
            button.setToolTip(tooltip)
            button.setCheckable(True)
            self._group.addButton(button)
        buttons = list(self.buttons.values())
        for first in range(0, len(buttons), across):
            line = row(*buttons[first : first + across])
            line.layout().setSpacing(2)
            layout.addWidget(line)
        self._group.buttonClicked.connect(self._on_click)

    def value(self) -> Any:
        """Return the option that is down, or None."""
        return next((v for v, b in self.buttons.items() if b.isChecked()), None)

    def set_value(self, value: Any) -> None:
        """Put one option down, or none, without a signal."""
        self._group.setExclusive(False)
        for option, button in self.buttons.items():
            button.setChecked(option == value)
        self._group.setExclusive(True)

    def _on_click(self) -> None:
        self.chosen.emit(self.value())


class LayerChoice(QComboBox):
    """A choice among the viewer's layers that follows the layer list.

    Parameters
    ----------
    accept : callable
        Tells which layers to offer.
    none : str, optional
        The text of a first entry that stands for no layer. Without it the newest
        layer that came with the active loop is chosen until the user picks one.
    """

    changed = Signal()

    def __init__(
        self,
        session: Session,
        accept: Callable[[Layer], bool],
        tooltip: str = "",
        none: str | None = None,
    ) -> None:
        super().__init__()
        _keep_narrow(self, tooltip)
        self._session, self._accept, self._none = session, accept, none
        self._layers: list[Layer | None] = []
        self._case = session.case
        session.layers_changed.connect(self._fill)
        session.case_changed.connect(self._fill)
        self.currentIndexChanged.connect(self._on_index)
        self._fill()

    def layer(self) -> Any:
        """Return the chosen layer, or None."""
        return self._layers[self.currentIndex()] if self.currentIndex() >= 0 else None

    def set_layer(self, layer: Layer | None) -> None:
        """Choose a layer that is on offer, even one added a moment ago."""
        if layer not in self._layers:
            self._fill()
        self.setCurrentIndex(self._layers.index(layer))

    def _on_index(self) -> None:
        self.changed.emit()

    def _fill(self) -> None:
        before = self.layer()
        layers = [a for a in self._session.viewer.layers if self._accept(a)]
        self._layers = [*([None] if self._none else []), *reversed(layers)]
        self.blockSignals(True)
        self.clear()
        self.addItems([self._none if a is None else a.name for a in self._layers])
        # One loop's labels must not stay chosen for the next.
        same_loop, self._case = self._case is self._session.case, self._session.case
        fitting = [a for a in self._layers if a is None or self._session.is_users(a)]
        if before in (self._layers if same_loop else fitting):
            fitting = [before]
        self.setCurrentIndex(self._layers.index(fitting[0]) if fitting else -1)
        self.blockSignals(False)
        if self.layer() is not before:
            self.changed.emit()


def _keep_narrow(box: QComboBox, tooltip: str) -> None:
    box.setToolTip(tooltip)
    box.setSizeAdjustPolicy(
        QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
    )
    box.setMinimumContentsLength(6)
    box.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)


def _boxed(kind: type, widgets: tuple[QWidget, ...]) -> QWidget:
    box = QWidget()
    layout = kind(box)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(SPACING)
    for widget in widgets:
        layout.addWidget(widget)
    return box
