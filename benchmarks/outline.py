"""Three clicks and the automatic epicardium, beside shapes that ignore the image."""

from collections import defaultdict
from functools import partial

import camus
import numpy as np
import pandas as pd
from common import dice, parse_arguments, show, timed, trace_outline
from PIL import Image

import napari_echowall as ew
from napari_echowall.core import simulate
from napari_echowall.core.contours import geometry, raster, spline
from napari_echowall.core.outline import find_epicardium
from napari_echowall.core.outline.shape import candidate_shapes

DRAWS = 3
ADULT_CAVITY_MM = simulate.Controls().size
SIMULATED = {
    "apical": (simulate.apical_loop, {}),
    "mouse outflow": (
        simulate.apical_loop,
        {**simulate.MOUSE, "angle": -80, "outflow": True},
    ),
    "short axis": (simulate.short_axis_loop, {}),
    "mouse short axis": (simulate.short_axis_loop, simulate.MOUSE),
}


def half_ellipse(cine, clicks):
    base, turn = clicks[[0, 2]].mean(axis=0), np.linspace(0, np.pi, 64)[:, np.newaxis]
    return base + np.cos(turn) * (clicks[0] - base) + np.sin(turn) * (clicks[1] - base)


def usual_shape(cine, clicks):
    """The prior with no image, and so with the septum on neither side."""
    shapes, _ = candidate_shapes(clicks, 64)
    return (shapes[0] + shapes[2, ::-1]) / 2


def even_wall(cine, endo, closed):
    """A wall of the usual thickness, with no image."""
    thickness = (0.7 if closed else 0.45) * geometry.radius(endo)
    return endo + thickness * geometry.normals(endo, closed)


def long_axes(data):
    """Yield the group, still, labels and click error in mm of every long axis."""
    for phase in ("ED", "ES"):
        for index, (_, image, labels, spacing) in enumerate(camus.stills(data, phase)):
            half = "check" if index % 2 else "tuning"
            yield f"4CH stills, {half}, {phase}", ew.Cine(image, spacing), labels, 1
    for case in camus.sequences(data):
        for phase, frame in (("ED", case.ed), ("ES", case.es)):
            cine = ew.Cine(case.frames[frame], case.spacing)
            yield f"{case.name[-3:]} sequences, {phase}", cine, case.labels[frame], 1
    yield from simulated("apical")
    yield from simulated("mouse outflow")


def short_axes(data):
    for path in sorted(data.glob("short_axis_stills/*_gt.png")):
        image = Image.open(path.with_name(path.name.replace("_gt", ""))).convert("L")
        yield "short-axis stills", ew.Cine(image), np.array(Image.open(path)), 1
    yield from simulated("short axis")
    yield from simulated("mouse short axis")


def simulated(name):
    make, controls = SIMULATED[name]
    error = controls.get("size", ADULT_CAVITY_MM) / ADULT_CAVITY_MM
    for seed, change in enumerate(np.linspace(0.25, 0.6, 5), start=100):
        loop = make(**controls, area_change=change, beats=0.5, seed=seed)
        for frame in (0, loop.es_frames[0]):
            still = loop.cine.trimmed(frame, frame + 1)
            yield f"simulated {name}", still, loop.truth.to_labels(frame), error


def three_clicks(data):
    methods = {
        "echowall": ew.outline_apical,
        "shape alone": usual_shape,
        "half ellipse": half_ellipse,
    }
    rng = np.random.default_rng(2024)
    rows, seconds = [], defaultdict(list)
    for case, (group, cine, labels, error) in enumerate(long_axes(data)):
        cine.is_tissue(np.zeros(2))  # The sector is found once a loop, not a call.
        marks = camus.landmarks(labels)
        for _ in range(DRAWS):
            clicks = marks + rng.normal(0, error, (3, 2)) / cine.spacing
            clicks = clicks.clip(0, np.array(cine.image_shape) - 1)
            rows.append({"group": group, "case": case})
            for name, method in methods.items():
                line, spent = timed(partial(method, cine, clicks), repeats=1)
                rows[-1][name] = dice(raster.to_mask(line, labels.shape), labels == 1)
                seconds[name].append(spent)
    report(f"Dice from three clicks 1 mm off, {DRAWS} draws each", rows, seconds)


def epicardium(data):
    methods = {"echowall": find_epicardium, "even wall": even_wall}
    rows, seconds = [], defaultdict(list)
    cases = [(False, *case) for case in long_axes(data)]
    cases += [(True, *case) for case in short_axes(data)]
    for case, (closed, group, cine, labels, _) in enumerate(cases):
        cine.is_tissue(np.zeros(2))
        if closed:
            clicks = spline.resample(trace_outline(labels == 1), True, 10)
        else:
            clicks = camus.endocardium(labels)
        endo = spline.through_points(clicks, closed, 64)
        rows.append({"group": group, "case": case})
        for name, method in methods.items():
            epi, spent = timed(partial(method, cine, endo, closed), repeats=1)
            track = ew.Track.of(
                cine, endo=[endo], epi=[epi], closed=closed, confidence=np.ones((1, 64))
            )
            rows[-1][name] = dice(track.to_labels(0) > 0, np.isin(labels, (1, 2)))
            seconds[name].append(spent)
    report("Dice of the epicardium, given the true endocardium", rows, seconds)


def report(title, rows, seconds):
    groups = pd.DataFrame(rows).groupby("group")
    table = groups.mean().assign(case=groups["case"].nunique())
    table["echowall's worst"] = groups["echowall"].min()
    show(title, table.rename(columns={"case": "images"}).reset_index())
    show("Median ms a call", [{n: 1000 * np.median(s) for n, s in seconds.items()}])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (three_clicks, epicardium)}
    arguments = parse_arguments(__doc__, list(parts))
    for name in arguments.only:
        parts[name](arguments.data)
