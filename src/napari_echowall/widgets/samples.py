"""File > Open Sample. Nothing is downloaded."""

import dataclasses

import numpy as np

from ..core.cine import Cine
from ..io.example import read_example
from .colours import WALLS
from .model import loop_layer
from .reader import LayerData

# Model-labelled, on frame 0.
_REAL_ROWS = (130, 110, 90, 74, 62.5, 67.5, 85, 107.5, 127.5)
_REAL_COLS = (160, 159, 160, 160, 169, 182.5, 192.5, 196, 195)


def short_axis() -> list[LayerData]:
    """A simulated short-axis loop with its true labels and a point in the cavity."""
    return _simulated("short_axis")


def apical() -> list[LayerData]:
    """A simulated four-chamber loop with its true labels and points on the wall."""
    return _simulated("apical")


def real_apical() -> list[LayerData]:
    """The four-chamber loop that comes with pydicom, with points on the wall."""
    points = np.column_stack([_REAL_ROWS, _REAL_COLS])
    return _layers("real apical", read_example(), points)


def _simulated(name: str) -> list[LayerData]:
    from ..core.simulate import sample

    made, title = sample(name), name.replace("_", " ")
    source = "the simulator"
    cine = dataclasses.replace(made.cine, spacing_source=source, timing_source=source)
    points = made.seed[np.newaxis] if made.truth.closed else made.points
    image, clicks = _layers(title, cine, points)
    style = {"name": f"{title} truth", "opacity": 0.3, "visible": False}
    truth = made.truth.to_labels(), loop_layer.calibration(cine) | style, "labels"
    return [image, truth, clicks]


def _layers(name: str, cine: Cine, points: np.ndarray) -> list[LayerData]:
    style = {"name": f"{name} points", "size": 5, "face_color": WALLS["endo"]}
    return [
        (cine.frames, loop_layer.describe(cine) | {"name": name}, "image"),
        (
            np.insert(points, 0, 0, axis=1),
            loop_layer.calibration(cine) | style,
            "points",
        ),
    ]
