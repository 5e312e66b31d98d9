"""Finding contractions in the cavity's area, with no knowledge of time."""

import itertools

import numpy as np
from scipy import ndimage

_STRONG = 0.35
"""The part of a usual swing that makes a beat wherever it falls."""
_WEAK = 0.12
"""The part that makes one where the rhythm has a gap for it."""
_RECOVERED = 0.88
"""How far a swing that the loop's end cuts off must get to count as whole."""
# As parts of the area: no swing under the first is a beat, and swings under the
# second could be the tracker's noise, so they must keep time.
_STILL, _FAINT = 0.01, 0.08
_SHORTEST_PERIOD = 4


def peaks_and_troughs(area: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the frames at which a (T,) area is truly largest, and truly smallest.

    They take turns. There are none when nothing beats.
    """
    nothing = np.empty(0, int), np.empty(0, int)
    if np.ptp(area) < _STILL * area.mean():
        return nothing
    period = _main_period(area)
    wave = ndimage.gaussian_filter1d(area, period / 20, mode="nearest")
    wave[[0, -1]] = area[[0, -1]]  # Smoothing would blunt an extreme at either end.
    if len(area) > 2.5 * period:
        # Breathing and drift can outweigh the beats of a failing heart.
        wave = wave - _trend(wave, period)
    turns = _zigzag(wave, _STRONG * np.ptp(np.percentile(wave, [2, 98])))
    if len(turns) < 2:
        return nothing
    swing = np.median(np.abs(np.diff(wave[turns])))
    turns = _zigzag(wave, _STRONG * swing)
    if swing < _FAINT * area.mean() and not _keeps_time(turns):
        return nothing
    turns = _with_weak_beats(wave, turns, _WEAK * swing)

    whole = np.ones(len(turns), bool)
    whole[0] = _starts_whole(wave, turns)
    whole[-1] = _starts_whole(wave[::-1], len(wave) - 1 - turns[::-1])
    peak = np.arange(len(turns)) % 2 == int(wave[turns[0]] < wave[turns[1]])
    turns = _on_raw_extremes(area, wave, turns)
    return turns[whole & peak], turns[whole & ~peak]


def _keeps_time(turns: np.ndarray) -> bool:
    periods = turns[2:] - turns[:-2]
    if len(periods) < 3:
        return True
    usual = np.median(periods)
    return bool(np.mean(np.abs(periods - usual) < 0.2 * usual) > 0.6)


def _starts_whole(wave: np.ndarray, turns: np.ndarray) -> bool:
    """Tell whether the first turn is a true extreme, and not only the loop's start."""
    if len(turns) < 3:
        return True
    swings, lasts = np.abs(np.diff(wave[turns])), np.diff(turns)
    turned_back = np.ptp(wave[: turns[0] + 1]) > _WEAK * swings[0]
    far_enough = swings[0] > _RECOVERED * swings[1]
    long_enough = len(lasts) > 3 and turns[1] > _RECOVERED * np.median(lasts[2:-1:2])
    return bool(turned_back or far_enough or long_enough)


def _main_period(area: np.ndarray) -> float:
    size = 8 * len(area)
    frequency = np.fft.rfftfreq(size)[1:]
    power = np.abs(np.fft.rfft(area - area.mean(), size))[1:] ** 2
    # Drift's power falls with frequency, so this weight lets the beats stand out.
    allowed = frequency <= 1 / _SHORTEST_PERIOD
    return float(1 / frequency[np.argmax(power * frequency**1.25 * allowed)])


def _trend(wave: np.ndarray, period: float) -> np.ndarray:
    """The mean over one beat, held level where the loop has no whole beat round it."""
    width = round(period)
    means = np.convolve(wave, np.full(width, 1 / width), "valid")
    return np.interp(range(len(wave)), np.arange(len(means)) + (width - 1) / 2, means)


def _zigzag(wave: np.ndarray, least: float) -> np.ndarray:
    """The alternating extremes between which `wave` moves by more than `least`."""
    values = wave.tolist()
    turns, low, high, rising = [], 0, 0, None
    for frame, value in enumerate(values):
        low = frame if value < values[low] else low
        high = frame if value > values[high] else high
        if rising is not True and value - values[low] > least:
            turns.append(low)
            high, rising = frame, True
        elif rising is not False and values[high] - value > least:
            turns.append(high)
            low, rising = frame, False
    return np.array([*turns, high if rising else low])


def _with_weak_beats(wave: np.ndarray, turns: np.ndarray, least: float) -> np.ndarray:
    """Add small dips that fill a gap in the rhythm, as diastasis never does."""
    troughs = _troughs(wave, turns)
    if len(troughs) < 3:
        return turns
    period = np.median(np.diff(troughs))
    fine = _zigzag(wave, least)
    dips = np.setdiff1d(_troughs(wave, fine), [*troughs, fine[0], fine[-1]])
    for dip in dips[np.argsort(wave[dips])]:
        place = int(np.searchsorted(troughs, dip))
        gaps = np.abs(troughs[max(place - 1, 0) : place + 1] - dip)
        if gaps.min() > 0.55 * period and gaps.mean() > 0.75 * period:
            troughs = np.insert(troughs, place, dip)
    stops = np.r_[0, troughs, len(wave) - 1]
    peaks = [
        start + np.argmax(wave[start : stop + 1])
        for start, stop in itertools.pairwise(stops)
    ]
    # Where the loop starts or ends in a trough, no peak lies beyond it.
    first = 1 if troughs[0] == turns[0] else 0
    last = -1 if troughs[-1] == turns[-1] else None
    return np.union1d(troughs, peaks[first:last])


def _troughs(wave: np.ndarray, turns: np.ndarray) -> np.ndarray:
    return turns[int(wave[turns[0]] > wave[turns[1]]) :: 2]


def _on_raw_extremes(
    area: np.ndarray, wave: np.ndarray, turns: np.ndarray
) -> np.ndarray:
    """Move each turn to the extreme area on its own side of the swing's middle."""
    sign = 1 if wave[turns[0]] > wave[turns[1]] else -1
    bounds = [0]
    for start, stop in itertools.pairwise(turns):
        middle = (wave[start] + wave[stop]) / 2
        passed = (wave[start : stop + 1] - middle) * (wave[stop] - middle) > 0
        bounds.append(start + max(int(passed.argmax()), 1))
    bounds.append(len(area))
    return np.array(
        [
            start + np.argmax(sign * (-1) ** number * area[start:stop])
            for number, (start, stop) in enumerate(itertools.pairwise(bounds))
        ]
    )
