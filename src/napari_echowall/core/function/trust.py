"""How far a track's figures can be trusted, and saying so."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..track import RELIABLE
from ..views import CHAMBERS
from .body import on_body
from .choices import traced_frames
from .result import fall
from .wall import MOST_BAD_SEGMENTS, WallMotion

DOUBTFUL_MEANS = "No beat is reliable, so the means are of doubtful beats."
LOW_CONFIDENCE = "low confidence"
# In a regular rhythm, beats' area changes differ by under this many points, or else
# by under this part of the usual one.
_SPREAD, _RELATIVE_SPREAD = 7.0, 0.25
# A heart that takes this many frames to eject cannot move this share as far in one.
_GRADUAL, _LEAP = 4, 0.85
# Nor does its area range this many times as far as its only beat.
_DWARFED = 2.5


def doubts(wall: WallMotion) -> np.ndarray:
    """Say for each beat why it is not reliable; nothing if it is."""
    beats = wall.beats
    weak = wall.withheld | (wall.beat_confidence.mean(axis=1) < RELIABLE)
    # Volumes rest on two frames, however clear those between them are.
    weak |= wall.confidence.mean(axis=1)[[beats.ed, beats.es]].min(axis=0) < RELIABLE
    causes = {
        "no rhythm": np.full(len(beats), not beats.clear),
        "cut short": ~beats.whole | _spliced(wall),
        LOW_CONFIDENCE: weak,
        "unlike the others": _unlike(wall, beats.whole & ~weak & beats.included),
    }
    return np.select(list(causes.values()), list(causes), "")


def _spliced(wall: WallMotion) -> np.ndarray:
    """Find the beats beside which the area moves as no heart's does.

    It has then crossed a cut that the pictures did not show.
    """
    beats, area = wall.beats, wall.whole["cavity_area"]
    spliced = np.zeros(len(beats), bool)
    if wall.settings.ed_frames or wall.settings.es_frames:
        return spliced
    swings = np.abs(area[beats.ed] - area[beats.es])
    for run in wall.track.timeline.runs():
        inside = np.isin(beats.ed, run) & np.isin(beats.es, run)
        if not inside.any() or np.isnan(area[run]).any():
            continue
        swing = swings[inside].max()
        steps = np.abs(run.searchsorted(beats.es) - run.searchsorted(beats.ed))
        leap = np.abs(np.diff(area[run])).max(initial=0) > _LEAP * swing
        dwarfed = np.ptp(area[run]) > _DWARFED * swing and inside.sum() == 1
        spliced |= inside & (dwarfed or (leap and steps[inside].min() >= _GRADUAL))
    return spliced & ~np.isin(beats.es, wall.track.held_es)


def _unlike(wall: WallMotion, trusted: np.ndarray) -> np.ndarray:
    """Find the beats whose strength the rhythm does not explain."""
    beats, area = wall.beats, wall.whole["cavity_area"]
    ends = area[beats.ed], area[beats.es]
    change = fall(*ends[:: -1 if wall.scope.fills_in_systole else 1])
    # A beat's strength follows the time that it had to fill.
    off = beats.off_rhythm()
    judged = ~off & ~np.r_[False, off[:-1]][: len(off)]
    voters = change[judged & trusted]
    if len(voters) < 2:
        return np.zeros(len(beats), bool)
    usual = np.median(voters)
    # The median of two lies halfway between them.
    spread = max(_SPREAD, _RELATIVE_SPREAD * usual) / (2 if len(voters) == 2 else 1)
    agreed = (np.abs(voters - usual) <= spread).mean() > 0.5
    corrected = np.isin(beats.es, wall.track.held_es)
    return judged & ~corrected & ((np.abs(change - usual) > spread) | ~agreed)


def notes(wall: WallMotion, table: pd.DataFrame) -> Iterator[str]:
    """Say what is missing or doubtful, a sentence or two each."""
    yield from on_beats(wall, table)
    yield from wall.unconfirmed.values()
    yield from _on_frames(wall)
    yield from _on_missing(wall)


def on_beats(wall: WallMotion, table: pd.DataFrame) -> Iterator[str]:
    """Say which of a table's beats the means rest on."""
    included = table[table["included"]]
    beats, doubtful = wall.beats, included[~included["reliable"]]
    causes = ", ".join(doubtful["doubt"].unique())
    if not len(beats):
        yield "One contour makes no beat, so there are only its sizes."
    elif included.empty:
        yield "Every beat is left out, so there are no means."
    elif len(doubtful) == len(included):
        yield f"{DOUBTFUL_MEANS[:-1]} ({causes})."
    elif len(doubtful):
        yield (
            f"The means leave out {len(doubtful)} of {len(included)} beats as doubtful "
            f"({causes})."
        )
    if len(beats) and not beats.clear:
        yield (
            "No beat stands out from the cavity's area: ED and ES are only its largest "
            "and smallest. Check the track, or place ED and ES yourself."
        )
    elif not beats.whole.all():
        yield (
            "No contraction is seen from its start to its end. If ED and ES are right, "
            "place them yourself."
        )
    if beats.off_rhythm().any():
        lengths = np.diff(beats.cycle)
        yield (
            "The rhythm is irregular: the longest beat lasts "
            f"{np.nanmax(lengths) / np.nanmin(lengths):.1f} times the shortest. "
            "Average five beats or more."
        )


def _on_frames(wall: WallMotion) -> Iterator[str]:
    track, timeline = wall.track, wall.track.timeline
    reasons = pd.Series(map(timeline.reason, np.flatnonzero(~timeline.usable).tolist()))
    if len(reasons):
        counts = reasons.value_counts(sort=False).items()
        yield f"Frames passed over: {', '.join(f'{why} {n}' for why, n in counts)}."
    if breaks := timeline.breaks:
        listed = ", ".join(map(str, breaks[:6])) + " and more" * (len(breaks) > 6)
        yield f"Time breaks before frame{'s' * (len(breaks) > 1)} {listed}."
    if not (traced := traced_frames(track)).all():
        yield (
            f"Only {traced.sum()} of {len(track)} frames are labelled; ED and ES are "
            "chosen among those."
        )


def on_calibration(wall: WallMotion) -> Iterator[str]:
    """Say what is missing for want of a scale, a timing or a whole cycle."""
    track, beats = wall.track, wall.beats
    if track.spacing is None and "scale_confirmed" not in wall.unconfirmed:
        yield "With no scale, sizes are in pixels. Give the spacing for mm, mL and g."
    if len(beats) and track.true_times is None:
        reason = "is unknown" if track.times is None else "is only a video's playback"
        yield f"The timing {reason}. Give the true frame rate for rates and output."
    elif len(beats) and np.isnan(beats.cycle).all():
        yield "The contours cover no whole cycle, so there is no heart rate."


def _on_missing(wall: WallMotion) -> Iterator[str]:
    track, settings, scope = wall.track, wall.settings, wall.scope
    if wall.withheld.any() and scope.along:
        yield (
            f"Global strain is withheld in {wall.withheld.sum()} of {len(wall.beats)} "
            f"beats, where more than {MOST_BAD_SEGMENTS} segments have low confidence."
        )
    yield from filter(None, [scope.limit])
    if wall.cut_off:
        lost = "volumes, EF or mass" if scope.muscle else "volumes"
        effect = f"there are no {lost}" if scope.volumes else "the areas are too small"
        yield (
            f"The {wall.cut_off} is out of the sector, so {effect}. Use a view that "
            f"shows the whole {CHAMBERS[track.chamber].split()[-1]}."
        )
    if scope.segmented and not track.follows_tissue:
        yield (
            "These points do not follow the tissue along the wall, so segments have "
            "no strain along it."
        )
    yield from on_calibration(wall)
    if scope.muscle and track.epi is None:
        yield "With no epicardium there is no thickness, radial strain or mass."
    if missing := [text for name, text in scope.needs if not getattr(settings, name)]:
        yield f"Give {'; '.join(missing)}."
    if wall.division.side_unknown and scope.muscle:
        yield (
            "The image does not tell which wall is which. To name the segments, say "
            "whether the picture is mirrored."
        )
    elif wall.division.side_unknown and scope.segmented:
        ends = track.endo[
            wall.first_ed, wall.division.bounds[[0, -1]].round().astype(int)
        ]
        yield (
            "The free wall is taken to be the one on the "
            f"{'left' if ends[0, 1] < ends[1, 1] else 'right'}. If it is not, say "
            "whether the picture is mirrored."
        )
    yield from on_body(settings)
    if settings.drift_correction:
        yield "Strain and thickening are corrected for drift in each whole beat."
