"""Export: the track, everything made from it, and a row in a study table."""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any

from qtpy.QtWidgets import QLineEdit

import napari_echowall as ew

from ... import io
from ...core.lazy import LazyFrames
from ..model.case import Case
from ..model.loop_layer import facts
from ..model.session import Session
from ..parts import dialogs
from ..parts.controls import Fold, labelled, row, text
from ..parts.panel import Panel
from ..reader import TRACK_SUFFIX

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
        self.state = text()
        buttons = {
            "track": ("Save track…", self._save_track, "Everything, to go on later."),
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
        session.unsaved_changed.connect(self.refresh_if_shown)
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
        self.state.setText("There are corrections that are not saved.")
        self.state.setVisible(case is not None and case.unsaved)

    def _write(
        self,
        what: str,
        formats: dict[str, str],
        ending: str,
        write: Callable[[Path, Any], Any],
        then: Callable[[Path], Any] = lambda path: None,
        can_stop: bool = False,
    ) -> None:
        session, case = self.session, self.session.need_case()
        path = dialogs.save_path(self, f"Save {what}", case, formats, ending)
        if path is None:
            return

        def done(result: Any) -> None:
            then(path)
            session.notify(f"Saved {path.name}.")
            session.unsaved_changed.emit()

        session.run("Saving", lambda progress: write(path, progress), done, can_stop)

    def _track_to_save(self) -> ew.Track:
        if self.session.need_case().painted:
            raise ew.EchowallError(
                "A repainted frame is not in the track yet. Adopt or discard it first."
            )
        return self.session.need_track()

    def _save_track(self) -> None:
        case, track = self.session.need_case(), self._track_to_save()
        self._write(
            "track",
            {TRACK_SUFFIX: "Echowall track"},
            "",
            lambda path, progress: io.save_track(track, path, overwrite=True),
            lambda path: case.mark_saved(track, path),
        )

    def _save_report(self) -> None:
        cine, track = self.session.cine, self._track_to_save()
        self._write(
            "report",
            {".html": "Web page"},
            "_report",
            lambda path, progress: ew.write_report(path, track, cine, overwrite=True),
        )

    def _save_film(self) -> None:
        cine, track = self.session.need_case().cine, self._track_to_save()
        self._write(
            "film",
            _FILMS,
            "_walls",
            lambda path, step: io.save_film(track, cine, path, True, progress=step),
            can_stop=True,
        )

    def _save_contours(self) -> None:
        track = self._track_to_save()
        self._write(
            "contours",
            {".csv": "Table"},
            "_contours",
            lambda path, progress: io.save_contours(track, path, overwrite=True),
        )

    def _save_labels(self) -> None:
        like, track = _unchanged_file(self.session.need_case()), self._track_to_save()
        self._write(
            "labels",
            _LABELS,
            "_labels",
            lambda path, progress: io.save_labels(track, path, True, like=like),
        )

    def _save_loop(self) -> None:
        self._save_frames(self.session.need_case().cine.frames, "_loop")

    def _save_despeckled(self) -> None:
        self._save_frames(self.session.need_case().despeckled, "_despeckled")

    def _save_frames(self, frames: Any, ending: str) -> None:
        cine = self.session.need_case().cine
        self._write(
            "loop",
            _VOLUMES,
            ending,
            lambda path, step: io.save_cine(_watched(cine, frames, step), path, True),
            can_stop=True,
        )

    def _add_to_study(self) -> None:
        session, case, track = (
            self.session,
            self.session.need_case(),
            self._track_to_save(),
        )
        table = dialogs.save_path(
            self, "Choose a study table", case, {".csv": "Table"}, replaces=False
        )
        if table is None:
            return
        cine, loop = case.cine, _unchanged_file(case) or case.files.get("loop")
        given = {name: field.text().strip() for name, field in self.columns.items()}
        given = {name: value for name, value in given.items() if value}
        # A case that is added again keeps its file, and so its row.
        saved = case.files.get("track")
        if saved is None:
            saved = _free_path(table.parent, dialogs.file_stem(case), TRACK_SUFFIX)
        elif saved.exists() and not case.is_saved:
            question = f"{saved.name} holds an earlier state of this track. Replace it?"
            if not dialogs.confirm(self, question, "Replace"):
                return

        def work(progress: Any) -> Path:
            from ...batch import add_case

            io.save_track(track, saved, overwrite=True)
            file = loop or _free_path(table.parent, saved.stem, ".tif")
            if not file.exists():
                io.save_cine(_watched(cine, cine.frames, progress), file)
            add_case(table, file=file, track=saved, **given)
            return file

        def done(file: Path) -> None:
            case.mark_saved(track, saved)
            case.files["loop"] = file
            session.notify(f"Saved {saved.name}, and added it to {table.name}.")
            session.unsaved_changed.emit()

        session.run("Saving", work, done, can_stop=False)


def _unchanged_file(case: Case) -> Path | None:
    """Return the loop's file, if it holds just the frames that were tracked."""
    # Another reader may have made other frames of it.
    ours = facts(case.layer).get("path") and case.whole is None
    return case.path if ours and case.path and case.path.exists() else None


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
