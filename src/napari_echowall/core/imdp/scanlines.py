"""Scan-lines: where they lie, and sums along them."""

import numpy as np


def directions(count: int) -> np.ndarray:
    """Return (count, 2) unit vectors, anticlockwise on screen from the top."""
    angle = 2 * np.pi * np.arange(count) / count
    return np.stack([-np.cos(angle), -np.sin(angle)], axis=-1)


def running_sum(profiles: np.ndarray) -> np.ndarray:
    """Return sums along the last axis: entry k is that of the first k samples."""
    sums = np.zeros((*profiles.shape[:-1], profiles.shape[-1] + 1))
    np.cumsum(profiles, axis=-1, out=sums[..., 1:])
    return sums


def look_up(table: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Read an (M, K) table at (M, ...) whole positions; its ends extend."""
    lines = np.arange(len(table)).reshape(-1, *[1] * (positions.ndim - 1))
    return table[lines, np.clip(positions, 0, table.shape[1] - 1).astype(int)]


def round_ring(values: np.ndarray, count: int, axis: int = -1) -> np.ndarray:
    """Interpolate values on evenly spaced lines to `count` lines, smoothly."""
    lines = values.shape[axis]
    spectrum = np.fft.rfft(values, axis=axis).take(range((lines + 1) // 2), axis)
    return np.fft.irfft(spectrum, count, axis=axis) * (count / lines)
