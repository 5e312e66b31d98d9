"""What commands show: results on standard output, all else on standard error."""

import contextlib
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from .. import io

if TYPE_CHECKING:
    import pandas as pd

    from ..core.function import Exam, Measurement


@contextlib.contextmanager
def working(description: str) -> Iterator[Callable[[float], None]]:
    """Show a progress bar on a terminal, and say if the first run is compiling."""
    from ..compiling import announced

    with announced(threading.Lock()):
        if not sys.stderr.isatty():
            yield lambda fraction: None
            return
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task(description, total=1)
            yield lambda fraction: bar.update(task, completed=fraction)


def show_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print("Note:", note, file=sys.stderr)


def show_table(table: "pd.DataFrame") -> None:
    print(table.to_string(index=False, float_format="{:.4g}".format, na_rep="-"))


def show_result(result: "Measurement | Exam") -> None:
    """Show the means, as people read them, and the notes."""
    known = result.readable_summary()
    if len(known):
        show_table(known.drop(columns=["quantity", "method"]))
    show_notes(result.notes)


def save_table(table: "pd.DataFrame", out: Path | None, overwrite: bool) -> None:
    """Save a table, if the user asked for that."""
    if out is not None:
        io.save_table(table, out, overwrite)
        print(f"Wrote {out}")
