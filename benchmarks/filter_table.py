"""The TV-AWS paper's Table 1 on CAMUS: tracking accuracy after each filter.

Tracking starts from 11 points on the expert's end-diastolic endocardium, and the
end-systolic frame alone is scored.
"""

import camus
import pandas as pd
from common import parse_arguments
from manual import figure, publish, publish_table

import napari_echowall as ew

SCORES = {
    "hammoude": "Hammoude",
    "average_distance": "Average",
    "hausdorff": "Hausdorff",
    "mssd": "MSSD",
    "mad": "MAD",
}


def study(sequence, preset):
    table = ew.compare_filters(
        ew.Cine(sequence.frames, sequence.spacing).calibrated(
            frame_rate=sequence.frame_rate
        ),
        camus.endocardium(sequence.labels[sequence.ed]),
        {sequence.es: sequence.labels[sequence.es]},
        sequence.ed,
        closed=False,
        preset=preset,
    )
    # Sequences differ far more than filters do, so filters are compared within each.
    ours = table.set_index("filter").loc["tv-aws", "mad"]
    return table.assign(gap=table["mad"] - ours)


def by_filter(data, preset):
    tables = [study(sequence, preset) for sequence in camus.sequences(data)]
    return pd.concat(tables).groupby("filter")


def paper(data):
    filters = by_filter(data, "paper")
    table = filters[list(SCORES)].mean().rename(columns=SCORES)
    table["Gap"] = [
        f"{figure(gaps.mean(), '+.2f')}±{gaps.sem():.2f}" if gaps.any() else ""
        for _, gaps in filters["gap"]
    ]
    table = table.sort_values("MAD").reset_index(names="Filter")
    publish_table("filter-study", table, ".2f")


def default(data):
    mad = by_filter(data, "default")["mad"].mean()
    unfiltered = mad.pop("none")
    publish(
        "filter-study-default",
        f"{unfiltered:.2f} mm unfiltered, and {mad.min():.2f} to {mad.max():.2f} with "
        "any filter",
    )


if __name__ == "__main__":
    parts = {"paper": paper, "default": default}
    arguments = parse_arguments(__doc__, list(parts))
    if arguments.data is None:
        raise SystemExit("Give the data folder with --data or ECHOWALL_DATA.")
    for part in arguments.only:
        parts[part](arguments.data)
