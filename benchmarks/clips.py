"""The real loops and stills that are not from CAMUS, with their starts and labels."""

import json

import numpy as np
from PIL import Image

import napari_echowall as ew
from napari_echowall.core.contours.raster import to_mask
from napari_echowall.core.contours.spline import through_points

# Model-labelled rows and columns of the endocardium on frame 0.
APICAL_POINTS = {
    "apical/repeated_beat.mp4": [
        [288, 255, 200, 145, 105, 92, 112, 160, 215, 258, 283],
        [300, 273, 263, 262, 285, 325, 365, 395, 408, 400, 375],
    ],
    "dicom/sonosite_a4c.dcm": [
        [260, 220, 180, 148, 125, 135, 170, 215, 255],
        [320, 318, 320, 320, 338, 365, 385, 392, 390],
    ],
}


def apical_loop(data, name):
    """The loop and its points."""
    return ew.read_cine(data / name), np.array(APICAL_POINTS[name], float).T


def short_axis_loops(data):
    """Yield name, loop, click, and the masks inside each wall by labelled frame."""
    folder = data / "short_axis"
    for name, clip in json.loads((folder / "clips.json").read_text()).items():
        cine = ew.read_cine(folder / name)
        masks = {
            int(frame): [
                to_mask(
                    through_points(np.array(points, float), True, 64), cine.image_shape
                )
                for points in outlines.values()
            ]
            for frame, outlines in clip.get("outlines", {}).items()
        }
        if "labels" in clip:
            labels = np.asarray(ew.read_labels(folder / clip["labels"]))
            masks = {t: [x == 1, x > 0] for t, x in enumerate(labels) if x.any()}
        yield name.split(".")[0], cine, np.array(clip["seed"], float), masks


def short_axis_stills(data):
    """Yield name, still, the cavity's centroid, and the masks inside each wall."""
    for path in sorted((data / "short_axis_stills").glob("*_gt.png")):
        labels = np.asarray(Image.open(path))
        cine = ew.read_cine(path.with_name(path.name.replace("_gt", "")))
        middle = np.argwhere(labels == 1).mean(axis=0)
        yield path.stem[:-3], cine, middle, [labels == 1, labels > 0]
