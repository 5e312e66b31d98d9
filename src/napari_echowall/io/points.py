"""Points from napari's CSV, or from a plain table."""

import re
from pathlib import Path

import numpy as np

from ..core.errors import EchowallError
from .facts import millimetres
from .formats import identify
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


def read_points(
    path: str | Path, wall: str = "endo", *, like: str | Path | None = None
) -> tuple[np.ndarray, int | None]:
    """Read the points that were placed on one frame.

    Parameters
    ----------
    path : str or Path
        A Points or Shapes layer saved by napari as CSV, or a table with columns
        row and col (or y and x), and optionally frame and wall.
    wall : {"endo", "epi"}
        Which rows to take, if the table has a column named wall.
    like : str or Path, optional
        The loop's own file. ImageJ saves points in the units of its image, which
        this turns into pixels.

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
        from_imagej = _is_imagej(table)
        frame = _frame(table, keys, from_imagej)
    if from_imagej and "x" in table.keys:
        points = _from_image_units(points, path, like)
    return points, frame


def _is_imagej(table: Table) -> bool:
    """Tell ImageJ's Results table by its measurements, or by its own capitals."""
    names = {name.removesuffix("_px") for name in table.names}
    numbered = not table.names[0] and all(row[0] != "0" for row in table.rows.values())
    keys = set(map(_without_unit, table.keys))
    measured = {"x", "y"} <= keys and bool(keys & {"area", "mean"})
    return measured or ({"X", "Y"} <= names and (numbered or "Slice" in names))


def _from_image_units(
    points: np.ndarray, path: str | Path, like: str | Path | None
) -> np.ndarray:
    """Return ImageJ's points in pixels. Its table does not name their unit."""
    in_pixels = _on_pixel_grid(points, 1e-3)
    if like is not None:
        from .readers import open_stack
        from .readers.tiff import imagej_grid

        with reading(like) as loop, open_stack(loop) as stack:
            grid = (
                imagej_grid(loop)
                if loop.is_file() and identify(loop) == "tiff"
                else None
            )
        if grid is not None and np.isfinite(millimetres(grid.units[1])):
            pixels = points / grid.steps + grid.origin
            if in_pixels and not _on_pixel_grid(pixels):
                return points
            if ((pixels >= -0.5) & (pixels <= stack.shape[1:])).all():
                return pixels
        elif "spacing" not in stack.facts:
            return points
        else:
            in_pixels &= not _on_pixel_grid(points / stack.facts["spacing"])
    if not in_pixels:
        raise EchowallError(
            f"Cannot tell the unit of {path}: ImageJ saves points in its image's unit, "
            "such as mm. If they are pixels, name the columns X_px and Y_px. If not, "
            "remove the scale in ImageJ (Analyze > Set Scale) and measure them again."
        )
    return points


def _on_pixel_grid(points: np.ndarray, tolerance: float = 0.02) -> bool:
    """Clicks fall on whole pixels or, zoomed in, on halves and quarters."""
    return np.allclose(points, np.rint(4 * points) / 4, rtol=0, atol=tolerance)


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


def _frame(table: Table, keys: list[str], from_imagej: bool) -> int | None:
    columns = {"axis_0": 0} if "axis_2" in keys else _FRAME_COLUMNS
    if from_imagej:  # A hyperstack has both columns, and its time is in Frame.
        columns = {"frame": 1, "slice": 1}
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
