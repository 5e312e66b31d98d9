"""The left atrium: stills with no click, and sequences from each kind of start."""

import camus
import pandas as pd
from common import attempt, dice, run, trace_outline
from manual import publish, publish_table
from scipy import ndimage

import napari_echowall as ew
from napari_echowall.core.contours import raster, spline

ATRIUM = 3


def traced(labels, count):
    """Even points from hinge to hinge: the border that is not on the cavity."""
    outline = trace_outline(labels == ATRIUM)
    gap = raster.sample(ndimage.distance_transform_edt(labels != 1), outline)
    return spline.resample(
        camus.longest_run(outline, gap > gap.min() + 3), False, count
    )


def stills(data):
    scores = []
    for row, cine, labels in camus.check_stills(data):
        if row.phase == "ES":
            track = attempt(ew.track_auto, cine, chamber="la")
            scores.append(
                dice(track.to_labels(0) == 1, labels == ATRIUM) if track else 0
            )
    publish("atrium-stills", f"{sum(scores) / len(scores):.3f}")


def sequences(data):
    rows = []
    for case in camus.sequences(data):
        cine, wall = case.cine, traced(case.labels[case.es], 65)
        clicks = {
            "Three clicks": wall[::32],
            "Nine points": wall[::8],
        }
        tracks = {"No clicks": attempt(ew.track_auto, cine, chamber="la")} | {
            name: ew.track_spdaf(cine, points, case.es, False, chamber="la")
            for name, points in clicks.items()
        }
        for name, track in tracks.items():
            rows.append({"Start, at ES": name, "Dice at ES": 0, "Dice at ED": 0})
            for phase, frame in (("ES", case.es), ("ED", case.ed)) if track else ():
                labels = case.labels[frame]
                ours, theirs = (
                    camus.area_length_volume(line * case.spacing) / 1000
                    for line in (track.endo[frame], traced(labels, 64))
                )
                rows[-1][f"Dice at {phase}"] = dice(
                    track.to_labels(frame) == 1, labels == ATRIUM
                )
                rows[-1][f"Bias at {phase}, mL"] = ours - theirs
    table = pd.DataFrame(rows).groupby("Start, at ES", sort=False).mean()
    styles = {name: ".3f" if "Dice" in name else "+.1f" for name in table}
    publish_table("atrium", table.reset_index(), styles)


if __name__ == "__main__":
    run(__doc__, stills, sequences)
