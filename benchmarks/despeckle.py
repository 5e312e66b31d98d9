"""TV-AWS beside scikit-image and srad: accuracy, speed and memory.

The peers get their best settings, found by search against the truth. TV-AWS gets the
pixels and nothing else.
"""

import itertools
import tempfile
import tracemalloc
from functools import cache
from pathlib import Path

import camus
import despeckle_phantoms as phantoms
import numpy as np
from common import parse_arguments, timed
from despeckle_peers import PEERS, TV, Tuning, box_cox, chambolle
from despeckle_phantoms import SPECKLES, decibels, error
from manual import figure, publish, publish_table
from matplotlib.image import imsave

import napari_echowall as ew
from napari_echowall.core.settings.despeckle import METHODS
from napari_echowall.core.speckle import frame_filter

SEED = 11
SCENES = phantoms.scenes()
SLACK = 1.05  # In a race, the peer may stop this far above its least error.


@cache
def still(scene, speckle):
    return phantoms.speckle(SCENES[scene][np.newaxis], SPECKLES[speckle], SEED)[0]


@cache
def tuning(peer, scene, speckle):
    return Tuning(peer, still(scene, speckle), SCENES[scene])


def ours(pixels, **settings):
    return ew.despeckle(pixels, workers=1, **settings).frames


def our_error(scene, speckle, **settings):
    return error(ours(still(scene, speckle), **settings)[0], SCENES[scene])


def pair(values, style=".2f"):
    return "/".join(figure(float(value), style) for value in values)


def quickest_tv(scene, speckle):
    """The peer's first settings to match TV-AWS, or to come near its own best."""
    peer = tuning(TV, scene, speckle)
    return peer.quickest(max(our_error(scene, speckle), SLACK * peer.error(peer.best)))


def race(loop, settings):
    """Milliseconds for the peer on the sector's box, for a still, and for a frame."""
    weight, iterations, root = settings
    middle = loop[len(loop) // 2]
    amplitude = phantoms.expand(middle) if loop.dtype == np.uint8 else middle
    image = box_cox(amplitude[ew.Cine(middle).tissue_box], root)
    seconds = (
        timed(lambda: chambolle(image, weight, iterations), 5)[1],
        timed(lambda: ours(middle), 15)[1],
        timed(lambda: ours(loop))[1] / len(loop),
    )
    return 1e3 * np.array(seconds)


def real_loops(data):
    paths = [*data.glob("apical/*"), *data.glob("short_axis/*.*")]
    return [path for path in paths if path.suffix != ".json" and "_gt" not in path.name]


def beside_tv(data):
    rows, ratios = [], {}
    for scene, truth in SCENES.items():
        theirs, mine, compressed, iterations = [], [], [], []
        for speckle in SPECKLES:
            peer = tuning(TV, scene, speckle)
            theirs.append(peer.error(peer.best))
            iterations.append(peer.best[1])
            mine.append(our_error(scene, speckle))
            grey = ours(phantoms.compress(still(scene, speckle)))[0]
            compressed.append(error(phantoms.expand(grey), truth))
        ratios[scene] = np.divide(mine, theirs)
        rows.append(
            {
                "Scene": scene.capitalize(),
                "Chambolle's TV": pair(theirs),
                "Its iterations": pair(iterations, ".0f"),
                "TV-AWS": pair(mine),
                "From 8-bit log data": pair(compressed),
                "Ratio": pair(ratios[scene]),
            }
        )
    publish_table("despeckle-error", rows)
    if not data:
        return
    textured, others = ratios.pop("textured"), np.ravel(list(ratios.values()))
    gain = speed(data)
    publish(
        "headline-despeckling",
        f"{textured.min():.2f} to {textured.max():.2f} of the error on tissue-like "
        f"texture, {others.min():.2f} to {others.max():.2f} on flat regions|"
        f"scikit-image's TV at its best settings, which takes {gain:.0f} times as "
        "long on a real still",
    )


def speed(data):
    """Publish the races, and return the lesser lead on real stills."""
    races = {}
    for scene, speckle in itertools.product(("flat", "textured"), SPECKLES):
        loop = phantoms.speckle(np.array([SCENES[scene]] * 16), SPECKLES[speckle], SEED)
        settings = quickest_tv(scene, speckle)
        races[f"{scene.capitalize()}, {speckle}"] = settings, [race(loop, settings)]
    # Real loops have no truth, so the peer keeps the settings of the likest phantom.
    settings = quickest_tv("textured", "correlated")
    real = {
        "CAMUS sequences": [each.frames for each in camus.sequences(data)],
        "other real loops": [
            np.asarray(ew.read_cine(path).frames[:16]) for path in real_loops(data)
        ],
    }
    for name, loops in real.items():
        times = [race(loop, settings) for loop in loops]
        races[f"{len(loops)} {name}"] = settings, times
    rows = []
    for name, (settings, times) in races.items():
        peer, alone, looped = np.mean(times, axis=0).tolist()
        rows.append(
            {
                "Data": name,
                "TV's iterations": settings[1],
                "TV": peer,
                "A still": alone,
                "Times as fast": peer / alone,
                "In a loop": looped,
            }
        )
    publish_table("despeckle-speed", rows)
    return min(row["Times as fast"] for row in rows[-len(real) :])


def peers():
    def result(name, *case):
        if name == "TV-AWS":
            return ours(still(*case))[0]
        peer = tuning(name, *case)
        print(name, case, peer.best, flush=True)
        return peer.run(peer.best)

    rows = []
    for name in "TV-AWS", *PEERS:
        results = {
            scene: [result(name, scene, speckle) for speckle in SPECKLES]
            for scene in ("flat", "textured")
        }
        row = {"Filter": name}
        for scene, images in results.items():
            errors = pair(error(image, SCENES[scene]) for image in images)
            row[scene.capitalize()] = "above" if name in ("TV-AWS", TV) else errors
        row["Edge, pixels"] = pair(map(phantoms.edge_width, results["flat"]), ".1f")
        row["Lesion"] = pair(map(phantoms.contrast_to_noise, results["flat"]), ".1f")
        rows.append(row)
    publish_table("despeckle-peers", rows)


def variants():
    choices = [("method", method) for method in METHODS] + [
        ("preset", "paper"),
        ("weight", "global"),
        ("window_rule", "histogram"),
        ("window_rule", "pixel"),
        ("window_shape", "flat-top"),
    ]
    rows = [
        {
            "Setting": f'`{name}="{value}"`',
            "Mean error": pair(
                np.mean([our_error(each, speckle, **{name: value}) for each in SCENES])
                for speckle in SPECKLES
            ),
        }
        for name, value in choices
    ]
    publish_table("despeckle-settings", rows)


def motion():
    truth = np.array([phantoms.ring(shrink=4 * frame) for frame in range(5)])
    swept = truth[1] != truth[3]
    unmoved = phantoms.distance_from(phantoms.CENTRE) > phantoms.OUTER + 20

    def scores(result):
        miss = decibels(result[2] / truth[2])
        wall = np.sqrt(np.mean((miss - np.median(miss))[swept] ** 2))
        return miss.std(), wall, decibels(result[2] / result[1])[unmoved].std()

    rows = []
    for persistence in 0.0, 0.9:
        loops = [
            phantoms.speckle(truth, spread, SEED, persistence)
            for spread in SPECKLES.values()
        ]
        for temporal in False, True:
            found = [scores(ours(loop, temporal=temporal)) for loop in loops]
            whole, wall, flicker = map(pair, np.transpose(found))
            rows.append(
                {
                    "Persistence": f"{persistence:g}",
                    "`temporal`": "on" if temporal else "off",
                    "Error": whole,
                    "Where swept": wall,
                    "Flicker": flicker,
                }
            )
    publish_table("despeckle-motion", rows)


def memory():
    beat = phantoms.compress(np.array([still(each, "correlated") for each in SCENES]))
    ours(beat)
    peaks = []
    for count in 32, 320:
        loop = np.resize(beat, (count, *phantoms.SHAPE))
        tracemalloc.start()
        ours(loop)
        extra = tracemalloc.get_traced_memory()[1] - loop.nbytes
        tracemalloc.stop()
        peaks.append(f"{extra / 1e6:.0f} MB for {count} frames")
    publish("despeckle-memory", " and ".join(peaks))


def pictures(data):
    """Write each real loop's middle frame, before and after, to a new folder."""
    if not data:
        return
    folder = Path(tempfile.mkdtemp(prefix="despeckled-"))
    for path in *data.glob("camus/*/*sequence.nii.gz"), *real_loops(data):
        cine = ew.read_cine(path)
        frame = len(cine) // 2
        both = np.hstack([cine.read(frame), frame_filter(cine)(frame)])
        imsave(folder / f"{path.name.split('.')[0]}.png", both, cmap="gray")
    print(f"\nBefore-and-after pictures are in {folder}")


if __name__ == "__main__":
    parts = {
        "tv": lambda: beside_tv(arguments.data),
        "peers": peers,
        "variants": variants,
        "motion": motion,
        "memory": memory,
        "pictures": lambda: pictures(arguments.data),
    }
    arguments = parse_arguments(__doc__, list(parts))
    for part in arguments.only:
        parts[part]()
