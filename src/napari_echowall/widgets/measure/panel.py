"""Measure: heart function that follows every correction and every choice."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from qtpy.QtWidgets import QCheckBox, QComboBox, QPushButton

import napari_echowall as ew

from ... import io
from ...core.function import Measurement
from ...core.function.chart import segment_patches
from ...core.function.curves import Curve, curves, measure_labels, segment_quantities
from ...core.settings.measure import BEAT_CHOICES, MeasureSettings
from ...core.track import Track
from ..model.jobs import Latest
from ..model.session import Session
from ..parts import dialogs
from ..parts.controls import Fold, Switch, column, drop_down, labelled, row, text
from ..parts.form import SettingsForm
from ..parts.labels import LabelsChoice
from ..parts.panel import Panel
from ..parts.pick import Pick
from ..parts.rate import RateField
from ..parts.table import Table
from . import choices, tables
from .curve_plot import BEATS_IN_VIEW, CurvePlot
from .segment_chart import SEGMENTS, SegmentChart, draw_segments

_NAME_WIDTH = 140


class MeasurePanel(Panel):
    """Curves tied to the time slider, the segment chart, the tables and their export.

    Every choice is an undoable edit of the track's `analysis`, so it is saved with it.
    """

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.result: Measurement | None = None
        self._measured: Track | None = None
        self._biplane: Measurement | None = None
        self._labelled: dict[str, Curve] = {}
        self._labelled_for: Any = None
        self._latest = Latest(self._show, self._show_nothing)
        self._latest_labels = Latest(self._show_labelled, session.refuse)
        self.note = text()
        self.form = SettingsForm(MeasureSettings)
        self.labels = LabelsChoice(session, none="none")
        self.other_view = drop_down("Another tracked apical loop, for biplane volumes.")
        self._other_view_row = labelled({"Second view": self.other_view})
        self._results = column(*self._build_curves(), *self._build_tables())
        self._choices = column(
            Fold("Species, view and more", self.form),
            labelled({"Lay over": self.labels}),
            self._other_view_row,
            row(
                self.button(
                    "Save table…", self._save_table, "The table shown, as CSV."
                ),
                self.button("Report…", self._save_report, "One HTML page of results."),
            ),
        )
        rate = RateField(session, only_if_needed=True)
        for button in self._results.findChildren(QPushButton):
            button.setMinimumWidth(1)  # Four in a row must fit beside a scroll bar.
        self.add(rate, self._results, self.note, self._choices)
        self.form.changed.connect(
            self.guarded(lambda: self._choose(self.form.values()))
        )
        self.labels.changed.connect(self._on_labels)
        self.other_view.activated.connect(self.refresh_if_shown)
        session.frame_changed.connect(self._on_frame)
        session.layers_changed.connect(self._offer_other_views)

    def _build_curves(self) -> list[Any]:
        self.curve = drop_down("What to plot against the frame number.")
        self.by_segment = QCheckBox("Segments")
        self.by_segment.setToolTip("Plot each segment too, in its colour on the chart.")
        self.all_beats = QCheckBox("All")
        self.all_beats.setToolTip("Plot the whole loop, not a few beats at a time.")
        self.plot = CurvePlot(self.session)
        self.leave_out = self.button(
            "Leave out", self._toggle_beat, "Leave the beat shown out of the means."
        )
        self.leave_out.setCheckable(True)
        self._beat_buttons = row(
            *(
                self.button(
                    f"{phase.upper()} here",
                    partial(self._place, phase),
                    f"Move the nearest {name} to the frame shown.",
                )
                for phase, name in (("ed", "end-diastole"), ("es", "end-systole"))
            ),
            self.leave_out,
            self.button("Reset", self._reset_beats, "Use every beat, as it was found."),
        )
        for signal in (
            self.curve.activated,
            self.by_segment.toggled,
            self.all_beats.toggled,
        ):
            signal.connect(self._draw_curve)
        self.plot.mark_moved.connect(self._on_mark_moved)
        return [
            row(self.curve, self.by_segment, self.all_beats),
            self.plot,
            self._beat_buttons,
        ]

    def _build_tables(self) -> list[Any]:
        self.pages = Switch(tables.PAGES)
        self.pages.set_value("summary")
        self.table = Table(8)
        self.chart = SegmentChart()
        self.charted = drop_down("What the chart shows.")
        self.rv_button = self.button(
            "RV insertion…",
            self._ask_for_rv_insertion,
            "Name the segments from where the right ventricle's front wall meets the "
            "septum.",
        )
        self._chart_part = column(row(self.charted, self.rv_button), self.chart)
        self.pages.chosen.connect(self._draw_tables)
        self.charted.activated.connect(self._draw_tables)
        self.table.row_clicked.connect(self._go_to_row)
        return [self.pages, self._chart_part, self.table]

    def refresh(self) -> None:
        """Measure the track in the background."""
        track = self.session.track
        self._choices.setVisible(track is not None)
        if track is None:
            self._latest.drop()
            self._show_nothing("Track the loop, and its measurements show here.")
            return
        self._offer_other_views()
        self._latest.request(partial(_measure, track, self._other_track()))
        self.form.set_values(MeasureSettings.resolve(**track.analysis).as_dict())
        self._measure_labels(track)

    def leave(self) -> None:
        """Drop any result on its way, and take the segments off the loop."""
        self._latest.drop()
        self._remove_segments()

    def _remove_segments(self) -> None:
        for case in self.session.cases:
            self.session.remove_layer(SEGMENTS, case)

    # Showing

    def _show_nothing(self, sentence: str) -> None:
        self.result = self._measured = None
        self.note.setText(sentence)
        self._results.hide()
        self._remove_segments()

    def _show(self, measured: tuple[Track, Measurement, Measurement | None]) -> None:
        self._measured, result, self._biplane = measured
        self.result = result
        _offer(self.curve, {c: v.quantity.title for c, v in curves(result).items()})
        _offer(self.charted, {q.column: q.title for q in segment_quantities(result)})
        self.all_beats.setVisible(len(result.beats) > BEATS_IN_VIEW)
        self._beat_buttons.setVisible(not result.beats.empty)
        self.rv_button.setVisible(self._measured.closed)
        notes = [*result.notes, *(self._biplane.notes if self._biplane else ())]
        if not result.beats["reliable"].all():
            notes.insert(0, "Red beats have low confidence; ? marks means with any.")
        self.note.setText("\n".join(notes))
        if result.beats.empty and self.pages.value() == "summary":
            self.pages.set_value("frames")
        self._results.show()
        self._draw_curve()
        self._draw_tables()

    def _show_labelled(self, result: Measurement) -> None:
        self._labelled = curves(result)
        self._draw_curve()

    def _draw_curve(self) -> None:
        if self.result is None:
            return
        name = self.curve.currentData()
        curve, theirs = curves(self.result)[name], self._labelled.get(name)
        self.by_segment.setEnabled(curve.segments is not None)
        self.plot.show_curve(
            curve if self.by_segment.isChecked() else curve._replace(segments=None),
            self.result.frames,
            self.result.beats,
            None if theirs is None else theirs.whole,
            self.all_beats.isChecked(),
        )

    def _draw_tables(self) -> None:
        if self.result is None or self._measured is None:
            return
        page, charted = self.pages.value(), self.charted.currentData()
        self.table.set_table(tables.shown(self.result, page, self._biplane, charted))
        # Long names must not push the values out of view.
        self.table.setColumnWidth(0, min(self.table.columnWidth(0), _NAME_WIDTH))
        self._chart_part.setVisible(page == "segments")
        if page == "segments":
            self.chart.set_patches(
                segment_patches(self._measured, self.result, charted)
            )
        else:
            self._remove_segments()
        self._on_frame()

    def _on_frame(self) -> None:
        result, track = self.result, self.session.track
        if (
            not self.shown
            or result is None
            or track is None
            or track is not self._measured
        ):
            return
        if not result.beats.empty:
            beat = choices.beat_at(result.beats, self.session.frame)
            self.leave_out.setChecked(not result.beats["included"].iat[beat])
        if self.pages.value() == "segments" and result.division is not None:
            draw_segments(self.session, track, result.division)

    def _go_to_row(self, index: int) -> None:
        for name in ("ED frame", "Frame"):
            if name in self.table.table:
                self.session.frame = int(self.table.table[name].iat[index])

    # Labels, and the second view

    def _on_labels(self) -> None:
        self._labelled_for = None
        self.refresh_if_shown()

    def _measure_labels(self, track: Track) -> None:
        # Corrections leave the labels' curves as they are, and tracing them is slow.
        wanted = self.session.cine, track.closed, track.analysis
        if wanted != self._labelled_for:
            self._labelled_for, self._labelled = wanted, {}
            self._latest_labels.drop()
            if self.labels.layer() is not None:
                work = partial(measure_labels, self.labels.labels(), track)
                self._latest_labels.request(work)

    def _offer_other_views(self) -> None:
        session = self.session
        apical = [
            c for c in session.cases if c.track is not None and not c.track.closed
        ]
        others = [c for c in apical if c is not session.case and session.case in apical]
        _offer(self.other_view, {None: "none"} | {id(c): c.name for c in others})
        self._other_view_row.setVisible(bool(others))

    def _other_track(self) -> Track | None:
        chosen = self.other_view.currentData()
        return next((c.track for c in self.session.cases if id(c) == chosen), None)

    # The user's choices

    def _choose(self, changes: Mapping[str, Any]) -> None:
        track = self.session.need_track()
        try:
            chosen = choices.with_choices(track, **changes)
            if chosen.analysis != track.analysis:
                self.session.edit(chosen)
        finally:
            # A refused or fruitless gesture must not stay on the screen.
            self.refresh_if_shown()

    def _current(self) -> Measurement:
        if self.result is None or self._measured is not self.session.track:
            return ew.measure(self.session.need_track())
        return self.result

    def _on_mark_moved(self, index: int, frame: int) -> None:
        with self.session.reporting():
            result = self._current()
            if frame != choices.marks(result.beats)[index][0]:
                self._choose(choices.moved(result, index, frame))

    def _place(self, phase: str) -> None:
        frame, marks = self.session.frame, choices.marks(self._current().beats)
        gaps = [abs(at - frame) if kind == phase else np.inf for at, kind in marks]
        self._on_mark_moved(int(np.argmin(gaps)), frame)

    def _toggle_beat(self) -> None:
        self._choose(choices.toggled(self._current().beats, self.session.frame))

    def _reset_beats(self) -> None:
        self._choose(dict.fromkeys(BEAT_CHOICES))

    def _ask_for_rv_insertion(self) -> None:
        def place(start: np.ndarray, end: np.ndarray) -> None:
            frame = self.session.frame
            self._choose({"rv_insertion": end.round(1), "rv_insertion_frame": frame})

        prompt = "Click where the right ventricle's front wall meets the septum."
        Pick(self.session, prompt, place)

    # Export

    def _save_table(self) -> None:
        page, case = self.pages.value(), self.session.need_case()
        table = tables.saved(self._current(), page, self._biplane)
        if path := dialogs.save_path(
            self, "Save table", case, {".csv": "Table"}, f"_{page}"
        ):
            io.save_table(table, path, overwrite=True)
            self.session.notify(f"Saved {path.name}.")

    def _save_report(self) -> None:
        session, case = self.session, self.session.need_case()
        labels = None if self.labels.layer() is None else self.labels.labels()
        write = partial(
            ew.write_report, track=session.need_track(), cine=case.cine, labels=labels
        )
        if path := dialogs.save_path(
            self, "Save report", case, {".html": "Web page"}, "_report"
        ):
            session.run(
                "Saving",
                lambda progress: write(path, overwrite=True),
                lambda nothing: session.notify(f"Saved {path.name}."),
            )


def _measure(
    track: Track, other: Track | None
) -> tuple[Track, Measurement, Measurement | None]:
    biplane = None if other is None else ew.measure_biplane(track, other)
    return track, ew.measure(track), biplane


def _offer(box: QComboBox, entries: Mapping[Any, str]) -> None:
    """Fill a drop-down with values and their text, keeping its choice if it can."""
    chosen = box.currentData()
    box.clear()
    for value, title in entries.items():
        box.addItem(title, value)
    box.setCurrentIndex(list(entries).index(chosen) if chosen in entries else 0)
