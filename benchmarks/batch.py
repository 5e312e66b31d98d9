"""A study of many loops on one core and on two: time, and memory as it goes."""

import argparse
import contextlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from common import show

from napari_echowall import io
from napari_echowall.batch import add_case
from napari_echowall.core.simulate import apical_loop, short_axis_loop


def make_study(folder, count):
    """Write a table of `count` rows over a few simulated loops of 30 x 240 x 320."""
    starts = []
    for seed in range(2):
        apical, ring = apical_loop(seed=seed), short_axis_loop(seed=seed)
        starts += [(apical, {"points": apical.points}), (ring, {"seed": ring.seed})]
    for index in range(count):
        simulation, start = starts[index % len(starts)]
        io.save_cine(simulation.cine, folder / f"{index}.tif")
        add_case(folder / "study.csv", file=folder / f"{index}.tif", **start)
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
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--loops", type=int, default=200)
    count = parser.parse_args().loops
    rows = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run(make_study(folder / "warm", 4), folder / "warm/out", 1)  # compiles
        table = make_study(folder, count)
        for label, workers in [("1 core", 1), ("2 cores", 2), ("2 cores, rerun", 2)]:
            seconds, megabytes = run(table, folder / f"out{workers}", workers)
            quarter = count // 4
            rows.append(
                {
                    "run": label,
                    "seconds": seconds,
                    "speed-up": rows[0]["seconds"] / seconds if rows else 1.0,
                    "peak MB, first quarter": max(megabytes[:quarter]),
                    "peak MB, last quarter": max(megabytes[-quarter:]),
                }
            )
        tables = {(folder / f"out{n}/results.csv").read_bytes() for n in (1, 2)}
    show(f"{count} loops; the same table on one core and two: {len(tables) == 1}", rows)


if __name__ == "__main__":
    main()
