"""Compilation in the background, so that the first click does not wait for it."""

import threading
from collections.abc import Callable
from functools import cache

import numpy as np
from napari.layers import Shapes

import napari_echowall as ew

_WARM = threading.Event()


@cache
def compile_shapes() -> None:
    """Have napari compile for its Shapes layer, which would stall the GUI thread."""
    dented = np.array([[0, 0, 0], [0, 9, 0], [0, 4, 4], [0, 9, 9], [0, 0, 9]], float)
    Shapes([(dented, "polygon"), (dented, "path")]).get_value((0, 2, 2))


def warm_up(progress: Callable[[float], None]) -> None:
    """Run each kernel of a usual job once, on a small phantom."""
    if _WARM.is_set():
        return
    _WARM.set()
    from ...core.simulate import paper_phantom

    phantom = paper_phantom()
    grey = np.sqrt(phantom.cine.read(0) / phantom.cine.read(0).max()) * 255
    cine = ew.Cine(np.array([np.roll(grey, n, 0) for n in range(3)], np.uint8))
    track = ew.track_spdaf(
        cine, phantom.points, closed=True, epi_points="auto", progress=progress
    )
    ew.correct(track, cine, 1, endo=phantom.points).to_labels(1)
    compile_shapes()
    ew.track_imdp(cine, phantom.seed, progress=progress)
