"""Loops with blanks, freezes, repeats, replays and splices give the same numbers.

``benchmarks/function.py`` runs more of these trials, with shorter splices.
"""

import functools

import numpy as np

import napari_echowall as ew
from napari_echowall.core.simulate import apical_loop, short_axis_loop

HEARTS = [(apical_loop, 25, 75), (apical_loop, 30, 64), (short_axis_loop, 30, 70)]


def splice(rng, frames, gain, at, length):
    cut = range(at, min(at + length, len(frames)))
    return np.delete(frames, cut), np.delete(gain, cut)


def replay(rng, frames, gain, at, length):
    times = rng.integers(2, 4)
    return np.tile(frames, times)[:110], np.tile(gain, times)[:110]


def freeze(rng, frames, gain, at, length):
    at = rng.choice([at, len(frames)])
    resume = at + length * rng.integers(2)
    order = np.r_[:at, [at - 1] * length, resume : len(frames)].astype(int)
    return frames[order], gain[order]


def blank(rng, frames, gain, at, length):
    if rng.random() < 0.6:
        at = rng.choice([0, at, len(frames)])
        return np.insert(frames, at, [0] * length), np.insert(gain, at, [0] * length)
    fade = np.minimum(np.arange(len(frames)) / min(length, 8), 1)
    return frames, gain * fade[:: rng.choice([1, -1])]


def holds_a_beat(frames, gain, period):
    """Tell whether some frames run on, untouched, from one ED to the next."""
    cuts = 1 + np.flatnonzero((np.diff(frames) != 1) | (gain[1:] * gain[:-1] < 1))
    return any(
        (np.ceil((run[0] - 0.5) / period) + 1) * period <= run[-1] + 1.01
        for run in np.split(frames, cuts)
    )


def means(loop, cine, frame, source):
    wall = loop.truth.endo[source]
    if loop.truth.closed:
        track = ew.track_imdp(cine, wall.mean(axis=0), frame, workers=1)
    else:
        track = ew.track_spdaf(cine, wall[::7], frame, False, weights="none", workers=1)
    result = ew.measure(track, long_axis_mm=80)
    mean = result.summary.set_index("quantity")["mean"]
    return mean.filter(like="ef_").iloc[0], mean.heart_rate_bpm, result


@functools.cache
def clean(number):
    simulate, frame_rate, heart_rate = HEARTS[number]
    loop = simulate(
        shape=(144, 176), frame_rate=frame_rate, heart_rate=heart_rate, beats=4
    )
    return loop, means(loop, loop.cine, 0, 0)[0]


def trial(seed, shortest_cut=4):
    """Spoil a loop at random; return the verdict, and whether it held a whole beat."""
    rng, number = np.random.default_rng(seed), seed % len(HEARTS)
    (loop, clean_ef), (_, frame_rate, heart_rate) = clean(number), HEARTS[number]
    period = 60 * frame_rate / heart_rate
    start = rng.integers(period) * rng.integers(2)
    frames = np.arange(len(loop.cine))[
        start : start + int(period * rng.uniform(1.2, 3))
    ]
    gain = np.ones(len(frames))
    faults = sorted(rng.choice(5, rng.integers(1, 4), replace=False))
    for spoil in [(splice, replay, freeze, blank)[f] for f in faults if f < 4]:
        at, length = rng.integers(10, len(frames) + 1), rng.integers(2, 16)
        length = max(length, shortest_cut) if spoil is splice else length
        frames, gain = spoil(rng, frames, gain, at, length)
    whole = holds_a_beat(frames, gain, period)
    speed = rng.choice([1.2, 1.5, 2, 2.4]) if 4 in faults else 1
    shown = (np.arange(int(len(frames) * speed)) / speed).astype(int)
    frames, gain = frames[shown], gain[shown]
    pixels = (loop.cine.frames[frames] * gain[:, None, None]).astype(np.uint8)
    cine = ew.Cine(pixels, loop.cine.spacing).calibrated(frame_rate=frame_rate * speed)
    from_ed = np.abs((frames / period + 0.5) % 1 - 0.5)
    key = int(np.argmin(from_ed.round(1) + 9 * (1 - gain)))

    ef, rate, result = means(loop, cine, key, frames[key])
    if not result.beats.reliable.any():
        return "doubtful", whole
    if abs(ef - clean_ef) > 3 or abs(rate / heart_rate - 1) > 0.03:
        return "wrong", whole
    return "no rate" if np.isnan(rate) else "right", whole


def test_a_spoilt_loop_gives_the_right_numbers_or_no_reliable_beat():
    trials = {seed: trial(seed) for seed in range(40)}
    assert not [seed for seed, (verdict, _) in trials.items() if verdict == "wrong"]
    with_a_beat = [verdict for verdict, whole in trials.values() if whole]
    assert len(with_a_beat) >= 20
    assert with_a_beat.count("right") >= 0.9 * len(with_a_beat)
