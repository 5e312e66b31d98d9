"""Accuracy of dimensions along a line, and of an exam's strain, on simulated loops."""

import pandas as pd
from common import mean_and_worst, run
from manual import figure, publish_table

import napari_echowall as ew
from napari_echowall.core.simulate import MOUSE, apical_loop, short_axis_loop

SPECIES = {"human": {}, "rodent": MOUSE}
AREA_CHANGES = (0.25, 0.4, 0.5, 0.6)
DIMENSIONS = [f"{part}_{phase}_mm" for part in ("ivs", "lvid", "pw") for phase in "ds"]
# The akinetic sixth of each view, counted from the left hinge. Together they make one
# territory, whose segments are the key.
TERRITORIES = {
    (10, 11): {"a2c": 1, "a3c": 1},
    (3, 4): {"a4c": 0, "a2c": 0},
    (7, 8): {"a2c": 4, "a3c": 4},
    (1, 6): {"a4c": 5, "a2c": 5},
    (13, 14): {"a4c": 2, "a2c": 3, "a3c": 3},
}
GLOBAL = "global_longitudinal_strain_pct"


def starts(loop, view):
    """The track from each kind of start that a user has in a view."""
    cine = loop.cine
    ways = {
        "No clicks": lambda: ew.track_auto(cine, view, workers=1),
        "Both walls clicked": lambda: ew.track_spdaf(
            cine, loop.points, epi_points=loop.epi_points, view=view, workers=1
        ),
        "Three clicks": lambda: ew.track_spdaf(
            cine, loop.landmarks(), epi_points="auto", view=view, workers=1
        ),
    }
    del ways["Three clicks" if view == "sax" else "No clicks"]
    return {name: way() for name, way in ways.items()}


def dimensions(_):
    """Errors along the standard line, against the true walls on that same line."""
    rows = []
    for species, controls in SPECIES.items():
        for seed, change in enumerate(AREA_CHANGES):
            options = controls | {"area_change": change, "seed": seed, "beats": 1.2}
            loops = {
                "sax": short_axis_loop(**options),
                "plax": apical_loop(**options, angle=-90, outflow=True),
            }
            for view, loop in loops.items():
                for start, track in starts(loop, view).items():
                    ours = ew.measure_line(track, species=species)
                    true = ew.measure_line(loop.truth, *ours.line, view=view).means
                    error = pd.Series(ours.means) - pd.Series(true)
                    parts = 100 * error[DIMENSIONS].abs() / true["lvid_d_mm"]
                    rows.append(
                        {
                            "Heart": species.title(),
                            "View": f"`{view}`",
                            "Start": start,
                            "Cavity, %": parts.filter(like="lvid").max(skipna=False),
                            "Walls, %": parts.filter(regex="ivs|pw").max(skipna=False),
                            "Shortening, points": abs(
                                error["fractional_shortening_pct"]
                            ),
                        }
                    )
    groups = pd.DataFrame(rows).groupby(["Heart", "View", "Start"])
    publish_table("dimensions", groups.agg(mean_and_worst).reset_index())


def territories(_):
    """Three apical views with one akinetic territory, against the true walls' exam."""
    rows = []
    for number, (weak, sixths) in enumerate(TERRITORIES.items()):
        tracks, truths = {}, []
        for offset, view in enumerate(("a4c", "a2c", "a3c")):
            middle = (sixths[view] + 0.5) / 6 if view in sixths else None
            loop = apical_loop(akinetic=middle, seed=3 * number + offset, beats=1.2)
            truths.append(loop.truth.replace(view=view))
            for start, track in starts(loop, view).items():
                tracks.setdefault(start, []).append(track)
        true = ew.measure_exam(truths)
        for start, three in tracks.items():
            exam = ew.measure_exam(three)
            strains, truth = (
                each.segments.set_index("aha")["longitudinal_strain_pct"]
                for each in (exam, true)
            )
            weakest, others = strains[list(weak)].min(), strains.drop(list(weak)).max()
            rows.append(
                {
                    "Start": start,
                    "Global strain's error": exam.means[GLOBAL] - true.means[GLOBAL],
                    "Weak pair, at strongest": weakest,
                    "Weakest other": others,
                    "Its truth": truth.drop(list(weak)).max(),
                    "Margin": weakest - others,
                }
            )
    table = pd.DataFrame(rows).groupby("Start").agg(span)
    publish_table("territories", table.reset_index())


def span(values):
    return " to ".join(figure(end, ".1f") for end in (values.min(), values.max()))


if __name__ == "__main__":
    run(__doc__, dimensions, territories)
