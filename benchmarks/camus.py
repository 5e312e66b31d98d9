"""The CAMUS sequences and stills, and the protocol that they are scored by."""

import dataclasses

import numpy as np
import pandas as pd
import SimpleITK as sitk
from common import dice, trace_outline
from PIL import Image
from scipy import ndimage

import napari_echowall as ew
from napari_echowall.core.contours import geometry, raster, spline


@dataclasses.dataclass
class Sequence:
    name: str
    frames: np.ndarray
    labels: np.ndarray
    spacing: tuple
    frame_rate: float
    ed: int
    es: int

    @property
    def cine(self):
        times = np.arange(len(self.frames)) / self.frame_rate
        return ew.Cine(self.frames, self.spacing, times)


def read_nifti(path):
    image = sitk.ReadImage(path)
    return sitk.GetArrayFromImage(image).astype(np.uint8), image.GetSpacing()[1::-1]


def sequences(data):
    for path in sorted(data.glob("camus/*/*_half_sequence.nii.gz")):
        patient, view = path.name.split("_")[:2]
        lines = (path.parent / f"Info_{view}.cfg").read_text().splitlines()
        info = dict(line.split(": ") for line in lines)
        frames, spacing = read_nifti(path)
        labels, _ = read_nifti(str(path).replace(".nii", "_gt.nii"))
        yield Sequence(
            f"{patient}_{view}",
            frames,
            labels,
            spacing,
            float(info["FrameRate"]),
            int(info["ED"]) - 1,
            int(info["ES"]) - 1,
        )


def stills(data, phase):
    """Yield name, image, labels and spacing of each still at "ED" or "ES"."""
    for path in sorted(data.glob(f"camus_stills/*/*_{phase}.nii.gz")):
        image, spacing = read_nifti(path)
        labels, _ = read_nifti(str(path).replace(".nii", "_gt.nii"))
        yield path.name.split(".")[0], image, labels, spacing


def check_stills(data):
    """Yield the index's row, the still and its labels, for the 96 unseen patients."""
    index = pd.read_csv(data / "camus_224/index.csv")
    index = index[index.file.str.match("check")]
    # Constants of the inference were set on the first half of these patients.
    index = index.assign(held_out=index.patient > index.patient.median())
    for row in index.itertuples():
        path = data / "camus_224" / row.file
        image = np.array(Image.open(path).convert("L"))
        labels = np.array(Image.open(path.with_stem(path.stem + "_gt")))
        yield row, ew.Cine(image, (row.row_mm, row.col_mm)), labels


def endocardium(labels, count=11):
    """Even points from hinge to hinge: where the cavity touches the myocardium."""
    outline = trace_outline(labels == 1)
    gap = raster.sample(ndimage.distance_transform_edt(labels != 2), outline)
    return spline.resample(longest_run(outline, gap < 1.5), False, count)


def epicardium(labels, count=11):
    """Even points on the outside of the myocardium, between its basal corners."""
    outline = trace_outline((labels == 1) | (labels == 2))
    inner = endocardium(labels, 64)
    _, position = geometry.project(outline, inner, False)
    beside_wall = (position > 0) & (position < len(inner) - 1)
    away = geometry.project(outline, inner, True)[0]
    keep = beside_wall & (away > 0.7 * np.median(away))
    keep = ~_as_mask(longest_run(np.arange(len(keep)), ~keep), len(keep))
    return spline.resample(longest_run(outline, keep), False, count)


def landmarks(labels):
    """Hinge, apex, hinge; the apex is the farthest from the middle of the hinges."""
    line = endocardium(labels, 256)
    return line[geometry.landmark_indices(line)]


def area_length_volume(contour):
    """Single-plane area-length volume of an open contour."""
    length = np.linalg.norm(contour - (contour[0] + contour[-1]) / 2, axis=1).max()
    return 8 * geometry.area(contour) ** 2 / (3 * np.pi * length)


def ejection_fraction(ed, es):
    return 100 * (1 - area_length_volume(es) / area_length_volume(ed))


def score(contour, mask, spacing):
    """Dice, and symmetric distances in mm between the closed outlines."""
    ours = spline.resample(contour * spacing, True, 400)
    theirs = spline.resample(trace_outline(mask) * spacing, True, 400)
    forth = geometry.project(ours, theirs, True)[0]
    back = geometry.project(theirs, ours, True)[0]
    return {
        "dice": dice(raster.to_mask(contour, mask.shape), mask),
        "mean_mm": (forth.mean() + back.mean()) / 2,
        "hausdorff_mm": max(forth.max(), back.max()),
    }


def longest_run(ring, keep):
    start = np.argmin(keep)
    ring, keep = np.roll(ring, -start, axis=0), np.roll(keep, -start)
    runs, _ = ndimage.label(keep)
    return ring[runs == 1 + np.bincount(runs)[1:].argmax()]


def _as_mask(indices, count):
    return np.isin(np.arange(count), indices)
