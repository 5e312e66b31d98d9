"""Running rows with Dask: on this machine's cores, or on a cluster."""

import contextlib
import logging
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import CancelledError, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any

import dask.local
import dask.multiprocessing
from dask.system import CPU_COUNT

from ..core.errors import EchowallError
from .entry import Outcome
from .worker import WorkerContext, start_worker

Task = Callable[[int], Outcome]
"""Runs a row on a number of threads."""
Finished = Callable[[str, Outcome], None]

_CRASHED = (
    "Its worker was killed, or crashed. If the loop is very long, run again with "
    "fewer workers; otherwise export it again."
)
_CONNECT_SECONDS, _POLL_SECONDS = 10, 0.05
_WINDOWS_PROCESSES = 61
"""The most that a process pool can wait on there."""


def run_locally(
    tasks: Mapping[str, Task],
    finished: Finished,
    workers: int | None,
    meanwhile: Callable[[], object] = lambda: None,
    is_cancelled: Callable[[], bool] = lambda: False,
) -> None:
    """Run each task in a process of this machine. No port is opened.

    With one worker, the process is this one. Otherwise `meanwhile` is called while the
    workers start, and they are stopped in mid-task once `is_cancelled`.
    """
    if workers is not None and workers < 1:
        raise EchowallError(f"workers is {workers}. Give 1 or more, or leave it out.")
    cores = workers or CPU_COUNT
    left, running = dict(tasks), set()

    def after(name: str, outcome: Outcome, *_: Any) -> None:
        running.discard(name)
        del left[name]
        finished(name, outcome)

    callbacks = [(None, None, lambda name, *_: running.add(name), after, None)]

    def run(names: list[str]) -> None:
        processes = min(cores, len(names))
        if sys.platform == "win32":
            processes = min(processes, _WINDOWS_PROCESSES)
        graph = {name: (left[name], cores // processes) for name in names}
        if workers == 1:
            dask.local.get_sync(graph, names, callbacks=callbacks)
            return
        with _pool(processes, is_cancelled) as pool:
            meanwhile()
            dask.multiprocessing.get(
                graph,
                names,
                pool=pool,
                chunksize=1,
                optimize_graph=False,
                callbacks=callbacks,
            )

    suspects: list[str] = []
    while left and not is_cancelled():
        alone = suspects.pop(0) if suspects else None
        try:
            run(list(left) if alone is None else [alone])
        except BrokenProcessPool:
            if alone is None:
                # Any row that was under way may be to blame, so each is tried alone.
                suspects = sorted(running or left)
            elif not is_cancelled():
                after(alone, Outcome(problem=_CRASHED))


@contextlib.contextmanager
def _pool(
    processes: int, is_cancelled: Callable[[], bool]
) -> Iterator[ProcessPoolExecutor]:
    context, ended = WorkerContext(), threading.Event()
    # Workers leave when this pipe closes: at our word, or if we are killed.
    lifeline, held = context.Pipe(duplex=False)

    def hold() -> None:
        with held:
            while not (ended.wait(_POLL_SECONDS) or is_cancelled()):
                pass

    pool = ProcessPoolExecutor(
        processes, context, start_worker, (lifeline, context.Lock())
    )
    with lifeline, pool:
        threading.Thread(target=hold, daemon=True).start()
        try:
            for _ in range(processes):  # A pool starts a process only for a task.
                pool.submit(int)
            yield pool
        finally:
            ended.set()


def run_on_cluster(tasks: Mapping[str, Task], finished: Finished, address: str) -> None:
    """Run each task on a Dask cluster, which does a lost worker's tasks again."""
    try:
        import distributed
    except ImportError:
        raise EchowallError(
            'A cluster needs more packages. Install "napari-echowall[cluster]".'
        ) from None
    try:
        client = distributed.Client(
            address, timeout=_CONNECT_SECONDS, set_as_default=False
        )
    except (OSError, ValueError):
        raise EchowallError(
            f"No Dask scheduler answers at {address}. Check the address, or leave it "
            "out to run on this machine."
        ) from None
    # Dask logs a traceback for each step of losing its scheduler.
    with distributed.utils.silence_logging_cmgr(logging.CRITICAL), client:
        for name, outcome in _outcomes(client, tasks):
            finished(name, outcome)


def _outcomes(client: Any, tasks: Mapping[str, Task]) -> Iterator[tuple[str, Outcome]]:
    import distributed

    try:
        names = {client.submit(task, 1, pure=False): n for n, task in tasks.items()}
        for future in distributed.as_completed(names, loop=client.loop):
            try:
                outcome = future.result()
            except distributed.KilledWorker:
                outcome = Outcome(problem=_CRASHED)
            yield names.pop(future), outcome
    except Exception as error:
        if isinstance(error, CancelledError | OSError) or client.status != "running":
            cause = "The Dask scheduler was lost. Start it again"
        else:
            cause = (
                f"The cluster failed ({type(error).__name__}). Check that it has this "
                "version of napari-echowall"
            )
        raise EchowallError(f"{cause}; a rerun loses nothing.") from error
