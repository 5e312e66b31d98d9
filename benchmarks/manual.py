"""Write measured figures into the manual, so that none is copied by hand.

A page holds ``<!--measured:NAME--><!--/measured-->``, and the benchmark that publishes
NAME replaces what lies between the two comments.
"""

import re
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).parents[1]
MARKED = re.compile(r"<!--measured:([\w-]+)-->.*?<!--/measured-->", re.DOTALL)

dry_run = False


def pages():
    return [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def figure(value, style=None):
    """Format a float by `style`, or else to two significant digits or a whole number.

    Other values stand as they are, and a missing one is blank.
    """
    if pd.isna(value):
        return ""
    if not isinstance(value, float):
        return str(value)
    if style is None:
        style = ",.0f" if abs(value) >= 9.95 else "#.2g" if abs(value) > 1e-3 else ".3f"
    sign = "+" if style.startswith("+") else ""
    return format(value, f"{sign}z{style.lstrip('+')}").replace("-", "\N{MINUS SIGN}")


def publish(name, text):
    """Print `text` and write it at its marker: a phrase, or cells of a table's row."""
    print(f"\n{name}: {text}", flush=True)
    if dry_run:
        return
    for page in pages():
        before = page.read_text(encoding="utf-8")
        for marked in MARKED.finditer(before):
            if marked[1] == name:
                block = f"<!--measured:{name}-->{text}<!--/measured-->"
                page.write_text(before.replace(marked[0], block), encoding="utf-8")
                return
    raise LookupError(f"No page of the manual has the marker {name}.")


def publish_table(name, rows, styles=None):
    """Publish a list of dicts, or a DataFrame less its index, under its column names.

    `styles` is a format such as ".3f" for every float, or a dict of them by column.
    """
    table = pd.DataFrame(rows, dtype=object)
    if not isinstance(styles, dict):
        styles = dict.fromkeys(table, styles)
    lines = [list(table), ["-"] * table.shape[1]]
    lines += [
        [figure(value, styles.get(column)) for column, value in row.items()]
        for row in table.to_dict("records")
    ]
    body = "\n".join(f"|{'|'.join(cells)}|" for cells in lines)
    publish(name, f"\n\n{body}\n\n")
