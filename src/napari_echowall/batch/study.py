"""Running a study from its table to its results."""

import dataclasses
import importlib
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from . import scheduling
from .entry import FAILED, Outcome
from .worklist import Worklist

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
    folder : Path
        Where the results are.
    """

    results: "pd.DataFrame"
    failed: int
    skipped: int
    folder: Path


def run_study(
    table: str | Path,
    out: str | Path | None = None,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[float], object] | None = None,
    log: Callable[[str], object] = lambda line: None,
) -> Study:
    """Track, measure and report every loop of a study.

    A rerun skips the rows that have not changed, and keeps corrected and reviewed
    tracks.

    Parameters
    ----------
    table : str or Path
        CSV with a row for each loop; or a folder of loops, whose table is then
        ``study.csv`` among the results.
    out : str or Path, optional
        The folder for the results. By default the one that the Study dock takes.
    workers : int, optional
        Processes; one for each core by default.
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
    work = Worklist(table, out)
    for file, reason in work.skipped.items():
        log(f"Skipped {file}. {reason}")
    if own := work.entries[0].row.own:
        log(f"Columns that are only passed through: {', '.join(own)}")
    work.identify()
    entries, ended = {entry.name: entry for entry in work.entries}, []

    def finished(name: str, outcome: Outcome) -> None:
        entry = entries[name]
        work.take(entry, outcome)
        ended.append(name)
        state = "unchanged" if outcome.skipped else "done"
        if outcome.facts.get("corrected"):
            state += ", from your corrected track"
        state = f"failed. {outcome.problem}" if entry.status == FAILED else state
        log(
            " ".join([f"[{len(ended)}/{len(entries)}] {name}: {state}", *entry.remarks])
        )
        if progress is not None:
            progress(len(ended) / len(entries))

    tasks = {}
    for name, entry in entries.items():
        # A worker takes seconds to start, which a row that is done need not wait for.
        if outcome := work.unchanged(entry):
            finished(name, outcome)
        elif entry.files is not None:
            tasks[name] = work.task(entry)
    if scheduler is None:
        scheduling.run_locally(tasks, finished, workers, meanwhile=_import_summaries)
    else:
        scheduling.run_on_cluster(tasks, finished, scheduler)
    for name, entry in entries.items():
        if entry.files is None and entry.outcome is not None:
            finished(name, entry.outcome)
    return Study(
        work.write_summaries(),
        failed=sum(entry.status == FAILED for entry in work.entries),
        skipped=sum(bool(e.outcome and e.outcome.skipped) for e in work.entries),
        folder=work.places.results,
    )


def _import_summaries() -> None:
    importlib.import_module(".summaries", __package__)
