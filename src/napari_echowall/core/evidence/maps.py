"""What a network sees in a window of a loop."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from ..cine import Cine
from ..contours.raster import sample, sample_lines
from ..grid import Grid
from .network import REGIONS, TRAITS, Network
from .window import INPUT_SIZE, Window, pixel_grid

ENDO, EPI, ATRIUM = range(len(REGIONS))
REGION_OF = {"lv": ENDO, "la": ATRIUM}
"""The map of each chamber that a network knows."""
BOTH = (False, True)
"""A network errs differently on a mirror image, so the mean of the two is better."""
# Frames are shrunk to pixels this much finer than the window's, and then turned.
_OVERSAMPLING = 1.2
# Contrast is measured between this many blocks a side.
_BLOCKS = 8


@dataclasses.dataclass(frozen=True, eq=False)
class Evidence:
    """One frame's log odds of lying inside each wall. Points are on square pixels.

    Attributes
    ----------
    window : Window
    logits : (len(REGIONS), size, size) array
    traits : dict
        The probability of each of `TRAITS`.
    """

    window: Window
    logits: np.ndarray
    traits: dict[str, float]

    @property
    def size(self) -> int:
        return self.logits.shape[-1]

    def at(self, region: int, points: np.ndarray) -> np.ndarray:
        """Return the log odds that (..., 2) points lie inside `ENDO` or `EPI`."""
        return sample(self.logits[region], self.window.to_pixels(points, self.size))

    def along(
        self, region: int, points: np.ndarray, steps: np.ndarray, offsets: np.ndarray
    ) -> np.ndarray:
        """Return them at even `offsets` on lines through (N, 2) points, as (N, K)."""
        steps = self.window.to_steps(steps, self.size)
        starts = self.window.to_pixels(points, self.size) + offsets[0] * steps
        steps *= offsets[1] - offsets[0]
        return sample_lines(self.logits[region], starts, steps, len(offsets))

    def inside(self, region: int) -> np.ndarray:
        """Return each pixel's probability of lying in a region."""
        return (1 + np.tanh(self.logits[region] / 2)) / 2

    def certainty(self, region: int = ENDO) -> float:
        """The Dice that the network expects of its own answer."""
        inside = self.inside(region)
        return float((inside**2).sum() / (inside.sum() + 1))


class Viewfinder:
    """Shows a network one window of any frame of a loop."""

    def __init__(self, network: Network, cine: Cine, window: Window) -> None:
        self.network, self.cine, self.window = network, cine, window
        # Each row of the picture is a line, given by its first and its last pixel.
        ends = pixel_grid(INPUT_SIZE)[:, :: INPUT_SIZE - 1].swapaxes(0, 1)
        ends = window.from_pixels(ends, INPUT_SIZE) / cine.pixel_size
        pixel = window.side / INPUT_SIZE / _OVERSAMPLING
        corners = ends[:, :: INPUT_SIZE - 1].reshape(-1, 2)
        self._grid = Grid.around(cine, corners, pixel, pixel)
        first, last = self._grid.to_grid(ends)
        self._lines = first, (last - first) / (INPUT_SIZE - 1), INPUT_SIZE
        self._tissue = sample_lines(self._grid.tissue, *self._lines)

    def picture(self, frame: int) -> np.ndarray:
        """Return the network's input: black is zero, and so is all but tissue."""
        pixels = self._grid.read(frame)
        return (sample_lines(pixels, *self._lines) - pixels.min()).clip(
            0
        ) * self._tissue

    def contrast(self, frame: int) -> float:
        """Return the picture's coefficient of variation, at a scale above speckle's."""
        blocks = (_BLOCKS, INPUT_SIZE // _BLOCKS) * 2
        grey, tissue = (
            each.reshape(blocks).mean(axis=(1, 3))
            for each in (self.picture(frame), self._tissue)
        )
        grey = grey[tissue > 0.9] / tissue[tissue > 0.9]
        return float(grey.std() / grey.mean()) if grey.any() else 0.0

    def look(self, *frames: int, sides: Sequence[bool] = (False,)) -> Evidence:
        """Return the mean evidence of frames, seen as they are, mirrored or `BOTH`."""
        answers = []
        for picture in map(self.picture, frames):
            for mirror in sides:
                step = -1 if mirror else 1
                logits, traits = self.network.run(picture[:, ::step])
                traits[TRAITS.index("mirrored")] *= step
                answers.append((logits[..., ::step], traits))
        logits, traits = (
            np.add.reduce(part) / len(part) for part in zip(*answers, strict=True)
        )
        chances = dict(zip(TRAITS, expit(traits).tolist(), strict=True))
        return Evidence(self.window, logits, chances)
