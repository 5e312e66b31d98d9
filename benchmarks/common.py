"""What the benchmarks share: arguments, timing, tables and the flow peers."""

import argparse
import os
import time
from pathlib import Path

import cv2
import manual
import numpy as np
import pandas as pd
from skimage.measure import find_contours

from napari_echowall.core.contours.raster import sample

CROP_MARGIN = 60
SIZES = {
    "small": (30, (240, 320)),
    "large": (500, (600, 800)),
    "long": (5000, (600, 800)),
}


def parse_arguments(description, parts=(), sizes=False):
    """Read the data folder and, where a benchmark has them, which parts and sizes."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, default=os.environ.get("ECHOWALL_DATA"))
    parser.add_argument("--dry-run", action="store_true", help="leave the manual alone")
    if parts:
        parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    if sizes:
        parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    arguments = parser.parse_args()
    manual.dry_run = arguments.dry_run
    return arguments


def timed(function, repeats=3, clock=time.process_time):
    """Return the result of `function()` and its least time in seconds.

    Processor time is the default: for one thread it hardly depends on other load.
    """
    seconds = []
    for _ in range(repeats):
        start = clock()
        result = function()
        seconds.append(clock() - start)
    return result, min(seconds)


def show(title, rows):
    """Print a list of dicts, or a DataFrame, as a table."""
    table = pd.DataFrame(rows).to_string(index=False, float_format="{:.3f}".format)
    print(f"\n{title}\n{table}", flush=True)


def dice(first, second):
    return 2 * np.sum(first & second) / (first.sum() + second.sum())


def trace_outline(mask):
    """The largest region's boundary, by scikit-image and not by the product."""
    return max(find_contours(np.pad(mask, 1), 0.5), key=len)[:-1] - 1


def track_flow(frames, contour, frame=0, method="dis"):
    """Carry an (N, 2) contour through uint8 frames with OpenCV, on one thread.

    The flow is DIS ("dis" for its medium preset, or "ultrafast") or Lucas-Kanade
    ("lk"), on the ventricle's crop.
    """
    cv2.setNumThreads(1)
    top, left = np.maximum(contour.min(axis=0) - CROP_MARGIN, 0).astype(int)
    bottom, right = (contour.max(axis=0) + CROP_MARGIN).astype(int)
    dis = cv2.DISOpticalFlow_create(
        cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST
        if method == "ultrafast"
        else cv2.DISOPTICAL_FLOW_PRESET_MEDIUM
    )

    def crop(index):
        return np.ascontiguousarray(frames[index][top:bottom, left:right])

    def carry(points, source, target):
        if method == "lk":
            start = points[:, ::-1].astype(np.float32)
            moved, *_ = cv2.calcOpticalFlowPyrLK(
                crop(source), crop(target), start, None, winSize=(31, 31)
            )
            return moved[:, ::-1]
        flow = dis.calc(crop(source), crop(target), None)
        return points + np.stack([sample(flow[..., k], points) for k in (1, 0)], -1)

    contours = np.empty((len(frames), *contour.shape))
    contours[frame] = contour - (top, left)
    for index in range(frame + 1, len(frames)):
        contours[index] = carry(contours[index - 1], index - 1, index)
    for index in range(frame - 1, -1, -1):
        contours[index] = carry(contours[index + 1], index + 1, index)
    return contours + np.array([top, left])


def repeated(simulate, count, shape):
    """One simulated beat played over and over, which costs as much as fresh ones."""
    beat = simulate(shape=shape, seed=11)
    frames = beat.cine.frames[np.arange(count) % len(beat.cine)]
    times = np.arange(count) / beat.cine.frame_rate
    return beat, beat.cine.replace(frames=frames, times=times)
