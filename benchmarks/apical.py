"""Long-axis tracking beside optical flow: accuracy, drift and confidence."""

import dataclasses
from functools import cache

import camus
import clips
import numpy as np
import pandas as pd
from common import FLOWS, agreement, dice, run, trace_outline, track_flow
from manual import publish, publish_table
from scipy import ndimage

import napari_echowall as ew
from napari_echowall.core import simulate
from napari_echowall.core.contours import geometry, raster, spline


def spdaf(**settings):
    def track(cine, points, frame):
        return ew.track_spdaf(cine, points, frame, False, workers=1, **settings).endo

    return track


def flow(method):
    def track(cine, points, frame):
        size = cine.pixel_size
        line = spline.through_points(points * size, False, 64) / size
        return track_flow(cine.frames, line, frame, method)

    return track


ABLATIONS = {
    "Default": spdaf(),
    "Motion alone (`strokes=False`)": spdaf(strokes=False),
    "Evidence alone (`motion=False`)": spdaf(motion=False),
    'Motion and grey profiles (`weights="none"`)': spdaf(weights="none"),
    "Motion and grey steps": spdaf(features="step"),
    "Neither": spdaf(motion=False, strokes=False),
}
TRACKERS = {
    **ABLATIONS,
    "`anchor=False`": spdaf(anchor=False),
    "Paper": spdaf(preset="paper"),
    **{method: flow(method) for method in FLOWS},
}
DRIFTING = ["Default", "`anchor=False`", "Paper"]
# The frames in one beat of repeated_beat.mp4.
PERIOD = 50


@cache
def cases(data):
    return list(camus.sequences(data))


def strain(ed, es):
    before, after = (geometry.edge_lengths(wall, False).sum() for wall in (ed, es))
    return 100 * (after / before - 1)


def scored(case, contours, frame):
    """Score `frame` of contours, and their EF and strain, against the expert's."""
    ours = contours[[case.ed, case.es]] * case.spacing
    expert = np.multiply(
        [camus.endocardium(case.labels[k], 64) for k in (case.ed, case.es)],
        case.spacing,
    )
    return {
        **camus.score(contours[frame], case.labels[frame] == 1, case.spacing),
        "ef_bias": camus.ejection_fraction(*ours) - camus.ejection_fraction(*expert),
        "strain_bias": strain(*ours) - strain(*expert),
    }


def forwards(case, tracker):
    points = camus.endocardium(case.labels[case.ed])
    return scored(case, tracker(case.cine, points, case.ed), case.es)


def backwards(case, tracker):
    points = camus.endocardium(case.labels[case.es])
    return scored(case, tracker(case.cine, points, case.es), case.ed)


def every_fourth(case, tracker):
    step = 4 if case.es > case.ed else -4
    kept = [*range(case.ed, case.es, step), case.es]
    fewer = {"frames": case.frames[kept], "labels": case.labels[kept]}
    rate = case.frame_rate / 4
    case = dataclasses.replace(case, **fewer, frame_rate=rate, ed=0, es=len(kept) - 1)
    return forwards(case, tracker)


def off_by_1_mm(case, points, draw=0):
    rng = np.random.default_rng([draw, *case.name.encode()])
    return points + rng.normal(size=points.shape) / case.spacing


def points_off(case, tracker):
    exact = camus.endocardium(case.labels[case.ed])
    draws = (off_by_1_mm(case, exact, draw) for draw in range(3))
    tracks = (tracker(case.cine, points, case.ed) for points in draws)
    return pd.DataFrame([scored(case, track, case.es) for track in tracks]).mean()


def uncalibrated(case, tracker):
    points = camus.endocardium(case.labels[case.ed])
    return scored(case, tracker(ew.Cine(case.frames), points, case.ed), case.es)


def turned(case, tracker):
    frames, labels = (np.rot90(a, axes=(1, 2)) for a in (case.frames, case.labels))
    return forwards(dataclasses.replace(case, frames=frames, labels=labels), tracker)


def tall_pixels(case, tracker):
    points = camus.endocardium(case.labels[case.ed]) / (2, 1)
    cine = ew.Cine(case.frames[:, ::2], np.multiply(case.spacing, (2, 1)))
    return scored(case, tracker(cine, points, case.ed) * (2, 1), case.es)


@cache
def scores(data, protocol, name):
    return pd.DataFrame([protocol(case, TRACKERS[name]) for case in cases(data)])


def best_flow(data, protocol):
    return max(FLOWS, key=lambda name: scores(data, protocol, name).dice.mean())


def no_clicks(case):
    track = ew.track_auto(case.cine)
    right = track.view == f"a{case.name[-3]}c"
    return scored(case, track.endo, case.es) | {"view_right": right}


def three_clicks(case, draw):
    clicks = off_by_1_mm(case, camus.landmarks(case.labels[case.ed]), draw)
    return scored(case, spdaf()(case.cine, clicks, case.ed), case.es)


def in_brief(table):
    return f"Dice {table.dice.mean():.2f}; EF {agreement(table.ef_bias)}"


def accuracy(data):
    peer = best_flow(data, forwards)
    found = pd.DataFrame(map(no_clicks, cases(data)))
    starts = {
        "No clicks": found,
        "Three clicks, 1 mm off": pd.DataFrame(
            three_clicks(case, draw) for draw in range(5) for case in cases(data)
        ),
        "11 points": scores(data, forwards, "Default"),
        f"11 points, {peer}": scores(data, forwards, peer),
        "11 points, paper": scores(data, forwards, "Paper"),
    }
    rows = [
        {
            "Start": name,
            "Dice": f"{table.dice.mean():.3f}",
            "Worst": f"{table.dice.min():.3f}",
            "Mean, mm": f"{table.mean_mm.mean():.2f}",
            "Hausdorff, mm": table.hausdorff_mm.mean(),
            "EF error": table.ef_bias.abs().mean(),
            "EF bias (limits)": agreement(table.ef_bias),
            "Strain bias": table.strain_bias.mean(),
        }
        for name, table in starts.items()
    ]
    publish_table("apical", rows, {"Strain bias": "+.1f"})
    publish("apical-views", f"{found.view_right.sum()} of {len(found)}")
    publish("headline-apical-loops", in_brief(found))
    publish(
        "headline-apical-points",
        f"{in_brief(starts['11 points'])}|"
        f"Optical flow: {in_brief(scores(data, forwards, peer))}",
    )


def epicardium_dice(case):
    labels, cine = case.labels[case.ed], case.cine
    inner, outer = camus.endocardium(labels), camus.epicardium(labels)
    truth = np.isin(case.labels[case.es], (1, 2))
    row = {}
    for name, given, preset in (
        ("Default", outer, "default"),
        ("Paper", outer, "paper"),
        ("found", "auto", "default"),
    ):
        track = ew.track_spdaf(cine, inner, case.ed, False, given, preset=preset)
        row[name] = dice(track.to_labels(case.es) > 0, truth)
    for name in FLOWS:
        endo, epi = (
            flow(name)(cine, wall, case.ed)[case.es] for wall in (inner, outer)
        )
        outline = np.concatenate([endo[:1], epi, endo[-1:]])
        row[name] = dice(raster.to_mask(outline, truth.shape), truth)
    return row


def conditions(data):
    compared = ["Default", "Paper", *FLOWS]
    means = {
        title: {name: scores(data, protocol, name).dice.mean() for name in compared}
        for title, protocol in {
            "From ES to ED": backwards,
            "Every fourth frame": every_fourth,
            "Points 1 mm off": points_off,
            "No spacing or timing": uncalibrated,
            "Turned by 90°": turned,
            "2:1 pixels": tall_pixels,
        }.items()
    }
    epicardium = pd.DataFrame(map(epicardium_dice, cases(data))).mean()
    means["Epicardium, given at ED"] = epicardium
    rows = []
    for title, mean in means.items():
        peer = max(FLOWS, key=mean.get)
        ours = {name: mean[name] for name in ("Default", "Paper")}
        rows.append(
            {"Condition": title, **ours, "Flow": mean[peer], "Its setting": peer}
        )
    rows.append({"Condition": "Epicardium, found", "Default": epicardium["found"]})
    publish_table("apical-conditions", rows, ".3f")


def simulated_scores(loop, contours, frames):
    masks = (
        [raster.to_mask(c[k], loop.cine.image_shape) for k in frames]
        for c in (contours, loop.truth.endo)
    )
    return np.array([dice(*pair) for pair in zip(*masks, strict=True)])


def ablation(data):
    loops = [
        simulate.apical_loop(beats=3, decorrelation=speed, dropout=shadow, seed=seed)
        for seed, (speed, shadow) in enumerate([(1, 0), (3, 0.5), (6, 0), (6, 0.7)])
    ]
    rows = []
    for name, tracker in ABLATIONS.items():
        dices = [
            simulated_scores(loop, tracker(loop.cine, loop.points, 0), loop.es_frames)
            for loop in loops
        ]
        rows.append(
            {
                "Stages": name,
                "ED to ES": scores(data, forwards, name).dice.mean(),
                "ES to ED": scores(data, backwards, name).dice.mean(),
                "Simulated": np.mean(dices),
                "Strain bias": scores(data, forwards, name).strain_bias.mean(),
            }
        )
    styles = dict.fromkeys(rows[0], ".3f") | {"Strain bias": "+.1f"}
    publish_table("apical-ablation", rows, styles)


def uneven_beats(beat, shortest, longest):
    """26 beats from one real one; also each beat's first frame, and every shift."""
    rng = np.random.default_rng(0)
    lengths = rng.integers(shortest, longest + 1, 26)
    phases = [
        *(k * len(beat) // length for length in lengths for k in range(length)),
        0,
    ]
    way = np.linspace(0, 1, len(phases))[:, np.newaxis]
    shifts = way * (12, -20) + 4 * np.sin(25 * way)
    frames = np.empty((len(phases), *beat.shape[1:]), np.uint8)
    for frame, phase, shift in zip(frames, phases, shifts, strict=True):
        moved = ndimage.shift(beat[phase], shift, np.float32, order=1)
        noise = rng.standard_normal(moved.shape, np.float32)
        frame[:] = np.clip(moved + noise * (3 + 0.1 * moved) * (moved > 2), 0, 255)
    return ew.Cine(frames), np.cumsum(lengths), shifts


def drift(data):
    cine, points = clips.apical_loop(data, "apical/repeated_beat.mp4")
    worst = pd.DataFrame(index=[*DRIFTING, *FLOWS])
    for shortest, longest in (35, 65), (14, 24):
        loop, returns, shifts = uneven_beats(cine.frames[:PERIOD], shortest, longest)
        for name in worst.index:
            contours = TRACKERS[name](loop, points, 0) - shifts[:, np.newaxis]
            start, *later = (
                raster.to_mask(contours[k], loop.image_shape) for k in (0, *returns)
            )
            worst.loc[name, f"{shortest} to {longest} frames a beat"] = min(
                dice(start, mask) for mask in later
            )
    least = worst.min(axis=1)
    peer = least[FLOWS].idxmax()
    shown = worst.loc[[*DRIFTING, *dict.fromkeys([peer, *worst.loc[FLOWS].idxmax()])]]
    publish_table("drift-replayed", shown.reset_index(names="Tracker"), ".3f")
    publish(
        "headline-drift",
        f"Dice {least['Default']:.2f} with the start|Optical flow: {least[peer]:.2f}",
    )


def weak_beat(_):
    contraction = np.ones(26)
    contraction[13] = 0.5
    loop = simulate.apical_loop(
        beats=26,
        frame_rate=20,
        beat_lengths=(1, 0.8, 1.15, 0.9, 1.05),
        contraction=contraction,
        decorrelation=4,
        breathing=0.05,
        drift=(0.05, 0.1),
    )

    def row_of(contours):
        areas = geometry.area(contours)
        change = 100 * (
            1 - areas[list(loop.es_frames)] / areas[list(loop.ed_frames[:26])]
        )
        last = range(loop.ed_frames[25], len(contours))
        return {
            "Last beat's Dice": simulated_scores(loop, contours, last).mean(),
            "Weak beat, %": change[13],
            "Weakest other, %": np.delete(change, 13).min(),
        }

    table = pd.DataFrame(
        {
            name: row_of(TRACKERS[name](loop.cine, loop.points, 0))
            for name in (*DRIFTING, *FLOWS)
        }
        | {"Truth": row_of(loop.truth.endo)}
    ).T
    peer = table.loc[FLOWS, "Last beat's Dice"].idxmax()
    table = table.loc[[*DRIFTING, peer, "Truth"]].reset_index(names="Tracker")
    styles = dict.fromkeys(table, ".1f") | {"Last beat's Dice": ".3f"}
    publish_table("drift-simulated", table, styles)


def mouse(_):
    loop = simulate.apical_loop(**simulate.MOUSE, angle=-90, outflow=True, beats=3)
    means = {
        name: simulated_scores(
            loop, TRACKERS[name](loop.cine, loop.points, 0), range(1, len(loop.cine))
        ).mean()
        for name in ("Default", "Paper", *FLOWS)
    }
    peer = max(FLOWS, key=means.get)
    publish(
        "apical-mouse",
        f"{means['Default']:.3f} ({peer} {means[peer]:.3f}, "
        f"paper {means['Paper']:.3f})",
    )


def confidence(data):
    """How much farther from the expert's line the least confident points lie."""
    rows = []
    for case in cases(data):
        track = ew.track_spdaf(
            case.cine, camus.endocardium(case.labels[case.ed]), case.ed
        )
        expert = trace_outline(case.labels[case.es] == 1) * case.spacing
        errors, _ = geometry.project(track.endo[case.es] * case.spacing, expert, True)
        rows.append(pd.DataFrame({"error": errors, "trust": track.confidence[case.es]}))
    table = pd.concat(rows)
    least = table.nsmallest(len(table) // 10, "trust")
    publish("apical-confidence", f"{least.error.mean() / table.error.mean():.1f}")


def correction(data):
    rows = []
    for case in cases(data):
        cine = case.cine
        start, drawn = (camus.endocardium(case.labels[k]) for k in (case.ed, case.es))
        after = ew.correct(
            ew.track_spdaf(cine, start, case.ed), cine, case.es, endo=drawn
        )
        beside = case.es + np.sign(case.ed - case.es)
        at_es, at_next = after.to_labels([case.es, beside]) == 1
        rows.append([dice(at_es, case.labels[case.es] == 1), dice(at_es, at_next)])
    expert, neighbour = np.min(rows, axis=0)
    publish(
        "apical-correction",
        f"{expert:.3f} with the expert and {neighbour:.3f} with the next frame",
    )


if __name__ == "__main__":
    run(
        __doc__,
        accuracy,
        conditions,
        ablation,
        drift,
        weak_beat,
        mouse,
        confidence,
        correction,
    )
