"""Finding the blank, frozen and repeated frames of a loop."""

from collections.abc import Callable

import numpy as np
from scipy import ndimage

from ..series import quantile, true_runs
from ..work import chunks
from .jumps import with_jumps
from .model import Join, State, Timeline
from .scenes import find_scenes
from .thumbnails import active_blocks, distances, quiet_blocks, thumbnails, usual

# Shares of the usual contrast: a frame under the first is blank. A fade loses more a
# frame than the heart's own motion does, down to under the third.
_BLANK, _FADE_STEP, _FADED = 0.3, 0.93, 0.75
# A copy differs from its original by the noise of video coding. That is under these
# shares of the usual step, or else of the steps on either side.
_IDENTICAL, _COPY = 0.03, 0.25


def clock_gaps(times: np.ndarray | None, count: int) -> np.ndarray:
    """Return the `Join` of each frame as far as the clock can tell."""
    joins = np.zeros(count, np.uint8)
    if times is not None and count > 2:
        steps = np.diff(times)
        joins[1:][steps > 1.5 * quantile(steps, 0.5)] = Join.STUTTER
        joins[1:][steps > 2.5 * np.quantile(steps, 0.9, method="lower")] = Join.GAP
    return joins


def find_timeline(
    read: Callable[[int], np.ndarray], chosen: range, gaps: np.ndarray, workers: int
) -> Timeline:
    """Screen the `chosen` frames, whose clock has these `clock_gaps`."""
    count = len(chosen)
    if count < 3:
        return Timeline.unbroken(count)
    small = thumbnails(read, chosen, workers)
    active = active_blocks(small)
    if active.sum() < 2:
        return Timeline.unbroken(count)
    pictures, contrast = _standardised(small, active)
    if not contrast.any():
        return Timeline.unbroken(count)

    states, joins = _dark_frames(contrast), np.zeros(count, np.uint8)
    _mark_copies(pictures, states, joins)
    kept = np.flatnonzero(states == State.USABLE)
    lost = np.cumsum(states > State.REPEATED)[kept]
    joins[kept[1:][np.diff(lost) > 0]] = Join.PAUSE
    clock = np.zeros(count, np.uint8)
    clock[kept] = np.maximum.reduceat(gaps[: kept[-1] + 1], np.r_[0, kept[:-1] + 1])
    # A few dropped frames that the clock accounts for cast no doubt on it.
    joins[(clock == Join.GAP) & (joins < Join.GAP)] = Join.GAP
    quiet = quiet_blocks(small, kept, active)
    joins[kept] = with_jumps(pictures, quiet, kept, joins[kept], clock[kept] > 0)
    joins[kept[0]] = Join.SMOOTH

    del pictures
    scenes = np.zeros(count, int)
    scenes[kept], joins[kept] = find_scenes(small, active, kept, joins[kept])
    scenes = scenes[Timeline(states, joins, np.zeros(count)).sources()]
    return Timeline(states, joins, scenes, int(np.bincount(scenes[kept]).argmax()))


def _standardised(
    small: np.ndarray, active: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each thumbnail's active blocks with mean 0 and SD 1, and the SD that they had."""
    blocks, flat = np.flatnonzero(active), small.reshape(len(small), -1)
    pictures = np.empty((len(small), len(blocks)), np.float32)
    contrast = np.empty(len(small), np.float32)
    for part in chunks(len(small)):
        own = flat[part].take(blocks, axis=1)
        own -= own.mean(axis=1, keepdims=True)
        spread = np.sqrt(np.einsum("tk,tk->t", own, own, dtype=float) / len(blocks))
        scale = np.where(spread > 0, spread, 1).astype(np.float32)
        contrast[part], pictures[part] = spread, own / scale[:, np.newaxis]
    return pictures, contrast


def _dark_frames(contrast: np.ndarray) -> np.ndarray:
    """Mark the frames with no picture, and the fades into them or into an end."""
    level = quantile(contrast[contrast > _BLANK * quantile(contrast, 0.95)], 0.5)
    blank = contrast < _BLANK * level
    states = np.where(blank, State.BLANK, State.USABLE).astype(np.uint8)
    for start, stop in true_runs(~blank):
        for frames in (np.arange(start, stop), np.arange(start, stop)[::-1]):
            levels = contrast[frames]
            length = np.append(levels[:-1] < _FADE_STEP * levels[1:], False).argmin()
            at_end = frames[0] in (0, len(blank) - 1)
            if levels[0] < (_FADED if at_end else _FADE_STEP**2) * levels[length]:
                states[frames[:length]] = State.FADING
    return states


def _mark_copies(pictures: np.ndarray, states: np.ndarray, joins: np.ndarray) -> None:
    """Mark repeats, which keep the loop's own cadence, and freezes, which do not."""
    lit = states == State.USABLE
    later = 1 + np.flatnonzero(lit[:-1] & lit[1:])
    if not len(later):
        return
    steps = np.full(len(states) + 1, np.nan)
    steps[later] = distances(pictures, later - 1, later)
    typical = usual(steps[later])
    copies = steps < _IDENTICAL * typical
    # A heart slows down and speeds up by degrees, but copies start and stop at once.
    for start, stop in true_runs(steps < _COPY * typical):
        beside = np.fmin(steps[start - 1], steps[stop])
        copies[start:stop] |= steps[start:stop] < _COPY * beside
    holds = true_runs(copies)
    extra = holds[:, 1] - holds[:, 0]
    captured = len(holds) > max(2, (lit.sum() - extra.sum()) / 3)
    longest = np.ceil(1.5 * np.median(extra)) if captured else 1
    apart = np.diff(holds[extra <= longest, 0])
    even = len(apart) > 1 and np.median(np.abs(apart / np.median(apart) - 1)) < 0.15
    for start, stop in holds:
        frozen = stop - start > longest
        if frozen and start - 1 == lit.argmax() and stop < len(states):
            start, stop = start - 1, stop - 1  # The last copy leads into the motion.
        states[start:stop] = State.FROZEN if frozen else State.REPEATED
        if not (frozen or captured or even):
            joins[stop : stop + 1] = Join.STUTTER
    if captured:  # Coding refreshes some copies, which then differ a little more.
        nearby = ndimage.maximum_filter1d(np.nan_to_num(steps), 2 * int(longest) + 1)
        refreshed = steps < _COPY * np.minimum(quantile(steps, 0.9), 2 * nearby)
        states[refreshed[:-1] & (states == State.USABLE)] = State.REPEATED
