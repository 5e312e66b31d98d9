"""The beats of a track: those found, or the user's, and how long each lasts."""

import dataclasses
import itertools

import numpy as np

from ..cine import check_frame
from ..errors import EchowallError
from ..settings.measure import MeasureSettings
from .rhythm import peaks_and_troughs

NONE = -1


@dataclasses.dataclass(frozen=True)
class Beats:
    """Arrays with one value a beat.

    Attributes
    ----------
    ed, es : arrays of int
        The frames. ES comes first only in a loop with no whole contraction.
    closing : array of int
        The ED that ends the beat, or `NONE`.
    cycle : (B, 2) array
        Fractional frames one heart period apart, or NaN.
    included : array of bool
    owner : (T,) array of int
        Each frame's beat. Frames before the first and after the last join those.
    clear : bool
        False when no rhythm stood out, so that ED and ES are only the extremes.
    """

    ed: np.ndarray
    es: np.ndarray
    closing: np.ndarray
    cycle: np.ndarray
    included: np.ndarray
    owner: np.ndarray
    clear: bool

    def __len__(self) -> int:
        return len(self.ed)

    def systoles(self) -> list[slice]:
        """The frames between each beat's ED and ES, both included."""
        pairs = np.sort([self.ed, self.es], axis=0).T
        return [slice(start, stop + 1) for start, stop in pairs]


def find_beats(area: np.ndarray, settings: MeasureSettings) -> Beats:
    """Find the beats in a (T,) cavity area that is NaN on frames with no contour."""
    count = len(area)
    known = np.flatnonzero(np.isfinite(area))
    peaks, troughs = (known[turns] for turns in peaks_and_troughs(area[known]))
    area = np.interp(range(count), known, area[known])
    given_ed, given_es = (
        _frames(settings, name, count) for name in ("ed_frames", "es_frames")
    )
    clear = bool(len(peaks) + len(troughs))
    if len(given_ed) or len(given_es):
        clear = True
        ed, es, peaks = _users_beats(area, given_ed, given_es, peaks, troughs)
    else:
        ed, es = _paired(peaks, troughs)
        if not len(ed) and len(known) > 1:
            ed, es = _only_beat(area, known, peaks, troughs)

    closing = np.append(peaks, NONE)[
        np.searchsorted(peaks, np.maximum(ed, es), "right")
    ]
    cycle = _cycles(area, ed, es, closing, troughs)
    # Between sparse labels whole beats may hide.
    seen = np.diff(np.searchsorted(known, cycle), axis=1)[:, 0]
    cycle[seen < np.minimum(5, np.diff(cycle, axis=1)[:, 0] - 1)] = np.nan
    owner = np.maximum(np.searchsorted(ed, range(count), "right") - 1, 0)
    return Beats(
        ed, es, closing, cycle, _included(settings, owner, len(ed)), owner, clear
    )


def _paired(peaks: np.ndarray, troughs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give each trough the last peak before it, unless another trough took that."""
    before, first = np.unique(np.searchsorted(peaks, troughs) - 1, return_index=True)
    return peaks[before[before >= 0]], troughs[first[before >= 0]]


def _only_beat(
    area: np.ndarray, known: np.ndarray, peaks: np.ndarray, troughs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """With no whole contraction, take the filling, or else the extremes."""
    if len(peaks) and len(troughs):
        return peaks[:1], troughs[:1]
    order = known[np.argsort(-area[known], kind="stable")]
    return order[:1], order[-1:]


def _users_beats(
    area: np.ndarray,
    ed: np.ndarray,
    es: np.ndarray,
    peaks: np.ndarray,
    troughs: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each beat's ED and ES, and every ED, finding the kind not given."""
    every_ed = ed
    if not len(es):
        es = _following(area, ed, troughs)
    elif not len(ed):
        last = len(area) - 1
        ed = last - _following(-area[::-1], last - es[::-1], last - peaks[::-1])[::-1]
        every_ed = np.union1d(ed, peaks[peaks > es[-1]])
    pairs = (ed, es) if len(ed) == len(es) == 1 else _paired(ed, es)
    if len(pairs[1]) < len(es) or np.isin(es, ed).any():
        raise EchowallError(
            f"ED frames {ed.tolist()} and ES frames {es.tolist()} do not take turns. "
            "Give each ES an ED of its own before it."
        )
    return *pairs, every_ed


def _following(area: np.ndarray, starts: np.ndarray, troughs: np.ndarray) -> np.ndarray:
    """After each start, the next trough found or the least area before the next."""
    frames = []
    for start, stop in itertools.pairwise([*starts, len(area)]):
        found = troughs[(troughs > start) & (troughs < stop)]
        if len(found):
            frames.append(found[0])
        elif start + 1 < stop < len(area):
            frames.append(start + 1 + area[start + 1 : stop].argmin())
    return np.array(frames or [area.argmin()])


def _cycles(
    area: np.ndarray,
    ed: np.ndarray,
    es: np.ndarray,
    closing: np.ndarray,
    troughs: np.ndarray,
) -> np.ndarray:
    cycle = np.full((len(ed), 2), np.nan)
    if len(ed) > 1:
        # Mid-ejection is sharp in time, unlike the flat extremes.
        marks = [
            _mid_ejection(area[a : b + 1]) + a for a, b in zip(ed, es, strict=True)
        ]
        cycle[:-1] = np.transpose([marks[:-1], marks[1:]])
        skipped = (
            np.searchsorted(troughs, ed[1:]) - np.searchsorted(troughs, ed[:-1]) > 1
        )
        cycle[:-1][skipped] = np.nan
        cycle[-1] = cycle[-2]
    elif len(ed) and ed[0] < es[0]:
        earlier = troughs[troughs < ed[0]]
        if closing[0] != NONE:
            # A loop of one beat stops a frame short of its first frame's return.
            short = closing[0] == len(area) - 1 and area[closing[0]] < area[ed[0]]
            cycle[0] = ed[0], closing[0] + short
        elif len(earlier):
            cycle[0] = earlier[-1], es[0]
    return cycle


def _mid_ejection(area: np.ndarray) -> float:
    """The fractional frame at which a falling area is halfway down."""
    falling = np.minimum.accumulate(area)
    return float(np.interp(-(falling[0] + falling[-1]) / 2, -falling, range(len(area))))


def _included(settings: MeasureSettings, owner: np.ndarray, count: int) -> np.ndarray:
    numbers = settings.numbers("leave_out_beats")
    if missing := [number for number in numbers if not 1 <= number <= count]:
        raise EchowallError(
            f"There is no beat {missing[0]:g} to leave out. The loop has {count}, "
            "counted from 1."
        )
    holding = owner[_frames(settings, "leave_out_frames", len(owner))] + 1
    return ~np.isin(np.arange(1, count + 1), [*numbers, *holding])


def _frames(settings: MeasureSettings, name: str, count: int) -> np.ndarray:
    frames = [check_frame(int(frame), count) for frame in settings.numbers(name)]
    return np.unique(np.array(frames, int))
