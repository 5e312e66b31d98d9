"""Export: the track, everything made from it, and a row in a study table."""

import dataclasses
from pathlib import Path
from typing import Any

from qtpy.QtWidgets import QLineEdit

import napari_echowall as ew

from ... import io
from ...core.lazy import LazyFrames
from ..model.case import Case
from ..model.finding import TRACK_SUFFIX
from ..model.session import Session
from ..parts import dialogs, saving
from ..parts.controls import Fold, labelled, row, text
from ..parts.panel import Panel

_VOLUMES = {".tif": "TIFF", ".nii.gz": "NIfTI", ".nii": "Uncompressed NIfTI"}
_LABELS = _VOLUMES | {".seg.nrrd": "3D Slicer segmentation"}
_FILMS = {".mp4": "MP4 video", ".gif": "GIF"}
_STUDY_COLUMNS = {
    "subject": "Two apical views of one subject and visit give biplane volumes.",
    "visit": "Any text, such as 'baseline'.",
    "reader": "Who corrected the contours.",
}


class ExportPanel(Panel):
    """A button for each kind of file. Writing happens in the background."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.state = text(lines=1)
        buttons = {
            "track": (
                "Save track…",
                self._save_track,
                "Ctrl+S saves to the same file.",
            ),
            "report": ("Report…", self._save_report, "One HTML page of results."),
            "film": ("Film…", self._save_film, "The loop with its walls: MP4 or GIF."),
            "contours": ("Contours…", self._save_contours, "Every point, as CSV."),
            "labels": ("Labels…", self._save_labels, "TIFF, NIfTI, or for 3D Slicer."),
            "loop": ("Loop…", self._save_loop, "As trimmed and calibrated here."),
            "despeckled": ("Despeckled loop…", self._save_despeckled, "TIFF or NIfTI."),
            "study": ("Add to a study table…", self._add_to_study, "A new or old CSV."),
        }
        self.buttons = {
            name: self.button(*parts, main=name == "track")
            for name, parts in buttons.items()
        }
        self.columns = {name: QLineEdit() for name in _STUDY_COLUMNS}
        for name, field in self.columns.items():
            field.setToolTip(_STUDY_COLUMNS[name])
        pairs = ("report", "film"), ("contours", "labels"), ("loop", "despeckled")
        self.add(
            self.state,
            self.buttons["track"],
            *(row(*(self.buttons[name] for name in pair)) for pair in pairs),
            Fold(
                "Study table",
                text("Saves the track beside the table and adds a row for it."),
                labelled({name.capitalize(): f for name, f in self.columns.items()}),
                self.buttons["study"],
            ),
        )
        session.cases.updated.connect(self.refresh_if_shown)
        self._case: Case | None = None

    def refresh(self) -> None:
        """Offer what there is to save."""
        case, track = self.session.case, self.session.track
        if case is not self._case:
            # The last loop's subject must not pass for this one's.
            self.columns["subject"].clear()
            self._case = case
        for button in self.buttons.values():
            button.setEnabled(track is not None)
        self.buttons["loop"].setEnabled(case is not None)
        filtered = case is not None and case.despeckled is not None
        self.buttons["despeckled"].setEnabled(filtered)
        unsaved = case is not None and case.track_unsaved
        self.state.setText("There are corrections that are not saved." * unsaved)

    def _save_track(self) -> None:
        saving.save_track(self, self.session, ask=True)

    def _save_report(self) -> None:
        saving.save_report(self, self.session)

    def _save_film(self) -> None:
        cine = self.session.cases.need_active().cine
        track = saving.finished_track(self.session)

        def write(path: Path, progress: Any) -> None:
            io.save_film(track, cine, path, True, progress=progress)

        saving.save(self, self.session, "walls", _FILMS, write, can_stop=True)

    def _save_contours(self) -> None:
        track = saving.finished_track(self.session)

        def write(path: Path, progress: Any) -> None:
            io.save_contours(track, path, overwrite=True)

        saving.save(self, self.session, "contours", saving.TABLE, write)

    def _save_labels(self) -> None:
        like = _unchanged_file(self.session.cases.need_active())
        track = saving.finished_track(self.session)

        def write(path: Path, progress: Any) -> None:
            io.save_labels(track, path, True, like=like)

        saving.save(self, self.session, "labels", _LABELS, write)

    def _save_loop(self) -> None:
        self._save_frames(self.session.cases.need_active().cine.frames, "loop")

    def _save_despeckled(self) -> None:
        self._save_frames(self.session.cases.need_active().despeckled, "despeckled")

    def _save_frames(self, frames: Any, what: str) -> None:
        cine = self.session.cases.need_active().cine

        def write(path: Path, progress: Any) -> None:
            io.save_cine(_watched(cine, frames, progress), path, True)

        saving.save(self, self.session, what, _VOLUMES, write, can_stop=True)

    def _add_to_study(self) -> None:
        session = self.session
        case, track = session.cases.need_active(), saving.finished_track(session)
        table = dialogs.save_path(
            self, "Choose a study table", case, saving.TABLE, replaces=False
        )
        if table is None:
            return
        cine, loop = case.loop, _unchanged_file(case) or case.loop_copy
        given = {name: field.text().strip() for name, field in self.columns.items()}
        given = {name: value for name, value in given.items() if value}
        if track.chamber != "lv":
            given["chamber"] = track.chamber
        # A case that is added again keeps its file, and so its row.
        saved = None if case.in_study else case.track_file
        if saved is None:
            saved = _free_path(table.parent, dialogs.file_stem(case), TRACK_SUFFIX)
        elif saved.exists() and not case.history.is_saved:
            question = f"{saved.name} holds an earlier state of this track. Replace it?"
            if not dialogs.confirm(self, question, "Replace"):
                return

        def work(progress: Any) -> Path | None:
            from ...batch import add_case

            io.save_track(track, saved, overwrite=True)
            if cine is None:
                add_case(table, track=saved, **given)
                return None
            file = loop or _free_path(table.parent, saved.stem, ".tif")
            if not file.exists():
                io.save_cine(_watched(cine, cine.frames, progress), file)
            add_case(table, file=file, track=saved, **given)
            return file

        def done(file: Path | None) -> None:
            if not case.in_study:
                session.tracks.mark_saved(case, track, saved)
            session.cases.update(case, loop_copy=file)
            session.messages.notify(
                f"Saved {saved.name}, and added it to {table.name}."
            )

        session.jobs.run("Saving", work, done, can_stop=False)


def _unchanged_file(case: Case) -> Path | None:
    """Return the loop's file, if it holds just the frames that were tracked."""
    return case.loop_file if case.whole is None else None


def _free_path(folder: Path, stem: str, suffix: str) -> Path:
    path, number = folder / f"{stem}{suffix}", 1
    while path.exists():
        number += 1
        path = folder / f"{stem}_{number}{suffix}"
    return path


def _watched(cine: ew.Cine, frames: Any, progress: Any) -> ew.Cine:
    """Return `frames` as a loop like `cine` whose reading reports progress."""

    def make(frame: int) -> Any:
        progress(frame / len(cine))
        return frames[frame]

    return dataclasses.replace(
        cine, frames=LazyFrames(make, frames.shape, frames.dtype)
    )
