"""The study table: reading its rows, and adding to or changing them."""

import csv
import dataclasses
import functools
import io
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..core.errors import EchowallError
from ..io.reading import reading
from ..io.tables import Table, as_text, read_table, write_csv
from .columns import FILES, INSTRUCTIONS, PLACES, RETIRED, is_users, meanings

_BLANKS = ("", "NA", "N/A", "n/a", "NaN", "nan")  # as R and people write them


class Verbatim(str):
    """A cell to write as it is, even if it is a path."""


@dataclasses.dataclass
class Row:
    """One row of a study.

    Attributes
    ----------
    typed : dict
        Every cell, by its column's name as typed.
    cells : dict
        The cells that are filled, by their column's meaning, such as "frame_rate".
    own : list of str
        The names of the user's own columns, as typed.
    folder : Path
        What paths are relative to.
    """

    line: int
    typed: dict[str, str]
    cells: dict[str, str]
    own: list[str]
    folder: Path
    delimiter: str

    @property
    def reader(self) -> str:
        """Who reads the loop, or ""."""
        return self.cells.get("reader", "")

    @functools.cached_property
    def source(self) -> Path | None:
        """The loop or, failing that, the saved track."""
        return self.path("file") or self.path("track")

    @property
    def chamber(self) -> str:
        """Which chamber is read, in lower case."""
        return self.cells.get("chamber", "lv").lower()

    def need_source(self) -> Path:
        """Return `source`, or refuse."""
        if self.source is None:
            raise EchowallError("The row has no file. Give the loop, or a saved track.")
        return self.source

    def path(self, key: str) -> Path | None:
        """Return the file that a cell names, if it is filled."""
        if key not in self.cells:
            return None
        return self.folder / os.path.expanduser(slashed(self.cells[key]))  # noqa: PTH111


def slashed(cell: str) -> str:
    """Return a path that was pasted on Windows so that it works anywhere."""
    return cell.strip('"').replace("\\", "/")


def relative(path: Path, folder: Path) -> str:
    """Return the way from a folder to a file, as a table's cell gives it."""
    try:
        return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()
    except ValueError:  # on another drive
        return str(path)


def read_study(path: str | Path) -> list[Row]:
    """Read a study table. What is wrong with a single row is left for `Request.of`."""
    with reading(path) as source:
        table = _read(source)
        if not table.rows:
            raise EchowallError("It has no rows. Give a row for each loop.")
    keys, own, folder = meanings(table.names), [], source.absolute().parent
    for index, (name, key) in enumerate(zip(table.names, keys, strict=True)):
        filled = {cells[index] for cells in table.rows.values()} - set(_BLANKS)
        if name and is_users(key, filled):
            own.append(name)
            if key in INSTRUCTIONS or key in RETIRED:
                keys[index] = ""
    rows = []
    for line, cells in table.rows.items():
        named = [each for each in zip(table.names, keys, cells, strict=True) if each[0]]
        typed = {name: cell for name, _, cell in named}
        meant = {key: cell for _, key, cell in named if key and cell not in _BLANKS}
        rows.append(Row(line, typed, meant, own, folder, table.delimiter))
    return rows


def add_case(table_path: str | Path, **columns: Any) -> None:
    """Add a row to a study table, making the table and any new column if need be.

    Parameters
    ----------
    table_path : str or Path
    **columns
        The cells, such as ``file=``, ``track=`` and ``subject=``. Paths are written
        relative to the table, and points as row,col pairs. A row with the same
        track is brought up to date, not repeated.
    """
    path = Path(table_path).expanduser()
    table = _read_any(path)
    new = _placed(table, columns, path.parent)
    keys = meanings(table.names)
    if not {"file", "track"} & {keys[index] for index, cell in new.items() if cell}:
        raise EchowallError("A case needs a file or a track. Give at least one.")
    track = keys.index("track") if "track" in keys else -1
    same = (
        n for n, r in table.rows.items() if new.get(track) and r[track] == new[track]
    )
    _put(table, next(same, None), new)
    _write(table, path)


def append_rows(path: Path, rows: Sequence[Mapping[str, Any]]) -> None:
    """Add rows to a study table, with their cells as for `add_case`."""
    table = _read_any(path)
    for cells in rows:
        _put(table, None, _placed(table, cells, path.parent))
    _write(table, path)


def set_cells(path: Path, changes: Iterable[tuple[Row, Mapping[str, Any]]]) -> None:
    """Give some rows of a study table other cells."""
    table = _read_any(path)
    for row, cells in changes:
        _put(table, row.line, _placed(table, cells, path.parent))
    _write(table, path)


def _read_any(path: Path) -> Table:
    """Read a table that may not be there yet."""
    if not (path.is_file() and path.stat().st_size):
        return Table([], {})
    with reading(path):
        return _read(path)


def _placed(table: Table, cells: Mapping[str, Any], folder: Path) -> dict[int, str]:
    """Return cells as text by the number of their column, adding any that is new."""
    placed, keys = {}, meanings(table.names)
    for name, value in cells.items():
        (key,) = meanings([name])
        if key not in keys and name not in table.names:
            table.names.append(name)
            keys = meanings(table.names)
            for row in table.rows.values():
                row.append("")
        index = table.names.index(name) if name in table.names else keys.index(key)
        placed[index] = _cell(key, value, folder, table.delimiter)
    return placed


def _put(table: Table, line: int | None, cells: dict[int, str]) -> None:
    """Change the row on a line or, with None, add one."""
    if line is None:
        line = next(reversed(table.rows), 0) + 1
        table.rows[line] = [""] * len(table.names)
    for index, cell in cells.items():
        table.rows[line][index] = cell


def _write(table: Table, path: Path) -> None:
    text = io.StringIO()
    lines = [*table.title, table.names, *table.rows.values()]
    writer = csv.writer(text, delimiter=table.delimiter)
    writer.writerows(map(as_text, cells) for cells in lines)
    write_csv(text.getvalue(), path, overwrite=True)


def _read(path: Path) -> Table:
    table = read_table(
        path,
        lambda keys: bool({"file", "track"} & set(meanings(keys))),
        "Name one column file, and others seed, points or track.",
    )
    for line, cells in {
        "the header": table.names,
        **{f"line {n}": r for n, r in table.rows.items()},
    }.items():
        if any("\ufffd" in cell for cell in cells):
            raise EchowallError(
                f'The text on {line} is not UTF-8. Save the table as "CSV UTF-8".'
            )
    keys = meanings(table.names)
    for index, key in enumerate(keys):
        if key and key in keys[:index]:
            raise EchowallError(f"It has two columns named {key}. Rename one.")
    return table


def _cell(key: str, value: Any, folder: Path, delimiter: str) -> str:
    if value is None:
        return ""
    if isinstance(value, Verbatim):
        return value
    if isinstance(value, Path) or (isinstance(value, str) and value and key in FILES):
        return relative(Path(value).expanduser(), folder)
    if key in PLACES and not isinstance(value, str):
        from ..core.cine import as_points

        return " ".join(f"{row:g},{col:g}" for row, col in as_points(value, key))
    if key == "spacing" and isinstance(value, tuple | list):
        return "x".join(map(str, value))
    if isinstance(value, float) and delimiter == ";":
        return str(value).replace(".", ",")
    return str(value)
