import numpy as np
import pytest

import napari_echowall as ew
from napari_echowall.core.contours.geometry import project
from napari_echowall.core.simulate import short_axis_loop


@pytest.fixture(scope="session")
def beating():
    return short_axis_loop(
        area_change=0.6, dropout=0.7, breathing=0.06, twist=10, seed=21
    )


@pytest.fixture(scope="session")
def tracked(beating):
    return ew.track_imdp(beating.cine, beating.seed)


@pytest.fixture(scope="session")
def distances():
    """Each wall's mean distance between two tracks, in the second one's unit."""

    def measure(track, truth):
        size = truth.pixel_size
        return np.array(
            [
                np.mean(
                    [
                        project(a * size, b * size, True)[0]
                        for a, b in zip(wall, truth.walls[name], strict=True)
                    ]
                )
                for name, wall in track.walls.items()
            ]
        )

    return measure
