"""A study's tables, with the user's columns in front of ours."""

from typing import Any

import pandas as pd

from .biplane import IDENTITY, Entry, Pair
from .table import own_columns

_COUNTS = ("frames", "beats", "doubtful_beats")


def loop_table(entries: list[Entry], pairs: list[Pair]) -> pd.DataFrame:
    """Return a row for each loop. Both views of a pair carry its biplane values."""
    paired = {entry.files.name: pair for pair in pairs for entry in pair.entries}
    outcomes = [entry.outcome for entry in entries]
    partners = [paired.get(e.files.name, Pair([], {}, {})) for e in entries]
    status = [
        {
            "case": entry.files.name,
            "status": "failed" if entry.outcome.problem else "ok",
            "problem": entry.outcome.problem,
        }
        for entry in entries
    ]
    facts = pd.DataFrame([outcome.facts for outcome in outcomes])
    both = list(zip(outcomes, partners, strict=True))
    ours = [
        pd.DataFrame(status),
        facts.astype({name: "Int64" for name in _COUNTS if name in facts}),
        pd.DataFrame([outcome.means for outcome in outcomes]),
        pd.DataFrame([pair.means for pair in partners]),
        pd.DataFrame([outcome.sds for outcome in outcomes]).add_prefix("sd_"),
        pd.DataFrame([outcome.scores for outcome in outcomes]),
        pd.DataFrame([o.reference | p.reference for o, p in both]).add_prefix(
            "labels_"
        ),
        pd.DataFrame({"remarks": [" ".join(outcome.notes) for outcome in outcomes]}),
    ]
    return _beside([entry.row.typed for entry in entries], pd.concat(ours, axis=1))


def beat_table(entries: list[Entry]) -> pd.DataFrame:
    """Return a row for each beat of each loop."""
    theirs, ours = [], []
    for entry in entries:
        own = {name: entry.row.typed[name] for name in own_columns(entry.row)}
        theirs += [own] * len(entry.outcome.beats)
        ours += [{"case": entry.files.name} | beat for beat in entry.outcome.beats]
    return _beside(theirs, pd.DataFrame(ours).dropna(axis="columns", how="all"))


def pair_table(pairs: list[Pair]) -> pd.DataFrame:
    """Return a row for each pair of apical views."""
    rows = []
    for pair in pairs:
        four, two = pair.entries
        rows.append(
            {key: four.row.cells[key] for key in IDENTITY if key in four.row.cells}
            | {"a4c_case": four.files.name, "a2c_case": two.files.name}
            | pair.means
            | {f"labels_{name}": value for name, value in pair.reference.items()}
        )
    return pd.DataFrame(rows)


def _beside(theirs: list[dict[str, Any]], ours: pd.DataFrame) -> pd.DataFrame:
    """Join the two. Where names clash, the user's column keeps its own."""
    cells = pd.DataFrame(theirs)
    clashes = {name: f"echowall_{name}" for name in ours if name in cells}
    return pd.concat([cells, ours.rename(columns=clashes)], axis=1)
