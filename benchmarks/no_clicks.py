"""Stills and loops with no clicks: accuracy, other scanners and confidence."""

import tempfile
from functools import partial
from pathlib import Path

import camus
import clips
import numpy as np
import pandas as pd
from common import agreement, attempt, count_of, dice, run
from manual import publish, publish_table
from matplotlib.figure import Figure
from perturbations import OF_IMAGES, Shown, grey_map
from scipy import ndimage

import napari_echowall as ew
from napari_echowall.core.contours.geometry import with_closing_point
from napari_echowall.core.contours.raster import to_mask
from napari_echowall.core.track import RELIABLE


def still_scores(row, cine, labels):
    track = attempt(ew.track_auto, cine)
    ours = track.to_labels(0) if track else np.zeros_like(labels)
    lines = {"expert": camus.endocardium(labels, 64)}
    lines |= {"ours": track.endo[0]} if track else {}
    return {
        **row._asdict(),
        "endo": dice(ours == 1, labels == 1),
        "epi": dice(ours > 0, np.isin(labels, (1, 2))),
        "view_right": bool(track) and track.view == row.view,
        "refused": not track,
        **{
            name: camus.area_length_volume(line * cine.spacing)
            for name, line in lines.items()
        },
    }


def ef_differences(table):
    """Our EF less the expert's, for each patient's view that has both stills found."""
    volumes = table.set_index(["phase", "patient", "view"])[["ours", "expert"]]
    ef = 100 * (1 - volumes.loc["ES"] / volumes.loc["ED"])
    return (ef.ours - ef.expert).dropna()


def stills(data):
    table = pd.DataFrame(still_scores(*still) for still in camus.check_stills(data))
    groups = {"All 96": table, "Last 48": table[table.held_out]}
    rows = [
        {
            "Patients": name,
            "Phase": phase,
            "Endocardium": own.endo.mean(),
            "Worst found": own.endo[~own.refused].min(),
            "Epicardium": own.epi.mean(),
            "Refused": own.refused.sum(),
            "View right": count_of(own.view_right),
        }
        for name, group in groups.items()
        for phase, own in group.groupby("phase")
    ]
    publish_table("stills", rows, ".3f")
    differences = {name: ef_differences(group) for name, group in groups.items()}
    rows = [
        {
            "Patients": name,
            "Pairs": len(own),
            "EF error": own.abs().mean(),
            "EF bias (limits)": agreement(own),
        }
        for name, own in differences.items()
    ]
    publish_table("stills-ef", rows)
    ed, es = table.groupby("phase").endo.mean()
    publish(
        "headline-apical-stills",
        f"Dice {ed:.2f} at ED, {es:.2f} at ES; EF {agreement(differences['All 96'])}",
    )


def tilted(frames, epi, degrees):
    turn = np.radians(degrees)
    matrix = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    turned = ndimage.rotate(frames, degrees, axes=(1, 2), order=1)
    before, after = ((np.array(a.shape[1:]) - 1) / 2 for a in (frames, turned))
    return Shown(turned, None, matrix, after - matrix @ before)


def scanners(data):
    changes = OF_IMAGES | {
        "tilted by 35": partial(tilted, degrees=35),
        "upside down": partial(tilted, degrees=180),
    }
    rows = []
    for _, image, labels, _ in list(camus.stills(data, "ED"))[-24:]:
        for change, apply in changes.items():
            shown = apply(image[np.newaxis], np.argwhere(np.isin(labels, (1, 2))))
            row = {"as": change, "dice": 0.0, "view right": False, "side right": False}
            if track := attempt(ew.track_auto, shown.cine):
                mask = to_mask(shown.back(track.endo[0]), labels.shape)
                row["dice"], row["view right"] = (
                    dice(mask, labels == 1),
                    track.view == "a4c",
                )
                row["side right"] = track.mirrored == (change == "mirrored")
            rows.append(row)
    table = pd.DataFrame(rows)
    means = table.groupby("as").dice.mean()
    publish(
        "stills-changed",
        f"{means['unchanged']:.3f} unchanged and at least {means.min():.3f} "
        f"({means.idxmin()}), with the view right in {count_of(table['view right'])} "
        f"and the side in {count_of(table['side right'])}",
    )


def other_loops(data):
    for folder in ("apical", "other", "short_axis"):
        for path in sorted((data / folder).iterdir()):
            if (
                path.suffix in (".mp4", ".gif", ".avi", ".tif")
                and "_gt" not in path.name
            ):
                yield path.stem, ew.read_cine(path)
    yield "sonosite_a4c", ew.read_cine(data / "dicom/sonosite_a4c.dcm")
    noise = np.random.default_rng(0).normal(size=(2, 8, 240, 320))
    speckle = np.hypot(*ndimage.gaussian_filter(noise, (1, 2), axes=(2, 3)))
    yield "speckle", ew.Cine(np.log(speckle / speckle.mean() + 0.05))


def recognition(data):
    """Also draw contact sheets, outside the project, to be judged by eye."""
    rows, folder = [], Path(tempfile.mkdtemp(prefix="contact-sheets-"))
    for name, cine in other_loops(data):
        view, text = "Refused", f"`{name}`"
        if track := attempt(ew.track_auto, cine):
            view = f"`{track.view}`" if track.view else "Unnamed"
            text += f" {count_of(ew.measure(track).beats.reliable)}"
            contact_sheet(cine, track).savefig(folder / f"{name}.png")
        rows.append({"View": view, "Loops": text})
    table = pd.DataFrame(rows).groupby("View", sort=False).agg(", ".join)
    publish_table("recognition", table.reset_index())
    print(f"The contact sheets are in {folder}")


def contact_sheet(cine, track, columns=8):
    frames = np.unique(np.linspace(0, len(cine) - 1, 2 * columns).astype(int))
    figure = Figure((2 * columns, 4), layout="constrained")
    points = track.epi.reshape(-1, 2)
    low, high = points.min(axis=0), points.max(axis=0)
    middle, half = (low + high) / 2, 0.65 * (high - low).max()
    for axes, frame in zip(figure.subplots(2, columns).flat, frames, strict=False):
        axes.imshow(cine.read(frame), "gray")
        for wall in track.walls.values():
            axes.plot(*with_closing_point(wall[frame], track.closed).T[::-1], lw=0.7)
        axes.set(xlim=middle[1] + (-half, half), ylim=middle[0] + (half, -half))
        axes.set_title(f"{frame}: {track.confidence[frame].mean():.2f}", size=8)
        axes.set_axis_off()
    return figure


def shadowed(frames, epi):
    """A deep shadow over one wall and half of the cavity."""
    across = (np.arange(frames.shape[2]) - epi[:, 1].mean()) / np.ptp(epi[:, 1])
    return Shown((frames * np.clip(0.4 - 4 * across, 0.03, 1)).astype(np.uint8))


def confidence(data):
    """Few real cases fail, so each is also scored with most of its evidence spoiled."""
    spoilers = [OF_IMAGES["unchanged"], shadowed, partial(grey_map, cut=0.4, gain=1.4)]
    rows = []

    def add(kind, frames, aspect, masks, seed=None):
        for spoil in spoilers:
            shown = spoil(np.asarray(frames), np.argwhere(next(iter(masks.values()))))
            cine = ew.Cine(shown.frames, aspect=aspect)
            start = (
                (ew.track_auto, cine) if seed is None else (ew.track_imdp, cine, seed)
            )
            if track := attempt(*start):
                rows.extend(
                    {
                        "kind": kind,
                        "spoiled": spoil is not spoilers[0],
                        "dice": dice(track.to_labels(frame) == 1, mask),
                        "confidence": track.confidence[frame].mean(),
                    }
                    for frame, mask in masks.items()
                )

    for row, cine, labels in camus.check_stills(data):
        if row.held_out:
            add("Stills", cine.frames, cine.aspect, {0: labels == 1})
    for _, cine, middle, masks in clips.short_axis_stills(data):
        add("Stills", cine.frames, 1, {0: masks[0]}, middle)
    for case in camus.sequences(data):
        add(
            "Loops",
            case.frames,
            1,
            {k: case.labels[k] == 1 for k in (case.ed, case.es)},
        )
    for _, cine, seed, masks in clips.short_axis_loops(data):
        if masks:
            add("Loops", cine.frames, 1, {t: own[0] for t, own in masks.items()}, seed)
    table, rows = pd.DataFrame(rows), []
    for kind, own in table.groupby("kind"):
        for name, part in ((kind, own[~own.spoiled]), (f"{kind}, and spoiled", own)):
            marked = part.confidence < RELIABLE
            rows.append(
                {
                    "Frames": name,
                    "Count": len(part),
                    "Rank correlation": part.dice.corr(part.confidence, "spearman"),
                    "Dice under 0.8, marked": count_of(marked[part.dice < 0.8]),
                    "Over 0.92, marked": count_of(marked[part.dice > 0.92]),
                }
            )
    publish_table("confidence", rows)


if __name__ == "__main__":
    run(__doc__, stills, scanners, recognition, confidence)
