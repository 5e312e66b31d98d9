"""TV-AWS beside scikit-image and srad on phantoms: accuracy, speed and memory.

The peers get the true log image and their best parameters, found by search against
the truth. TV-AWS gets the pixels and nothing else.
"""

import itertools
import tempfile
import time
import tracemalloc
import warnings
from pathlib import Path

import camus
import despeckle_phantoms as phantoms
import numpy as np
import pandas as pd
from common import parse_arguments, show, timed
from despeckle_phantoms import SPECKLES, decibels, error
from matplotlib.image import imsave
from skimage.restoration import denoise_nl_means, denoise_tv_chambolle
from srad import SRAD

import napari_echowall as ew
from napari_echowall.core.speckle import frame_filter

SEED = 11
TV_WEIGHTS = 0.5 * 2 ** (np.arange(17) / 4)


def chambolle(amplitude, weight):
    return np.exp(denoise_tv_chambolle(np.log(amplitude), weight=weight))


def non_local_means(amplitude, cut_off):
    return np.exp(denoise_nl_means(np.log(amplitude), 7, 11, cut_off))


def srad(amplitude, decay):
    """The package returns 8 bits, so it is given amplitudes that fill them."""
    gain = 255 / np.percentile(amplitude, 99)
    with warnings.catch_warnings(action="ignore"):
        return SRAD(amplitude * gain, 150, 0.5, decay).clip(1) / gain


PEERS = {
    "TV (Chambolle)": (chambolle, TV_WEIGHTS),
    "non-local means": (non_local_means, 0.2 * 2 ** (np.arange(9) / 3)),
    "srad": (srad, 0.005 * 2.0 ** np.arange(7)),
}


def tuned(peer, amplitude, truth):
    """Walk downhill from the middle of a peer's parameters; return the best one."""
    function, values = PEERS[peer]
    errors, best = {}, len(values) // 2
    while True:
        for index in {best, max(best - 1, 0), min(best + 1, len(values) - 1)}:
            if index not in errors:
                errors[index] = error(function(amplitude, values[index]), truth)
        if (found := min(errors, key=errors.get)) == best:
            return values[best]
        best = found


def stills(kinds=("linear", "log")):
    """Yield each case's names, truth, pixels, and map from pixels to amplitude."""
    for (scene, truth), name in itertools.product(phantoms.scenes().items(), SPECKLES):
        linear = phantoms.speckle(truth[np.newaxis], SPECKLES[name], SEED)[0]
        for kind in kinds:
            case = {"scene": scene, "speckle": name, "data": kind}
            if kind == "linear":
                yield case, truth, linear, np.asarray
            else:
                yield case, truth, phantoms.compress(linear), phantoms.expand


def ours(pixels, **settings):
    return ew.despeckle(pixels, workers=1, **settings).frames


def accuracy():
    rows = []
    for case, truth, pixels, to_amplitude in stills():
        amplitude = to_amplitude(pixels)
        weight = tuned("TV (Chambolle)", amplitude, truth)
        theirs = error(chambolle(amplitude, weight), truth)
        mine = error(to_amplitude(ours(pixels)[0]), truth)
        rows.append({**case, "TV": theirs, "TV-AWS": mine, "ratio": mine / theirs})
    show("Error in dB: TV (Chambolle) at its best weight, TV-AWS untuned", rows)


def peers():
    rows = []
    for case, truth, pixels, _ in stills(["linear"]):
        if case["scene"] != "flat":
            continue
        results = {"none": pixels, "TV-AWS": ours(pixels)[0]}
        for peer, (function, _) in PEERS.items():
            results[peer] = function(pixels, tuned(peer, pixels, truth))
        rows += [
            {
                "speckle": case["speckle"],
                "filter": name,
                "error dB": error(result, truth),
                "edge px": phantoms.edge_width(result),
                "lesion CNR": phantoms.contrast_to_noise(result),
            }
            for name, result in results.items()
        ]
    show("The flat scene, peers at their best parameters", rows)


def variants():
    methods = "tv-aws", "median", "l2", "tv", "benford", "sbf"
    choices = [{"method": method} for method in methods] + [
        {"preset": "paper"},
        {"weight": "global"},
        {"window_rule": "histogram"},
        {"window_rule": "pixel"},
        {"window_shape": "flat-top"},
    ]
    rows = [
        {
            "settings": str(settings),
            **case,
            "dB": error(ours(pixels, **settings)[0], truth),
        }
        for case, truth, pixels, _ in stills(["linear"])
        for settings in choices
    ]
    table = pd.DataFrame(rows).pivot_table("dB", "settings", "speckle", sort=False)
    show("Error in dB of each setting, mean of the scenes", table.reset_index())


def motion():
    rows = []
    for name, persistence, speed in itertools.product(SPECKLES, (0.0, 0.9), (1, 4)):
        truth = np.array([phantoms.ring(shrink=speed * frame) for frame in range(5)])
        loop = phantoms.speckle(truth, SPECKLES[name], SEED, persistence)
        swept = truth[1] != truth[3]
        still = phantoms.distance_from(phantoms.CENTRE) > phantoms.OUTER + 20
        row = {"speckle": name, "persistence": persistence, "px a frame": speed}
        for temporal, label in (False, "alone"), (True, "pooled"):
            result = ours(loop, temporal=temporal)
            miss = decibels(result[2] / truth[2])
            row[f"error {label}"] = miss.std()
            row[f"wall {label}"] = np.sqrt(
                np.mean((miss - np.median(miss))[swept] ** 2)
            )
            row[f"flicker {label}"] = decibels(result[2] / result[1])[still].std()
        rows.append(row)
    show("A moving wall, each frame alone and pooled with its neighbours (dB)", rows)


def speed(data):
    rows, truth = [], phantoms.scenes()["flat"]
    for name, spread in SPECKLES.items():
        loop = phantoms.speckle(np.array([truth] * 16), spread, SEED)
        weight = tuned("TV (Chambolle)", loop[0], truth)
        rows.append(race(name, loop, np.log(loop[0]), weight))
    if data:
        # No truth here: the peer keeps the weight that suits correlated speckle.
        frames = next(camus.sequences(data)).frames
        rows.append(race("CAMUS", frames, np.log(phantoms.expand(frames[0])), weight))
    show("Milliseconds a frame on one thread, and times faster than TV", rows)


def race(name, loop, log_image, weight):
    ours(loop[:2])
    peer = timed(lambda: denoise_tv_chambolle(log_image, weight=weight), 7)[1]
    still = timed(lambda: ours(loop[0]), 7)[1]
    frame = timed(lambda: ours(loop))[1] / len(loop)
    return {
        "data": name,
        "TV": 1e3 * peer,
        "still": 1e3 * still,
        "in a loop": 1e3 * frame,
        "still x": peer / still,
        "loop x": peer / frame,
    }


def scaling():
    truth = np.array([phantoms.scenes()["flat"]] * 8)
    beat = phantoms.compress(phantoms.speckle(truth, SPECKLES["correlated"], SEED))
    loop = np.tile(beat, (8, 1, 1))
    one, two = (
        timed(lambda n=n: ew.despeckle(loop, workers=n), clock=time.perf_counter)[1]
        for n in (1, 2)
    )
    show("Two threads on 64 frames", [{"1 (s)": one, "2 (s)": two, "x": one / two}])
    rows = []
    for beats in 4, 40:
        loop = np.tile(beat, (beats, 1, 1))
        tracemalloc.start()
        ours(loop)
        extra = tracemalloc.get_traced_memory()[1] - loop.nbytes
        tracemalloc.stop()
        rows.append({"frames": len(loop), "MB": extra / 1e6})
    show("Peak memory beyond input and output", rows)


def pictures(data):
    """Write each real loop's middle frame, before and after, to a new folder."""
    if not data:
        return
    folder = Path(tempfile.mkdtemp(prefix="despeckled-"))
    paths = [*data.glob("camus/*/*sequence.nii.gz"), *data.glob("apical/*")]
    paths += data.glob("short_axis/*.*")
    for path in paths:
        if path.suffix != ".json" and "_gt" not in path.name:
            cine = ew.read_cine(path)
            frame = len(cine) // 2
            pair = np.hstack([cine.read(frame), frame_filter(cine)(frame)])
            imsave(folder / f"{path.name.split('.')[0]}.png", pair, cmap="gray")
    print(f"\nBefore-and-after pictures are in {folder}")


if __name__ == "__main__":
    parts = {
        "accuracy": accuracy,
        "peers": peers,
        "variants": variants,
        "motion": motion,
        "speed": lambda: speed(arguments.data),
        "scaling": scaling,
        "pictures": lambda: pictures(arguments.data),
    }
    arguments = parse_arguments(__doc__, list(parts))
    for part in arguments.only:
        parts[part]()
