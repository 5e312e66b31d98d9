"""Accuracy of IMDP on short-axis images, beside a fixed circle and a snake."""

from functools import cache
from itertools import combinations, product

import clips
import numpy as np
import pandas as pd
from common import attempt, count_of, dice, mean_and_worst, run
from manual import figure, publish, publish_table
from perturbations import OF_IMAGES, OF_LOOPS
from scipy import ndimage
from skimage.filters import gaussian
from skimage.segmentation import active_contour

import napari_echowall as ew
from napari_echowall.core.contours.geometry import area, centroid, project, radius
from napari_echowall.core.contours.raster import to_mask
from napari_echowall.core.imdp.scanlines import directions
from napari_echowall.core.simulate import paper_phantom, short_axis_loop
from napari_echowall.core.simulate.controls import MOUSE

WALLS = ("Endocardium", "Epicardium")
# The circle's radii to choose from, as shares of the image's height.
RADII = np.arange(0.08, 0.3, 0.005)
# The snake's defaults shrink a ring to a point, and stiffer or smoother ones do worse.
SNAKE = {"alpha": 5e-4, "beta": 0.1, "gamma": 0.05, "max_num_iter": 100}
EDGE_WEIGHTS = (1, 3, 10)
PRESETS = ("default", "paper")
SEED_OFFSET = 4
PHANTOM_SEEDS = 10
# Of the phantoms in each figure of the IMDP paper.
CONTRASTS = {5: 3.0, 7: 2.0, 8: 1.5}
# The simulator's own spacing is 0.54 mm.
SCANNERS = {
    "zoomed in": {"spacing": 0.4},
    "1.5 times as deep": {"spacing": 0.81},
    "twice as deep": {"spacing": 1.08},
    "linear probe": {"sector": False},
    "deep linear probe": {"sector": False, "spacing": 0.9},
    "35 dB": {"dynamic_range": 35},
    "70 dB": {"dynamic_range": 70},
    "10 frames a beat": {"frame_rate": 10, "beats": 2},
}


def stacked(track):
    return np.stack([track.endo, track.epi], axis=1)


def imdp(cine, seed, **settings):
    return stacked(ew.track_imdp(cine, seed, workers=1, **settings))


def overlaps(walls, masks):
    """Dice of each wall that has a mask. With no walls, as for a refusal, it is 0."""
    return {
        name: 0.0 if walls is None else dice(to_mask(walls[n], mask.shape), mask)
        for n, (name, mask) in enumerate(zip(WALLS, masks, strict=False))
    }


def scored(track, masks, back=lambda walls: walls):
    """Mean Dice of each wall, on the frames that have masks."""
    walls = track and back(stacked(track))
    scores = [overlaps(track and walls[t], own) for t, own in masks.items()]
    return dict(pd.DataFrame(scores).mean())


def distances(found, truth):
    """Each wall's mean distance, in both directions and over the frames."""
    return {
        name: np.mean(
            [
                [project(a, b, True)[0].mean(), project(b, a, True)[0].mean()]
                for a, b in zip(found[:, wall], truth[:, wall], strict=True)
            ]
        )
        for wall, name in enumerate(WALLS)
    }


def masks_of(walls, cine):
    return [to_mask(wall, cine.image_shape) for wall in walls]


def both_walls(scores):
    return "/".join(f"{scores[wall]:.3f}" for wall in WALLS if pd.notna(scores[wall]))


def circle(image, seed, share):
    return seed + share * len(image) * directions(64)


def snake(image, start, edge_weight):
    smooth = gaussian(image / image.max(), len(image) / 85)
    return active_contour(smooth, start, w_edge=edge_weight, **SNAKE)


def at_its_best(method, settings, cases):
    """The setting with the highest mean Dice on (image, click, mask), and each Dice."""
    scores = {
        setting: [
            dice(to_mask(method(image, seed, setting), mask.shape), mask)
            for image, seed, mask in cases
        ]
        for setting in settings
    }
    return max(scores.items(), key=lambda item: np.mean(item[1]))


def peer_scores(cases):
    """Rows for the circle and the snake, from (name, image, click, masks)."""
    scores = {"Circle": {}, "Snake": {}}
    for n, wall in enumerate(WALLS):
        numbers = [k for k, case in enumerate(cases) if len(case[3]) > n]
        own = [(*cases[k][1:3], cases[k][3][n]) for k in numbers]
        share, circles = at_its_best(circle, RADII, own)
        started = [
            (image, circle(image, seed, share), mask) for image, seed, mask in own
        ]
        _, snakes = at_its_best(snake, EDGE_WEIGHTS, started)
        scores["Circle"][wall] = pd.Series(circles, numbers)
        scores["Snake"][wall] = pd.Series(snakes, numbers)
    return [
        {"case": cases[k][0], "Method": method, **row}
        for method, walls in scores.items()
        for k, row in pd.DataFrame(walls).iterrows()
    ]


def stills(data):
    rows, cases = [], []
    for name, cine, middle, masks in clips.short_axis_stills(data):
        tracks = [("No clicks", attempt(ew.track_auto, cine))]
        for seed in middle + SEED_OFFSET * directions(4):
            cases.append((name, cine.read(0), seed, masks))
            tracks.append(("One click", attempt(ew.track_imdp, cine, seed)))
            tracks.append(("Paper", attempt(ew.track_imdp, cine, seed, preset="paper")))
        for method, track in tracks:
            row = {"case": name, "Method": method, **scored(track, {0: masks})}
            excess = area(track.endo[0]) / masks[0].sum() - 1 if track else np.nan
            rows.append(row | {"refused": not track, "area": 100 * excess})
    table = pd.DataFrame(rows + peer_scores(cases))
    methods = table.groupby("Method", sort=False)
    means = methods[list(WALLS)].mean()
    means["Worst still"] = (
        table.groupby(["Method", "case"]).Endocardium.mean().groupby("Method").min()
    )
    means["Refused"] = pd.DataFrame(rows).groupby("Method").refused.agg(count_of)
    publish_table("short-axis-stills", means.reset_index(), ".3f")

    clicked = methods.get_group("One click")
    ed, es = (clicked.area[clicked.case.str.contains("_ED_") == ed] for ed in (1, 0))
    mean_ed, mean_es, median_ed, median_es = (
        figure(value, "+.0f")
        for value in (ed.mean(), es.mean(), ed.median(), es.median())
    )
    publish(
        "short-axis-area",
        f"{mean_ed} % at ED and {mean_es} % at ES "
        f"(medians {median_ed} and {median_es})",
    )
    inner = means.Endocardium
    publish(
        "headline-short-axis-stills",
        f"Dice {inner['No clicks']:.2f} with no clicks "
        f"({means.Refused['No clicks']} refused), {inner['One click']:.2f} from one|"
        f"The best fixed circle: {inner['Circle']:.2f}",
    )


@cache
def tracked(data):
    """Each real loop's name, frames, click and masks, and its default track."""
    return [
        (name, cine, seed, masks, ew.track_imdp(cine, seed))
        for name, cine, seed, masks in clips.short_axis_loops(data)
    ]


def area_changes(contours, masks):
    """Our area change between the two labelled frames, and theirs, in percent."""
    es, ed = sorted(masks, key=lambda frame: masks[frame][0].sum())
    return (
        100 * (1 - area(contours[es]) / area(contours[ed])),
        100 * (1 - masks[es][0].sum() / masks[ed][0].sum()),
    )


def loops(data):
    rows, cases, changes, found = [], [], {}, []
    for name, cine, seed, masks, track in tracked(data):
        if not masks:
            continue
        name = f"`{name}`"
        tracks = {
            "No clicks": ew.track_auto(cine),
            "One click": track,
            "Paper": ew.track_imdp(cine, seed, preset="paper"),
        }
        rows += [
            {"case": name, "Method": method, **scored(own, masks)}
            for method, own in tracks.items()
        ]
        cases += [(name, cine.read(t), seed, own) for t, own in masks.items()]
        changes[name] = area_changes(track.endo, masks)
        found.append(np.subtract(*area_changes(tracks["No clicks"].endo, masks)))
    scores = pd.DataFrame(rows + peer_scores(cases))
    means = scores.groupby(["case", "Method"], sort=False).mean()
    table = means.apply(both_walls, axis=1).unstack()[scores.Method.unique()]
    table["Area change, %"] = {
        name: "{:.0f} ({:.0f})".format(*pair) for name, pair in changes.items()
    }
    publish_table("short-axis-loops", table.reset_index(names="Loop"))
    inner = means.Endocardium.groupby("Method").mean()
    bias, low, high = (figure(f(found), "+.0f") for f in (np.mean, np.min, np.max))
    publish(
        "headline-short-axis-loops",
        f"Dice {inner['No clicks']:.2f}; area change {bias} points (range {low} to "
        f"{high})|The best fixed circle: {inner['Circle']:.2f}",
    )


def ablation(data):
    """What each stage adds, on the labelled loops and on fast-changing speckle."""
    cases = [
        ("Real", cine, masks, track.endo)
        for _, cine, _, masks, track in tracked(data)
        if masks
    ]
    for seed, change in enumerate([0.3, 0.45, 0.6, 0.7], start=200):
        loop = short_axis_loop(
            area_change=change, decorrelation=40, dropout=0.7, seed=seed
        )
        truth = stacked(loop.truth)
        masks = {t: masks_of(truth[t], loop.cine) for t in (0, loop.es_frames[0])}
        cases.append(("Simulated", loop.cine, masks, imdp(loop.cine, loop.seed)[:, 0]))
    rows = []
    for kind, cine, masks, endo in cases:
        ed = max(masks, key=lambda frame: masks[frame][0].sum())
        frames = [
            ew.Cine(cine.read(t), known_tissue=cine.tissue) for t in range(len(cine))
        ]
        alone = [
            imdp(*start)[0, 0] for start in zip(frames, centroid(endo), strict=True)
        ]
        carried = ew.track_spdaf(cine, endo[ed, ::4], ed, True, strokes=False).endo
        stages = {"Default": endo, "Evidence alone": alone, "Motion alone": carried}
        for name, walls in stages.items():
            walls = np.array(walls)
            areas, bias = area(walls), np.subtract(*area_changes(walls, masks))
            scores = [overlaps(walls[t, None], own[:1]) for t, own in masks.items()]
            rows.append(
                {
                    "Loops": kind,
                    "Stages": name,
                    "Dice": pd.DataFrame(scores).Endocardium.mean(),
                    "Area change, bias": bias,
                    "Error": abs(bias),
                    "Jitter, %": 100 * np.abs(np.diff(areas, 2)).mean() / areas.max(),
                }
            )
    table = pd.DataFrame(rows).groupby(["Loops", "Stages"], sort=False).mean()
    styles = dict(zip(table, (".3f", "+.1f", ".1f", ".1f"), strict=True))
    publish_table("short-axis-ablation", table.reset_index(), styles)


def simulated(_):
    rows = []
    for heart, controls in {"Adult": {}, "Mouse": MOUSE}.items():
        for seed, change in enumerate([0.2, 0.3, 0.4, 0.5, 0.6, 0.7], start=100):
            loop = short_axis_loop(
                **controls,
                area_change=change,
                dropout=0.7,
                breathing=0.08,
                beats=2,
                seed=seed,
            )
            # The mouse's distances are scaled up to the adult's 48 mm cavity.
            scale = loop.cine.pixel_size * 48 / controls.get("size", 48)
            frames = [loop.ed_frames[0], loop.es_frames[0]]
            truth = stacked(loop.truth)
            for preset in PRESETS:
                walls = imdp(loop.cine, loop.seed + np.array([3, -2]), preset=preset)
                (ed, es), (true_ed, true_es) = (
                    area(each[frames, 0]) for each in (walls, truth)
                )
                rows.append(
                    {
                        "Heart": heart,
                        "Preset": preset,
                        **distances(walls * scale, truth * scale),
                        "Area change": 100 * abs(es / ed - true_es / true_ed),
                    }
                )
    groups = pd.DataFrame(rows).groupby(["Heart", "Preset"])
    publish_table("short-axis-simulated", groups.agg(mean_and_worst).reset_index())


def phantoms(_):
    rows = []
    for (number, contrast), seed in product(CONTRASTS.items(), range(PHANTOM_SEEDS)):
        phantom = paper_phantom(number, seed)
        for preset in PRESETS:
            walls = imdp(phantom.cine, phantom.seed, preset=preset)
            case = {"Figure": number, "Contrast": contrast, "Preset": preset}
            rows.append(case | distances(walls, stacked(phantom.truth)))
    groups = pd.DataFrame(rows).groupby(["Figure", "Contrast", "Preset"])
    publish_table("short-axis-phantoms", groups.agg(mean_and_worst).reset_index())


def clicks(data):
    means, worst, rng = [], [], np.random.default_rng(0)
    for _, cine, _, _, track in tracked(data):
        results = []
        for frame in rng.integers(len(cine), size=10):
            middle = centroid(track.endo[frame])
            click = middle + rng.uniform() ** 0.5 / 2 * (
                rng.choice(track.endo[frame]) - middle
            )
            walls = imdp(cine, click, frame=frame)[:: len(cine) // 8]
            results.append([masks_of(own, cine) for own in walls])
        pairs = [
            [dice(a[:, wall], b[:, wall]) for wall in range(2)]
            for a, b in combinations(np.array(results), 2)
        ]
        means.append(np.mean(pairs, axis=0))
        worst.append(np.min(pairs))
    publish("short-axis-clicks", f"{np.min(means):.3f} (worst pair {min(worst):.3f})")


def changed_stills(data):
    for _, cine, middle, masks in clips.short_axis_stills(data):
        for name, change in OF_IMAGES.items():
            shown = change(np.asarray(cine.frames), np.argwhere(masks[1]))
            still = shown.cine
            for seed in shown.there(middle + SEED_OFFSET * directions(4)):
                track = attempt(ew.track_imdp, still, seed)
                yield name, scored(track, {0: masks[:1]}, shown.back)["Endocardium"]


def changed_loops(data):
    changes = {k: v for k, v in (OF_IMAGES | OF_LOOPS).items() if k != "unchanged"}
    for _, cine, _, _, original in tracked(data):
        walls, frames = stacked(original), np.asarray(cine.frames)
        cavities = [masks_of(own[:1], cine) for own in walls]
        for name, change in changes.items():
            shown = change(frames, walls[:, 1])
            kept = range(len(walls)) if shown.originals is None else shown.originals
            masks = {t: cavities[kept[t]] for t in range(0, len(kept), 3)}
            click = shown.there(centroid(walls[kept[0], 0]))
            track = attempt(ew.track_imdp, shown.cine, click)
            yield name, scored(track, masks, shown.back)["Endocardium"]
        for t in range(1, len(cine), 4):
            off_centre = radius(walls[t, 1]) / 14 * directions(7)[t % 7]
            click = centroid(walls[t, 0]) + off_centre
            track = attempt(ew.track_imdp, ew.Cine(frames[t]), click)
            yield "single frames", scored(track, {0: cavities[t]})["Endocardium"]


def robustness(data):
    of_stills, of_loops = (
        pd.DataFrame(changed(data)).groupby(0, sort=False)[1]
        for changed in (changed_stills, changed_loops)
    )
    columns = {"Stills": of_stills.mean(), "Loops": of_loops.mean()}
    table = pd.concat(columns | {"Worst": of_loops.min()}, axis=1)
    publish_table("short-axis-changed", table.reset_index(names="Change"), ".2f")


def scanners(_):
    scores = []
    for seed, controls in enumerate(SCANNERS.values(), start=500):
        loop = short_axis_loop(**controls, seed=seed)
        masks = [masks_of(own, loop.cine) for own in stacked(loop.truth)]
        for count in len(masks), 1:
            track = attempt(ew.track_imdp, loop.cine.trimmed(0, count), loop.seed + 2)
            scores += scored(track, dict(enumerate(masks[:count]))).values()
    publish("short-axis-scanners", f"{min(scores):.3f}")


def clicks_in_no_cavity(data):
    rng = np.random.default_rng(0)
    for kind, patchiness in ("Flat speckle", 0), ("Patchy speckle", 0.2):
        for grain, count in product(np.linspace(0.5, 2.5, 25), (1, 6)):
            field = rng.normal(size=(2, count, 240, 320))
            field = ndimage.gaussian_filter(field, (grain, 2 * grain), axes=(2, 3))
            patches = ndimage.gaussian_filter(rng.normal(size=(240, 320)), 6)
            grey = np.log(np.hypot(*field)) + patchiness * patches / patches.std()
            yield kind, ew.Cine(np.maximum(grey - grey.mean() + 3, 0)), (120, 160)
    for _, cine, _, _, track in tracked(data):
        still = cine.trimmed(0, 1)
        for muscle in stacked(track)[0].mean(axis=0)[::8]:
            yield "A real loop's muscle", cine, muscle
            yield "Its first frame's muscle", still, muscle


def refusals(data):
    rows = [
        {"Click in": kind}
        | {
            preset.title(): not attempt(ew.track_imdp, cine, seed, preset=preset)
            for preset in PRESETS
        }
        for kind, cine, seed in clicks_in_no_cavity(data)
    ]
    table = pd.DataFrame(rows).groupby("Click in", sort=False).agg(count_of)
    publish_table("short-axis-refusals", table.reset_index())


if __name__ == "__main__":
    run(
        __doc__,
        stills,
        loops,
        ablation,
        simulated,
        phantoms,
        clicks,
        robustness,
        scanners,
        refusals,
    )
