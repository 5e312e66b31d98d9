import threading

import numpy as np
import pytest

from napari_echowall import EchowallError
from napari_echowall.core.work import count_workers, kernel, map_in_order, stage


def test_results_keep_their_order_when_a_later_one_finishes_first():
    second_done = threading.Event()

    def work(item):
        if item == 0:
            assert second_done.wait(30)
        second_done.set()
        return item * item

    assert list(map_in_order(work, range(9), workers=2)) == [n * n for n in range(9)]


@pytest.mark.parametrize("workers", [1, 3])
def test_progress_rises_to_one_on_the_callers_thread(workers):
    calls = []

    def progress(fraction):
        calls.append((fraction, threading.get_ident()))

    list(map_in_order(abs, range(4), workers, progress))
    assert calls == [(n / 4, threading.get_ident()) for n in (1, 2, 3, 4)]


@pytest.mark.parametrize("workers", [1, 3])
def test_raising_in_progress_stops_the_work_and_its_threads(workers):
    started, before = [], set(threading.enumerate())

    def cancel(fraction):
        raise InterruptedError

    with pytest.raises(InterruptedError) as kept:
        list(map_in_order(started.append, range(1000), workers, cancel))
    assert len(started) <= 2 * workers + 1
    # Whoever keeps the exception keeps its frames, so no collector tidies up.
    assert set(threading.enumerate()) <= before, kept


def test_a_workers_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(map_in_order(lambda item: 1 / item, [2, 1, 0], workers=2))


def test_no_items_give_no_results():
    assert list(map_in_order(abs, [], progress=pytest.fail)) == []


def test_stages_nest():
    seen = []
    stage(stage(seen.append, 0.5, 1), 0.2, 0.6)(0.5)
    stage(None, 0, 1)(0.5)
    assert seen == [pytest.approx(0.7)]


def test_worker_counts():
    assert count_workers(3) == 3
    assert count_workers(None) >= 1
    with pytest.raises(EchowallError, match="workers is 0"):
        count_workers(0)


def test_fast_math_keeps_nan_and_infinity():
    @kernel
    def is_finite(value):
        return np.isfinite(value)

    assert [is_finite(v) for v in (1.0, np.inf, np.nan)] == [True, False, False]
