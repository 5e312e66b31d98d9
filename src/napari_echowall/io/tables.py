"""Tables as spreadsheets save them, and as spreadsheets can safely open them."""

import csv
import dataclasses
import io
import re
import unicodedata
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core.errors import EchowallError
from .atomic import writing

if TYPE_CHECKING:
    import pandas as pd

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_GROUPED = re.compile(r"\d{1,3}([., '])\d{3}(?!\1)[.,]\d+")  # as in 1,040.25
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


@dataclasses.dataclass
class Table:
    """The cells of a text table, stripped, without its title and empty rows.

    Attributes
    ----------
    names : list of str
        The header as it was typed.
    rows : dict of int to list of str
        The cells under each name, by line number.
    delimiter : str
    title : list of list of str
        The rows above the header.
    """

    names: list[str]
    rows: dict[int, list[str]]
    delimiter: str = ","
    title: list[list[str]] = dataclasses.field(default_factory=list)

    @property
    def keys(self) -> list[str]:
        """The names in the form that `column_key` gives."""
        return [column_key(name) for name in self.names]


def column_key(name: str) -> str:
    """Return a name in lower case with underscores: "Frame rate" is frame_rate."""
    return "_".join(re.findall(r"[^\W_]+", name.casefold()))


def read_table(path: Path, is_header: Callable[[list[str]], bool], hint: str) -> Table:
    """Read the table under the first row whose column keys satisfy `is_header`.

    Bytes that are not UTF-8 become U+FFFD, which is harmless in a title.
    """
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text:
        raise EchowallError('It is not UTF-8 text. Save it as "CSV UTF-8".')
    tables = [
        table
        for delimiter in ",;\t|"
        if (table := _split(text, delimiter, is_header)) is not None
    ]
    if not tables:
        raise EchowallError(f"It has no header row. {hint}")
    table = max(tables, key=lambda table: len(table.names))
    width = len(table.names)
    for line, cells in table.rows.items():
        if any(cells[width:]):
            raise EchowallError(
                f"Line {line} has more cells than the header has names. Put quotes "
                f"round a value that contains {table.delimiter!r}."
            )
        cells[:] = (cells + [""] * width)[:width]
    return table


def _split(
    text: str, delimiter: str, is_header: Callable[[list[str]], bool]
) -> Table | None:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    lines = dict(enumerate(([*map(_as_typed, row)] for row in reader), start=1))
    headers = (n for n, row in lines.items() if is_header([*map(column_key, row)]))
    start = next(headers, None)
    if start is None:
        return None
    names = lines[start]
    rows = {
        n: row for n, row in lines.items() if n > start and any(row) and row != names
    }
    return Table(names, rows, delimiter, [lines[n] for n in lines if n < start])


def parse_number(cell: str, what: str, delimiter: str = ",") -> float:
    """Return a cell's number, written with a decimal point or a decimal comma.

    Spreadsheets that put semicolons between cells write 1234 as 1.234, and the
    others as 1,234. Neither can be told from a fraction.
    """
    text = unicodedata.normalize("NFKC", cell).replace("\u2212", "-").removeprefix("'")
    if grouped := _GROUPED.fullmatch(text):
        text = text.replace(grouped[1], "") + "0"
    if not _NUMBER.fullmatch(text):
        raise EchowallError(f"{what} is {cell!r}. Give a plain number, such as 12.5.")
    if re.fullmatch(r"[1-9]\.\d{3}" if delimiter == ";" else r"[1-9],\d{3}", text):
        raise EchowallError(
            f"{what} is {cell!r}, which may be {text[0]}{text[2:]} or a fraction. "
            "Leave out the separator, or add a final 0."
        )
    return float(text.replace(",", "."))


def as_text(cell: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    risky = isinstance(cell, str) and _FORMULA.match(cell)
    return f"'{cell}" if risky and not _NUMBER.fullmatch(cell) else cell


def _as_typed(cell: str) -> str:
    """Undo `as_text`, and strip spaces."""
    cell = cell.strip()
    return cell[1:].strip() if cell[:1] == "'" and _FORMULA.match(cell, 1) else cell


def save_table(
    table: "pd.DataFrame", path: str | Path, overwrite: bool = False
) -> None:
    """Save a table as CSV in which text stays text when a spreadsheet opens it.

    Parameters
    ----------
    table : DataFrame
        Its index is written only if it has a name.
    path : str or Path
    overwrite : bool
        Whether an existing file may be replaced.
    """
    safe = table.reset_index(drop=not any(table.index.names))
    for position, dtype in enumerate(safe.dtypes):
        if dtype.kind not in "biuf":
            safe.isetitem(position, safe.iloc[:, position].astype(object).map(as_text))
    write_csv(
        safe.rename(columns=as_text).to_csv(index=False, lineterminator="\r\n"),
        path,
        overwrite,
    )


def write_csv(text: str, path: str | Path, overwrite: bool) -> None:
    """Write CSV text. Excel needs a byte-order mark for letters beyond ASCII."""
    with writing(path, overwrite) as partial:
        partial.write_bytes(text.encode("ascii" if text.isascii() else "utf-8-sig"))
