"""A form for any `Settings` class, made from its declaration."""

import dataclasses
import math
from collections.abc import Collection
from typing import Any

from qtpy.QtCore import Signal
from qtpy.QtWidgets import (
    QCheckBox,
    QDoubleSpinBox,
    QLineEdit,
    QPushButton,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from ...core.settings.base import Description, Settings
from .controls import SPACING, drop_down, labelled

_UNSET = "not set"
_YES_NO: dict[Any, str] = {True: "yes", False: "no"}
_NO_LIMITS = (0, 1_000_000)


class SettingsForm(QWidget):
    """A field for each setting, any presets, and Reset to defaults.

    ``function(..., **form.values())`` applies it; `changed` tells of each edit.
    Settings named in `omit` get no field, and are left out of `values`.
    """

    changed = Signal()

    def __init__(self, settings: type[Settings], omit: Collection[str] = ()) -> None:
        super().__init__()
        self._settings = settings
        items = [item for item in settings.describe() if item.name not in omit]
        self.fields = {item.name: Field(item) for item in items}
        self.preset = drop_down(
            "'default' is what measures best; 'paper' is the method as published."
        )
        self.preset.addItems(list(settings.PRESETS))
        rows = {"Preset": self.preset} if len(settings.PRESETS) > 1 else {}
        for name, field in self.fields.items():
            rows[name.replace("_", " ").capitalize()] = field.widget
            field.signal.connect(self._on_edit)
        self.reset_button = QPushButton("Reset to defaults")
        self.reset_button.setToolTip("Put every setting back to its default.")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(SPACING)
        layout.addWidget(labelled(rows))
        layout.addWidget(self.reset_button)
        self.preset.currentIndexChanged.connect(self._apply_preset)
        self.reset_button.clicked.connect(self.reset)
        self._apply_preset()

    def values(self) -> dict[str, Any]:
        """Return the settings as keywords, with the preset if there is a choice."""
        values = {name: field.value() for name, field in self.fields.items()}
        if len(self._settings.PRESETS) > 1:
            values["preset"] = self.preset.currentText()
        return values

    def set_values(self, values: dict[str, Any]) -> None:
        """Show `values`, without a signal. Names that have no field are passed over."""
        blocked = self.blockSignals(True)
        for name in self.fields.keys() & values.keys():
            self.fields[name].set_value(values[name])
        self.blockSignals(blocked)

    def reset(self) -> None:
        """Put every setting back to its default."""
        self.preset.setCurrentText("default")
        self._apply_preset()

    def _apply_preset(self) -> None:
        preset = self._settings.resolve(self.preset.currentText())
        self.set_values(dataclasses.asdict(preset))
        self.changed.emit()

    def _on_edit(self) -> None:
        self.changed.emit()


class Field:
    """The control for one setting. An optional one has an entry that means None."""

    def __init__(self, item: Description) -> None:
        self._item = item
        self.widget: Any
        if item.choices or (item.kind is bool and item.optional):
            self.widget = drop_down()
            self._options: dict[Any, str] = {None: _UNSET} if item.optional else {}
            self._options |= {c: c for c in item.choices} if item.choices else _YES_NO
            self.widget.addItems(list(self._options.values()))
            self.signal = self.widget.currentIndexChanged
        elif item.kind is bool:
            self.widget = QCheckBox()
            self.signal = self.widget.toggled
        elif item.kind is str:
            self.widget = QLineEdit()
            self.signal = self.widget.editingFinished
        else:
            self.widget = _spin_box(item)
            self.signal = self.widget.valueChanged
        self.widget.setToolTip(item.text)

    def value(self) -> Any:
        """Return the setting's value."""
        widget, item = self.widget, self._item
        if isinstance(widget, QCheckBox):
            return widget.isChecked()
        if isinstance(widget, QLineEdit):
            return widget.text() or (None if item.optional else "")
        if not isinstance(widget, QSpinBox | QDoubleSpinBox):
            return list(self._options)[widget.currentIndex()]
        if item.optional and widget.value() == widget.minimum():
            return None
        return item.kind(max(widget.value(), (item.limits or _NO_LIMITS)[0]))

    def set_value(self, value: Any) -> None:
        """Show a value."""
        widget = self.widget
        if isinstance(widget, QCheckBox):
            widget.setChecked(value)
        elif isinstance(widget, QLineEdit):
            widget.setText(value or "")
        elif isinstance(widget, QSpinBox | QDoubleSpinBox):
            widget.setValue(widget.minimum() if value is None else value)
        else:
            widget.setCurrentIndex(list(self._options).index(value))


def _spin_box(item: Description) -> QSpinBox | QDoubleSpinBox:
    low, high = item.limits or _NO_LIMITS
    box: Any = QSpinBox()
    step: float = 1
    if item.kind is float:
        box = QDoubleSpinBox()
        digits = [
            len(f"{n:.8f}".rstrip("0").split(".")[1]) for n in (low, item.default or 0)
        ]
        step = 10 ** math.floor(math.log10(abs(item.default or high / 10)) - 0.5)
        box.setDecimals(max(*digits, 1 - math.floor(math.log10(step)), 1))
    else:
        low, high = int(low), int(high)
    box.setSingleStep(step)
    box.setRange(low - step if item.optional else low, high)
    box.setSpecialValueText(_UNSET if item.optional else "")
    # A long unit would widen the dock; the tooltip always has it.
    box.setSuffix(f" {item.unit}" if 0 < len(item.unit) <= 6 else "")
    box.setKeyboardTracking(False)
    return box
