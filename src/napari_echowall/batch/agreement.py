"""Agreement of tracks with labels, and between readers (Bland and Altman, 1986)."""

import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..core.function.quantities import QUANTITIES

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LIMIT_SDS = 1.96
_PLOTTED = re.compile(
    r"(rv_)?fac_|(ef|edv|esv|la_max_volume)_(discs|biplane|teichholz)_(pct|ml)$"
    r"|(long|circ|la_|rv_)\w+_strain_pct"
)
_PANELS_A_ROW = 3


def differences(
    measured: Iterable[tuple[Mapping[str, float], Mapping[str, float]]],
) -> pd.DataFrame:
    """Return a row for each quantity that both of two measurements gave."""
    rows = [
        (name, (ours[name] + theirs[name]) / 2, ours[name] - theirs[name])
        for ours, theirs in measured
        for name in ours
        if name in theirs
    ]
    return pd.DataFrame(rows, columns=["quantity", "average", "difference"])


def agreement(paired: pd.DataFrame) -> pd.DataFrame:
    """Return each quantity's bias, first less second, and 95 % limits of agreement."""
    table = paired.groupby("quantity", sort=False)["difference"].agg(
        cases="count",
        bias="mean",
        sd="std",
        mean_absolute_error=lambda d: d.abs().mean(),
    )
    return table.assign(
        lower_limit=table["bias"] - _LIMIT_SDS * table["sd"],
        upper_limit=table["bias"] + _LIMIT_SDS * table["sd"],
        unit=[QUANTITIES[name].unit for name in table.index],
    ).reset_index()


def between_readers(compared: Mapping[tuple[str, str], pd.DataFrame]) -> pd.DataFrame:
    """Return `agreement` for each two readers, with their ICC and variation."""
    tables = []
    for (first, second), paired in compared.items():
        groups = [cases for _, cases in paired.groupby("quantity", sort=False)]
        table = agreement(paired).assign(
            icc=[intraclass_correlation(cases) for cases in groups],
            cv_pct=[coefficient_of_variation(cases) for cases in groups],
        )
        table.insert(0, "reader_1", first)
        table.insert(1, "reader_2", second)
        tables.append(table)
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def intraclass_correlation(cases: pd.DataFrame) -> float:
    """ICC(2,1) of Shrout and Fleiss (1979): one reader's absolute agreement."""
    count, difference = len(cases), cases["difference"]
    # The two-way analysis of variance, for two readers.
    subjects, error = 2 * cases["average"].var(), difference.var() / 2
    readers = count * difference.mean() ** 2 / 2
    total = subjects + error + 2 * (readers - error) / count
    return float((subjects - error) / total) if total > 0 else np.nan


def coefficient_of_variation(cases: pd.DataFrame) -> float:
    """The within-subject SD, as a percentage of the mean's size."""
    size = abs(cases["average"].mean())
    within = np.sqrt((cases["difference"] ** 2).mean() / 2)
    return float(100 * within / size) if size else np.nan


def bland_altman(
    compared: Mapping[tuple[str, str], pd.DataFrame], small: bool = False
) -> "Figure | None":
    """Plot difference against average for area change, EF, volumes and strain.

    `compared` has the `differences` of each two sources, by their names. `small` is as
    in `Measurement`.
    """
    compared = {names: _readable(paired, small) for names, paired in compared.items()}
    shown = [
        (names, paired, row)
        for names, paired in compared.items()
        for row in agreement(paired).itertuples()
        if _PLOTTED.match(row.quantity)
    ]
    if not shown:
        return None
    from matplotlib.figure import Figure  # Slow to import, and most studies need none.

    columns = min(len(shown), _PANELS_A_ROW)
    rows = -(-len(shown) // columns)
    figure = Figure((4 * columns, 3.2 * rows), layout="constrained")
    for place, ((first, second), paired, row) in enumerate(shown, start=1):
        axes = figure.add_subplot(rows, columns, place)
        quantity = QUANTITIES[row.quantity].shown(small)
        cases = paired[paired["quantity"] == row.quantity]
        axes.axhline(0, color="0.85", linewidth=0.8)
        axes.scatter(cases["average"], cases["difference"], s=18, zorder=3)
        lines = [(row.bias, "-"), (row.lower_limit, "--"), (row.upper_limit, "--")]
        for level, style in lines:
            if np.isfinite(level):
                axes.axhline(level, color="0.3", linestyle=style, linewidth=0.9)
                beside = axes.get_yaxis_transform()
                axes.text(
                    1.01, level, f"{level:.3g}", transform=beside, va="center", size=8
                )
        axes.set_title(f"{quantity.label}, n = {row.cases}", size=10)
        axes.set_xlabel(f"Average of the two ({quantity.unit})")
        axes.set_ylabel(f"{first} less {second} ({quantity.unit})", parse_math=False)
        axes.spines[["top", "right"]].set_visible(False)
    return figure


def _readable(paired: pd.DataFrame, small: bool) -> pd.DataFrame:
    factors = [QUANTITIES[name].shown(small).factor for name in paired["quantity"]]
    return paired.assign(**{c: paired[c] * factors for c in ("average", "difference")})
