"""Write the sample loops, labels and points: ``python sample_data/make.py``."""

from pathlib import Path

import pandas as pd

from napari_echowall import io
from napari_echowall.core.simulate import sample
from napari_echowall.io.writers import Volume, write_tiff

FOLDER = Path(__file__).parent


def write_sample(name):
    simulation = sample(name)
    cine = simulation.cine
    volume = Volume(iter(cine.frames), cine.frames.shape, cine.frames.dtype, cine)
    write_tiff(FOLDER / f"{name}.tif", volume, compression="zlib")
    io.save_labels(simulation.truth, FOLDER / f"{name}_labels.tif", overwrite=True)
    return simulation


def write_points(points, name):
    table = pd.DataFrame(points, columns=["row", "col"]).round(1).assign(frame=0)
    table.to_csv(FOLDER / name, index=False)


if __name__ == "__main__":
    write_points([write_sample("short_axis").seed], "short_axis_seed.csv")
    write_points(write_sample("apical").points, "apical_points.csv")
