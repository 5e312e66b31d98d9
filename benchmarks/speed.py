"""The time of tracking beside optical flow, of every feature, and of starting up.

Keep the machine idle. The long loop needs 12 GB of memory.
"""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections import defaultdict
from functools import partial
from pathlib import Path

import camus
import clips
import numpy as np
import pandas as pd
from common import SIZES, parse_arguments, repeated, timed, track_flow
from manual import figure, publish, publish_table

import napari_echowall as ew
from napari_echowall import io
from napari_echowall.core.contours import spline
from napari_echowall.core.simulate import apical_loop, short_axis_loop

REPEATS = {"real": 5, "small": 7, "large": 3, "long": 2}
NO_CLICKS_SIZE = (100, (600, 800))
TIME, GAIN = "ms a frame", "Times as fast as DIS"


def afresh(track, cine, *start, workers=1, **settings):
    """A job with a new Cine, so that its sector, screening and fingerprint count."""
    frames = np.asarray(cine.frames)
    return lambda: track(
        cine.replace(frames=frames), *start, workers=workers, **settings
    )


def race(jobs, repeats):
    """Run the jobs in turn; give each one's least seconds, of processor and clock."""
    rows = []
    for _ in range(repeats):
        for name, job in jobs.items():
            start = time.perf_counter()
            _, processor = timed(job, 1)
            rows.append((name, processor, time.perf_counter() - start))
    return (
        pd.DataFrame(rows, columns=["job", "processor", "clock"]).groupby("job").min()
    )


def dis(cine, contour, frame=0):
    return partial(track_flow, np.asarray(cine.frames), contour, frame, "DIS ultrafast")


def from_points(cine, points, frame=0):
    return {
        "Points": afresh(ew.track_spdaf, cine, points, frame, False),
        'Points, `weights="none"`': afresh(
            ew.track_spdaf, cine, points, frame, False, weights="none"
        ),
        "DIS": dis(cine, spline.through_points(points, False, 64), frame),
    }


def from_one_click(cine, seed, contour):
    return {"One click": afresh(ew.track_imdp, cine, seed), "DIS": dis(cine, contour)}


def real_jobs(data):
    """Yield the group, the number of frames and the jobs of each real loop."""
    for case in camus.sequences(data):
        points = camus.endocardium(case.labels[case.ed])
        yield "CAMUS", len(case.frames), from_points(case.cine, points, case.ed)
    for name in clips.APICAL_POINTS:
        cine, points = clips.apical_loop(data, name)
        yield "Other apical", len(cine), from_points(cine, points)
    for _, cine, seed, _ in clips.short_axis_loops(data):
        epicardium = ew.track_imdp(cine, seed).epi[0]
        yield "Short axis", len(cine), from_one_click(cine, seed, epicardium)


def real(arguments):
    rows = []
    for group, frames, jobs in real_jobs(arguments.data):
        seconds = race(jobs, REPEATS["real"]).processor
        peer = seconds.pop("DIS")
        rows += [(group, start, frames, own, peer) for start, own in seconds.items()]
    loops = pd.DataFrame(rows, columns=["Loops", "Start", "frames", "own", "peer"])
    groups = loops.assign(gain=loops.peer / loops.own).groupby(
        ["Loops", "Start"], sort=False
    )
    sums = groups.sum()
    table = pd.DataFrame(
        {
            "Count": groups.size(),
            TIME: 1e3 * sums.own / sums.frames,
            GAIN: sums.peer / sums.own,
            "On the worst loop": groups.gain.min(),
        }
    )
    publish_table("speed-real", table.reset_index(), ".2f")
    points, click = table.loc["CAMUS", "Points"], table.loc["Short axis", "One click"]
    publish(
        "headline-speed",
        f"{points[TIME]:.1f} ms a frame from points, {click[TIME]:.1f} from one click|"
        f"{figure(points[GAIN])} and {figure(click[GAIN])} times the speed of OpenCV's "
        "DIS flow at its fastest preset",
    )


def added_megabytes(job):
    """The most that Python and numpy have allocated while `job` runs."""
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def simulated_rows(size, simulate):
    beat, cine = repeated(simulate, *SIZES[size])
    if beat.truth.closed:
        start, track, clicks = "One click", ew.track_imdp, beat.seed
        jobs = from_one_click(cine, clicks, beat.truth.endo[0])
    else:
        start, track, clicks = "Points", ew.track_spdaf, beat.points
        jobs = from_points(cine, clicks)
    two_cores = afresh(track, cine, clicks, workers=2)
    seconds = race(jobs | {"two cores": two_cores}, REPEATS[size])
    rows = {
        name: {
            "Loop": size.title(),
            "Start": name,
            TIME: 1e3 * own / len(cine),
            GAIN: seconds.processor["DIS"] / own,
        }
        for name, own in seconds.processor.drop(["DIS", "two cores"]).items()
    }
    rows[start]["Second core's gain"] = (
        seconds.clock[start] / seconds.clock["two cores"]
    )
    rows[start]["Memory, MB"] = round(added_megabytes(two_cores))
    return rows.values()


def simulated(arguments):
    rows = [
        row
        for size in arguments.sizes
        for simulate in (apical_loop, short_axis_loop)
        for row in simulated_rows(size, simulate)
    ]
    publish_table("speed-simulated", rows, ".2f")


def no_clicks(_):
    rows = []
    for view, simulate, track, start in (
        ("Apical, against points", apical_loop, ew.track_spdaf, "points"),
        ("Short axis, against one click", short_axis_loop, ew.track_imdp, "seed"),
    ):
        beat, cine = repeated(simulate, *NO_CLICKS_SIZE)
        jobs = {
            "none": afresh(ew.track_auto, cine),
            "some": afresh(track, cine, getattr(beat, start)),
        }
        none, some = race(jobs, REPEATS["real"]).processor[["none", "some"]]
        rows.append(
            {"View": view, TIME: 1e3 * none / len(cine), "Times as long": none / some}
        )
    publish_table("speed-no-clicks", rows, ".2f")


def command(*words, repeats=1, **environment):
    """The least seconds that `echowall` takes with these words."""
    line = [sys.executable, "-m", "napari_echowall", *map(str, words)]
    line += ["--overwrite"] * ("-o" in line)
    options = {"check": True, "capture_output": True, "env": os.environ | environment}
    return timed(lambda: subprocess.run(line, **options), repeats, time.perf_counter)[1]


def typed(points):
    return " ".join(f"{row:.1f},{col:.1f}" for row, col in np.reshape(points, (-1, 2)))


def use_short_axis(use, size, folder):
    beat, cine = repeated(short_axis_loop, *SIZES[size])
    loop, saved = folder / "ring.tif", folder / "ring.echowall"
    io.save_cine(cine, loop)
    track = use(
        "Track, one click",
        afresh(ew.track_imdp, cine, beat.seed, view="sax", workers=None),
        ("track", loop, "--seed", typed(beat.seed), "--view", "sax", "-o", saved),
    )
    use(
        "Dimensions and M-mode",
        lambda: ew.m_mode(cine, *ew.measure_line(track).line),
        ("line", saved, "--loop", loop, "-o", folder / "m_mode.png"),
    )
    return track, saved


def use_features(use, size, folder):
    """Call `use` with each feature's name, its Python call and its command, if any."""
    ring, saved_ring = use_short_axis(use, size, folder)
    beat, cine = repeated(apical_loop, *SIZES[size])
    loop, marks, page = (folder / name for name in ("a.tif", "marks.tif", "a.html"))
    saved, other = folder / "a.echowall", folder / "other.echowall"
    io.save_cine(cine, loop)
    use(
        "Track, points",
        afresh(ew.track_spdaf, cine, beat.points, workers=None),
        ("track", loop, "--points", typed(beat.points), "-o", other),
    )
    track = use(
        "Track, no clicks",
        afresh(ew.track_auto, cine, "a4c", workers=None),
        ("track", loop, "--view", "a4c", "-o", saved),
    )
    use(
        "Track the atrium",
        afresh(ew.track_auto, cine, "a4c", "la", workers=None),
        (
            "track",
            loop,
            "--view",
            "a4c",
            "--chamber",
            "la",
            "-o",
            folder / "b.echowall",
        ),
    )
    use("Read a TIFF", lambda: ew.read_cine(loop), ("info", loop))
    use(
        "Despeckle",
        lambda: ew.despeckle(cine.replace(frames=cine.frames), lazy=False).image_shape,
        ("despeckle", loop, "-o", folder / "clean.tif"),
    )
    corrected = use(
        "Correct", lambda: ew.correct(track, cine, 9, track.endo[9, ::7] + 2)
    )
    use(
        "Make labels",
        lambda: [track.to_labels(frame).shape for frame in range(len(track))],
        ("export", saved, "-o", marks),
    )
    use(
        "Track from labels",
        lambda: ew.track_from_labels(ew.read_labels(marks), cine),
        ("track", loop, "--labels", marks, "-o", folder / "labels.echowall"),
    )
    use(
        "Compare with labels",
        lambda: ew.compare(track, ew.read_labels(marks)),
        ("compare", saved, marks),
    )
    use(
        "Compare two tracks",
        lambda: ew.compare(track, corrected),
        ("compare", saved, other),
    )
    use("Measure", lambda: ew.measure(track).summary, ("measure", saved))
    use(
        "Exam",
        lambda: ew.measure_exam([track, ring]).summary,
        ("exam", saved, saved_ring),
    )
    use("Save", lambda: ew.save_track(track, saved, overwrite=True))
    use(
        "Report",
        lambda: ew.write_report(page, track, cine, overwrite=True),
        ("report", saved, "--loop", loop, "-o", page),
    )


def features(arguments):
    rows = defaultdict(dict)

    def use(size, name, call, words=None):
        # The small loop comes first, and its first run may compile a kernel.
        repeats = 2 if size == "small" else 1
        result, seconds = timed(call, repeats, time.perf_counter)
        both = [seconds, command(*words, repeats=repeats)] if words else [seconds]
        rows[name] |= {"Feature": name, size.title(): "/".join(map(figure, both))}
        return result

    for size in arguments.sizes:
        with tempfile.TemporaryDirectory() as folder:
            use_features(partial(use, size), size, Path(folder))
    publish_table("speed-features", rows.values())


def start_up(_):
    ring, apical = short_axis_loop(seed=11), apical_loop(seed=11)
    rows = []
    for name, loop, *start in (
        ("No clicks, apical", apical),
        ("No clicks, short axis", ring),
        ("Three clicks", apical, "--points", typed(apical.landmarks())),
        ("One click", ring, "--seed", typed(ring.seed)),
    ):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "loop.tif")
            io.save_cine(loop.cine, path)
            words = "track", path, *start, "-o", path.with_suffix(".echowall")
            first, later = (
                command(*words, repeats=repeats, NUMBA_CACHE_DIR=folder)
                for repeats in (1, 3)
            )
        rows.append(
            {"Start": name, "First ever": first, "Later": later, "Ratio": first / later}
        )
    rows.append({"Start": "`--help`", "Later": command("--help", repeats=5)})
    publish_table("speed-start-up", rows)


if __name__ == "__main__":
    parts = {p.__name__: p for p in (real, simulated, no_clicks, features, start_up)}
    arguments = parse_arguments(__doc__, parts, sizes=True)
    for name in arguments.only:
        parts[name](arguments)
