"""Running a study from its table to its results."""

import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.errors import EchowallError
from . import scheduling
from .biplane import Entry, pair_views
from .case import Outcome, run_row
from .folder import SUMMARIES, claim_folder
from .table import own_columns, read_study

if TYPE_CHECKING:
    import pandas as pd


@dataclasses.dataclass(frozen=True, eq=False)
class Study:
    """What a run of a study gave.

    Attributes
    ----------
    results : DataFrame
        A row for each loop, as in ``results.csv``.
    failed, skipped : int
        How many rows failed, and how many were finished already.
    """

    results: "pd.DataFrame"
    failed: int
    skipped: int


def run_study(
    table: str | Path,
    out: str | Path,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[float], object] | None = None,
    log: Callable[[str], object] = lambda line: None,
) -> Study:
    """Track, measure and report every loop of a study table.

    A rerun skips the rows that have not changed, and keeps corrected tracks.

    Parameters
    ----------
    table : str or Path
        CSV with a row for each loop.
    out : str or Path
        The folder for the results.
    workers : int, optional
        Processes; one for each core by default. Unless it is 1, a script must make
        this call under ``if __name__ == "__main__":``.
    scheduler : str, optional
        The address of a Dask cluster to use instead.
    progress : callable, optional
        Called with the fraction done. It cancels by raising.
    log : callable, optional
        Called with a line of text as each row ends.

    Returns
    -------
    study : Study
    """
    rows, folder = read_study(table), Path(out).expanduser()
    if Path(table).resolve() in [(folder / name).resolve() for name in SUMMARIES]:
        raise EchowallError(f"The results would replace {table}. Rename the table.")
    if own := own_columns(rows[0]):
        log(f"Columns that are only passed through: {', '.join(own)}")
    cases = list(zip(rows, claim_folder(folder, rows), strict=True))
    outcomes: dict[str, Outcome] = {}

    def finished(name: str, outcome: Outcome) -> None:
        outcomes[name] = outcome
        state = "unchanged" if outcome.skipped else "done"
        if outcome.facts.get("corrected"):
            state += ", from your corrected track"
        state = f"failed. {outcome.problem}" if outcome.problem else state
        log(f"[{len(outcomes)}/{len(rows)}] {name}: {state}")
        if progress is not None:
            progress(len(outcomes) / len(rows))

    tasks = {files.name: functools.partial(run_row, row, files) for row, files in cases}
    if scheduler is None:
        scheduling.run_locally(tasks, finished, workers)
    else:
        scheduling.run_on_cluster(tasks, finished, scheduler)
    entries = [Entry(row, files, outcomes[files.name]) for row, files in cases]
    return Study(
        _write_summaries(folder, entries),
        failed=sum(bool(outcome.problem) for outcome in outcomes.values()),
        skipped=sum(outcome.skipped for outcome in outcomes.values()),
    )


def _write_summaries(folder: Path, entries: list[Entry]) -> "pd.DataFrame":
    from .. import io
    from . import agreement, results, sheet

    pairs = pair_views(entries)
    measured = [entry.outcome for entry in entries] + pairs
    paired = agreement.differences((each.means, each.reference) for each in measured)
    tables = {
        "results.csv": results.loop_table(entries, pairs),
        "beats.csv": results.beat_table(entries),
        "biplane.csv": results.pair_table(pairs),
        "agreement.csv": agreement.agreement(paired),
    }
    for name, table in tables.items():
        if table.empty:  # One from an earlier run would mislead.
            (folder / name).unlink(missing_ok=True)
        else:
            io.save_table(table, folder / name, overwrite=True)
    if paired.empty:
        (folder / "bland-altman.png").unlink(missing_ok=True)
    else:
        with io.atomic.writing(folder / "bland-altman.png", overwrite=True) as picture:
            agreement.bland_altman(paired).savefig(picture, dpi=110)
    sheet.write_sheet(folder / "index.html", entries, tables["agreement.csv"])
    return tables["results.csv"]
