"""Timing each beat from its own start to its own end."""

import numpy as np

from .rhythm import Turns
from .trace import Trace

NONE = -1
# As parts of the swing: how far the next ejection must have gone to be timed by its
# slope, and how near to ED the filling must be for the beat to be over. A loop's only
# beat has no other to check it against.
_EJECTING, _FILLED, _FILLED_ALONE = 0.15, 0.1, 0.04
_RIPPLE = 0.01
# A loop of whole beats is a frame short of ED, and surely under this many.
_SOON = 1.5
# The part of a beat that its flat top lasts, and by which regular beats differ.
_TOP, _REGULAR = 0.06, 0.1


def time_cycles(
    trace: Trace, turns: Turns, ed: np.ndarray, es: np.ndarray, following: np.ndarray
) -> np.ndarray:
    """Return the (B, 2) fractional samples at which each beat starts and ends.

    `following` is the peak after each ES, in the same piece, or `NONE`. A beat that is
    not seen to end has NaN.
    """
    area, troughs = trace.area, turns.samples[~turns.peak]
    cycle, ended = np.full((len(ed), 2), np.nan), []
    ejections = dict(zip(ed.tolist(), es.tolist(), strict=True))
    for number, (start, low, peak) in enumerate(zip(ed, es, following, strict=True)):
        if start >= low or peak == NONE or trace.piece[start] != trace.piece[peak]:
            continue
        if trace.is_sparse(start, peak):
            continue  # Whole beats may hide between labels.
        if np.ptp(np.searchsorted(troughs, [start, peak])) > 1:
            continue  # The user's beats skip one.
        stop = trace.pieces[trace.piece[peak]].stop
        fall, swing = area[start : low + 1], area[start] - area[low]
        middle, lead = _ejection(fall)
        onset = start + middle - lead
        if ejections.get(peak, NONE) > peak:
            next_middle, next_lead = _ejection(area[peak : ejections[peak] + 1])
            # The middles are the sharper marks, while the ejections are alike.
            lead = lead if abs(next_lead / lead - 1) < 2 * _REGULAR else next_lead
            cycle[number] = onset, peak + next_middle - lead
        elif (depth := area[peak] - area[peak:stop].min()) > _EJECTING * swing:
            depth = min(depth, swing / 2)
            lag = peak + _fallen(area[peak:stop], depth) - start - _fallen(fall, depth)
            cycle[number] = onset, onset + lag
        else:
            first = trace.pieces[trace.piece[start]].start
            at_top = np.ptp(area[first : start + 1]) < _FILLED_ALONE * swing
            ended.append(
                (
                    number,
                    first if at_top else max(start, onset - _TOP * (peak - start)),
                    swing,
                )
            )

    sure = _prefer_sure(trace, cycle)
    lengths = np.diff(cycle[sure])
    regular = len(lengths) and np.ptp(lengths) < _REGULAR * lengths.mean()
    # A beat that seems to end early was only cut off, unless it ejected faster too.
    ejection = es - ed
    brief = (1 - _REGULAR) * ejection[sure].min(initial=len(trace)) - 0.5
    for number, start, swing in ended:
        peak = following[number]
        stop = trace.pieces[trace.piece[peak]].stop
        heights = (area[:stop] - area[ed[number]]) / swing
        near, nearer = (
            _end_at_top(heights, peak, allowed, peak - start)
            for allowed in (_FILLED, _FILLED_ALONE)
        )
        if near and regular:
            # The top is flat, so the other beats' sharper length is taken if it fits.
            usual = start + lengths.mean()
            if near[0] <= usual <= near[2]:
                cycle[number] = start, usual
            elif usual < near[0] or (nearer and ejection[number] < brief):
                cycle[number] = start, near[1]
        elif near and (
            len(lengths)
            or (nearer and trace.ends_loop(stop - 1) and not _still_filling(heights))
        ):
            cycle[number] = start, near[1]
    if np.isnan(cycle).all():
        for number in np.flatnonzero(ed < es).tolist():
            cycle[number] = _cycle_before(trace, turns, ed[number], es[number])
    cycle[~_prefer_sure(trace, cycle)] = np.nan
    return cycle


def _fallen(area: np.ndarray, depth: float) -> float:
    """The fractional sample at which an area has fallen by `depth`."""
    # Sorting counts the samples above a level, which noise does not bias.
    falls = np.sort(area[0] - area[: area.argmin() + 1])
    return float(np.interp(depth, falls, range(len(falls))))


def _ejection(fall: np.ndarray) -> tuple[float, float]:
    """The middle of an ejection, and how long before that it began.

    ED is too flat to time, so the steep part is extended back to it.
    """
    parts = np.array([0.25, 0.5, 0.75]) * (fall[0] - fall[-1])
    early, middle, late = (_fallen(fall, depth) for depth in parts)
    return (early + middle + late) / 3, max(late - early, 0.1)


def _end_at_top(
    heights: np.ndarray, peak: int, allowed: float, length: float
) -> tuple[float, float, float] | None:
    """The earliest, likeliest and latest end of a beat that stops near its next ED.

    `heights` are areas in swings above its own ED, up to where its piece stops.
    """
    last, slack = len(heights) - 1, 0.5 + _TOP * length
    before, rise = np.diff(heights[-3:])
    if heights[peak] - heights[last] < _RIPPLE and peak == last - 1:
        peak = last
    to_come = min(rise, _FILLED - _FILLED_ALONE) if peak == last else 0
    if heights[peak] + to_come < -allowed or last - peak > 1 + slack:
        return None
    # A loop of whole beats stops one frame short of its first frame's return.
    short = 0.0
    if peak == last and heights[last] < -0.1 * rise:
        short = np.clip(rise / (before - rise) - 0.5, 0, 1) if before > rise else 1
    return peak - slack, peak + short, last + 1 + 2 * slack


def _still_filling(heights: np.ndarray) -> bool:
    """Tell whether an area climbs so slowly to its ED that the frame is in doubt."""
    rise = (heights[-1] - heights[-3]) / 2
    return bool(rise > _RIPPLE and heights[-1] + _SOON * rise < 0)


def _cycle_before(trace: Trace, turns: Turns, ed: int, es: int) -> tuple[float, float]:
    """A cycle between two like limbs, one of which the recording has cut short."""
    own = turns.samples[trace.piece[turns.samples] == trace.piece[ed]]
    before, after = own[own < ed][-2:], own[own > es][:1]
    limbs = []
    if len(before) == 2:
        limbs.append((1, (before[0], before[1]), (ed, es)))
    if len(before) and len(after):
        limbs.append((-1, (before[-1], ed), (es, after[0])))
    for sign, *pair in limbs:
        one, two = (sign * trace.area[first : last + 1] for first, last in pair)
        high, low = min(one[0], two[0]), max(one[-1], two[-1])
        shared = high - low > 2 * _EJECTING * (trace.area[ed] - trace.area[es])
        if shared and not trace.is_sparse(pair[0][0], pair[1][0]):
            level = (high + low) / 2
            start = pair[0][0] + _fallen(one, one[0] - level)
            return start, pair[1][0] + _fallen(two, two[0] - level)
    return np.nan, np.nan


def _prefer_sure(trace: Trace, cycle: np.ndarray) -> np.ndarray:
    """Choose the cycles with no seam or stutter or, with none such, all of them."""
    timed = np.isfinite(cycle[:, 0])
    ends = np.clip(np.nan_to_num(cycle).round().astype(int), 0, len(trace) - 1)
    sure = timed & (trace.unsure[ends[:, 0]] == trace.unsure[ends[:, 1]])
    return sure if sure.any() else timed
