"""Tracking a study's rows: a few on the calling thread, and many in processes."""

from collections.abc import Callable, Sequence

from ...batch import scheduling
from ...batch.entry import Entry, Outcome
from ...batch.running import CancelledRunError
from ...batch.worklist import Worklist
from ...core.work import stage

Report = Callable[[float], None]
"""Takes the fraction done, and cancels by raising `CancelledRunError`."""

# Workers take about as long to start as this many short loops take to track.
_FEWEST_FOR_PROCESSES = 8


def track_rows(work: Worklist, entries: Sequence[Entry], report: Report) -> None:
    """Do what is left to do of some identified rows."""
    left = []
    for entry in entries:
        report(0)
        if entry.files is not None and not work.unchanged(entry):
            left.append(entry)
    if len(left) >= _FEWEST_FOR_PROCESSES and scheduling.CPU_COUNT > 1:
        left = _in_processes(work, left, report)
    for done, entry in enumerate(left):
        progress = stage(report, done / len(left), (done + 1) / len(left))
        progress(0)
        if entry.files is not None:
            work.task(entry)(None, progress=progress)
            work.reload(entry)


def _in_processes(work: Worklist, entries: list[Entry], report: Report) -> list[Entry]:
    """Run rows on every core. Return those whose cells the user changed meanwhile."""
    named = {entry.name: entry for entry in entries}
    cells = {entry: entry.row.cells for entry in entries}
    ended = []

    def finished(name: str, outcome: Outcome) -> None:
        work.take(named[name], outcome)
        work.reload(named[name])  # The user's own work may have come since.
        ended.append(name)

    def is_cancelled() -> bool:
        try:
            report(len(ended) / len(entries))
        except CancelledRunError:
            return True
        return False

    tasks = {name: work.task(entry) for name, entry in named.items()}
    scheduling.run_locally(tasks, finished, None, is_cancelled=is_cancelled)
    return [entry for entry in entries if entry.row.cells != cells[entry]]
