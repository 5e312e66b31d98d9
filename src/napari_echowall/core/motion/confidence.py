"""How far each followed point can be trusted."""

import numpy as np


def rate_points(links, variance, mismatch, residual, on_tissue, frame):
    rate_points.last = (links, variance, mismatch, residual, on_tissue, frame)
    quality = np.ones(on_tissue.shape)
    steps = len(quality) - 1
    quality[links[:steps, 1]] = np.clip(2.5 * (1 - mismatch[:steps]), 0, 1)
    return quality * np.where(on_tissue, 1, 0.3)
