"""A study of many loops on one core and on two: time, and memory as it goes."""

import contextlib
import itertools
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from common import parse_arguments
from manual import publish_table

from napari_echowall import io
from napari_echowall.batch import add_case
from napari_echowall.core.simulate import apical_loop, short_axis_loop

LOOPS = 100


def make_study(folder, count):
    """Write a table of `count` rows over a few simulated loops of 30 x 240 x 320."""
    kinds = itertools.product([apical_loop, short_axis_loop], range(2))
    loops = [simulate(seed=seed).cine for simulate, seed in kinds]
    for index in range(count):
        io.save_cine(loops[index % len(loops)], folder / f"{index}.tif")
        add_case(folder / "study.csv", file=folder / f"{index}.tif")
    return folder / "study.csv"


def run(table, out, workers):
    """Run the command; return its seconds, and its megabytes after each row."""
    command = [sys.executable, "-m", "napari_echowall", "batch", table, "--out", out]
    start, megabytes = time.perf_counter(), []
    with psutil.Popen(
        [*command, "--workers", str(workers)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    ) as batch:
        for line in batch.stderr:
            if ": failed" in line:
                print(line, end="")
            if line.startswith("["):
                megabytes.append(resident(batch) / 1e6)
    if batch.returncode:
        raise SystemExit("The batch failed.")
    return time.perf_counter() - start, megabytes


def resident(process):
    total = 0
    for member in [process, *process.children()]:
        with contextlib.suppress(psutil.NoSuchProcess):
            total += member.memory_info().rss
    return total


def main():
    parse_arguments(__doc__)
    rows, runs = [], {"One core": 1, "Two cores": 2, "Again, with nothing changed": 2}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run(make_study(folder / "warm", 4), folder / "warm/out", 1)  # compiles
        table = make_study(folder, LOOPS)
        for label, workers in runs.items():
            seconds, megabytes = run(table, folder / f"out{workers}", workers)
            rows.append(
                {
                    f"{LOOPS} loops": label,
                    "Seconds": seconds,
                    "Peak MB, first quarter": max(megabytes[: LOOPS // 4]),
                    "Last quarter": max(megabytes[-LOOPS // 4 :]),
                }
            )
        if len({(folder / f"out{n}/results.csv").read_bytes() for n in (1, 2)}) > 1:
            raise SystemExit("One core and two gave different results.")
    publish_table("batch", rows)


if __name__ == "__main__":
    main()
