"""Points from napari's CSV, or from a plain table."""

import re
from pathlib import Path

import numpy as np

from ..core.errors import EchowallError
from .reading import reading
from .tables import Table, parse_number, read_table

_PAIRS = [
    ("axis_1", "axis_2"),
    ("axis_0", "axis_1"),
    ("row", "col"),
    ("row", "column"),
    ("rows", "cols"),
    ("rows", "columns"),
    ("y", "x"),
]
# The number of the first frame, by column name. ImageJ counts slices from 1.
_FRAME_COLUMNS = {"slice": 1, "frame": 0, "t": 0}
_HINT = (
    "Name the columns row and col, or x and y, in pixels, and optionally frame; or "
    "save a Points layer from napari."
)


def read_points(path: str | Path, wall: str = "endo") -> tuple[np.ndarray, int | None]:
    """Read the points that were placed on one frame.

    Parameters
    ----------
    path : str or Path
        A Points or Shapes layer saved by napari as CSV, or a table with columns
        row and col (or y and x), and optionally frame and wall.
    wall : {"endo", "epi"}
        Which rows to take, if the table has a column named wall.

    Returns
    -------
    points : (N, 2) array
        (row, col) in pixels.
    frame : int or None
        The frame, if the file names it.
    """
    with reading(path) as source:
        table = read_table(source, lambda keys: bool(_coordinates(keys)), _HINT)
        keys = [_without_unit(key) for key in table.keys]
        if "wall" in keys:
            table.rows = {
                line: cells
                for line, cells in table.rows.items()
                if cells[keys.index("wall")].casefold().startswith(wall)
            }
        if not table.rows:
            which = f"{wall} " if "wall" in keys else ""
            raise EchowallError(f"It has no {which}points. Give a row for each.")
        if "axis_3" in keys:
            raise EchowallError("Its points have four axes. Place them on a 2-D loop.")
        if "shape_type" in keys and len(set(_column(table, keys, "index"))) > 1:
            raise EchowallError("It holds several shapes. Save only the one contour.")
        points = np.column_stack([_column(table, keys, k) for k in _coordinates(keys)])
        frame = _frame(table, keys)
    return points, frame


def _without_unit(key: str) -> str:
    return re.sub(r"_(px|pixels?)$", "", key)


def _coordinates(keys: list[str]) -> tuple[str, ...]:
    present = set(map(_without_unit, keys))
    return next((pair for pair in _PAIRS if present.issuperset(pair)), ())


def _column(table: Table, keys: list[str], key: str) -> list[float]:
    if keys.count(key) > 1:
        raise EchowallError(f"It has two columns named {key}. Keep one.")
    index = keys.index(key)
    return [
        parse_number(
            cells[index], f"{table.names[index]} on line {line}", table.delimiter
        )
        for line, cells in table.rows.items()
    ]


def _frame(table: Table, keys: list[str]) -> int | None:
    columns = {"axis_0": 0} if "axis_2" in keys else _FRAME_COLUMNS
    for key in filter(keys.__contains__, columns):
        # People fill in a repeated value once, or merge its cells.
        filled = {n: row for n, row in table.rows.items() if row[keys.index(key)]}
        frames = sorted(
            set(_column(Table(table.names, filled, table.delimiter), keys, key))
        )
        if len(frames) > 1:
            raise EchowallError(
                f"Its points lie on {len(frames)} frames, from {frames[0]:g} to "
                f"{frames[-1]:g}. Keep the points of one frame."
            )
        for number in frames:
            if abs(number - round(number)) > 1e-3 or round(number) < columns[key]:
                raise EchowallError(
                    f"Its {key} is {number:g}. Give a whole number from {columns[key]}."
                )
            return round(number) - columns[key]
    return None
