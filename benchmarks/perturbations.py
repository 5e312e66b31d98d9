"""The same heart as another scanner, operator or export might have shown it."""

from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

import napari_echowall as ew


class Shown(NamedTuple):
    """Changed frames, which original each is, and where its points went."""

    frames: np.ndarray
    originals: np.ndarray | None = None
    matrix: np.ndarray = np.eye(2)
    offset: np.ndarray = np.zeros(2)

    @property
    def cine(self):
        height, width = np.linalg.norm(self.matrix, axis=1)
        return ew.Cine(np.ascontiguousarray(self.frames), aspect=width / height)

    def there(self, points):
        return points @ self.matrix.T + self.offset

    def back(self, points):
        return (points - self.offset) @ np.linalg.inv(self.matrix).T


def unchanged(frames, epi):
    return Shown(frames)


def grey_map(frames, epi, gamma=1.0, gain=1.0, cut=0.0):
    levels = 255 * (gain * np.linspace(0, 1, 256) ** gamma - cut)
    return Shown(np.clip(levels.round(), 0, 255).astype(np.uint8)[frames])


def noisy(frames, epi):
    noise = 12 * np.random.default_rng(0).standard_normal(frames.shape, np.float32)
    noise *= ew.Cine(frames).tissue
    return Shown(np.clip(frames + noise, 0, 255).astype(np.uint8))


def blurred(frames, epi):
    sigma = np.ptp(epi[..., 0]) / 60
    return Shown(np.stack([cv2.GaussianBlur(frame, None, sigma) for frame in frames]))


def mirrored(frames, epi):
    return Shown(frames[..., ::-1], None, np.diag([1, -1]), (0, frames.shape[2] - 1))


def turned(frames, epi):
    matrix, offset = np.array([[0, -1], [1, 0]]), (frames.shape[2] - 1, 0)
    return Shown(np.rot90(frames, axes=(1, 2)), None, matrix, offset)


def cropped(frames, epi):
    """Leave a fifth of the heart's width on each side of it."""
    points = epi.reshape(-1, 2)
    margin = np.ptp(points, axis=0) / 5
    low = np.maximum(points.min(axis=0) - margin, 0).astype(int)
    high = (points.max(axis=0) + margin).astype(int)
    return Shown(frames[:, low[0] : high[0], low[1] : high[1]], offset=-low)


def widened(frames, epi):
    """Double the sector's area, with mirror images of its tissue."""
    rows, cols = (np.flatnonzero(ew.Cine(frames).tissue.any(axis)) for axis in (1, 0))
    inside = frames[:, rows[0] : rows[-1] + 1, cols[0] : cols[-1] + 1]
    below, beside = int(0.4 * len(rows)), int(0.2 * len(cols))
    wider = np.pad(inside, ((0, 0), (0, below), (beside, beside)), "reflect")
    return Shown(wider, offset=(-rows[0], beside - cols[0]))


def resized(frames, epi, side=None, squash=1.0):
    before = np.array(frames.shape[1:])
    after = (before * (side / before.max() if side else 1) * (squash, 1)).astype(int)
    how = cv2.INTER_AREA if after[0] < before[0] else cv2.INTER_CUBIC
    frames = np.stack([cv2.resize(f, after[::-1], interpolation=how) for f in frames])
    return Shown(frames, None, np.diag(after / before), (after / before - 1) / 2)


def lettered(frames, epi):
    """Burn in a line of text that reaches the wall, and one below the heart."""
    ink = np.zeros(frames.shape[1:], np.uint8)
    (top, left), (bottom, _) = np.quantile(epi.reshape(-1, 2), (0, 1), axis=0)
    size = (bottom - top) / 250
    for row in top + 25 * size, bottom + 30 * size:
        cv2.putText(ink, "PSAX MID", (int(left - 60 * size), int(row)), 0, size, 255, 2)
    return Shown(np.maximum(frames, ink))


def some_frames(frames, epi, step=1, start=0.0):
    originals = np.arange(int(start * len(frames)), len(frames), step)
    return Shown(frames[originals], originals)


OF_IMAGES = {
    "unchanged": unchanged,
    "gamma 0.6": partial(grey_map, gamma=0.6),
    "gamma 1.6": partial(grey_map, gamma=1.6),
    "gain up, clipped": partial(grey_map, gain=1.6),
    "gain down, clipped": partial(grey_map, cut=0.12),
    "noise": noisy,
    "blur": blurred,
    "mirrored": mirrored,
    "turned": turned,
    "cropped": cropped,
    "widened": widened,
    "112 pixels": partial(resized, side=112),
    "1024 pixels": partial(resized, side=1024),
    "2:1 pixels": partial(resized, squash=0.5),
    "text": lettered,
}
OF_LOOPS = {
    "every 2nd frame": partial(some_frames, step=2),
    "every 3rd frame": partial(some_frames, step=3),
    "later start": partial(some_frames, start=0.3),
}
