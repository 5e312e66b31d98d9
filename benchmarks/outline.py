"""Three clicks and the automatic epicardium, beside shapes that ignore the image."""

import camus
import numpy as np
import pandas as pd
from common import dice, run, trace_outline
from manual import publish_table
from PIL import Image

import napari_echowall as ew
from napari_echowall.core import simulate
from napari_echowall.core.contours import geometry, raster, spline
from napari_echowall.core.outline import find_epicardium
from napari_echowall.core.outline.shape import candidate_shapes

DRAWS = 3
# Of the cavity's radius.
WALL_THICKNESSES = np.arange(0.25, 1.01, 0.05)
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


def usual_shapes(clicks):
    """The prior's shapes, with the septum on either side and on neither."""
    shapes, _ = candidate_shapes(clicks, 64)
    return [*shapes, *(shapes[:2] + shapes[2:, ::-1]) / 2]


def even_walls(endo, closed):
    outwards = geometry.radius(endo) * geometry.normals(endo, closed)
    return [endo + thickness * outwards for thickness in WALL_THICKNESSES]


def long_axes(data):
    """Yield the group, still, labels and click error in mm of every long axis."""
    for phase in ("ED", "ES"):
        for index, (_, image, labels, spacing) in enumerate(camus.stills(data, phase)):
            half = "Check" if index % 2 else "Tuning"
            yield f"{half} stills, {phase}", ew.Cine(image, spacing), labels, 1
    for case in camus.sequences(data):
        for phase, frame in (("ED", case.ed), ("ES", case.es)):
            cine = ew.Cine(case.frames[frame], case.spacing)
            yield f"Sequences, {case.name[-3:]}, {phase}", cine, case.labels[frame], 1
    yield from simulated("apical")
    yield from simulated("mouse outflow")


def short_axes(data):
    for path in sorted(data.glob("short_axis_stills/*_gt.png")):
        image = Image.open(path.with_name(path.name.replace("_gt", ""))).convert("L")
        yield "Short-axis stills", ew.Cine(image), np.array(Image.open(path)), 1
    yield from simulated("short axis")
    yield from simulated("mouse short axis")


def simulated(name):
    make, controls = SIMULATED[name]
    error = controls.get("size", ADULT_CAVITY_MM) / ADULT_CAVITY_MM
    for seed, change in enumerate(np.linspace(0.25, 0.6, 5), start=100):
        loop = make(**controls, area_change=change, beats=0.5, seed=seed)
        for frame in (0, loop.es_frames[0]):
            still = loop.cine.trimmed(frame, frame + 1)
            yield f"Simulated {name}", still, loop.truth.to_labels(frame), error


def three_clicks(data):
    rng, rows = np.random.default_rng(2024), []
    for case, (group, cine, labels, error) in enumerate(long_axes(data)):
        marks = camus.landmarks(labels)
        for _ in range(DRAWS):
            clicks = marks + rng.normal(0, error, (3, 2)) / cine.spacing
            clicks = clicks.clip(0, np.array(cine.image_shape) - 1)
            lines = [ew.outline_apical(cine, clicks), *usual_shapes(clicks)]
            masks = (raster.to_mask(line, labels.shape) for line in lines)
            rows.append([group, case, *(dice(mask, labels == 1) for mask in masks)])
    publish_table("three-clicks", summary(rows, "Shape alone"), ".3f")


def epicardium(data):
    rows = []
    cases = [(False, *case) for case in long_axes(data)]
    cases += [(True, *case) for case in short_axes(data)]
    for case, (closed, group, cine, labels, _) in enumerate(cases):
        if closed:
            clicks = spline.resample(trace_outline(labels == 1), True, 10)
        else:
            clicks = camus.endocardium(labels)
        endo = spline.through_points(clicks, closed, 64)
        walls = [find_epicardium(cine, endo, closed), *even_walls(endo, closed)]
        track = ew.Track(
            endo=[endo] * len(walls),
            epi=walls,
            closed=closed,
            confidence=np.ones((len(walls), 64)),
            image_shape=labels.shape,
        )
        truth = np.isin(labels, (1, 2))
        rows.append([group, case, *(dice(own > 0, truth) for own in track.to_labels())])
    publish_table("epicardium", summary(rows, "Even wall"), ".3f")


def summary(rows, peer):
    """Each row is a group, a case, our Dice and that of each of the peer's settings."""
    table = pd.DataFrame(rows).rename(columns={0: "Images", 1: "case", 2: "ours"})
    groups = table.groupby("Images")
    columns = {
        "Count": groups.case.nunique(),
        "Dice": groups.ours.mean(),
        "Worst": groups.ours.min(),
        peer: groups.mean().drop(columns=["case", "ours"]).max(axis=1),
    }
    return pd.DataFrame(columns).reset_index()


if __name__ == "__main__":
    run(__doc__, three_clicks, epicardium)
