"""The results' folder: where everything lies, and which row owns which files."""

import dataclasses
import itertools
import json
import operator
import re
from pathlib import Path, PureWindowsPath
from typing import Any

from ..core.errors import EchowallError
from ..io.atomic import PARTIAL, writing
from .table import INSTRUCTIONS, Row

STATE = ".echowall"
SUMMARIES = (
    "results.csv",
    "beats.csv",
    "biplane.csv",
    "agreement.csv",
    "bland-altman.png",
    "index.html",
)
_LONGEST_NAME = 80


@dataclasses.dataclass(frozen=True)
class CaseFiles:
    """The files of one row."""

    folder: Path
    name: str

    @property
    def track(self) -> Path:
        return self.folder / "tracks" / f"{self.name}.echowall"

    @property
    def report(self) -> Path:
        return self.folder / "reports" / f"{self.name}.html"

    @property
    def picture(self) -> Path:
        return self.folder / "pictures" / f"{self.name}.jpg"

    @property
    def state(self) -> Path:
        """The folder of what a rerun needs to know."""
        return self.folder / STATE / "cases" / self.name

    @property
    def reference(self) -> Path:
        """The labels as a track, for biplane agreement."""
        return self.state / "labels.echowall"


def claim_folder(folder: Path, rows: list[Row]) -> list[CaseFiles]:
    """Make `folder` a study's own, and give each row the files that it had before."""
    register = folder / STATE / "names.json"
    if not register.exists():
        for name in (*SUMMARIES, "tracks", "reports", "pictures"):
            if (folder / name).exists():
                raise EchowallError(
                    f"{folder / name} exists, and no batch wrote it. Choose a new "
                    "folder for the results."
                )
    for part in (".", "tracks", "reports", "pictures"):
        for unfinished in (folder / part).glob(f"{PARTIAL}*"):  # left by a killed run
            unfinished.unlink(missing_ok=True)
    known = read_state(register) or {}
    names = _names([row.cells for row in rows], known)
    write_state(
        register, known | {n: r.cells for n, r in zip(names, rows, strict=True)}
    )
    return [CaseFiles(folder.absolute(), name) for name in names]


def read_state(path: Path) -> Any:
    """Return what `write_state` wrote, or None."""
    return json.loads(path.read_bytes()) if path.exists() else None


def write_state(path: Path, value: Any) -> None:
    with writing(path, overwrite=True) as partial:
        partial.write_text(json.dumps(value))


def _names(rows: list[dict[str, str]], known: dict[str, dict[str, str]]) -> list[str]:
    """Name each row after its file.

    A corrected track must stay with its row when rows are added, removed, sorted
    or edited, so a row first looks for its own earlier name.
    """
    free: dict[str, list[str]] = {}
    for name, cells in known.items():
        free.setdefault(_source(cells), []).append(name)
    names = [""] * len(rows)
    for matches in (operator.eq, _same_subject, _same_reader):
        for index, cells in enumerate(rows):
            earlier = free.get(_source(cells), [])
            found = [name for name in earlier if matches(known[name], cells)]
            if found and not names[index]:
                alike = {n: len(known[n].items() & cells.items()) for n in found}
                names[index] = max(alike, key=alike.__getitem__)
                earlier.remove(names[index])
    taken = {name.casefold() for name in known}
    for index, cells in enumerate(rows):
        if not names[index]:
            stem = _stem(_source(cells))
            tries = (f"{stem}-{n}" if n > 1 else stem for n in itertools.count(1))
            names[index] = next(name for name in tries if name.casefold() not in taken)
            taken.add(names[index].casefold())
    return names


def _source(cells: dict[str, str]) -> str:
    return PureWindowsPath(cells.get("file") or cells.get("track", "")).as_posix()


def _same_subject(old: dict[str, str], new: dict[str, str]) -> bool:
    """Tell whether two rows agree in the user's own columns."""
    return all(old[key] == new[key] for key in old.keys() & new.keys() - INSTRUCTIONS)


def _same_reader(old: dict[str, str], new: dict[str, str]) -> bool:
    """Tell whether two rows of one file can be the same reading of it."""
    return old.get("reader", "").casefold() in ("", new.get("reader", "").casefold())


def _stem(source: str) -> str:
    name = re.sub(r"(\.nii)?\.[a-z]\w*$", "", Path(source).name, flags=re.IGNORECASE)
    return re.sub(r"[^\w.-]+", "_", name)[:_LONGEST_NAME].strip("._-") or "row"
