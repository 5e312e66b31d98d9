"""What the benchmarks share: arguments, timing, scores and the flow peers."""

import argparse
import os
import time
from pathlib import Path

import cv2
import manual
import numpy as np
from skimage.measure import find_contours

import napari_echowall as ew
from napari_echowall.core.contours.raster import sample

CROP_MARGIN = 60
# OpenCV's presets, and the best of 18 settings of DIS and of 4 windows of Lucas-Kanade
# on the CAMUS sequences. Each is a preset and, if that is changed, the patches' stride.
DIS = {
    "DIS ultrafast": (cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST, None),
    "DIS dense": (cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST, 2),
    "DIS fast": (cv2.DISOPTICAL_FLOW_PRESET_FAST, None),
    "DIS medium": (cv2.DISOPTICAL_FLOW_PRESET_MEDIUM, None),
}
FLOWS = [*DIS, "Lucas-Kanade"]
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


def run(description, *parts):
    """Call the chosen parts of a benchmark, each with the data folder."""
    parts = {part.__name__: part for part in parts}
    arguments = parse_arguments(description, parts)
    for name in arguments.only:
        parts[name](arguments.data)


def attempt(track, *arguments, **settings):
    """The track, or None if it is refused."""
    try:
        return track(*arguments, workers=1, **settings)
    except ew.EchowallError:
        return None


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


def dice(first, second):
    return 2 * np.sum(first & second) / (first.sum() + second.sum())


def agreement(differences):
    """Bland and Altman's bias, and in brackets their 95 % limits of agreement."""
    bias, spread = np.mean(differences), 1.96 * np.std(differences, ddof=1)
    low, high = (manual.figure(bias + side * spread, "+.0f") for side in (-1, 1))
    return f"{manual.figure(bias, '+.1f')} ({low} to {high})"


def mean_and_worst(errors):
    errors = np.asarray(errors)
    return f"{manual.figure(errors.mean())} ({manual.figure(errors.max())})"


def count_of(flags):
    return f"{np.sum(flags)}/{len(flags)}"


def trace_outline(mask):
    """The largest region's boundary, by scikit-image and not by the product."""
    return max(find_contours(np.pad(mask, 1), 0.5), key=len)[:-1] - 1


def track_flow(frames, contour, frame, method):
    """Carry an (N, 2) contour through uint8 frames by one of `FLOWS`.

    OpenCV runs on one thread, and on the ventricle's crop.
    """
    cv2.setNumThreads(1)
    top, left = np.maximum(contour.min(axis=0) - CROP_MARGIN, 0).astype(int)
    bottom, right = (contour.max(axis=0) + CROP_MARGIN).astype(int)
    if method in DIS:
        preset, stride = DIS[method]
        dis = cv2.DISOpticalFlow_create(preset)
        dis.setPatchStride(stride or dis.getPatchStride())

    def crop(index):
        return np.ascontiguousarray(frames[index][top:bottom, left:right])

    def carry(points, source, target):
        if method == "Lucas-Kanade":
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
