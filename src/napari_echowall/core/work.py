"""Compiled kernels, threads and progress, the same way for every algorithm."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import chain
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core.caching import FunctionCache

from .errors import EchowallError

Item = TypeVar("Item")
Result = TypeVar("Result")

Progress = Callable[[float], object]
"""Called with the fraction done, from the caller's thread. It cancels by raising."""

BATCH = 32
"""Frames that one task handles, which bounds the wait for a cancellation."""
# Quick items that share a task, so that the pool's own cost is small beside theirs.
_FEW = 8

_OPTIONS: dict[str, Any] = {
    # Every fast-math flag except those that assume away NaN and infinity.
    "fastmath": {"reassoc", "contract", "arcp", "nsz", "afn"},
    "error_model": "numpy",
    # Without inlining, a fresh caller and a cached one reach differently optimised
    # copies of a callee, and the first run would round differently from later ones.
    "forceinline": True,
    "no_cfunc_wrapper": True,
}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a hot loop: cached on disk where it can be, and free of the GIL.

    numba's cache does not see changes in other files, so kernels that call each
    other stay in one file.
    """
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    try:
        compiled._cache = _OptionalCache(function)
    except RuntimeError:  # numba finds no folder that it may write to.
        compiled.lacks_cache = True
    return compiled


def subroutine(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a part of a `kernel`, with none of the wrappers that Python needs."""
    options: dict[str, Any] = {**_OPTIONS, "no_cpython_wrapper": True}
    return numba.njit(**options)(function)


class _OptionalCache(FunctionCache):
    """What ``cache=True`` installs, except that a full disk stops nothing."""

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)


def read_only(array: np.ndarray, dtype: type) -> np.ndarray:
    """Return a kernel's input as one type of array, so that it is compiled once."""
    view: np.ndarray = np.ascontiguousarray(array, dtype).view()
    view.flags.writeable = False
    return view


def stage(progress: Progress | None, start: float, stop: float) -> Progress:
    """Return the callback for the part of a job between two fractions."""
    if progress is None:
        return lambda fraction: None
    return lambda fraction: progress(start + (stop - start) * fraction)


def both_ways(
    frame: int, count: int, progress: Progress | None
) -> list[tuple[np.ndarray, Progress]]:
    """Return the frames from `frame` onwards and backwards, each with its progress."""
    split = 1 - frame / count
    return [
        (np.arange(frame, count), stage(progress, 0, split)),
        (np.arange(frame, -1, -1), stage(progress, split, 1)),
    ]


def chunks(count: int, size: int = BATCH) -> list[slice]:
    """Cut `count` items into parts, so that temporary arrays stay in the cache."""
    return [slice(start, start + size) for start in range(0, count, size)]


def batched(frames: np.ndarray) -> list[np.ndarray]:
    """Split frames into runs of about equal length, none longer than `BATCH`."""
    return np.array_split(frames, -(-len(frames) // BATCH))


def count_workers(workers: int | None) -> int:
    """Return the number of threads to use; None means every core."""
    if workers is None:
        # numba counts only the cores that this process may use.
        return vars(numba.config)["NUMBA_DEFAULT_NUM_THREADS"] or os.cpu_count() or 1
    if workers < 1:
        raise EchowallError(f"workers is {workers}. Give 1 or more, or None for all.")
    return workers


def map_in_order(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    workers: int | None = None,
    progress: Progress | None = None,
) -> Iterator[Result]:
    """Yield ``function(item)`` for each item, computed on a pool of threads.

    Only a few items are under way at once, so memory stays flat and a
    cancellation takes effect quickly.
    """
    threads = min(count_workers(workers), len(items))
    alone = (function(item) for item in items)
    with closing(
        alone if threads < 2 else _pooled(function, items, threads)
    ) as results:
        for done, result in enumerate(results, start=1):
            if progress is not None:
                progress(done / len(items))
            yield result


def map_in_batches(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    workers: int | None = None,
    progress: Progress | None = None,
) -> Iterator[Result]:
    """As `map_in_order`, for items too quick to be worth a task each."""
    batches = [items[part] for part in chunks(len(items), _FEW)]
    each = map_in_order(
        lambda some: list(map(function, some)), batches, workers, progress
    )
    return chain.from_iterable(each)


def _pooled(
    function: Callable[[Item], Result], items: Sequence[Item], threads: int
) -> Generator[Result, None, None]:
    pending: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(threads, thread_name_prefix="echowall")
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
