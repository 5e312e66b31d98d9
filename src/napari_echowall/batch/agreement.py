"""Agreement between tracks and labels over a study (Bland and Altman, 1986)."""

import re
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ..core.function.quantities import QUANTITIES

_LIMIT_SDS = 1.96
_PLOTTED = re.compile(r"fac_|(ef|edv|esv)_(discs|biplane|teichholz)_(pct|ml)$")
_PANELS_A_ROW = 3


def differences(
    measured: Iterable[tuple[Mapping[str, float], Mapping[str, float]]],
) -> pd.DataFrame:
    """Return a row for each quantity that a track and its labels both gave."""
    rows = [
        (name, (ours[name] + theirs[name]) / 2, ours[name] - theirs[name])
        for ours, theirs in measured
        for name in ours
        if name in theirs
    ]
    return pd.DataFrame(rows, columns=["quantity", "average", "difference"])


def agreement(paired: pd.DataFrame) -> pd.DataFrame:
    """Return each quantity's bias, track less labels, and 95 % limits of agreement."""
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


def bland_altman(paired: pd.DataFrame) -> Figure:
    """Plot difference against average for area change, EF and volumes."""
    shown = [
        row for row in agreement(paired).itertuples() if _PLOTTED.match(row.quantity)
    ]
    columns = min(len(shown), _PANELS_A_ROW)
    rows = -(-len(shown) // columns)
    figure = Figure((4 * columns, 3.2 * rows), layout="constrained")
    for place, row in enumerate(shown, start=1):
        axes, quantity = (
            figure.add_subplot(rows, columns, place),
            QUANTITIES[row.quantity],
        )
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
        axes.set_xlabel(f"Average of track and labels ({quantity.unit})")
        axes.set_ylabel(f"Track less labels ({quantity.unit})")
        axes.spines[["top", "right"]].set_visible(False)
    return figure
