"""The Bayesian filters: from a frame's grey levels, through the solver, and back."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from ..settings.despeckle import DespeckleSettings
from .compression import RAYLEIGH_LOG_DEVIATION, Compression
from .priors import make_prior
from .solver import count_levels, solve
from .temporal import Echo, pool
from .texture import Texture
from .windows import best_sizes

_REMEMBERED_FRAMES = 6


def bayesian_filter(
    read: Callable[[int], np.ndarray],
    frame_count: int,
    tissue: np.ndarray,
    compression: Compression,
    texture: Texture,
    window: float | None,
    settings: DespeckleSettings,
) -> Callable[[int], np.ndarray]:
    """Return the function from a frame's index to its estimated grey levels.

    `read` gives a frame's grey levels on the pixels of `tissue`. With `window`
    None, each pixel of each frame takes its own from the window-size image.
    """
    levels = count_levels(texture.cell)
    rows, cols = tissue.shape
    block = 2**levels
    inside = np.zeros((rows + -rows % block, cols + -cols % block), np.float32)
    inside[:rows, :cols] = tissue
    looks_a_block = np.prod([np.hypot(block / size, 0.8) for size in texture.size])
    variance = float((texture.deviation / RAYLEIGH_LOG_DEVIATION) ** 2 / looks_a_block)

    @lru_cache(_REMEMBERED_FRAMES)
    def echo(frame: int) -> Echo:
        power = np.zeros_like(inside)
        np.square(compression.undo(read(frame)), out=power[:rows, :cols])
        power *= inside
        return Echo.of(power, levels)

    def estimate(frame: int) -> np.ndarray:
        own = echo(frame)
        power, trust = own.power, inside
        if settings.temporal and frame_count > 1:
            others = [echo(n) for n in (frame - 1, frame + 1) if 0 <= n < frame_count]
            power, trust = pool(own, others, inside, variance)
        widths = window or best_sizes(np.sqrt(own.power), inside > 0).astype(np.float32)
        prior = make_prior(settings, texture, widths)
        log_power = solve(power, trust, prior, texture.cell)
        return compression.from_log(log_power[:rows, :cols] / 2)

    return estimate
