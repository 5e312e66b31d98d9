"""Every feature's time, through Python, the command line and the docks.

The loops are simulated with a seed that nothing was tuned on. Times are by the
clock unless they say otherwise, so keep the machine idle; the longest loop needs
12 GB of memory.
"""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
from common import SIZES, parse_arguments, repeated, show, timed, track_flow

import napari_echowall as ew
from napari_echowall import batch, io
from napari_echowall.core.simulate import apical_loop, short_axis_loop

SCORED_FRAMES = 30


def clocked(function, repeats=1):
    return timed(function, repeats, time.perf_counter)[1]


def added_megabytes(function):
    """The most that Python and numpy have allocated while `function` runs."""
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def command(*words, **environment):
    line = [Path(sys.executable).with_name("echowall"), *map(str, words)]
    environment = os.environ | environment
    return lambda: subprocess.run(
        line, check=True, capture_output=True, env=environment
    )


def typed(points):
    return " ".join(f"{row:.1f},{col:.1f}" for row, col in np.reshape(points, (-1, 2)))


def trackers():
    rows = []
    for size, (count, shape) in SIZES.items():
        for name, simulate, track, start in (
            ("S-PDAF", apical_loop, ew.track_spdaf, "points"),
            ("IMDP", short_axis_loop, ew.track_imdp, "seed"),
        ):
            beat, cine = repeated(simulate, count, shape)
            start = getattr(beat, start)
            rows.append({"loop": size, "": name} | race(track, cine, start, beat))
    show("Trackers beside OpenCV flow on the ventricle's crop", rows)


def race(track, cine, start, beat):
    def run(workers):
        # A fresh Cine, so that finding the sector counts every time.
        return lambda: track(cine.replace(), start, workers=workers)

    track(beat.cine, start)
    repeats = 2 if len(cine) > 1000 else 3
    megabytes = added_megabytes(run(None))
    one, two = clocked(run(1), repeats), clocked(run(2), repeats)
    frames, contour = beat.cine.frames, beat.truth.endo[0]
    dis, lk = (
        clocked(lambda m=method: track_flow(frames, contour, 0, m), 3) / len(frames)
        for method in ("dis", "lk")
    )
    return {
        "ms_a_frame": 1e3 * one / len(cine),
        "speed_over_dis": dis * len(cine) / one,
        "lucas_kanade_over_dis": dis / lk,
        "second_core_gain": one / two,
        "added_mb": megabytes,
    }


def features_of(size, folder):
    """Yield each feature's name, its Python call and its command, if it has one."""
    beat, cine = repeated(short_axis_loop, *SIZES[size])
    ring, loop, marks, saved, table = (
        folder / name
        for name in ("ring.tif", "loop.tif", "marks.tif", "t.echowall", "s.csv")
    )
    io.save_cine(cine, ring)
    yield (
        "track, IMDP",
        lambda: ew.track_imdp(cine, beat.seed),
        ("track", ring, "--seed", typed(beat.seed), "-o", saved),
    )
    beat, cine = repeated(apical_loop, *SIZES[size])
    io.save_cine(cine, loop)
    track = ew.track_spdaf(cine, beat.points)
    labels = dict(enumerate(beat.truth.to_labels()[:SCORED_FRAMES]))
    yield (
        "track, S-PDAF",
        lambda: ew.track_spdaf(cine, beat.points),
        ("track", loop, "--points", typed(beat.points), "-o", saved),
    )
    yield "read", lambda: ew.read_cine(loop), ("info", loop)
    yield (
        "despeckle",
        lambda: ew.despeckle(cine, lazy=False),
        ("despeckle", loop, "-o", folder / "clean.tif"),
    )
    yield "correct", lambda: ew.correct(track, cine, 9, track.endo[9, ::7] + 2), None
    yield "to_labels", lambda: rasterise(track), ("export", saved, "-o", marks)
    yield "compare, 30 frames", lambda: ew.compare(track, labels), None
    every = ew.read_labels(marks)
    yield (
        "compare, all frames",
        lambda: ew.compare(track, every),
        ("compare", saved, marks),
    )
    every = None
    yield "measure", lambda: ew.measure(track), ("measure", saved)
    yield "save", lambda: ew.save_track(track, saved, overwrite=True), None
    page = folder / "report.html"
    yield (
        "report",
        lambda: ew.write_report(page, track, cine, overwrite=True),
        ("report", saved, "--loop", loop, "-o", page),
    )
    batch.add_case(table, file=loop, points=beat.points)
    batch.add_case(
        table, file=ring, seed=short_axis_loop(shape=SIZES[size][1], seed=11).seed
    )
    yield (
        "batch of two",
        lambda: batch.run_study(table, tempfile.mkdtemp(dir=folder)),
        ("batch", table, "--out", folder / "results"),
    )


def rasterise(track):
    for frame in range(len(track)):
        track.to_labels(frame)


def features():
    rows = {}
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            for name, call, words in features_of(size, Path(folder)):
                row = rows.setdefault(name, {"seconds": name})
                row[f"{size}: Python"] = clocked(call, 3 if size == "small" else 1)
                force = ["--overwrite"] if "-o" in (words or ()) else []
                row[f"{size}: command"] = words and clocked(command(*words, *force))
    show("Features, on all cores", list(rows.values()))


def start_up():
    ring, apical = short_axis_loop(seed=11), apical_loop(seed=11)
    rows = [{"": "echowall --help", "seconds": clocked(command("--help"), 5)}]
    with tempfile.TemporaryDirectory() as folder:
        for name, loop, *start in (
            ("S-PDAF", apical, "--points", typed(apical.landmarks())),
            ("IMDP", ring, "--seed", typed(ring.seed)),
        ):
            path = Path(folder, f"{name}.tif")
            io.save_cine(loop.cine, path)
            words = (
                "track",
                path,
                *start,
                "-o",
                path.with_suffix(".echowall"),
                "--overwrite",
            )
            run = command(*words, NUMBA_CACHE_DIR=str(Path(folder, name)))
            rows.append({"": f"{name}, first run ever", "seconds": clocked(run)})
            rows.append({"": f"{name}, command to result", "seconds": clocked(run, 3)})
    show("Start-up", rows)


def docks():
    subprocess.run([sys.executable, Path(__file__).with_name("viewer.py")], check=True)


PARTS = {part.__name__: part for part in (trackers, features, start_up, docks)}

if __name__ == "__main__":
    for name in parse_arguments(__doc__, PARTS).only:
        PARTS[name]()
