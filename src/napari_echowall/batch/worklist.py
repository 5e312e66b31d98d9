"""A study on disk, as the command and the Study dock both work through it."""

import contextlib
import dataclasses
import functools
import itertools
import os
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .. import io
from ..core.errors import EchowallError
from ..core.settings.measure import BEAT_CHOICES
from .columns import meanings
from .content import hashed
from .entry import Entry, Outcome
from .folder import STATE, prepare_folder
from .migration import upgrade_folder
from .places import locate
from .register import Register
from .review import REJECTED, read_review
from .running import note_failure, run_row, saved_outcome, unchanged_outcome
from .table import Row, Verbatim, append_rows, read_study, relative, set_cells

if TYPE_CHECKING:
    import pandas as pd

Progress = Callable[[float], object]
_BATCH, _MOST_BATCHES = 50, 20
_READING_THREADS = 4
# Another reader's clicks and choices would make the two agree.
_READERS_OWN = {"reader", "track", "tracker", "frame", "seed", "points", "epi_points"}
_READERS_OWN |= {*BEAT_CHOICES, "m_mode_line", "calipers"}


def _unheeded(fraction: float) -> None:
    """Take no notice of progress."""


class Worklist:
    """A table's rows with their cases. Opening one reads no loop that it has seen.

    Parameters
    ----------
    source : str or Path
        A study table, a folder of loops, or a results folder.
    out : str or Path, optional
        The results folder. By default one that lies nearby, or a new one.

    Attributes
    ----------
    places : Places
    entries : list of Entry
        In the table's order.
    skipped : dict of str to str
        The files in a folder of loops that are none, with the reason.
    """

    def __init__(
        self,
        source: str | Path,
        out: str | Path | None = None,
        progress: Progress = _unheeded,
    ) -> None:
        self.places = places = locate(source, out)
        self.skipped: dict[str, str] = {}
        self._pairs: dict[Any, Any] = {}
        self._writing = threading.Lock()
        new = places.loops is not None and not places.table.exists()
        self.entries = [] if new else [*map(Entry, read_study(places.table))]
        found = self._scan(progress)
        if not self.entries and not found:
            raise EchowallError(f"There is no loop in {places.loops}.")
        prepare_folder(places.results)
        upgrade_folder(places.results)
        places.remember()
        table = hashed(relative(places.table, places.results))
        self._register = Register(places.results, table, self.entries)
        self._list(found)
        for entry in self.entries:
            self._register.recognise(entry)
            self.reload(entry)

    def identify(
        self, entries: Sequence[Entry] | None = None, progress: Progress = _unheeded
    ) -> None:
        """Give rows their cases, by default all. That reads each loop that is new."""
        by_source = defaultdict(list)
        for entry in (entry for entry in self.entries if entry.files is None):
            by_source[entry.row.source].append(entry)
        # Rows of one file may tie, so they look for their cases together.
        wanted = by_source if entries is None else {e.row.source for e in entries}
        groups = [group for source, group in by_source.items() if source in wanted]
        # Each batch goes through every case, so there are never many batches.
        size = max(_BATCH, len(groups) // _MOST_BATCHES)
        with ThreadPoolExecutor(_READING_THREADS) as pool:
            for first in range(0, len(groups), size):
                batch = groups[first : first + size]
                for start in range(0, len(batch), _READING_THREADS):
                    progress((first + start) / len(groups))
                    list(pool.map(self._read, batch[start : start + _READING_THREADS]))
                self._register.assign(itertools.chain(*batch))
                for entry in itertools.chain(*batch):
                    self.reload(entry)
        if entries is None:
            self._register.tidy(self.entries)

    def reload(self, entry: Entry) -> None:
        """Take a row's outcome and review from disk. An outcome may be out of date."""
        if entry.files is None:
            return
        entry.name, entry.has_track = entry.files.name, entry.files.track.exists()
        if saved := saved_outcome(entry.row, entry.files):
            entry.outcome, entry.review = saved
        else:
            entry.outcome = None
            entry.review = read_review(entry.files, entry.files.track_digest())

    def task(self, entry: Entry) -> Callable[..., Outcome]:
        """Return `run_row` for an identified row. It takes the number of threads."""
        assert entry.files is not None
        return functools.partial(run_row, entry.row, entry.files, entry.loop)

    def unchanged(self, entry: Entry) -> Outcome | None:
        """Return what a row's `task` would, if it has nothing to do."""
        if entry.files is None or entry.outcome is None:
            return None
        return unchanged_outcome(entry.row, entry.files, entry.loop)

    def take(self, entry: Entry, outcome: Outcome) -> None:
        """Take in what a worker made of a row. One that crashed has saved nothing."""
        self.reload(entry)
        if entry.files and outcome.problem and entry.outcome != outcome:
            note_failure(entry.row, entry.files, outcome)
        entry.outcome = outcome

    def set_cells(self, entries: Sequence[Entry], **cells: Any) -> None:
        """Change cells in the table. The rows keep their cases."""
        self._check_table()
        self.identify(entries)
        set_cells(self.places.table, [(entry.row, cells) for entry in entries])
        self._reread()
        for entry in entries:
            entry.files = entry.outcome = None
        self.identify(entries)

    def add_reader(self, reader: str) -> None:
        """Have `reader` read every loop: in the rows that name nobody, or new ones."""
        self._check_table()
        by_reader = defaultdict(list)
        for entry in self.entries:
            by_reader[entry.row.reader.casefold()].append(entry)
        if "" in by_reader:
            unnamed = by_reader[""]
            set_cells(self.places.table, [(e.row, {"reader": reader}) for e in unnamed])
            for entry in unnamed:
                entry.files = None
        else:
            fullest = [entry.row for entry in max(by_reader.values(), key=len)]
            rows = [_read_anew(row, reader) for row in fullest if "file" in row.cells]
            append_rows(self.places.table, rows)
        self._reread()

    def other_readings(self, entry: Entry) -> list[Entry]:
        """Return the other readers' rows for the loop and chamber of `entry`."""
        return [
            other
            for other in self.entries
            if entry.loop and other.loop == entry.loop
            if other.row.reader.casefold() != entry.row.reader.casefold()
            if other.row.chamber == entry.row.chamber
        ]

    def write_summaries(self) -> "pd.DataFrame":
        """Write the study's tables, plots and contact sheet. Return the results."""
        from .summaries import write_summaries

        with self._writing:
            entries = [dataclasses.replace(entry) for entry in self.entries]
            return write_summaries(
                self.places.results, entries, self._pairs, self.skipped
            )

    def _read(self, group: list[Entry]) -> None:
        with contextlib.suppress(EchowallError):  # `assign` fails the row for it.
            self._register.read(group[0].row.need_source())

    def _check_table(self) -> None:
        """Rows are known by their place, so no other program may have moved them."""
        table, before = self.places.table, [entry.row for entry in self.entries]
        if read_study(table) != before:
            raise EchowallError(f"{table.name} was changed elsewhere. Open it again.")

    def _reread(self) -> None:
        rows = read_study(self.places.table)
        for entry, row in zip(self.entries, rows, strict=False):
            entry.row = row
        self.entries += map(Entry, rows[len(self.entries) :])

    def _scan(self, progress: Progress) -> list[Path]:
        """Return the loops of the study's folder that its table lacks."""
        root = self.places.loops
        if root is None or not root.is_dir():
            return []
        from .scan import find_loops  # It brings the readers, slow to import.

        listed = {_plain(entry.row) for entry in self.entries}
        found, skipped = find_loops(root, listed, progress)
        self.skipped = {relative(file, root): why for file, why in skipped.items()}
        return found

    def _list(self, found: list[Path]) -> None:
        """Add new loops to the table, in place of rows whose file they were."""
        if not found:
            return
        gone = [entry for entry in self.entries if not _plain(entry.row).exists()]
        if moved := self._register.follow(gone, found):
            changes = [(entry.row, {"file": file}) for entry, file in moved.items()]
            set_cells(self.places.table, changes)
            self._reread()
            listed = set(moved.values())
            found = [file for file in found if file not in listed]
        subjects = {
            io.study_key(_plain(entry.row)): entry.row.cells.get("subject", "")
            for entry in self.entries
        }
        taken = set(subjects.values())
        names = (n for k in itertools.count(1) if (n := f"study {k}") not in taken)
        rows = []
        for file in found:
            if (key := io.study_key(file)) and key not in subjects:
                subjects[key] = next(names)
            subject = subjects[key] if key else ""
            rows.append({"subject": subject, "visit": "", "view": "", "file": file})
        append_rows(self.places.table, rows)
        self._reread()


def saved_tracks(table: Path, results: Path) -> list[Path | None]:
    """Return the track that a results folder holds for each row of its table."""
    if not (results / STATE).is_dir():
        raise EchowallError(f"{results} is not the results folder of a study.")
    work = Worklist(table, results)
    work.identify()
    return [
        entry.files.track
        if entry.files and entry.files.track.exists() and entry.status != REJECTED
        else None
        for entry in work.entries
    ]


def _read_anew(row: Row, reader: str) -> dict[str, str]:
    """The cells of another reader's row for the same loop."""
    cells: dict[str, str] = {
        name: Verbatim(cell)
        for (name, cell), key in zip(
            row.typed.items(), meanings(list(row.typed)), strict=True
        )
        if key not in _READERS_OWN
    }
    if "labels" in row.cells:  # With no points they would be taken for the track.
        cells["tracker"] = "auto"
    return cells | {"reader": reader}


def _plain(row: Row) -> Path:
    """A row's file with no ".." in its path."""
    return Path(os.path.normpath(row.source or ""))
