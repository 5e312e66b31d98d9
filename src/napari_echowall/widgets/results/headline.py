"""The numbers that stay in sight while the user corrects."""

from functools import partial

from ...core.function.chart import figures
from ...core.function.quantities import QUANTITIES, leading
from .. import colours
from ..model.session import Session
from ..parts.controls import row, text
from ..parts.panel import Panel
from .choices import beat_at
from .measured import Measured

_WIDTH = 150
_PHASES = {"ed": "end-diastole", "es": "end-systole"}


class Headline(Panel):
    """EF or area change, strain, and buttons that go to ED and ES."""

    FOLLOWS_TRACK = False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._measured = measured = session.service(Measured)
        self.setFixedWidth(_WIDTH)
        self.names, self.values = [text(), text()], [text(), text()]
        for name, value in zip(self.names, self.values, strict=True):
            value.setStyleSheet("font-size: 15pt; font-weight: bold;")
            name.setWordWrap(False)
            self.add(name, value)
        self.doubt = text()
        self.doubt.setStyleSheet(f"color: {colours.WEAK};")
        self.buttons = {
            phase: self.button(
                phase.upper(),
                partial(measured.go_to, phase),
                f"Go to {name}; again for the next beat's.",
            )
            for phase, name in _PHASES.items()
        }
        self.add(self.doubt)
        self.layout().setSpacing(0)
        self.layout().addStretch()
        self.add(row(*self.buttons.values()))
        measured.changed.connect(self.refresh_if_shown)
        session.tracks.concealment_changed.connect(self.refresh_if_shown)
        session.canvas.frame_changed.connect(self._show_phases)

    def refresh(self) -> None:
        """Show the means over the beats."""
        result = None if self.session.tracks.concealed else self._measured.result
        means = {} if result is None else result.means
        columns = leading(means)
        for name, value, column in zip(self.names, self.values, columns, strict=True):
            label = QUANTITIES[column].label if column else ""
            name.setText("Area change" if column == "fac_pct" else label)
            value.setText(f"{figures(means[column])} %" if column else "")
        doubt = ""
        if result is not None:
            doubt = "Doubtful" * result.doubtful or "No beat" * result.beats.empty
            doubt = doubt or "Confirm under Measure" * bool(result.unconfirmed)
        self.doubt.setText(doubt)
        self.setToolTip("" if result is None else "\n".join(result.notes))
        self._show_phases()

    def _show_phases(self) -> None:
        result = self._measured.result
        for phase, button in self.buttons.items():
            button.setEnabled(result is not None and not result.beats.empty)
            frame = ""
            if result is not None and button.isEnabled():
                beat = beat_at(result.beats, self.session.canvas.frame)
                frame = f" {result.beats[f'{phase}_frame'].iat[beat]}"
            button.setText(phase.upper() + frame)
