"""With no click: a loop's view, where its ventricle is, and when it is fullest."""

import dataclasses
import itertools
from collections import Counter
from collections.abc import Sequence

import numpy as np

from ..cine import Cine
from ..contours.geometry import ellipse_axes
from ..errors import EchowallError
from ..series import quantile
from .atrium import window_below
from .limits import lies_across_the_beam
from .locate import TURNED, TURNS, Sighting, frame_of, locate
from .maps import ATRIUM, ENDO, Evidence, Viewfinder
from .network import Network
from .walls import outline

# The least `Sighting.score` that is a ventricle, by whether the network is for rings:
# that one, having seen only simulations, is never as sure of a real picture.
_LEAST_SCORE = {False: 0.84, True: 0.81}
# How much more it must score to end the search.
_CLEAR = 0.06
# A cavity this much longer than wide is a long axis, whatever the rings' network says.
_LONGEST_RING = 1.6
# A view or a side is named only with this probability.
_SURE_OF_VIEW, _SURE_OF_SIDE = 0.6, 0.9
# And only if this share of the frames agree.
_AGREEING = 0.8
# Frames in which the ventricle is sought.
_SOUGHT = 3
# Those among which the fullest is chosen, and the steps to its neighbours, by whether
# walls are rings. A ring's key frame only starts the motion, so any full one will do.
_SURVEYS = {False: (10, (2, 1)), True: (5, ())}
# A frame this much less clear than the loop's usual one cannot be the key frame.
_UNCLEAR = 0.015
# End-diastole is at most this much longer or wider than the loop's usual frame.
_FULLER = 1.25
_GOLDEN = (5**0.5 - 1) / 2


@dataclasses.dataclass(frozen=True, eq=False)
class Recognised:
    """A chamber's `region` on the frame where it is fullest, and any clear view."""

    sighting: Sighting
    frame: int
    view: str | None = None
    region: int = ENDO


def recognise(
    cine: Cine, networks: Sequence[Network], view: str | None, region: int = ENDO
) -> Recognised:
    """Find the ventricle that one of `networks` knows best, or its atrium."""
    frames, best, lead = spread_frames(len(cine), _SOUGHT), None, 0.0
    # The long axis comes first: a ring's network can take its atrium for a ventricle.
    for turn, network in itertools.product(TURNS, networks):
        if lead > _CLEAR or (turn and network.closed):
            continue
        seen = locate(network, cine, frames, turn=turn)
        if seen is None or lies_across_the_beam(network, cine, seen.window):
            continue
        if network.closed and _elongation(seen.evidence) > _LONGEST_RING:
            continue
        least = _LEAST_SCORE[network.closed] + TURNED * bool(turn)
        if seen.score - least > lead:
            best, lead = seen, seen.score - least
    if best is None:
        raise not_recognised()
    found = at_its_fullest(cine, best, region)
    return dataclasses.replace(found, view=view or found.view)


def not_recognised() -> EchowallError:
    """Return the refusal of a loop that shows no ventricle that a network knows."""
    return EchowallError(
        "No left ventricle was recognised. If there is one, click in a short axis's "
        "cavity, or on a long axis's hinge, apex and hinge."
    )


def at_its_fullest(cine: Cine, sighting: Sighting, region: int = ENDO) -> Recognised:
    """Find end-diastole or, for the ventricle's `ATRIUM`, end-systole."""
    network, window = sighting.network, sighting.window
    view = "sax" if network.closed else _agreed_view([sighting.evidence])
    if region == ATRIUM:
        window = window_below(window)
        sighting = dataclasses.replace(sighting, window=window)
    if len(cine) == 1:
        return Recognised(sighting, 0, view, region)
    viewfinder = Viewfinder(network, cine, window.varied(1.1))
    seen: dict[int, Evidence] = {}
    areas: dict[int, float] = {}
    certainties: dict[int, float] = {}

    def fullest(frames: Sequence[int]) -> int:
        for frame in set(frames) - set(seen):
            evidence = seen[frame] = viewfinder.look(frame)
            areas[frame] = evidence.inside(region).sum()
            certainties[frame] = (
                evidence.certainty(region) * evidence.traits["ventricle"]
            )
        least = quantile(np.array(list(certainties.values())), 0.5) - _UNCLEAR
        return max(sorted(areas), key=lambda n: areas[n] * (certainties[n] >= least))

    count, steps = _SURVEYS[network.closed]
    frame = fullest(spread_frames(len(cine), count))
    for step in steps:
        frame = fullest([n for n in (frame - step, frame + step) if 0 <= n < len(cine)])
    if region == ENDO:
        framed = frame_of(seen[frame], network.closed) or window
        window = framed if framed.side < _FULLER * window.side else window
        view = view if network.closed else _agreed_view(list(seen.values()))
    return Recognised(Sighting(network, seen[frame], window), frame, view, region)


def spread_frames(length: int, count: int) -> list[int]:
    """Choose frames all over a loop, at no regular step that a beat could share."""
    places = np.arange(count) * _GOLDEN % 1
    return sorted(set((places * length).astype(int).tolist()))


def side_of(evidence: Evidence, view: str | None) -> tuple[bool | None, str | None]:
    """Tell whether an apical view mirrors the usual display, and which view it is."""
    chance, named = evidence.traits["mirrored"], _apical_view(evidence)
    unsure = 1 - _SURE_OF_SIDE < chance < _SURE_OF_SIDE
    if unsure or named is None or view not in (named, None):
        return None, None
    return (chance > 0.5) != evidence.window.mirrored, named


def _elongation(evidence: Evidence) -> float:
    cavity = outline(evidence, ENDO)
    return np.inf if cavity is None else float(np.divide(*ellipse_axes(cavity)[::-1]))


def _agreed_view(frames: Sequence[Evidence]) -> str | None:
    """Name an apical view only if frames agree on it.

    A three-chamber view can pass for a mirrored four-chamber one, but not steadily.
    """
    votes: Counter[tuple[bool | None, str | None]] = Counter(
        (None, "a2c") if _apical_view(each) == "a2c" else side_of(each, None)
        for each in frames
    )
    (_, view), count = votes.most_common(1)[0]
    return view if count >= _AGREEING * len(frames) else None


def _apical_view(evidence: Evidence) -> str | None:
    view = max(("a4c", "a2c"), key=evidence.traits.__getitem__)
    return view if evidence.traits[view] > _SURE_OF_VIEW else None
