"""Between a loop's frames and pixels and the viewer's slider and camera."""

import itertools
from typing import Any

import numpy as np
from napari.components import ViewerModel
from napari.layers import Layer

from . import loop_layer


def shown_frame(viewer: ViewerModel, loop: Layer) -> int:
    """Return the frame at the time slider, which may lie beyond the loop's ends."""
    if min(loop.ndim, viewer.dims.ndim) < 3:
        return 0
    return int(np.rint(_to_data(viewer, loop, viewer.dims.point)[0]))


def show_frame(viewer: ViewerModel, loop: Layer, frame: int) -> None:
    """Move the time slider to a frame of the loop."""
    if min(loop.ndim, viewer.dims.ndim) > 2:
        viewer.dims.set_point(-3, _to_world(viewer, loop, (frame, 0, 0))[0])


def pixel_at(viewer: ViewerModel, loop: Layer, position: Any) -> np.ndarray:
    """Return a mouse event's position as (row, col) on the loop."""
    return _to_data(viewer, loop, position)[-2:]


def screen_pixels(viewer: ViewerModel, loop: Layer) -> float:
    """Return how many pixels of the screen one of the loop's covers."""
    steps = loop_layer.pixel_steps(loop) / _unit_factors(viewer, loop)
    return float(steps[-2:].mean() * viewer.scene.camera.zoom)


def zoom_to(viewer: ViewerModel, loop: Layer, pixels: np.ndarray, fill: float) -> None:
    """Have (..., 2) pixels of the loop take up the share `fill` of the canvas."""
    flat = pixels.reshape(-1, 2)
    corners = list(itertools.product(*zip(flat.min(0), flat.max(0), strict=True)))
    box = loop_layer.on_frame(np.array(corners), 0, loop)
    world = np.array([_to_world(viewer, loop, corner)[-2:] for corner in box])
    if viewer.dims.displayed == tuple(range(viewer.dims.ndim))[-2:]:
        viewer.scene.camera.center = tuple(world.mean(axis=0))
        viewer.scene.camera.zoom = fill * min(
            viewer.canvas.size / np.ptp(world, axis=0)
        )


def _to_data(viewer: ViewerModel, loop: Layer, position: Any) -> np.ndarray:
    world = np.array(position[-loop.ndim :]) * _unit_factors(viewer, loop)
    return np.array(loop.world_to_data(world))


def _to_world(viewer: ViewerModel, loop: Layer, point: Any) -> np.ndarray:
    return np.array(loop.data_to_world(point)) / _unit_factors(viewer, loop)


def _unit_factors(viewer: ViewerModel, loop: Layer) -> np.ndarray:
    """A layer answers in its own units, which need not be the viewer's."""
    shown = viewer.layers.extent.units
    if shown is None or len(shown) < loop.ndim:
        return np.ones(loop.ndim)
    return loop_layer.unit_factors(shown[-loop.ndim :], loop.units)
