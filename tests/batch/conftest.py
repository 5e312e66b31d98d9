import numpy as np
import pandas as pd
import pytest

from napari_echowall import io
from napari_echowall.batch import run_study
from napari_echowall.core.simulate import apical_loop


@pytest.fixture(scope="session")
def hearts():
    """Two small apical loops of one heartbeat."""
    return [
        apical_loop(shape=(96, 128), frame_count=14, area_change=change, seed=seed)
        for seed, change in enumerate([0.4, 0.3])
    ]


class Folder:
    """Loops a and b with their labels and points, and a study's table and results."""

    def __init__(self, path, hearts):
        self.path, self.table, self.out = path, path / "study.csv", path / "results"
        for name, heart in zip("ab", hearts, strict=True):
            io.save_cine(heart.cine, path / f"{name}.tif")
            io.save_labels(heart.truth, path / f"{name}_labels.tif")
            points = path / f"{name}.csv"
            np.savetxt(points, heart.points, "%.2f", ",", header="row,col", comments="")

    def write(self, *lines):
        self.table.write_text("\n".join(lines), encoding="utf-8")

    def run(self, *lines, **options):
        if lines:
            self.write(*lines)
        return run_study(self.table, self.out, **{"workers": 1, **options})

    def read(self, name="results.csv"):
        return pd.read_csv(self.out / name)


@pytest.fixture
def folder(tmp_path, hearts):
    return Folder(tmp_path, hearts)
