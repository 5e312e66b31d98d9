"""Accuracy of heart function from tracked loops, beside optical flow."""

import sys
from pathlib import Path

import camus
import numpy as np
import pandas as pd
from common import FLOWS, count_of, run, track_flow
from manual import figure, publish, publish_table

import napari_echowall as ew
from napari_echowall.core.contours import geometry, spline
from napari_echowall.core.simulate import apical_loop, short_axis_loop

sys.path.insert(0, str(Path(__file__).parents[1] / "tests/core/tracking"))
import test_spoilt_loops

LOOPS = {"Short axis": short_axis_loop, "Apical": apical_loop}
AREA_CHANGES = (0.2, 0.35, 0.5, 0.65)
HEART_RATES = (55, 72, 93, 118)
BEATS = 3
SPOILT_LOOPS, SHORTEST_CUT = 300, 2


def trackers(cine, points, closed, frame=0):
    """Our track, and those of optical flow from the same first contour."""
    ours = ew.track_spdaf(cine, points, frame, closed, workers=1)
    return {"S-PDAF": ours} | {
        name: ew.Track.of(
            cine,
            endo=track_flow(cine.frames, ours.endo[frame], frame, name),
            closed=closed,
            confidence=np.ones_like(ours.confidence),
        )
        for name in FLOWS
    }


def with_best_flow(table, cost):
    """Our rows, and each view's row of flow with the least `cost`."""
    peers = cost.drop("S-PDAF", level="Tracker").groupby("View").idxmin()
    ours = table.index.get_level_values("Tracker") == "S-PDAF"
    return table[ours | table.index.isin(peers)].reset_index()


def simulated(_):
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
                        "View": view,
                        "Tracker": name,
                        "Beats right": len(beats) == BEATS,
                        "Area change": beats["fac_pct"].mean() - fac,
                        "Strain": beats[column].mean() - strain,
                        "Heart rate": beats["heart_rate_bpm"].mean() - rate,
                    }
                )
    groups = pd.DataFrame(rows).groupby(["View", "Tracker"], sort=False)
    worst = groups[["Area change", "Strain", "Heart rate"]].agg(
        lambda errors: errors.abs().max(skipna=False)
    )
    worst["Beats right"] = groups["Beats right"].agg(count_of)
    table = with_best_flow(worst, worst["Area change"] + worst["Strain"])
    publish_table("function", table, ".1f")


def akinetic(_):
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
                        "View": view,
                        "Tracker": name,
                        "found": strains.idxmax() == still,
                        "margin": strains[still] - strains.drop(still).max(),
                    }
                )
    groups = pd.DataFrame(rows).groupby(["View", "Tracker"], sort=False)
    margins = groups.margin.min()
    table = pd.DataFrame({"Found": groups.found.agg(count_of), "Least margin": margins})
    publish_table("akinetic", with_best_flow(table, -margins), ".1f")


def spoilt(_):
    trials = [
        test_spoilt_loops.trial(seed, SHORTEST_CUT) for seed in range(SPOILT_LOOPS)
    ]
    verdicts = {
        "right": "Right",
        "no rate": "Right EF, no rate",
        "doubtful": "No reliable beat",
        "wrong": "Wrong",
    }
    rows = [
        {"The loop holds": name}
        | {title: trials.count((key, whole)) for key, title in verdicts.items()}
        for name, whole in (("A whole clean beat", True), ("None", False))
    ]
    publish_table("spoilt", rows)


def volumes(_):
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
    worst = {}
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
        worst[name] = errors.abs().max()
    name = max(worst, key=worst.get)
    publish("volumes", f"{figure(worst[name], '.1f')} % ({name})")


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
    errors = table.drop(columns="labels").sub(table["labels"], axis=0)
    errors = errors[["S-PDAF", errors[FLOWS].abs().mean().idxmin()]]
    summary = pd.DataFrame(
        {
            "Error": errors.abs().mean(),
            "Bias": errors.mean(),
            "Worst": errors.abs().max(),
        }
    )
    styles = {"Error": ".1f", "Bias": "+.1f", "Worst": ".1f"}
    publish_table("biplane", summary.reset_index(names="Tracker"), styles)


if __name__ == "__main__":
    run(__doc__, simulated, akinetic, spoilt, volumes, biplane)
