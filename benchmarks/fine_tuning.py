"""`echowall train` on 20 frames of a simulated kind that the packaged weights fail on.

The kind is a mouse's parasternal long axis: it lies sideways and ends in the outflow
tract. Scores are from subjects that neither the training nor its own check saw.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import tifffile
from common import dice, parse_arguments, timed
from manual import publish_table

import napari_echowall as ew
from napari_echowall.core import simulate

# A fifth of the subjects is held out, which leaves ten with two frames each.
SUBJECTS, OTHERS = 12, 10


def mouse(seed):
    rng = np.random.default_rng(seed)
    return simulate.apical_loop(
        **simulate.MOUSE,
        outflow=True,
        angle=rng.uniform(-105, -70),
        area_change=rng.uniform(0.2, 0.6),
        dropout=rng.uniform(0, 0.7),
        dynamic_range=rng.uniform(38, 65),
        spacing=rng.uniform(0.045, 0.06),
        beats=0.5,
        seed=seed,
    )


def write_study(folder):
    rows = []
    for seed in range(SUBJECTS):
        loop = mouse(seed)
        frames = [0, loop.es_frames[0]]
        rows.append(
            {"subject": seed, "file": f"{seed}.tif", "labels": f"{seed}_gt.tif"}
        )
        stacks = {
            "file": loop.cine.frames[frames],
            "labels": loop.truth.to_labels(frames),
        }
        for column, stack in stacks.items():
            tifffile.imwrite(folder / rows[-1][column], stack, photometric="minisblack")
    pd.DataFrame(rows).assign(closed="no").to_csv(folder / "study.csv", index=False)
    return folder / "study.csv"


def errors(loop, weights):
    """One less the Dice at ES, from no click and from three. A refusal scores 1."""
    frame, row = loop.es_frames[0], {}
    for name, track in {
        "No clicks": lambda: ew.track_auto(loop.cine, weights=weights),
        "Three clicks": lambda: ew.track_spdaf(
            loop.cine, loop.landmarks(), weights=weights
        ),
    }.items():
        try:
            mask = track().to_labels(frame) == 1
            row[name] = 1 - dice(mask, loop.truth.to_labels(frame) == 1)
        except ew.EchowallError:
            row[name] = 1.0
    return row


if __name__ == "__main__":
    parse_arguments(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        table, weights = write_study(Path(scratch)), Path(scratch) / "mice.onnx"
        command = [
            sys.executable,
            "-m",
            "napari_echowall",
            "train",
            table,
            "-o",
            weights,
        ]
        _, seconds = timed(
            lambda: subprocess.run(command, check=True), 1, time.perf_counter
        )
        loops = [mouse(seed) for seed in range(100, 100 + OTHERS)]
        rows = [
            {"Weights": name, **pd.DataFrame(errors(n, own) for n in loops).mean()}
            for name, own in (
                ("Packaged", None),
                (f"Fine-tuned, in {seconds / 60:.0f} minutes", weights),
            )
        ]
    publish_table("fine-tuning", rows, ".3f")
