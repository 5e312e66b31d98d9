"""Metrics: the track's agreement with labels, and the comparison of filters."""

from functools import partial
from typing import Any

import pandas as pd
from qtpy.QtWidgets import QSpinBox

import napari_echowall as ew

from ... import io
from ...core.metrics import METRICS
from ...core.track import CAVITY, MYOCARDIUM, Track
from ..model.jobs import Latest
from ..model.session import Session
from ..parts import dialogs
from ..parts.controls import Fold, column, drop_down, labelled, row, text
from ..parts.dock import Dock
from ..parts.labels import LabelsChoice
from ..parts.panel import Panel
from ..parts.table import Table
from ..views.clicks import ClickLayers

_WALLS = {"endo": "Inner wall", "epi": "Outer wall"}
_CSV = {".csv": "Table"}


class MetricsPanel(Panel):
    """Scores that follow every correction, as a summary, a table and a CSV file."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._latest = Latest(self._show_scores, self._show_none)
        self._study_of: Any = None
        self.labels = LabelsChoice(session)
        self.note = text()
        self.summary, self.scores, self.study = Table(6), Table(8), Table(8)
        self.save_button = self.button(
            "Save scores…", self._save, "Save a row for each labelled frame and wall."
        )
        self._results = column(
            self.summary, Fold("Each frame", self.scores), self.save_button
        )
        self.cavity = _value_field(
            "The label of the cavity.", f"{CAVITY}, or the only one"
        )
        self.muscle = _value_field("The label of the myocardium.", str(MYOCARDIUM))
        self.preset = drop_down("S-PDAF as it measures best, or as it was published.")
        self.preset.addItem("default tracker", "default")
        self.preset.addItem("paper's tracker", "paper")
        self.compare_button = self.button(
            "Compare filters",
            self._compare_filters,
            "Despeckle with each filter, track from the clicks on the inner wall, and "
            "score: the paper's Table 1.",
        )
        self.save_study_button = self.button(
            "Save table…", self._save_study, "Save the comparison as CSV."
        )
        self.add(
            labelled({"Labels": self.labels}),
            self.note,
            self._results,
            Fold(
                "Label values",
                labelled({"Cavity": self.cavity, "Myocardium": self.muscle}),
            ),
            row(self.compare_button, self.preset),
            self.study,
            self.save_study_button,
        )
        self.labels.changed.connect(self.refresh_if_shown)
        self.cavity.valueChanged.connect(self.refresh_if_shown)
        self.muscle.valueChanged.connect(self.refresh_if_shown)
        self.scores.row_clicked.connect(self._go_to_row)

    def refresh(self) -> None:
        """Score the track in the background."""
        track = self.session.track
        self.setEnabled(self.session.case is not None)
        if self._study_of is not self.session.cine or self._study_of is None:
            self.study.set_table(None)
            self.save_study_button.hide()
        self._latest.drop()
        if track is None:
            self._show_none("Track the loop, and its scores against labels show here.")
        elif self.labels.layer() is None:
            self._show_none(
                "To score the contours, open labels or paint a Labels layer."
            )
        else:
            self._results.setEnabled(False)
            self._latest.request(
                partial(_score, track, self.labels.labels(), self._values())
            )

    def _values(self) -> dict[str, int | None]:
        return {
            "cavity": self.cavity.value() or None,
            "myocardium": self.muscle.value() or None,
        }

    def _show_none(self, sentence: str) -> None:
        self.note.setText(sentence)
        self.scores.set_table(None)
        self._results.hide()

    def _show_scores(self, result: tuple[pd.DataFrame, pd.DataFrame]) -> None:
        scores, summary = result
        count, left_out = summary[["frames", "key_frames_left_out"]].max()
        note = f"Mean ± SD of {count} labelled frame{'s' * (count != 1)}."
        if left_out:
            note += f" Key frames, which you drew, are left out: {left_out}."
        self.note.setText(note)
        self.scores.set_table(scores)
        self.summary.set_table(_readable(summary) if count else None)
        self._results.setEnabled(True)
        self._results.show()

    def _go_to_row(self, index: int) -> None:
        self.session.frame = int(self.scores.table["frame"].iloc[index])

    def _save(self) -> None:
        self._save_table(self.scores.table, "_scores")

    def _save_study(self) -> None:
        self._save_table(self.study.table, "_filters")

    def _save_table(self, table: pd.DataFrame, ending: str) -> None:
        case = self.session.need_case()
        if path := dialogs.save_path(self, "Save table", case, _CSV, ending):
            io.save_table(table, path, overwrite=True)
            self.session.notify(f"Saved {path.name}.")

    def _compare_filters(self) -> None:
        case, labels = self.session.need_case(), self.labels.labels()
        cine, track, clicks = (
            case.cine,
            case.track,
            self.session.helper(ClickLayers).read(),
        )
        if len(clicks.endo) < 3 and track is not None:
            # One click in the cavity gave no points on the wall, but its track does.
            frame, last = (
                clicks.frame,
                (track.image_shape[0] - 1, track.image_shape[1] - 1),
            )
            points, closed = track.endo[frame, ::7].clip(0, last), track.closed
        else:
            start = clicks.for_spdaf()
            frame, points, closed = start["frame"], start["points"], start["closed"]
        keywords: dict[str, Any] = {
            "preset": self.preset.currentData()
        } | self._values()

        def work(progress: Any) -> pd.DataFrame:
            return ew.compare_filters(
                cine, points, labels, frame, closed, progress=progress, **keywords
            )

        def show(table: pd.DataFrame) -> None:
            self._study_of = cine
            self.study.set_table(table)
            self.save_study_button.show()
            self.refresh_if_shown()

        self.session.run("Comparing filters", work, show)


class MetricsDock(Dock):
    """Score a track against labels."""

    PANELS = (MetricsPanel,)


def _score(track: Track, labels: Any, values: Any) -> tuple[pd.DataFrame, pd.DataFrame]:
    scores = ew.compare(track, labels, **values)
    return scores, ew.summarise(scores)


def _readable(summary: pd.DataFrame) -> pd.DataFrame:
    """Turn the summary on its side, to fit a dock."""
    table = {
        "": [name.format(unit=summary["unit"].iloc[0]) for name in METRICS.values()]
    }
    for _, wall in summary.iterrows():
        table[_WALLS[wall["wall"]]] = [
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
