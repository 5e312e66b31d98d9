"""Two readers' values for the same loops, side by side."""

import itertools
from collections import defaultdict
from typing import Any, NamedTuple

import pandas as pd

from .agreement import differences
from .biplane import ViewPair
from .columns import PLACES, TRACKING
from .entry import Entry
from .review import ACCEPTED


class Reading(NamedTuple):
    """One reader's values for a loop, or for a pair of apical views."""

    entry: Entry
    means: dict[str, float]
    loops: str


def paired_readings(
    entries: list[Entry], pairs: list[ViewPair]
) -> list[tuple[Reading, Reading]]:
    """Return each two readings of one loop by different readers, in order of name."""
    subjects: dict[Any, list[Reading]] = defaultdict(list)
    everything = [([entry], entry.result.means) for entry in entries]
    for read, means in everything + [(pair.entries, pair.means) for pair in pairs]:
        if means and all(map(_was_read, read)):
            loops = " + ".join(
                entry.row.cells.get("file", entry.name) for entry in read
            )
            key = read[0].row.chamber, *(entry.loop for entry in read)
            subjects[key].append(Reading(read[0], means, loops))
    paired = []
    for readings in subjects.values():
        readings.sort(key=_reader)
        # Where a reader has a row for each of several presets, like meets like.
        ties = len(set(map(_reader, readings))) < len(readings)
        paired += [
            (first, second)
            for first, second in itertools.combinations(readings, 2)
            if _reader(first) != _reader(second)
            and not (ties and _method(first) != _method(second))
        ]
    return paired


def reader_table(paired: list[tuple[Reading, Reading]]) -> pd.DataFrame:
    """Return a row for each loop and two readers, with their values side by side."""
    rows = []
    for first, second in paired:
        cells = first.entry.row.cells
        row: dict[str, Any] = {k: cells[k] for k in ("subject", "visit") if k in cells}
        row["loop"] = first.loops
        row |= {"reader_1": first.entry.row.reader, "reader_2": second.entry.row.reader}
        for name in filter(second.means.__contains__, first.means):
            row |= {f"{name}_1": first.means[name], f"{name}_2": second.means[name]}
        rows.append(row)
    return pd.DataFrame(rows)


def reader_differences(
    paired: list[tuple[Reading, Reading]],
) -> dict[tuple[str, str], pd.DataFrame]:
    """Return the `differences` of each two readers, by their names."""
    names: dict[str, str] = {}
    measured = defaultdict(list)
    for both in paired:
        first, second = (names.setdefault(_reader(r), r.entry.row.reader) for r in both)
        measured[first, second].append((both[0].means, both[1].means))
    return {readers: differences(values) for readers, values in measured.items()}


def _was_read(entry: Entry) -> bool:
    """Two automatic tracks that nobody has looked at would agree perfectly."""
    facts = entry.result.facts
    # Labels that a track is only scored against are no reading of this reader's.
    own_start = entry.row.cells.keys() & set(PLACES) - {"file", "labels"}
    worked_on = facts.get("corrected") or entry.review.status == ACCEPTED
    traced = facts.get("tracked_by") == "labels"
    return bool(entry.row.reader and (own_start or traced or worked_on))


def _reader(reading: Reading) -> str:
    return reading.entry.row.reader.casefold()


def _method(reading: Reading) -> dict[str, str]:
    cells = reading.entry.row.cells
    return {k: v for k, v in cells.items() if k in (*TRACKING, "tracker", "preset")}
