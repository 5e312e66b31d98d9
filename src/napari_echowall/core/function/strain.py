"""Lagrangian strain against each beat's end-diastole, and its rate."""

import numpy as np

from .beats import NONE, Beats


def strain(length: np.ndarray, beats: Beats, drift_correction: bool) -> np.ndarray:
    """Turn (T, ...) lengths into percentages of change since the beat's ED."""
    if not len(beats):
        return np.full(length.shape, np.nan)
    length = np.where(length > 0, length, np.nan)  # Where the walls touch.
    ratio = length / length[beats.ed[beats.owner]] - 1
    if drift_correction:
        whole = beats.closing != NONE
        for number in np.flatnonzero(whole):
            start, stop = beats.ed[number], beats.closing[number]
            drift = length[stop] / length[start] - 1
            frames = start + np.flatnonzero(beats.owner[start : stop + 1] == number)
            ratio[frames] -= np.multiply.outer((frames - start) / (stop - start), drift)
    return 100 * ratio


def strain_rate(
    length: np.ndarray, beats: Beats, times: np.ndarray | None
) -> np.ndarray:
    """The slope of (T, ...) lengths' strain, per second."""
    if times is None or len(times) < 3 or not len(beats):
        return np.full(length.shape, np.nan)
    return np.gradient(length, times, axis=0) / length[beats.ed[beats.owner]]


def systolic_peak(rate: np.ndarray, beats: Beats) -> np.ndarray:
    """Each beat's fastest shortening; unknown where the loop shows only filling."""
    peaks = np.full((len(beats), *rate.shape[1:]), np.nan)
    for number, (ed, es) in enumerate(zip(beats.ed, beats.es, strict=True)):
        if ed < es:
            peaks[number] = rate[ed : es + 1].min(axis=0)
    return peaks
