"""The results' folder: where everything lies."""

import dataclasses
import json
import os
from pathlib import Path
from typing import Any

from ..core.errors import EchowallError
from ..io.atomic import PARTIAL, writing
from .content import digest_of_files

STATE = ".echowall"
EXAMS = "exams"
SUMMARIES = (
    "results.csv",
    "beats.csv",
    "biplane.csv",
    "exams.csv",
    "agreement.csv",
    "bland-altman.png",
    "readers.csv",
    "reader_agreement.csv",
    "readers.png",
    "index.html",
)
PARTS = ("tracks", "reports", "pictures", EXAMS)


@dataclasses.dataclass(frozen=True)
class CaseFiles:
    """The files of one case."""

    folder: Path
    name: str

    @property
    def track(self) -> Path:
        return self.folder / f"tracks/{self.name}.echowall"

    @property
    def report(self) -> Path:
        return self.folder / f"reports/{self.name}.html"

    @property
    def picture(self) -> Path:
        return self.folder / f"pictures/{self.name}.jpg"

    @property
    def state(self) -> Path:
        """The folder of what a rerun needs to know.

        Each track that the batch made leaves a file here, named by its digest, that
        holds a hash of its inputs. Any other track is the user's.
        """
        return self.folder / f"{STATE}/cases/{self.name}"

    @property
    def record(self) -> Path:
        """Which loop, reader and chamber the case is of."""
        return self.state / "case.json"

    @property
    def outcome(self) -> Path:
        return self.state / "outcome.json"

    @property
    def review(self) -> Path:
        return self.state / "review.json"

    @property
    def given(self) -> Path:
        """The `Request.given` that the track was written with."""
        return self.state / "given.json"

    @property
    def reference(self) -> Path:
        """The labels as a track, for biplane agreement."""
        return self.state / "labels.echowall"

    def track_digest(self) -> str:
        """Return a hash of the track, or "" if there is none."""
        return digest_of_files([self.track]) if self.track.exists() else ""

    def is_corrected(self) -> bool:
        """Tell whether there is a track that the batch did not make."""
        return self._is_users(self.track_digest())

    def has_work(self) -> bool:
        """Tell whether the user corrected or reviewed the case."""
        digest = self.track_digest()
        return read_state(self.review).get("track") == digest or self._is_users(digest)

    def _is_users(self, track_digest: str) -> bool:
        return bool(track_digest) and not (self.state / track_digest).exists()

    def forget_outputs(self) -> None:
        """Remove what can be made again from the track, since it names the case."""
        for path in (self.outcome, self.report, self.picture):
            path.unlink(missing_ok=True)


def prepare_folder(folder: Path) -> None:
    """Make `folder` a study's own, unless that would replace anything."""
    if not (folder / STATE).is_dir():
        for name in (*SUMMARIES, *PARTS):
            if (folder / name).exists():
                raise EchowallError(
                    f"{folder / name} exists, and no batch wrote it. Choose a new "
                    "folder for the results."
                )
    for part in (".", *PARTS):
        for unfinished in (folder / part).glob(f"{PARTIAL}*"):  # left by a killed run
            unfinished.unlink(missing_ok=True)


def case_names(folder: Path) -> set[str]:
    """Return the name of every case that has a state or a track in a folder."""
    cases, tracks = folder / STATE / "cases", folder / "tracks"
    names = set(os.listdir(cases) if cases.is_dir() else ())  # noqa: PTH208
    names |= {path.stem for path in tracks.glob("*.echowall")}
    return {name for name in names if not name.startswith(".")}


def read_state(path: Path) -> Any:
    """Return what `write_state` wrote; {} if it is absent or damaged."""
    try:
        return json.loads(path.read_bytes()) or {}
    except (FileNotFoundError, ValueError):
        return {}


def write_state(path: Path, value: Any) -> None:
    with writing(path, overwrite=True) as partial:
        partial.write_text(json.dumps(value))
