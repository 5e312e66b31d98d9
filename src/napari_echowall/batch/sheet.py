"""The contact sheet: every loop at a glance, the least trusted first."""

import re
from importlib import resources
from pathlib import Path

import jinja2
import pandas as pd

from .. import __version__
from ..core.function.chart import figures
from ..core.function.quantities import QUANTITIES
from ..core.track import RELIABLE
from ..io.atomic import writing
from .biplane import Entry
from .table import own_columns

_HEADLINES = re.compile(r"fac_|ef_discs|heart_rate|(long|circ)\w+_strain_pct")


def write_sheet(path: Path, entries: list[Entry], agreement: pd.DataFrame) -> None:
    """Write the page, which links to each loop's picture and report."""
    done = [entry for entry in entries if not entry.outcome.problem]
    cards = [
        {
            "name": entry.files.name,
            "own": {n: entry.row.typed[n] for n in own_columns(entry.row)},
            "values": [
                (QUANTITIES[name], value)
                for name, value in entry.outcome.means.items()
                if _HEADLINES.match(name)
            ],
            **entry.outcome.facts,
        }
        for entry in sorted(done, key=lambda entry: entry.outcome.facts["confidence"])
    ]
    template = (resources.files(__package__) / "sheet.html.jinja").read_text("utf-8")
    page = jinja2.Template(template, autoescape=True, trim_blocks=True).render(
        figures=figures,
        version=__version__,
        cards=cards,
        failed=[entry for entry in entries if entry.outcome.problem],
        reliable=RELIABLE,
        agreement=agreement.to_dict("records"),
        quantities=QUANTITIES,
    )
    with writing(path, overwrite=True) as partial:
        partial.write_text(page, encoding="utf-8")
