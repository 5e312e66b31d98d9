"""Which case of a results folder each row is.

A case is known by its loop's content, its reader and its chamber. Among cases that
tie in these, a row takes the one whose last row it is most like.
"""

import contextlib
import dataclasses
import threading
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from ..core.errors import EchowallError
from .columns import INSTRUCTIONS, PLACES
from .content import digest, hashed, stamp
from .entry import Entry
from .folder import write_state
from .migration import Proofs
from .pixels import PixelSearch
from .records import Record, Records, hashed_cells, stem_of
from .table import slashed

_WHO = ("reader", "chamber")
_IN_REPORT = ("file", "track", "subject", "visit", "reader", "date")
_NOBODY = hashed("")


@dataclasses.dataclass(eq=False)
class _Claim:
    """A row that is looking for its case."""

    entry: Entry
    wanted: Record
    name: str = ""


class Register:
    """Gives rows their cases. Several threads may ask at once.

    Parameters
    ----------
    table : str
        What tells this table from others that share the folder.
    entries : list of Entry
        All its rows. Each keeps the case that it had last time from the others, until
        it is identified itself.
    """

    def __init__(self, folder: Path, table: str, entries: list[Entry]) -> None:
        self.records, self._table = Records(folder), table
        self._lock = threading.RLock()
        self._proofs = Proofs()
        self._pixels = PixelSearch()
        self._same_tables = {table}
        self._untried = {_source(entry.row.cells) for entry in entries}
        self._digests = {r.stamp: r.loop for r in self.records.values() if r.loop}
        self._holder: dict[str, Entry] = {}
        self._held: dict[Entry, str] = {}
        by_row = defaultdict(list)
        for name, record in self.records.items():
            by_row[record.table, frozenset(record.cells.items())].append(name)
        for entry in entries:
            if names := by_row.get((table, frozenset(hashed_cells(entry.row).items()))):
                self._hold(entry, names.pop(0))

    def recognise(self, entry: Entry) -> None:
        """Give a row its case if that takes no reading: nothing of it has changed."""
        with contextlib.suppress(EchowallError):
            name, source = self._held.get(entry), entry.row.source
            if name and source and self.records[name].stamp == stamp(source):
                entry.files, entry.loop = (
                    self.records.files(name),
                    self.records[name].loop,
                )

    def read(self, source: Path) -> tuple[str, str]:
        """Return the digest and the stamp of a loop, or refuse."""
        now = stamp(source)
        if now not in self._digests:
            self._digests[now] = digest(source)
        return self._digests[now], now

    def follow(self, gone: list[Entry], files: list[Path]) -> dict[Entry, Path]:
        """Return the file that each row's loop has become, if it is among `files`."""
        by_loop = defaultdict(list)
        for entry in filter(self._held.__contains__, gone):
            by_loop[self.records[self._held[entry]].loop].append(entry)
        moved: dict[Entry, Path] = {}
        others = []
        for file in files if by_loop else ():
            if entries := by_loop.pop(self.read(file)[0], None):
                moved |= dict.fromkeys(entries, file)
            else:
                others.append(file)
        left = (self._held[entry] for entries in by_loop.values() for entry in entries)
        for file, name in self._pixels.pairs(map(self.records.files, left), others):
            moved |= dict.fromkeys(by_loop.pop(self.records[name].loop, ()), file)
        return moved

    def assign(self, entries: Iterable[Entry]) -> None:
        """Give each row its case, old or new. One that cannot be read fails."""
        with self._lock:
            self.records.refresh()
            claims = [c for c in map(self._claim, entries) if c is not None]
            for ways in (
                self._reattached,
                self._by_content,
                self._by_old_hash,
                self._by_pixels,
            ):
                if unmatched := [claim for claim in claims if not claim.name]:
                    self._match(ways(unmatched))
            self._clear_replaced([claim for claim in claims if not claim.name])
            for claim in claims:
                self._settle(claim)

    def tidy(self, entries: list[Entry]) -> None:
        """Once all rows have cases, deal with those of their loops that are left over.

        These are what renaming leaves behind. They lose their old names, and go
        altogether unless they hold the user's work, which the rows then remark on.
        """
        with self._lock:
            by_loop = {entry.loop: entry for entry in entries if entry.loop}
            by_source = {hashed(_source(e.row.cells)): e for e in entries}
            for entry in entries:
                entry.remarks = []
            for name in self._unclaimed():
                record, files = self.records[name], self.records.files(name)
                if record.table and record.table not in self._same_tables:
                    continue
                twin = by_loop.get(record.loop) or self._old_twin(name, entries)
                namesake = by_source.get(_recorded_source(record))
                if not files.has_work():
                    if twin or not files.track.exists():
                        self.records.remove(name)
                elif twin:
                    name = self._unname(name, twin)
                    twin.remarks.append(
                        f"The case {name} keeps work on this loop that is another "
                        "reader's, or of a row that is gone."
                    )
                elif namesake:
                    namesake.remarks.append(
                        f"The case {name} keeps work on another file of this name. If "
                        "that was the same recording, put yes in a column reattach."
                    )

    def _claim(self, entry: Entry) -> _Claim | None:
        if entry.files is not None:
            return None
        try:
            loop, now = self.read(entry.row.need_source())
        except EchowallError as error:
            name = entry.name or self._held.get(entry)
            entry.fail(name or self.records.free_name(stem_of(entry.row)), str(error))
            return None
        stem = hashed(stem_of(entry.row))
        claim = _Claim(
            entry, Record(loop, now, self._table, hashed_cells(entry.row), stem)
        )
        if name := self._held.pop(entry, ""):
            del self._holder[name]
            record = self.records[name]
            if (record.loop, record.cells) == (loop, claim.wanted.cells):
                claim.name = name
                self._hold(entry, name)
        return claim

    def _hold(self, entry: Entry, name: str) -> None:
        self._holder[name], self._held[entry] = entry, name

    def _unclaimed(self) -> list[str]:
        return [name for name in self.records if name not in self._holder]

    def _match(self, pairs: Iterable[tuple[_Claim, str]]) -> None:
        """Join rows to the cases on offer to them, the most alike first."""
        pairs = [
            (c, name) for c, name in pairs if self._may_read(c, self.records[name])
        ]
        readers = defaultdict(set)
        for claim, name in pairs:
            readers[name].add(claim.wanted.cells["reader"])
        work = {name: self.records.files(name).has_work() for name in readers}
        for claim, name in sorted(
            pairs, key=lambda p: self._unlikeness(p[0], p[1], work[p[1]])
        ):
            record = self.records[name]
            whose_unknown = not (record.cells or record.old_cells) and work[name]
            taken = claim.name or name in self._holder
            if not (taken or (whose_unknown and len(readers[name]) > 1)):
                claim.name = name
                self._hold(claim.entry, name)

    def _may_read(self, claim: _Claim, record: Record) -> bool:
        """Tell whether a row is the reading that a case holds, if the loop is."""
        if not (cells := _cells_of(record, claim.entry)):
            return True
        reader, chamber = (cells[key] == claim.wanted.cells[key] for key in _WHO)
        # A table may come to name its reader, but may not take another table's case.
        unnamed = cells["reader"] == _NOBODY and record.table in ("", self._table)
        return chamber and (reader or unnamed)

    def _unlikeness(self, claim: _Claim, name: str, work: bool) -> tuple[int, ...]:
        cells = _cells_of(self.records[name], claim.entry)
        differing = {key for key, _ in cells.items() ^ claim.wanted.cells.items()}
        settings = differing & INSTRUCTIONS - {*PLACES, "reattach"}
        # The first layout left a second case behind each time that a file was renamed.
        old_work = work and not self.records[name].loop
        others = 0 if old_work and "file" in differing else len(differing)
        return "reader" in differing, len(settings), others, not work, len(differing)

    def _reattached(self, claims: list[_Claim]) -> Iterable[tuple[_Claim, str]]:
        for claim in filter(lambda claim: claim.entry.reattaches, claims):
            for name in self._namesakes(claim):
                if self.records.files(name).has_work():
                    yield claim, name

    def _by_content(self, claims: list[_Claim]) -> Iterable[tuple[_Claim, str]]:
        by_loop = defaultdict(list)
        for name in self._unclaimed():
            by_loop[self.records[name].loop].append(name)
        return [(c, name) for c in claims for name in by_loop[c.wanted.loop]]

    def _by_old_hash(self, claims: list[_Claim]) -> Iterable[tuple[_Claim, str]]:
        self._untried -= {_source(claim.entry.row.cells) for claim in claims}
        for name in self._unclaimed():
            record, files = self.records[name], self.records.files(name)
            if record.loop or not files.track.exists():
                continue
            source = _source(record.old_cells)
            same = [c for c in claims if _source(c.entry.row.cells) == source]
            proved = [claim for claim in same if self._is_proved(name, claim.entry)]
            moved = not proved and source not in self._untried
            if moved and (files.has_work() or not record.old_cells):
                proved = [c for c in claims if self._is_proved(name, c.entry)]
            yield from ((claim, name) for claim in proved)

    def _is_proved(self, name: str, entry: Entry) -> bool:
        cells, files = self.records[name].old_cells, self.records.files(name)
        given = self._proofs.given(files, cells, entry.row)
        if given and not files.given.exists():
            write_state(files.given, given)
        return given is not None

    def _by_pixels(self, claims: list[_Claim]) -> Iterable[tuple[_Claim, str]]:
        by_file = defaultdict(list)
        for claim in claims:
            if (file := claim.entry.row.path("file")) is not None:
                by_file[file].append(claim)
        found = self._pixels.pairs(map(self.records.files, self._unclaimed()), by_file)
        return [(claim, name) for file, name in found for claim in by_file[file]]

    def _namesakes(self, claim: _Claim) -> list[str]:
        """The cases that this table left under a row's file name."""
        source = hashed(_source(claim.entry.row.cells))
        return [
            name
            for name in self._unclaimed()
            if self.records[name].table in ("", self._table)
            and _recorded_source(self.records[name]) == source
        ]

    def _clear_replaced(self, claims: list[_Claim]) -> None:
        """Free the name of a loop that was replaced, if no work was done on it."""
        sources = {hashed(_source(claim.entry.row.cells)) for claim in claims}
        for name in self._unclaimed() if claims else ():
            record = self.records[name]
            ours = record.table in ("", self._table)
            replaced = ours and _recorded_source(record) in sources
            if replaced and not self.records.files(name).has_work():
                self.records.remove(name)

    def _settle(self, claim: _Claim) -> None:
        entry, wanted, name = claim.entry, claim.wanted, claim.name
        stem = stem_of(entry.row)
        if not name:
            name = self.records.free_name(stem)
        else:
            record = self.records[name]
            if any(record.cells.get(k) != wanted.cells.get(k) for k in _IN_REPORT):
                self.records.files(name).forget_outputs()
            named_so = stem in (name, name.rpartition("-")[0]) and not record.stem
            if record.stem != wanted.stem and not named_so:
                self._same_tables.add(record.table)
                del self._holder[name]
                name = self.records.rename(name, stem)
        self.records.write(name, wanted)
        self._hold(entry, name)
        entry.name, entry.loop, entry.files = (
            name,
            wanted.loop,
            self.records.files(name),
        )

    def _old_twin(self, name: str, entries: list[Entry]) -> Entry | None:
        """A row that a case of the first layout is proved to be an earlier name of."""
        record = self.records[name]
        if record.loop or not self.records.files(name).track.exists():
            return None
        reader = record.old_cells.get("reader", "").casefold()
        for entry in entries:
            alike = reader in ("", entry.row.reader.casefold())
            if entry.loop and alike and self._is_proved(name, entry):
                return entry
        return None

    def _unname(self, name: str, twin: Entry) -> str:
        """Have a case that no row lists go by its loop's present name alone."""
        record, stem = self.records[name], stem_of(twin.row)
        who = _cells_of(record, twin)
        self.records.files(name).forget_outputs()
        self.records.write(name, Record(twin.loop, "", self._table, who, record.stem))
        return name if record.stem == hashed(stem) else self.records.rename(name, stem)


def _source(cells: dict[str, str]) -> str:
    return slashed(cells.get("file") or cells.get("track", ""))


def _recorded_source(record: Record) -> str:
    if record.old_cells:
        return hashed(_source(record.old_cells))
    return record.cells.get("file") or record.cells.get("track", "")


def _cells_of(record: Record, entry: Entry) -> dict[str, str]:
    """A record's hashed cells, of whichever layout; none if they were lost."""
    if record.old_cells:
        return hashed_cells(dataclasses.replace(entry.row, cells=record.old_cells))
    return record.cells
