"""The left ventricle's 16 segments, gathered from its long-axis views."""

from collections.abc import Container, Mapping

import numpy as np
import pandas as pd

from .chart import Patch, figures, shade
from .result import Measurement
from .segments import AHA_NAMES

STRAINS = ("longitudinal_strain_pct", "peak_strain_pct")
COLUMNS = (*STRAINS, "time_to_peak_ms")
"""What the bull's-eye can show."""
WALL_LABELS = {
    "anterior": (-1.0, 0.0),
    "septum": (0.0, -1.0),
    "inferior": (1.0, 0.0),
    "lateral": (0.0, 1.0),
}
"""The (row, col) at which each side of the bull's-eye ends."""

_MISSING = "#9a9a9a"
# A healthy segment's strain, and the lag as a part of the usual time to peak, that
# are shaded in full.
_HEALTHY, _LATE = -22.0, 0.5
_HOLE = 0.08


def segment_table(
    results: Mapping[str, Measurement], guessed: Container[str]
) -> pd.DataFrame:
    """A row for each segment, from measurements by view.

    Two views cut the apical septum and the apical lateral wall. Their values are
    averaged, unless only one is reliable. None is in a view whose side was `guessed`.
    """
    trusted = {v: not (each.doubtful or v in guessed) for v, each in results.items()}
    seen = [
        row | {"view": view, "reliable": row["reliable"] and trusted[view]}
        for view, result in results.items()
        for row in result.segment_summary.dropna(subset=["aha", STRAINS[0]]).to_dict(
            "records"
        )
    ]
    rows = []
    for number, name in enumerate(AHA_NAMES, start=1):
        own = [row for row in seen if row["aha"] == number]
        sure = [row for row in own if row["reliable"]]
        used = sure or own
        values = {c: _mean([row[c] for row in used]) for c in (*COLUMNS, "confidence")}
        status = "measured" if sure else "doubtful" if own else "missing"
        marks = {"reliable": bool(sure), "status": status}
        marks["views"] = ", ".join(row["view"] for row in used)
        rows.append({"aha": number, "name": name} | values | marks)
    return pd.DataFrame(rows)


def _mean(values: list[float]) -> float:
    known = [value for value in values if not np.isnan(value)]
    return sum(known) / len(known) if known else np.nan


def bullseye_patches(segments: pd.DataFrame, column: str = STRAINS[0]) -> list[Patch]:
    """Lay the segments out in a unit circle, the apex in the middle.

    The anterior wall is at the top and the septum on the left. Strain is green as far
    as it is healthy; a peak that is later than the others is violet.
    """
    values = segments[column].to_numpy()
    shares = values / _HEALTHY
    if column not in STRAINS and np.isfinite(values).any():
        shares = np.minimum(1 - values / np.nanmedian(values), 0) / _LATE
    radii = np.linspace(1, _HOLE, 4)
    patches = []
    for index, reliable in enumerate(segments["reliable"]):
        level, place = divmod(index, 6)
        # Anticlockwise from the top.
        angles = (place + np.linspace(-0.5, 0.5, 17)) * np.pi / (2 if level == 2 else 3)
        arc = -np.stack([np.cos(angles), np.sin(angles)], axis=1)
        outer, inner = radii[level : level + 2]
        missing = np.isnan(values[index])
        text = figures(round(values[index], 0), 1) + "?" * (not reliable)
        patches.append(
            Patch(
                np.concatenate([inner * arc, outer * arc[::-1]]),
                (inner + outer) / 2 * arc[len(arc) // 2],
                _MISSING if missing else shade(shares[index]),
                "n/a" if missing else text,
                bool(reliable or missing),
            )
        )
    return patches
