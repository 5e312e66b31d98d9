"""What `measure` returns, and how values become its tables."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..settings.measure import MeasureSettings
from .quantities import QUANTITIES, Quantity, heading, quantity
from .segments import Segments

Values = dict[str, np.ndarray]
"""Arrays by the stem of their column's name, in mm or pixels, and seconds."""
SUMMARY_COLUMNS = [
    *("quantity", "label", "mean", "sd", "unit", "beats", "doubtful_beats", "method")
]


class Summarised:
    """What a measurement and an exam share: a `summary`, and how people read it."""

    summary: Any
    notes: tuple[str, ...]
    small: bool

    def __repr__(self) -> str:
        table = self.readable_summary().drop(columns=["quantity", "method"])
        text = table.to_string(index=False, float_format="{:.4g}".format)
        return "\n".join([text if len(table) else "No beat.", *self.notes])

    @property
    def means(self) -> dict[str, float]:
        """The means of `summary` that are known, by quantity."""
        summary = self.summary
        pairs = zip(summary["quantity"], summary["mean"], strict=True)
        return {name: mean for name, mean in pairs if not np.isnan(mean)}

    def readable_summary(self) -> pd.DataFrame:
        """The known rows of `summary`, in µL and mg for a small heart."""
        known = self.summary.dropna(subset="mean")
        shown = [QUANTITIES[name].shown(self.small) for name in known["quantity"]]
        factors = [each.factor for each in shown]
        return known.assign(
            mean=known["mean"] * factors,
            sd=known["sd"] * factors,
            unit=[each.unit for each in shown],
        )

    def readable(self, table: pd.DataFrame) -> pd.DataFrame:
        """Any other of its tables in those units, and with headings in words."""
        converted = {
            name: table[name] * factor
            for name in filter(QUANTITIES.__contains__, table)
            if (factor := QUANTITIES[name].shown(self.small).factor) != 1
        }
        return table.assign(**converted).rename(
            columns=lambda c: heading(c, self.small)
        )


@dataclasses.dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Measurement(Summarised):
    """Heart function as tables. Columns end in their unit; the unknown is empty.

    Attributes
    ----------
    frames : DataFrame
        A row for each frame: sizes, volumes and strain.
    beats : DataFrame
        A row for each beat, with those left out or of low confidence marked.
    segments : DataFrame
        A row for each beat and segment.
    segment_frames : DataFrame
        A row for each frame and segment: the curves behind `segments`.
    notes : tuple of str
        What is missing or doubtful, and what would mend it.
    settings : MeasureSettings
        The choices that were used.
    division : Segments or None
        Where the segments lie on the track's points.
    unconfirmed : dict of str to str
        Why the scale or the timing was not believed, by the setting that confirms it.
    calipers : DataFrame
        A row for each caliper.
    small : bool
        Whether the heart is a rodent's or as small, so that people read µL and mg.
        The tables keep the units that their columns name.
    line : (2, 2) array or None
        The line that was measured along, if one was.
    """

    frames: pd.DataFrame = dataclasses.field(default_factory=pd.DataFrame)
    beats: pd.DataFrame
    segments: pd.DataFrame = dataclasses.field(default_factory=pd.DataFrame)
    segment_frames: pd.DataFrame = dataclasses.field(default_factory=pd.DataFrame)
    notes: tuple[str, ...]
    settings: MeasureSettings
    division: Segments | None = None
    unconfirmed: Mapping[str, str] = dataclasses.field(default_factory=dict)
    calipers: pd.DataFrame = dataclasses.field(default_factory=pd.DataFrame)
    small: bool = False
    line: np.ndarray | None = None

    @property
    def doubtful(self) -> bool:
        """Whether the means rest on doubtful beats, for want of a reliable one."""
        return not self.averaged["reliable"].all()

    @property
    def averaged(self) -> pd.DataFrame:
        """The rows of `beats` that the means rest on."""
        included = self.beats["included"].to_numpy()
        reliable = included & self.beats["reliable"].to_numpy()
        return self.beats[reliable if reliable.any() else included]

    @property
    def summary(self) -> pd.DataFrame:
        """A row for each quantity of `beats`, over the `averaged` beats.

        Its columns are `quantity` (the column's name), `label`, `mean`, `sd`, `unit`,
        `beats` (how many the mean rests on), `doubtful_beats` (how many of those are
        not reliable) and `method`. Heart rate and output are totals over the time.
        """
        return pd.DataFrame(self.summary_rows(), columns=SUMMARY_COLUMNS)

    def summary_rows(self) -> list[dict[str, Any]]:
        """The rows of `summary`, which are quicker to pick from than the table."""
        kept = self.averaged
        described = [QUANTITIES[name] for name in kept if name in QUANTITIES]
        values = np.ma.masked_invalid(kept[[each.column for each in described]])
        means, sds = values.mean(axis=0), values.std(axis=0, ddof=1)
        minutes = 1 / kept["heart_rate_bpm"].to_numpy()
        for index, each in enumerate(described):
            if each.column.startswith(("heart_rate_", "output_")) and len(kept):
                means[index] = np.ma.average(values[:, index], weights=minutes)
        doubtful = values[~kept["reliable"].to_numpy()].count(axis=0)
        figures = (
            means.filled(np.nan),
            sds.filled(np.nan),
            values.count(axis=0),
            doubtful,
        )
        return [summary_row(*row) for row in zip(described, *figures, strict=True)]

    @property
    def segment_summary(self) -> pd.DataFrame:
        """A row for each segment: its means over the `averaged` beats.

        A segment is `reliable` if it is so in at least half of those `beats`.
        """
        if not len(self.segments.columns):
            return self.segments
        kept = self.segments[self.segments["beat"].isin(self.averaged["beat"])]
        groups = kept.groupby(["segment", "aha", "name"], dropna=False)
        means = groups.mean().drop(columns=["beat", "included"])
        means = means.assign(reliable=means["reliable"] >= 0.5, beats=groups.size())
        return means.reset_index()


def summary_row(
    described: Quantity,
    mean: float,
    sd: float = np.nan,
    beats: int = 0,
    doubtful_beats: int = 0,
) -> dict[str, Any]:
    """One row of a `summary`."""
    column, label, unit, method, _ = described
    cells = column, label, mean, sd, unit, beats, doubtful_beats, method
    return dict(zip(SUMMARY_COLUMNS, cells, strict=True))


def table(
    keys: Mapping[str, Any], values: Values, scaled: bool, **marks: Any
) -> pd.DataFrame:
    """Lay out `values` in their units, between the columns `keys` and `marks`."""
    columns = {
        described.column: np.ravel(array) * described.factor
        for stem, array in values.items()
        if (described := quantity(stem, scaled))
    }
    return pd.DataFrame({**keys, **columns, **marks})


def fall(ed: np.ndarray, es: np.ndarray) -> np.ndarray:
    """The percentage lost from ED to ES."""
    return 100 * (ed - es) / ed


def pumped(model: str, edv: np.ndarray, esv: np.ndarray, rate: np.ndarray) -> Values:
    """All that follows from two volumes and a heart rate."""
    return {
        f"edv_{model}": edv,
        f"esv_{model}": esv,
        f"ef_{model}": fall(edv, esv),
        f"stroke_volume_{model}": edv - esv,
        f"output_{model}": (edv - esv) * rate,
    }
