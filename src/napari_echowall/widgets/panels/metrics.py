"""Metrics: the track's agreement with labels, and the comparison of filters."""

from functools import partial
from typing import Any

import pandas as pd
from qtpy.QtWidgets import QCheckBox, QSpinBox

import napari_echowall as ew

from ...core.metrics import METRICS
from ...core.track import CAVITY, MYOCARDIUM, Track
from ..model.jobs import Latest
from ..model.session import Session
from ..parts import saving
from ..parts.controls import Fold, drop_down, labelled, row, text
from ..parts.labels import LabelsChoice
from ..parts.panel import Panel
from ..results.dock import ResultsDock
from ..views.clicks import ClickLayers, wall_points
from ..words import title


class MetricsPanel(Panel):
    """Scores that follow every correction, as a summary, a table and a CSV file."""

    SHOWS_RESULTS = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._latest = Latest(self._show_scores, self._show_none)
        self._filters_of: Any = None
        self.labels = LabelsChoice(session)
        self._wide = session.service(ResultsDock)
        self.scores: pd.DataFrame | None = None
        self.filters: pd.DataFrame | None = None
        self.new_button = self.button(
            "New labels", self.labels.new_layer, "Make an empty layer to trace in."
        )
        self.conceal = QCheckBox("Hide our contours")
        self.conceal.setToolTip("Trace without seeing the track or its numbers.")
        self.note = text()
        self.each_frame = QCheckBox("Scores of each frame")
        self.each_frame.setToolTip("Show a row for each frame, not their means.")
        self.save_button = self.button(
            "Save scores…", self._save, "Save a row for each labelled frame and wall."
        )
        self.cavity = _value_field(
            "The label of the cavity.", f"{CAVITY}, or the only one"
        )
        self.muscle = _value_field("The label of the myocardium.", str(MYOCARDIUM))
        self.preset = drop_down(
            "S-PDAF as it measures best, or as reconstructed from its paper."
        )
        self.preset.addItem("default tracker", "default")
        self.preset.addItem("paper's tracker", "paper")
        self.compare_button = self.button(
            "Compare filters",
            self._compare_filters,
            "Despeckle with each filter, track from the clicks on the inner wall, and "
            "score: the paper's Table 1.",
        )
        self.save_filters_button = self.button(
            "Save comparison…", self._save_filters, "Save the comparison as CSV."
        )
        self.add(
            labelled({"Labels": self.labels}),
            row(self.new_button, self.conceal),
            self.each_frame,
            row(self.compare_button, self.preset),
            row(self.save_button, self.save_filters_button),
            Fold(
                "Label values",
                labelled({"Cavity": self.cavity, "Myocardium": self.muscle}),
            ),
            self.note,
        )
        self.each_frame.toggled.connect(self.refresh_if_shown)
        self.labels.changed.connect(self.refresh_if_shown)
        self.cavity.valueChanged.connect(self.refresh_if_shown)
        self.muscle.valueChanged.connect(self.refresh_if_shown)
        self.conceal.clicked.connect(session.tracks.conceal)
        session.tracks.concealment_changed.connect(self.refresh_if_shown)

    def refresh(self) -> None:
        """Score the track in the background."""
        track = self.session.track
        self.setEnabled(self.session.case is not None)
        if self._filters_of is not self.session.cine or self._filters_of is None:
            self.filters = self._filters_of = None
        self._wide.offer("filters", self.filters)
        self.save_filters_button.setEnabled(self.filters is not None)
        self.conceal.setChecked(self.session.tracks.concealed)
        self._latest.drop()
        if track is None:
            self._show_none("Track the loop, and its scores against labels show here.")
        elif self.labels.layer() is None:
            self._show_none("To score the contours, open labels or press New labels.")
        elif self.session.tracks.concealed:
            self._show_none("The scores show when the contours do.")
        else:
            self.save_button.setEnabled(False)
            self._latest.request(
                partial(_score, track, self.labels.labels(), self._values())
            )

    def leave(self) -> None:
        """Take the scores out of the wide dock, since they no longer follow."""
        self._latest.drop()
        self._show_none("")

    def _values(self) -> dict[str, int | None]:
        return {
            "cavity": self.cavity.value() or None,
            "myocardium": self.muscle.value() or None,
        }

    def _show_none(self, sentence: str) -> None:
        self.note.setText(sentence)
        self.scores = None
        self._wide.offer("scores", None)
        self.save_button.setEnabled(False)

    def _show_scores(self, result: tuple[pd.DataFrame, pd.DataFrame]) -> None:
        scores, summary = result
        count, left_out = summary[["frames", "key_frames_left_out"]].max()
        note = f"Mean ± SD of {count} labelled frame{'s' * (count != 1)}."
        if left_out:
            note += f" Key frames, which you drew, are left out: {left_out}."
        self.note.setText(note)
        shown = scores.assign(wall=scores["wall"].map(title)).rename(columns=title)
        if count and not self.each_frame.isChecked():
            shown = _readable(summary)
        self._wide.offer("scores", shown, turn=self.scores is None)
        self.scores = scores
        self.save_button.setEnabled(True)

    def _save(self) -> None:
        saving.save_table(self, self.session, "scores", self.scores)

    def _save_filters(self) -> None:
        saving.save_table(self, self.session, "filters", self.filters)

    def _compare_filters(self) -> None:
        case, labels = self.session.cases.need_active(), self.labels.labels()
        cine, track = case.cine, case.track
        start = self.session.service(ClickLayers).read()
        frame, points, closed = start.frame, start.endo_points, start.closed
        if wall_points(start) < 3:
            if track is None:
                raise ew.EchowallError("Track the loop, or click on its inner wall.")
            # One click in the cavity gave no points on the wall, but its track does.
            last = track.image_shape[0] - 1, track.image_shape[1] - 1
            points, closed = track.endo[frame, ::7].clip(0, last), track.closed
        keywords: dict[str, Any] = {
            "preset": self.preset.currentData()
        } | self._values()

        def work(progress: Any) -> pd.DataFrame:
            return ew.compare_filters(
                cine, points, labels, frame, closed, progress=progress, **keywords
            )

        def show(table: pd.DataFrame) -> None:
            self._filters_of = cine
            self.filters = table
            if case is self.session.case:
                self._wide.offer("filters", table, turn=True)
            self.refresh_if_shown()

        self.session.jobs.run("Comparing filters", work, show)


def _score(track: Track, labels: Any, values: Any) -> tuple[pd.DataFrame, pd.DataFrame]:
    scores = ew.compare(track, labels, **values)
    return scores, ew.summarise(scores)


def _readable(summary: pd.DataFrame) -> pd.DataFrame:
    """Turn the summary on its side."""
    table = {
        "": [name.format(unit=summary["unit"].iloc[0]) for name in METRICS.values()]
    }
    for _, wall in summary.iterrows():
        table[title(wall["wall"])] = [
            _mean_and_sd(wall[score], wall[f"{score}_sd"]) for score in METRICS
        ]
    return pd.DataFrame(table)


def _mean_and_sd(mean: float, sd: float) -> str:
    digits = 3 if mean < 1 else 2 if mean < 10 else 1
    return f"{mean:.{digits}f}" + ("" if pd.isna(sd) else f" ± {sd:.{digits}f}")


def _value_field(tooltip: str, usual: str) -> QSpinBox:
    field = QSpinBox()
    field.setRange(0, 65535)
    field.setSpecialValueText(usual)
    field.setKeyboardTracking(False)
    field.setToolTip(tooltip)
    return field
