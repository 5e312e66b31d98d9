"""Real processes, all on this machine's loopback address."""

import functools
import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import psutil
import pytest

import napari_echowall as ew
from napari_echowall.batch import scheduling

LINES = [
    "file,points,gate",
    *(f"{name}.tif,{name}.csv,{gate}" for gate in (2, 3) for name in "ab"),
    "absent.tif,a.csv,",
]


@pytest.fixture
def expected(folder):
    """The table of an undisturbed run in this process."""
    folder.run(*LINES)
    table = (folder.out / "results.csv").read_text()
    folder.out = folder.out.with_name("again")
    return table


def test_a_cluster_gives_the_same_table_though_a_worker_is_killed(folder, expected):
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            worker_dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            local_directory=str(folder.path / "dask"),
        ) as cluster,
    ):
        pids = {nanny.worker_address: nanny.pid for nanny in cluster.workers.values()}
        killed = []

        def kill_a_busy_worker(_):
            busy = [a for a, w in cluster.scheduler.workers.items() if w.processing]
            if not killed:
                killed.append(pids[busy[0]])
                psutil.Process(killed[0]).kill()

        folder.run(scheduler=cluster.scheduler_address, progress=kill_a_busy_worker)
    assert killed
    assert (folder.out / "results.csv").read_text() == expected


def test_a_killed_batch_loses_nothing_and_opened_no_port(folder, expected):
    command = ["-m", "napari_echowall", "batch", folder.table, "--out", folder.out]
    with subprocess.Popen(
        [sys.executable, *command, "--workers", "2"], stderr=subprocess.PIPE, text=True
    ) as batch:
        next(line for line in batch.stderr if line.endswith("done\n"))
        parent = psutil.Process(batch.pid)
        family = [parent, *parent.children(recursive=True)]
        ports = [port for process in family for port in process.net_connections()]
        batch.kill()
        batch.stderr.read()  # It ends only when the workers have left too.
    assert (len(family) >= 3, ports) == (True, [])
    assert not (folder.out / "results.csv").exists()
    assert 1 <= folder.run().skipped < 4
    assert (folder.out / "results.csv").read_text() == expected


def test_a_row_that_kills_its_worker_fails_alone():
    tasks = {"deadly": os._exit, "fine": functools.partial(max, 7)}
    outcomes = {}
    scheduling.run_locally(tasks, outcomes.__setitem__, workers=2)
    assert outcomes["fine"] == 7
    assert "crashed" in outcomes["deadly"].problem


def test_an_absent_scheduler_is_refused(folder, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(scheduling, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as ours:  # Bound and not listening, so nobody else has it.
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(ew.EchowallError, match="No Dask scheduler"):
            folder.run(*LINES, scheduler=f"tcp://127.0.0.1:{ours.getsockname()[1]}")


CLUSTER = """
import distributed, sys
cluster = distributed.LocalCluster(
    n_workers=1, threads_per_worker=1, processes=False, protocol="tcp://",
    host="127.0.0.1", dashboard_address="127.0.0.1:0",
    worker_dashboard_address="127.0.0.1:0", scheduler_kwargs={"dashboard": False},
    local_directory=sys.argv[1],
)
print(cluster.scheduler_address, flush=True)
input()
"""
CLIENT = """
import os, sys, time
from napari_echowall import EchowallError
from napari_echowall.batch.scheduling import run_on_cluster
try:
    tasks = dict.fromkeys("abcdefgh", time.sleep)
    run_on_cluster(tasks, lambda *_: os.kill(int(sys.argv[2]), 9), sys.argv[1])
except EchowallError as error:
    sys.exit(str(error))
"""


def test_a_lost_scheduler_is_one_line(tmp_path):
    pytest.importorskip("distributed")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", CLUSTER, tmp_path], **pipes) as ours:
        address = ours.stdout.readline().strip()
        command = [sys.executable, "-c", CLIENT, address, str(ours.pid)]
        run = subprocess.run(command, capture_output=True, text=True)
    (line,) = run.stderr.splitlines()
    assert "scheduler was lost" in line


def test_windows_gets_no_more_than_61_processes(monkeypatch):
    sizes = []

    def pool(processes, is_cancelled):
        sizes.append(processes)
        return ThreadPoolExecutor(2)

    monkeypatch.setattr(scheduling, "_pool", pool)
    monkeypatch.setattr(scheduling, "sys", SimpleNamespace(platform="win32"))
    outcomes = {}
    tasks = {f"row {number}": int for number in range(100)}
    scheduling.run_locally(tasks, outcomes.__setitem__, workers=128)
    assert (sizes, list(outcomes.values())) == ([61], [2] * 100)


def test_finished_rows_start_no_worker(folder, quick, monkeypatch):
    folder.run(*LINES)
    monkeypatch.setattr(scheduling, "_pool", None)
    assert folder.run(workers=2).skipped == 4


def test_workers_do_not_run_the_script_that_started_them(tmp_path):
    (script := tmp_path / "script.py").write_text(
        "from napari_echowall.batch.scheduling import run_locally\n"
        "print('begun', flush=True)\n"
        "run_locally({'row': str}, print, workers=2)\n"
    )
    run = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert run.stdout.splitlines() == ["begun", "row 2"], run.stderr


def test_cancelling_stops_workers_in_mid_task():
    outcomes = {}
    tasks = {"quick": int, "endless": lambda threads: time.sleep(600)}
    scheduling.run_locally(
        tasks, outcomes.__setitem__, 2, is_cancelled=lambda: bool(outcomes)
    )
    assert outcomes == {"quick": 1}
