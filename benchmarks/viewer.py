"""Latencies of the viewer, and each feature's time through the docks.

It drives a real window with mouse events; with no display, run it under xvfb-run.
Times are by the clock, so keep the machine otherwise idle.
"""

import itertools
import sys
import tempfile
import time
from pathlib import Path

import napari
import numpy as np
import psutil
from batch import make_study
from common import SIZES, parse_arguments, repeated
from manual import figure, publish_table
from qtpy.QtCore import Qt, QTimer

import napari_echowall as ew
from napari_echowall.batch import run_study
from napari_echowall.batch.case import OpenCase
from napari_echowall.batch.worklist import Worklist
from napari_echowall.core.simulate import apical_loop, short_axis_loop
from napari_echowall.io import save_cine

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "widgets"))
from user import User, pause

TRACKED, ROWS, REVIEWED = 20, 2000, 100


def seconds(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def watch(action):
    """Return an action's seconds, and the longest for which no event was handled."""
    beats, timer = [time.perf_counter()], QTimer()
    timer.timeout.connect(lambda: beats.append(time.perf_counter()))
    timer.start(1)
    action()
    timer.stop()
    beats.append(time.perf_counter())
    return beats[-1] - beats[0], np.diff(beats).max()


def steps(user, count, shape, folder):
    """Yield each feature's name, its action, and any Python call to subtract."""
    session, names = user.session, (folder / str(n) for n in itertools.count())

    def saving(button, suffix):
        return lambda: user.choose_file(button, next(names).with_suffix(suffix))

    beat, cine = repeated(short_axis_loop, count, shape)
    save_cine(cine, path := next(names).with_suffix(".nii"))
    yield "Open", lambda: user.open_loop(path), None
    yield "Despeckle, preview", lambda: user.go_to("Despeckle"), None
    user.go_to("Track")
    yield (
        "Track, beyond the Python call",
        lambda: user.press("Track"),
        lambda: ew.track_auto(session.cine),
    )
    user.show_frame(12)
    handle = user.handles()[3]
    user.drag(handle, handle + 4, release=False)
    yield "Correct", lambda: (user.release(handle + 4), user.wait()), None
    yield "Undo", lambda: user.press("Undo"), None
    yield "M-mode", lambda: user.press("M-mode"), None
    yield "Exam", lambda: user.press("Exam"), None
    user.press("Curve")
    labels = np.zeros(cine.frames.shape, np.uint8)
    labels[: len(beat.truth)] = beat.truth.to_labels()
    truth = user.viewer.add_labels(**user.over_loop(labels), visible=False)
    yield "Score 30 frames", lambda: user.go_to("Score"), None
    user.go_to("Export")
    yield "Save labels", saving("Labels…", ".tif"), None
    yield "Report", saving("Report…", ".html"), None
    user.viewer.layers.remove(truth)
    session.cases.close(session.case)


def features(user):
    table = {}
    for count, shape in (SIZES["small"], SIZES["large"]):
        column = table[f"{count} frames of {shape[0]}x{shape[1]}"] = {}
        with tempfile.TemporaryDirectory() as folder:
            for name, action, call in steps(user, count, shape, Path(folder)):
                user.wait(0.2)
                plain = 0 if call is None else min(seconds(call), seconds(call))
                taken, stall = watch(action)
                assert not user.dock.status.refused, user.message
                column[name] = f"{figure(taken - plain, '.2f')} ({stall:.2f})"
    rows = [{"Feature": n} | {s: table[s][n] for s in table} for n in column]
    publish_table("viewer-features", rows)


def scrub(user):
    """Seconds to change frame and draw it."""

    def step(frame):
        user.viewer.dims.set_current_step(0, frame)
        pause()

    user.session.canvas.zoom_to_loop()
    user.wait(0.3)
    return np.mean([seconds(lambda n=n: step(n % 25 + 1)) for n in range(100)])


def release(user, frame):
    """Seconds from the release of a handle until the corrected frame is drawn."""
    user.show_frame(frame)
    start, before = user.handles()[3], user.session.track
    end = start + 0.04 * (user.handles().mean(axis=0) - start) + 3
    user.drag(start, end, release=False)
    taken = seconds(lambda: (user.release(end), pause(), user.canvas.repaint()))
    assert user.session.track is not before
    user.wait()
    return taken


def cancel(user, fraction):
    """Seconds from a press of Cancel until the worker's thread has ended."""
    user.press("Track", wait=False)
    while (job := user.session.jobs.current) and job.fraction < fraction:
        pause(0.005)
    if job is None or not job.can_stop:
        raise SystemExit("Tracking ended before it could be cancelled.")
    return seconds(lambda: (user.press("Cancel", wait=False), user.wait(0)))


def one_loop(user):
    beat, cine = repeated(apical_loop, *SIZES["large"])
    user.add_loop(cine, "loop")
    bare = scrub(user)
    user.show_frame(0)
    user.press("Long axis")
    user.click(*beat.landmarks())
    cancels = [cancel(user, fraction) for fraction in (0, 0.1, 0.2, 0.3, 0.4)]
    user.press("Track")
    releases = [release(user, frame) for frame in range(10, 38, 4)]
    yield "Showing a correction, worst of 7 (s)", max(releases), 0.3
    yield "Cancel, worst of 5 (s)", max(cancels), 0.5
    yield "Changing frame, against the bare image (times)", scrub(user) / bare, 2
    user.session.cases.close(user.session.case)


def track_all(user, folder):
    table = make_study(folder, TRACKED)
    plain = seconds(lambda: run_study(table, folder / "plain" / "results"))
    user.choose_file("Open table…", table)
    taken = seconds(lambda: user.press("Track all"))
    assert all(entry.result.means for entry in user.dock.study.listed)
    yield (
        f"Track all on {TRACKED} loops, against `run_study` (times)",
        taken / plain,
        None,
    )
    user.dock.study.close()


def study(user, folder):
    beat, cine = repeated(apical_loop, 60, (600, 800))
    tracks = []
    for number, count in enumerate([60, 45]):
        loop = cine.trimmed(0, count).calibrated(0.25 + number / 100)
        save_cine(loop, folder / f"{number}.nii")
        tracks.append(ew.track_spdaf(loop, beat.points, epi_points="auto"))
    for number in range(2, ROWS):
        (folder / f"{number}.nii").hardlink_to(folder / f"{number % 2}.nii")
    table = folder / "study.csv"
    table.write_text("\n".join(["file", *(f"{n}.nii" for n in range(ROWS))]))
    work = Worklist(table)
    work.identify()
    for number, entry in enumerate(work.entries[: REVIEWED + 1]):
        OpenCase(entry.row, entry.files).keep(tracks[number % 2])
        work.task(entry)(1)

    def open_study():
        user.choose_file("Open table…", table, wait=False)
        while user.dock.study.case is None:
            pause(0.005)
        user.canvas.repaint()

    def next_case():
        user.key(Qt.Key.Key_N, wait=False)
        while user.session.case.name != user.dock.study.entry.name:
            pause(0.005)
        pause()
        user.canvas.repaint()

    yield f"Opening a study of {ROWS:,} rows (s)", seconds(open_study), 2
    times, megabytes = [], []
    for _ in range(REVIEWED):
        user.wait()
        times.append(seconds(next_case))
        megabytes.append(psutil.Process().memory_info().rss / 1e6)
    yield f"Next case, worst of {REVIEWED} (s)", max(times), 0.5
    growth = np.median(megabytes[-10:]) / np.median(megabytes[10:20])
    yield "Memory at the last ten cases, against the second ten (times)", growth, 1
    user.dock.study.close()


def latencies(user):
    rows = list(one_loop(user))
    user.close_dock()
    user.open_dock("Study")
    for part in (track_all, study):
        with tempfile.TemporaryDirectory() as folder:
            rows += part(user, Path(folder))
    rows = [dict(zip(("What", "Measured", "Aim"), row, strict=True)) for row in rows]
    publish_table("viewer-latencies", rows, {"Measured": ".2f", "Aim": "g"})


def main():
    parts = {"features": features, "latencies": latencies}
    chosen = parse_arguments(__doc__, list(parts)).only
    viewer = napari.Viewer()
    user = User(viewer)
    for name in filter(chosen.__contains__, parts):
        parts[name](user)
    viewer.close()


if __name__ == "__main__":
    main()
