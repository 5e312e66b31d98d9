"""From a track to its tables."""

from typing import Any

import numpy as np
import pandas as pd

from ..contours import geometry
from ..errors import EchowallError
from ..settings.base import takes_settings
from ..settings.measure import MeasureSettings
from ..track import Track
from . import volumes
from .beats import NONE, Beats, find_beats
from .result import Measurement, Values, fall, pumped, table
from .segments import divide_wall
from .sizes import segment_sizes, whole_sizes
from .strain import strain, strain_rate, systolic_peak
from .trust import MOST_BAD_SEGMENTS, RELIABLE, follows_tissue, notes, traced_frames


@takes_settings(MeasureSettings)
def measure(track: Track, **settings: Any) -> Measurement:
    """Measure heart function from a track.

    Parameters
    ----------
    track : Track
        The choices saved in its `analysis` apply, unless keywords override them.

    Returns
    -------
    result : Measurement
        The tables `frames`, `beats`, `segments` and `summary`, and `notes` on what
        could not be measured.
    """
    chosen = MeasureSettings.resolve(**{**track.analysis, **settings})
    if (empty := np.flatnonzero(geometry.area(track.endo) < 1)).size:
        raise EchowallError(
            f"The endocardium encloses nothing on frame {empty[0]}. Correct that "
            "frame, or track again."
        )
    traced = traced_frames(track)
    frames = _blanked(whole_sizes(track, chosen), traced)
    beats = find_beats(frames["cavity_area"], chosen)
    division = divide_wall(
        track, beats.ed[0] if len(beats) else int(traced.argmax()), chosen
    )
    parts = _blanked(segment_sizes(track, division), traced)

    confidence = division.mean(track.confidence)
    beat_confidence = np.reshape(
        [
            confidence[span][traced[span]].sum(axis=0) / max(traced[span].sum(), 1)
            for span in beats.systoles()
        ],
        (len(beats), len(division)),
    )
    good = beat_confidence >= RELIABLE
    withheld = (~good).sum(axis=1) > MOST_BAD_SEGMENTS

    way = "circumferential" if track.closed else "longitudinal"
    along, rate = f"{way}_strain", f"{way}_strain_rate"

    def deformation(length: np.ndarray) -> Values:
        return {
            along: strain(length, beats, chosen.drift_correction),
            rate: strain_rate(length, beats, track.true_times),
        }

    curves = _blanked(deformation(parts["length"]), traced & follows_tissue(track))
    curves["thickness"] = parts["thickness"]
    curves["thickening"] = strain(parts["thickness"], beats, chosen.drift_correction)

    septal = ["sept" in name for name in division.names]
    thickness = parts["thickness"].mean(axis=1)
    frames["thickness"] = thickness
    frames["septum_thickness"] = (
        parts["thickness"][:, septal].mean(axis=1)
        if any(septal)
        else thickness * np.nan
    )
    frames["thickening"] = strain(thickness, beats, chosen.drift_correction)
    overall = deformation(parts["length"].sum(axis=1))
    overall["radial_strain"] = curves["thickening"].mean(axis=1)
    frames |= _blanked(overall, ~np.append(withheld, False)[beats.owner])

    scaled, numbers = track.spacing is not None, np.arange(1, len(beats) + 1)
    times = np.nan if track.true_times is None else track.true_times
    names = {
        "segment": np.arange(1, len(division) + 1),
        "aha": pd.array(division.numbers, "Int64"),
        "name": np.array(division.names),
    }

    def by_segment(key: str, values: np.ndarray) -> dict[str, Any]:
        repeated = np.tile(np.arange(len(division)), len(values))
        keys = {key: np.repeat(values, len(division))}
        return keys | {name: column[repeated] for name, column in names.items()}

    beat_table = table(
        {
            "beat": numbers,
            "ed_frame": beats.ed,
            "es_frame": beats.es,
            "next_ed_frame": pd.arrays.IntegerArray(
                beats.closing, beats.closing == NONE
            ),
        },
        _beat_values(frames, beats, track, chosen, along),
        scaled,
        confidence=beat_confidence.mean(axis=1),
        reliable_segments=good.sum(axis=1),
        reliable=~withheld & (beat_confidence.mean(axis=1) >= RELIABLE) & beats.clear,
        included=beats.included,
    )
    return Measurement(
        frames=table(
            {
                "frame": np.arange(len(track)),
                "time_s": times,
                "beat": _beat_numbers(beats),
            },
            frames,
            scaled,
            confidence=track.confidence.mean(axis=1),
        ),
        beats=beat_table,
        segments=table(
            by_segment("beat", numbers),
            {
                along: curves[along][beats.es],
                rate: systolic_peak(curves[rate], beats),
                "fac": fall(
                    parts["cavity_area"][beats.ed], parts["cavity_area"][beats.es]
                ),
                "ed_thickness": parts["thickness"][beats.ed],
                "es_thickness": parts["thickness"][beats.es],
                "thickening": curves["thickening"][beats.es],
            },
            scaled,
            confidence=beat_confidence.ravel(),
            reliable=good.ravel(),
            included=np.repeat(beats.included, len(division)),
        ),
        segment_frames=table(
            by_segment("frame", np.arange(len(track))),
            curves,
            scaled,
            confidence=confidence.ravel(),
        ),
        notes=tuple(notes(track, chosen, beats, withheld)),
        settings=chosen,
        division=division,
    )


def _beat_values(
    frames: Values, beats: Beats, track: Track, settings: MeasureSettings, along: str
) -> Values:
    ed, es = (
        {stem: v[at] for stem, v in frames.items()} for at in (beats.ed, beats.es)
    )
    heart_rate = _heart_rate(beats, track.true_times)
    values = {
        "heart_rate": heart_rate,
        "fac": fall(ed["cavity_area"], es["cavity_area"]),
    }
    if track.closed:
        values["fractional_shortening"] = fall(ed["diameter"], es["diameter"])
    values |= {stem: es[stem] for stem in (along, "radial_strain", "thickening")}
    values[f"{along}_rate"] = systolic_peak(frames[f"{along}_rate"], beats)
    for model in (
        ("ellipsoid", "teichholz") if track.closed else ("discs", "area_length")
    ):
        values |= pumped(
            model, ed[f"volume_{model}"], es[f"volume_{model}"], heart_rate
        )

    if not track.closed:
        muscle = ed["epi_volume_discs"] - ed["volume_discs"]
        values["mass_discs"] = volumes.MUSCLE_DENSITY * muscle
    elif species := settings.species:
        values["mass_linear"] = volumes.linear_mass(
            ed["diameter"], ed["thickness"], species
        )
        values["mass_area_length"] = volumes.area_length_mass(
            ed["cavity_area"],
            ed["cavity_area"] + ed["wall_area"],
            settings.long_axis_mm or np.nan,
        )
    else:
        values["mass_linear"] = values["mass_area_length"] = np.full(len(beats), np.nan)

    extent = "diameter" if track.closed else "long_axis"
    for stem in ("cavity_area", "wall_area", extent, "thickness", "septum_thickness"):
        values |= {f"ed_{stem}": ed[stem], f"es_{stem}": es[stem]}
    return values


def _heart_rate(beats: Beats, times: np.ndarray | None) -> np.ndarray:
    if times is None or len(times) < 2:
        return np.full(len(beats), np.nan)
    # A cycle may end one frame after the loop does.
    times = np.append(times, 2 * times[-1] - times[-2])
    start, stop = np.interp(beats.cycle, range(len(times)), times).T
    return 60 / (stop - start)


def _beat_numbers(beats: Beats) -> Any:
    """Each frame's beat, counted from 1, or empty outside every beat."""
    numbers = pd.array(beats.owner + 1, "Int64")
    inside = np.zeros(len(numbers), bool)
    for span, closing in zip(beats.systoles(), beats.closing, strict=True):
        inside[span.start : max(span.stop, closing + 1)] = True
    numbers[~inside] = pd.NA
    return numbers


def _blanked(values: Values, keep: np.ndarray) -> Values:
    """Empty the frames that are not to `keep`."""
    return {stem: np.where(keep, array.T, np.nan).T for stem, array in values.items()}
