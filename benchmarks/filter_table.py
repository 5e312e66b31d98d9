"""The TV-AWS paper's Table 1 on CAMUS: tracking accuracy after each filter.

Tracking starts from 11 points on the expert's end-diastolic endocardium, and the
end-systolic frame alone is scored.
"""

import camus
import pandas as pd
from common import parse_arguments, show

import napari_echowall as ew

SCORES = ["hammoude", "average_distance", "hausdorff", "mssd", "mad", "dice"]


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
    return table.assign(gap=table["mad"] - ours, rank=table["mad"].rank())


if __name__ == "__main__":
    arguments = parse_arguments(__doc__, ["paper", "default"])
    if arguments.data is None:
        raise SystemExit("Give the data folder with --data or ECHOWALL_DATA.")
    for preset in arguments.only:
        tables = [study(each, preset) for each in camus.sequences(arguments.data)]
        filters = pd.concat(tables).groupby("filter", sort=False)
        means = filters[[*SCORES, "rank", "gap"]].mean()
        show(
            f"Preset {preset}: means of {len(tables)} sequences, in mm; "
            "gap is MAD less TV-AWS's",
            means.assign(gap_se=filters["gap"].sem()).reset_index(),
        )
