"""The Bayesian filters: from a frame's grey levels, through the solver, and back."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from ..settings.despeckle import DespeckleSettings
from .compression import Compression, tempered
from .priors import AdaptiveWeight, make_prior, speckle_window
from .pyramid import double, halve, level_for
from .relief import restore_relief
from .scene import measure_softness, scene_cell
from .solver import solve
from .temporal import FramePower, pool
from .texture import Texture
from .windows import best_sizes

REMEMBERED_FRAMES = 6
_PIXELS_A_SPECKLE = 1.5
_FULLY_DEVELOPED = 0.8  # Of Rayleigh's contrast.


class BayesianFilter:
    """Called with a frame's index, returns its estimated grey levels.

    `read` gives a frame's grey levels on the pixels of `tissue`. `window` is a
    width that overrides the settings' rule.
    """

    def __init__(
        self,
        read: Callable[[int], np.ndarray],
        frame_count: int,
        tissue: np.ndarray,
        compression: Compression,
        texture: Texture,
        window: float | None,
        settings: DespeckleSettings,
    ) -> None:
        if settings.match_speckle:
            compression, texture = tempered(compression, texture)
        self._read, self._frame_count, self._shape = read, frame_count, tissue.shape
        self._compression, self._texture = compression, texture
        self._settings = settings
        coarsest = level_for(texture.cell)
        cell = scene_cell(tissue, texture)
        rows, cols = tissue.shape
        padding = np.negative(tissue.shape) % 2 ** max(level_for(cell), 2)
        self._inside = np.zeros(np.add(tissue.shape, padding), np.float32)
        self._inside[:rows, :cols] = tissue

        # A still is asked for its power twice running: here, and to be filtered.
        self._power = lru_cache(1)(self._read_power)
        self._softness = 0.0
        if settings.match_speckle and texture.deviation > 0:
            power = self._power(frame_count // 2)
            self._softness = measure_softness(
                power, self._inside, cell, texture.contrast
            )
        finest = _finest_level(texture) if self._softness > 0.5 else 0
        self._levels = range(finest, coarsest + 1)
        self._data_weight = halve(self._inside, finest)
        if window is None and settings.window_rule != "pixel":
            window = speckle_window(texture, self._softness)
        self._window = window

        self._block_level = max(coarsest, 2)
        looks = np.prod(np.hypot(2**self._block_level / np.array(texture.size), 0.8))
        self._block_variance = float(texture.contrast**2 / looks)
        self._frame_power = lru_cache(REMEMBERED_FRAMES)(self._read_frame_power)

    def __call__(self, frame: int) -> np.ndarray:
        current = self._frame_power(frame)
        power, data_weight = current.power, self._data_weight
        if self._settings.temporal and self._frame_count > 1:
            beside = [n for n in (frame - 1, frame + 1) if 0 <= n < self._frame_count]
            neighbours = [self._frame_power(n) for n in beside]
            power, data_weight = pool(
                current, neighbours, data_weight, self._block_variance
            )
        window = self._window or self._window_image(frame)
        prior = make_prior(self._settings, self._texture, self._softness, window)
        texture, levels = self._texture, self._levels
        log_power, ratio = solve(power, data_weight, prior, texture.cell, levels)
        if self._settings.match_speckle and isinstance(prior, AdaptiveWeight):
            blocks = range(levels[0], self._block_level + 1)
            strength = self._settings.strength
            restore_relief(log_power, ratio, data_weight, texture, strength, blocks)
        grey = double(self._compression.from_log(log_power, 2), self._levels[0])
        return grey[: self._shape[0], : self._shape[1]]

    def _read_power(self, frame: int) -> np.ndarray:
        power = np.zeros_like(self._inside)
        rows, cols = self._shape
        np.square(self._compression.undo(self._read(frame)), out=power[:rows, :cols])
        power *= self._inside
        return power

    def _read_frame_power(self, frame: int) -> FramePower:
        power = halve(self._power(frame), self._levels[0])
        return FramePower.of(power, self._block_level - self._levels[0])

    def _window_image(self, frame: int) -> np.ndarray:
        sizes = best_sizes(np.sqrt(self._power(frame)), self._inside > 0)
        return sizes.astype(np.float32)


def _finest_level(texture: Texture) -> int:
    """How often a soft scene can be halved, as it shows nothing finer than its speckle.

    Fully developed speckle, however fine, hides what is narrower than two pixels.
    """
    spare = int(np.log2(min(texture.size) / _PIXELS_A_SPECKLE))
    return max(spare, int(texture.contrast > _FULLY_DEVELOPED))
