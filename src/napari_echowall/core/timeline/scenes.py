"""Telling when the probe has moved to another view."""

import itertools

import numpy as np
from scipy import fft

from .model import Join
from .thumbnails import WallPatterns, sample

# Correlations of anatomy. At the same phase, beats of one view reach 0.8, and two
# views stay under 0.6.
_SAME, _STRANGE = 0.68, 0.55
# A picture has come back when its correlation has recovered by this much.
_RETURN = 0.2
_BEATS_A_WINDOW, _SHORTEST_WINDOW = 6, 128
# Fewer frames cannot hold a beat in each of two views, and the slide between.
_SHORTEST_PASSAGE = 24
_SAMPLES = 32
_RECENT_SCENES = 4
_LONGEST_SEARCH = 1000


def find_scenes(
    small: np.ndarray, active: np.ndarray, kept: np.ndarray, joins: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Number the views that the `kept` thumbnails show; also return their joins."""
    scenes, count = np.zeros(len(kept), int), 0
    if len(kept) < _SHORTEST_PASSAGE and len(_runs(joins)) == 1:
        return scenes, joins
    anatomy, joins = WallPatterns(active), joins.copy()
    moving = np.zeros(len(kept), bool)
    for run in _runs(joins):
        moving[run] = _probe_moves(anatomy, small, kept[run])
    joins[1:][moving[1:] != moving[:-1]] = Join.PAUSE

    recent: dict[int, np.ndarray] = {}
    for run in _runs(joins):
        ours = sample(kept[run], _SAMPLES)
        alike = (
            scene
            for scene, seen in reversed(recent.items())
            if _same_view(anatomy, small[ours], small[seen])
        )
        if moving[run.start]:
            scene = count
        else:
            # A replay starts from the first picture again.
            replay = joins[run.start] == Join.REPLAY and not moving[0]
            scene = 0 if replay else next(alike, count)
            seen = np.concatenate([recent.pop(scene, ours[:0]), ours])
            recent[scene] = seen[-3 * _SAMPLES :]
            recent = dict(list(recent.items())[-_RECENT_SCENES:])
        scenes[run], count = scene, max(count, scene + 1)
    joins[1:][np.diff(scenes) != 0] = Join.PAUSE
    return scenes, joins


def _same_view(anatomy: WallPatterns, *thumbnails: np.ndarray) -> bool:
    ours, theirs = map(anatomy.patterns, thumbnails)
    return any(
        anatomy.correlations(ours, theirs, shifted).max() > _SAME
        for shifted in (False, True)
    )


def _runs(joins: np.ndarray) -> list[slice]:
    starts = 1 + np.flatnonzero(joins[1:] >= Join.REPLAY)
    return [slice(*ends) for ends in itertools.pairwise([0, *starts, len(joins)])]


def _probe_moves(
    anatomy: WallPatterns, small: np.ndarray, run: np.ndarray
) -> np.ndarray:
    """Mark the frames over which an unbroken run slides into another view."""
    count, period = len(run), 0
    moving = np.zeros(count, bool)
    if count > _SHORTEST_WINDOW:
        period = _period(anatomy.patterns(small[run[:_LONGEST_SEARCH]]))
    window = max(_BEATS_A_WINDOW * period or count, _SHORTEST_WINDOW)
    for start in range(0, max(count - window // 2, 1), window // 2):
        frames = sample(np.arange(count)[start : start + window], 3 * _SAMPLES)
        # A slide would leave the ends unlike, which is quick to rule out.
        if np.vdot(*anatomy.patterns(small[run[frames[[0, -1]]]])) >= _STRANGE:
            continue
        chosen = anatomy.patterns(small[run[frames]])
        found = _passage(anatomy.correlations(chosen, chosen))
        # Breathing moves the whole picture, which is still the same view.
        if found and (found := _passage(anatomy.correlations(chosen, chosen, True))):
            first, last = frames[list(found)]
            margin = (last - first + 1) // 2
            moving[max(first - margin, 0) : last + margin + 1] = True
    return moving


def _passage(likeness: np.ndarray) -> tuple[int, int] | None:
    """Find the shortest stretch after which nothing is like anything before it.

    Half a beat has one too. So the heart must be seen to beat on one side of it, and
    to have had time to come back on the other.
    """
    count = len(likeness)
    across = np.maximum.accumulate(likeness)[:, ::-1]
    across = np.maximum.accumulate(across, axis=1)[:, ::-1]
    firsts, lasts = np.nonzero(np.triu(across < _STRANGE, 1))
    if not len(firsts):
        return None
    best = np.argmin(lasts - firsts + across[firsts, lasts])
    first, last = int(firsts[best]), int(lasts[best])
    side = slice(first + 1) if first + 1 > count - last else slice(last, count)
    own = likeness[side, side]
    ahead = np.where(np.triu(np.ones(own.shape, bool)), own, 1)
    recovery = np.triu(ahead - np.minimum.accumulate(ahead, axis=1))
    if recovery.max() < _RETURN:
        return None
    left, returned = np.nonzero(recovery > 0.8 * recovery.max())
    return (first, last) if count - len(own) > min(returned - left) else None


def _period(patterns: np.ndarray) -> int:
    """The frames after which the picture comes back, or 0 if it does not."""
    count = len(patterns)
    power = np.abs(fft.rfft(patterns.reshape(count, -1), 2 * count, axis=0)) ** 2
    likeness = fft.irfft(power.sum(axis=1))[:count] / np.arange(count, 0, -1)
    likeness = likeness[: 2 * count // 3 + 1]
    rise = likeness - np.minimum.accumulate(likeness)
    if rise.max() < 0.05:
        return 0
    peaks = (rise > 0.6 * rise.max()) & (rise >= np.append(rise[1:], 0))
    return int(peaks.argmax())
