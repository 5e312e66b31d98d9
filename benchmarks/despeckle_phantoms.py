"""Speckle phantoms with exact truth, and the measures taken on them."""

import numpy as np
from scipy import ndimage

SHAPE, CENTRE = (480, 640), (240, 300)
INNER, OUTER = 90, 140
LESION, LESION_RADIUS = (120, 520), 12
SPECKLES = {"independent": None, "correlated": (1.2, 2.5)}
WHITE, DECIBELS = 500.0, 60


def distance_from(point):
    rows, cols = np.indices(SHAPE)
    return np.hypot(rows - point[0], cols - point[1])


def ring(levels=(10.0, 100.0, 30.0), shrink=0.0):
    """Rayleigh parameters of a cavity, a wall and what lies outside."""
    distance = distance_from(CENTRE) + shrink
    return np.select([distance < INNER, distance < OUTER], levels[:2], levels[2])


def scenes():
    """Name and truth of each scene. All have a lesion 8 dB darker than its bed."""
    rows, cols = np.indices(SHAPE)
    lesion = np.where(distance_from(LESION) < LESION_RADIUS, 0.4, 1)
    shading = 5 * np.cos(cols / 90) - 12 * (rows / SHAPE[0] - 0.5)
    field = ndimage.gaussian_filter(np.random.default_rng(7).normal(size=SHAPE), 10)
    texture = 10 ** (3 * field / field.std() / 20)
    return {
        "flat": ring() * lesion,
        "shaded": ring() * lesion * 10 ** (shading / 20),
        "faint": ring((25.0, 60.0, 35.0)) * lesion,
        "textured": ndimage.gaussian_filter(ring() * lesion, 1.5) * texture,
    }


def speckle(truth, spread, seed, persistence=0.0):
    """Rayleigh amplitudes of (T, rows, cols) truth, with a Gaussian point spread."""
    field = np.random.default_rng(seed).normal(size=(len(truth), 2, *SHAPE))
    for frame in range(1, len(truth)):
        field[frame] *= np.sqrt(1 - persistence**2)
        field[frame] += persistence * field[frame - 1]
    if spread:
        field = ndimage.gaussian_filter(field, (0, 0, *spread), mode="wrap")
    field /= field.std()
    return (truth * np.hypot(field[:, 0], field[:, 1])).astype(np.float32)


def compress(amplitude):
    """An 8-bit display of `DECIBELS`, clipped at both ends."""
    grey = 255 * (1 + 20 * np.log10(amplitude / WHITE) / DECIBELS)
    return np.rint(grey).clip(0, 255).astype(np.uint8)


def expand(grey):
    return (WHITE * 10 ** ((grey / 255 - 1) * DECIBELS / 20)).astype(np.float32)


def decibels(amplitude):
    return 20 * np.log10(np.maximum(amplitude, 1e-3))


def error(estimate, truth):
    """Standard deviation of estimate over truth, in dB."""
    return float(np.std(decibels(estimate / truth)))


def edge_width(estimate):
    """Pixels over which the mean profile across the inner wall rises 10% to 90%."""
    offset = np.floor(distance_from(CENTRE) - INNER).astype(int)
    steps = np.arange(-15, 15)
    profile = ndimage.mean(decibels(estimate), offset, steps)
    rise = (profile - profile[:3].mean()) / (profile[-3:].mean() - profile[:3].mean())
    return float(np.ptp(np.interp([0.1, 0.9], np.maximum.accumulate(rise), steps)))


def contrast_to_noise(estimate):
    """The lesion's core against the ring of tissue round it."""
    distance, level = distance_from(LESION) / LESION_RADIUS, decibels(estimate)
    core, bed = level[distance < 0.7], level[(distance > 1.5) & (distance < 4)]
    return float((bed.mean() - core.mean()) / np.sqrt(core.var() + bed.var()))
