"""Accuracy of heart function from tracked loops, and the time that measuring takes."""

import tempfile
from pathlib import Path

import camus
import numpy as np
import pandas as pd
from common import parse_arguments, show, timed, track_flow

import napari_echowall as ew
from napari_echowall.core.contours import geometry, spline
from napari_echowall.core.simulate import apical_loop, short_axis_loop

LOOPS = {"short axis": short_axis_loop, "apical": apical_loop}
AREA_CHANGES = (0.2, 0.35, 0.5, 0.65)
HEART_RATES = (55, 72, 93, 118)
BEATS = 3


def trackers(cine, points, closed, frame=0):
    """Our track, and that of DIS flow from the same first contour."""
    ours = ew.track_spdaf(cine, points, frame, closed, workers=1)
    flow = track_flow(cine.frames, ours.endo[frame], frame)
    certain = np.ones(flow.shape[:2])
    return {
        "echowall": ours,
        "DIS flow": ew.Track.of(cine, endo=flow, closed=closed, confidence=certain),
    }


def simulated():
    """Errors against the simulator's own walls, phases and heart rate."""
    rows = []
    for view, simulate in LOOPS.items():
        for seed, change in enumerate(AREA_CHANGES * 2):
            rate = HEART_RATES[(seed + 2 * (seed // 4)) % 4]
            loop = simulate(
                area_change=change,
                heart_rate=rate,
                beats=BEATS,
                breathing=0.05,
                seed=seed,
            )
            closed, truth = loop.truth.closed, loop.truth.endo * loop.truth.pixel_size
            ed, es = truth[list(loop.ed_frames[:BEATS])], truth[list(loop.es_frames)]
            fac = 100 * np.mean(1 - geometry.area(es) / geometry.area(ed))
            before, after = (geometry.edge_lengths(c, closed).sum(-1) for c in (ed, es))
            strain = 100 * np.mean(after / before - 1)
            column = f"{'circumferential' if closed else 'longitudinal'}_strain_pct"
            for name, track in trackers(loop.cine, loop.points, closed).items():
                beats = ew.measure(track).beats
                rows.append(
                    {
                        "tracker": name,
                        "view": view,
                        "true_fac": fac,
                        "beats": len(beats),
                        "fac_error": beats["fac_pct"].mean() - fac,
                        "strain_error": beats[column].mean() - strain,
                        "rate_error": beats["heart_rate_bpm"].mean() - rate,
                    }
                )
    table = pd.DataFrame(rows)
    show("Simulated loops of 3 beats", table.query("tracker == 'echowall'"))
    show(
        "Worst errors (targets: right count, FAC 4, strain 3, heart rate 3)",
        [
            {
                "tracker": name,
                "view": view,
                "loops": len(group),
                "right_count": (group["beats"] == BEATS).sum(),
                **group.filter(like="_error").abs().max(skipna=False),
            }
            for (name, view), group in table.groupby(["tracker", "view"], sort=False)
        ],
    )


def akinetic():
    """Whether the segment that holds a still sixth of the wall has the least strain."""
    rows = []
    for view, simulate in LOOPS.items():
        for seed, place in enumerate((np.arange(6) + 0.5) / 6):
            loop = simulate(akinetic=place, beats=2, seed=seed)
            closed, count = loop.truth.closed, loop.truth.endo.shape[1]
            index = np.array([place * (count if closed else count - 1)])
            spot = spline.at_positions(loop.truth.endo[0], index, closed)
            for name, track in trackers(loop.cine, loop.points, closed).items():
                result = ew.measure(track)
                strains = result.segment_summary.filter(like="strain_pct").iloc[:, 0]
                middles = result.division.lines(track.endo[0]).mean(axis=1)
                still = np.linalg.norm(middles - spot, axis=1).argmin()
                rows.append(
                    {
                        "tracker": name,
                        "view": view,
                        "found": strains.idxmax() == still,
                        "margin": strains[still] - strains.drop(still).max(),
                    }
                )
    groups = pd.DataFrame(rows).groupby(["tracker", "view"], sort=False)
    show(
        "One akinetic segment; the margin is in points of strain over the next worst",
        groups.agg(
            loops=("found", "size"),
            found=("found", "sum"),
            least_margin=("margin", "min"),
        ).reset_index(),
    )


def volumes():
    """Solids of revolution, 80 mm long, on 64 points at any angle."""
    turn = np.linspace(0, np.pi, 2001)
    cap = np.linspace(np.pi / 6, 11 * np.pi / 6, 2001)
    dome = np.stack([60 + 20 * np.sin(turn), 20 * np.cos(turn)], axis=1)
    half_axis = 80 / (1 + np.cos(cap[0]))
    cut = half_axis * np.cos(cap[0])
    shapes = {
        "half ellipsoid": (
            np.stack([80 * np.sin(turn), 24 * np.cos(turn)], axis=1),
            2 / 3 * np.pi * 24**2 * 80,
        ),
        "cut ellipsoid": (
            np.stack([-half_axis * np.cos(cap), 24 * np.sin(cap)], axis=1),
            np.pi * 24**2 * (2 / 3 * half_axis + cut - cut**3 / (3 * half_axis**2)),
        ),
        "cone": (np.array([[0, 24], [80, 0], [0, -24]]), np.pi * 24**2 * 80 / 3),
    }
    for slant in (0, 15):
        drop = 20 * np.tan(np.radians(slant))
        shapes[f"bullet, valve at {slant} degrees"] = (
            np.concatenate([[[drop, 20]], dome, [[-drop, -20]]]),
            np.pi * 20**2 * (60 + 2 / 3 * 20),
        )
    rows = []
    angles = np.radians(np.arange(0, 360, 25))
    for name, (outline, exact) in shapes.items():
        line = spline.resample(outline.astype(float), False, 64) @ [1, 1j]
        turned = np.exp(1j * angles)[:, None] * line + 100 + 100j
        track = ew.Track(
            endo=np.stack([turned.real / 0.5, turned.imag / 0.25], axis=-1),
            closed=False,
            confidence=np.ones(turned.shape),
            image_shape=(400, 800),
            spacing=(0.5, 0.25),
        )
        errors = 1e5 * ew.measure(track).frames["volume_discs_ml"] / exact - 100
        rows.append({"shape": name, "worst_error_pct": errors[errors.abs().idxmax()]})
    show("Volumes by discs (target: within 1 %)", rows)


def biplane(data):
    """Biplane EF from 11 points at ED, against the same formula on the labels."""
    patients = {}
    for case in camus.sequences(data):
        cine = ew.Cine(case.frames, case.spacing)
        labels = {frame: case.labels[frame] for frame in (case.ed, case.es)}
        points = camus.endocardium(case.labels[case.ed])
        tracks = trackers(cine, points, False, case.ed)
        tracks["labels"] = ew.track_from_labels(labels, cine)
        patients.setdefault(case.name.split("_")[0], []).append(tracks)
    table = pd.DataFrame(
        {
            patient: {
                name: ew.measure_biplane(*(v[name] for v in views)).beats[
                    "ef_biplane_pct"
                ][0]
                for name in views[0]
            }
            for patient, views in patients.items()
            if len(views) == 2
        }
    ).T
    show("Biplane EF on CAMUS", table.reset_index(names="patient"))
    errors = table.drop(columns="labels").sub(table["labels"], axis=0)
    summary = {
        "mean_error": errors.abs().mean(),
        "bias": errors.mean(),
        "worst": errors.abs().max(),
    }
    show(
        "EF error (target: 4.5 on average)",
        pd.DataFrame(summary).reset_index(names="tracker"),
    )


def speed():
    """What follows tracking, against tracking: both walls, every frame labelled."""
    rows = []
    for shape, count in (((240, 320), 30), ((600, 800), 120)):
        loop = apical_loop(shape=shape, frame_count=count)
        rows.append({"loop": f"{count} of {shape}", **_times(loop)})
    show("Milliseconds a frame, one thread (target: ratio under 1)", rows)


def _times(loop):
    labels = loop.truth.to_labels()
    track, tracking = timed(
        lambda: ew.track_spdaf(
            loop.cine, loop.points, epi_points=loop.epi_points, workers=1
        )
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "loop.echowall"
        steps = {
            "rasterise": track.to_labels,
            "score": lambda: ew.compare(track, labels),
            "measure": lambda: ew.measure(track).summary,
            "save": lambda: ew.save_track(track, path, overwrite=True),
        }
        seconds = {name: timed(step)[1] for name, step in steps.items()}
    each = {
        name: 1000 * s / len(track)
        for name, s in ({"track": tracking} | seconds).items()
    }
    return each | {"ratio": sum(seconds.values()) / tracking}


if __name__ == "__main__":
    parts = {part.__name__: part for part in (volumes, simulated, akinetic, speed)}
    arguments = parse_arguments(__doc__, [*parts, "biplane"])
    for name in arguments.only:
        if name in parts:
            parts[name]()
        elif arguments.data is None:
            print("\nBiplane EF needs the CAMUS sequences: give --data.")
        else:
            biplane(arguments.data)
