"""Measure: what only the user can say of a loop. The wide dock shows the results."""

from functools import partial

import numpy as np

from ...core.function.measurement import choices as choices_of
from ...core.settings.measure import BEAT_CHOICES, MeasureSettings
from ..model.session import Session
from ..parts import saving
from ..parts.controls import Fold, column, labelled, row, steady, text
from ..parts.form import SettingsForm
from ..parts.labels import LabelsChoice
from ..parts.panel import Panel
from ..parts.pick import Pick
from ..parts.rate import RateField
from ..results import choices
from ..results.dock import ResultsDock
from ..results.marks import CaliperLayer, LineLayer
from ..results.measured import Measured

_FIRST = {"view", "species", "mirrored"}
_DRAWN = {"m_mode_line", "calipers"}


class MeasurePanel(Panel):
    """The view, the beats, lines and labels; and saving tables and reports."""

    SHOWS_RESULTS = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.measured = measured = session.service(Measured)
        rest = {item.name for item in MeasureSettings.describe()} - _FIRST
        self.form = SettingsForm(MeasureSettings, omit=rest, resets=False)
        self.more = SettingsForm(MeasureSettings, omit=_FIRST | _DRAWN)
        self.labels = LabelsChoice(session, eager=False)
        line = session.service(LineLayer)
        self._line_buttons = [
            self.button(
                "Draw line",
                line.draw_anew,
                "Measure wall and cavity along a line that you drag, or along the one "
                "in the Shapes layer that is selected.",
            ),
            self.button(
                "Standard line",
                line.use_standard,
                "The usual one of a parasternal view.",
            ),
        ]
        caliper = self.button(
            "Caliper", session.service(CaliperLayer).draw_another, "Read a distance."
        )
        self.leave_out = self.button(
            "Leave out", measured.toggle_beat, "Leave the beat shown out of the means."
        )
        self.leave_out.setCheckable(True)
        self.rv_button = self.button(
            "RV insertion…",
            self._ask_for_rv_insertion,
            "Name a short axis's segments from where the right ventricle's front wall "
            "meets the septum.",
        )
        self._beat_buttons = row(
            *(
                self.button(
                    f"{phase.upper()} here",
                    partial(measured.place, phase),
                    f"Move the nearest {name} to the frame shown.",
                )
                for phase, name in (("ed", "end-diastole"), ("es", "end-systole"))
            ),
            self.leave_out,
            self.button("Reset", self._reset_beats, "Use every beat, as it was found."),
        )
        self.note = text()
        self.confirm_button = self.button(
            "Confirm", self._confirm, "Measure with this scale and timing even so."
        )
        self._choices = column(
            self.form,
            self._beat_buttons,
            self.extra(labelled({"Lay over": self.labels})),
            row(
                self.rv_button,
                self.button("Save table…", self._save_table, "The table, as CSV."),
                self.button("Report…", self._save_report, "One HTML page of results."),
            ),
            self.extra(Fold("More choices", self.more)),
        )
        rate = RateField(session, only_if_needed=True)
        self.add(row(*self._line_buttons, caliper))
        self.add(steady(self._choices), rate, self.note, self.confirm_button)
        for form in (self.form, self.more):
            form.changed.connect(self.guarded(partial(self._apply, form)))
        self.labels.changed.connect(self.guarded(self._lay_over))
        measured.changed.connect(self.refresh_if_shown)
        session.canvas.frame_changed.connect(self._show_beat)

    def refresh(self) -> None:
        """Show the track's choices, and what the measurement remarks on."""
        track, result = self.session.track, self.measured.result
        self._choices.setVisible(track is not None)
        self.confirm_button.setVisible(result is not None and bool(result.unconfirmed))
        notes = [self.measured.remark]
        if result is not None:
            notes += [*result.unconfirmed.values(), *result.notes]
            self._beat_buttons.setEnabled(not result.beats.empty)
        self.note.setText("\n".join(filter(None, dict.fromkeys(notes))))
        if track is not None:
            for form in (self.form, self.more):
                form.set_values(choices_of(track).as_dict())
            self.rv_button.setEnabled(track.closed and track.chamber == "lv")
        for button in self._line_buttons:
            button.setEnabled(track is not None and track.chamber == "lv")
        self._show_beat()

    def _show_beat(self) -> None:
        result = self.measured.result
        if self.shown and result is not None and not result.beats.empty:
            beat = choices.beat_at(result.beats, self.session.canvas.frame)
            self.leave_out.setChecked(not result.beats["included"].iat[beat])

    def _labels(self) -> object:
        return None if self.labels.layer() is None else self.labels.labels()

    def _lay_over(self) -> None:
        self.measured.lay_over(self._labels())

    def _apply(self, form: SettingsForm) -> None:
        self.measured.choose(form.values())

    def _confirm(self) -> None:
        self.measured.choose(dict.fromkeys(self.measured.current().unconfirmed, True))

    def _reset_beats(self) -> None:
        self.measured.choose(dict.fromkeys(BEAT_CHOICES))

    def _ask_for_rv_insertion(self) -> None:
        def place(start: np.ndarray, end: np.ndarray) -> None:
            frame = self.session.canvas.frame
            changes = {"rv_insertion": end.round(1), "rv_insertion_frame": frame}
            self.measured.choose(changes)

        prompt = "Click where the right ventricle's front wall meets the septum."
        self.session.service(Pick).ask(prompt, place)

    def _save_table(self) -> None:
        page, table = self.session.service(ResultsDock).table_to_save()
        saving.save_table(self, self.session, page, table)

    def _save_report(self) -> None:
        saving.save_report(self, self.session, self._labels())
