"""What is kept of each case, and moving or removing its files safely."""

import dataclasses
import itertools
import re
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from .content import hashed
from .folder import CaseFiles, case_names, read_state, write_state
from .table import Row, slashed

_LONGEST_NAME = 80


@dataclasses.dataclass
class Record:
    """Which case a name stands for. Cells are kept as hashes, so it names nobody.

    Attributes
    ----------
    loop, stamp : str
        The `digest` of the loop, and its `stamp` when that was taken. With no `loop`
        the record is of the first layout, or was lost.
    table : str
        The table that last had the case.
    cells : dict
        That table's row.
    stem : str
        What the name was made from.
    old_cells : dict
        The row, as the first layout kept it.
    was : str
        The name that the track still has, in the midst of a renaming.
    """

    loop: str = ""
    stamp: str = ""
    table: str = ""
    cells: dict[str, str] = dataclasses.field(default_factory=dict)
    stem: str = ""
    old_cells: dict[str, str] = dataclasses.field(default_factory=dict)
    was: str = ""


def hashed_cells(row: Row) -> dict[str, str]:
    """Return a row's cells as a `Record` keeps them."""
    cells = row.cells | {"reader": row.reader.casefold(), "chamber": row.chamber}
    cells |= {key: slashed(cells[key]) for key in cells.keys() & {"file", "track"}}
    return {key: hashed(cell) for key, cell in cells.items()}


def stem_of(row: Row) -> str:
    """Return what a row's case is named after: its file, in safe letters."""
    name = Path(row.source or "").name
    name = re.sub(r"(\.nii)?\.[a-z]\w*$", "", name, flags=re.IGNORECASE)
    return re.sub(r"[^\w.-]+", "_", name)[:_LONGEST_NAME].strip("._-") or "row"


class Records(Mapping[str, Record]):
    """The cases of a results folder, by name."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._records: dict[str, Record] = {}
        self._taken: set[str] = set()
        self._last_number: dict[str, int] = {}
        self.refresh()

    def __getitem__(self, name: str) -> Record:
        return self._records[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._records)

    def __len__(self) -> int:
        return len(self._records)

    def files(self, name: str) -> CaseFiles:
        """Return where a case's files lie."""
        return CaseFiles(self._folder, name)

    def refresh(self) -> None:
        """Read the cases that another run has added."""
        new = sorted(case_names(self._folder) - self.keys(), key=lambda n: (len(n), n))
        for name in new:
            self._records[name] = Record(**read_state(self.files(name).record))
            self._taken.add(name.casefold())
        for name in new:
            if name in self._records and self[name].was:
                self._finish_renaming(name)

    def free_name(self, stem: str) -> str:
        """Reserve a name that differs from all others, whatever the letter case."""
        for number in itertools.count(self._last_number.get(stem, 0) + 1):
            name = f"{stem}-{number}" if number > 1 else stem
            if name.casefold() not in self._taken:
                break
        self._last_number[stem] = number
        self._taken.add(name.casefold())
        return name

    def write(self, name: str, record: Record) -> None:
        """Keep a record, new or changed."""
        if self.get(name) != record:
            write_state(self.files(name).record, vars(record))
            self._records[name] = record

    def rename(self, name: str, stem: str) -> str:
        """Give a case a name from `stem`, leaving the old one nowhere. Return it."""
        old, new = self.files(name), self.files(self.free_name(stem))
        old.forget_outputs()
        # Noted first, so that a kill cannot part the track from its record.
        self.write(name, dataclasses.replace(self[name], stem=hashed(stem), was=name))
        old.state.rename(new.state)
        self._records[new.name] = self._records.pop(name)
        self._finish_renaming(new.name)
        return new.name

    def remove(self, name: str) -> None:
        """Delete a case and all its files."""
        files = self.files(name)
        files.forget_outputs()
        files.track.unlink(missing_ok=True)
        shutil.rmtree(files.state, ignore_errors=True)
        del self._records[name]
        self._taken.discard(name.casefold())
        self._last_number.clear()

    def _finish_renaming(self, name: str) -> None:
        record = self[name]
        if record.was == name:  # It was stopped before anything moved.
            record = dataclasses.replace(record, stem="")
        else:
            if (old := self.files(record.was).track).exists():
                old.rename(self.files(name).track)
            self._records.pop(record.was, None)
            self._taken.discard(record.was.casefold())
        self.write(name, dataclasses.replace(record, was=""))
