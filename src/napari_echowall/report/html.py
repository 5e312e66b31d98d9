"""What the pages share: their templates, and pictures and tables for them."""

import base64
import io
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from .. import __version__
from ..core.colours import LABEL_COLOUR, WALL_COLOURS
from ..core.function.chart import figures
from ..core.function.result import Summarised
from ..io.atomic import writing


def write_page(name: str, path: str | Path, overwrite: bool, **fields: Any) -> None:
    """Fill a template, and save the page."""
    colours = {**WALL_COLOURS, "labels": LABEL_COLOUR}
    template = _environment().get_template(f"{name}.html.jinja")
    page = template.render(version=__version__, colours=colours, **fields)
    with writing(path, overwrite) as partial:
        partial.write_text(page, encoding="utf-8")


def picture(figure: Figure) -> str:
    """A figure with frames of the loop in it, as a data address."""
    buffer, options = io.BytesIO(), {"quality": 90, "subsampling": 0}
    figure.savefig(buffer, format="jpeg", dpi=130, pil_kwargs=options)
    return data_address(buffer.getvalue(), "jpeg")


def drawing(name: str, **fields: Any) -> str:
    """Fill an SVG template, and return it as a data address."""
    text = _environment().get_template(f"{name}.svg.jinja").render(**fields)
    return data_address(text.encode(), "svg+xml")


def data_address(image: bytes, kind: str) -> str:
    """A picture file's content as the source of an image."""
    return f"data:image/{kind};base64,{base64.b64encode(image).decode()}"


def grid(result: Summarised, table: pd.DataFrame) -> dict[str, Any] | None:
    """Headings and rows of one of a result's tables, less empty columns."""
    if table.empty:
        return None
    table = table.loc[:, (table.notna() & table.ne("")).any()]
    shown = result.readable(table)
    rows = shown.set_axis(table.columns, axis="columns").to_dict("records")
    return {"headings": list(shown), "rows": rows}


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["cell"] = _cell
    return environment


def _cell(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, float):
        return figures(value)
    return "" if value is None or value is pd.NA else str(value)
