"""Run the walls' filters over a loop."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..cine import Cine
from ..evidence.sampling import worth_a_look
from ..grid import Grid
from ..lazy import LazyFrames
from ..settings.spdaf import SpdafSettings
from ..speckle import frame_filter
from ..work import Progress, both_ways, map_in_batches
from .edges import PROFILE_REACH, Edges, GreyEdges
from .features import MAX_FEATURES
from .kalman import Measurements, WallFilter
from .shape import ShapeModel

# The ventricle's radius in the pixels in which grey edges are sought.
_RADIUS = 32
# How far a wall may wander with no measured motion, in ventricle radii.
_WANDER = 0.4
# Close frames repeat each other's evidence, so measured motion carries the wall between
# searches: these confidences, and the most radii that it may then travel.
_TRAVEL = (0.5, 0.85), (0.06, 0.33)
# Under this share of its greatest departure, the wall is back where it was drawn.
_RETURNED = 0.3
# A sharp border has a stroke on over this share of its normals. Clutter leaves half.
_SHARP = 0.6


class Scene(NamedTuple):
    """A model and its `Edges` for each wall, and what reads a frame for them."""

    models: Sequence[ShapeModel]
    edges: Sequence[Edges]
    read: Callable[[int], Any]


def scene_in_grey(
    cine: Cine,
    models: Sequence[ShapeModel],
    frame: int,
    settings: SpdafSettings,
    preset: str,
) -> Scene:
    """Seek steps or the key frame's profiles, in the region that the walls need."""
    radius = models[0].radius
    margin = radius * (PROFILE_REACH + (0 if settings.motion else _WANDER))
    points = np.concatenate([model.base for model in models]) / cine.pixel_size
    pixel = max(radius / _RADIUS, cine.pixel_size.min())
    grid = Grid.around(cine, points.reshape(-1, 2), margin, pixel)
    read: Callable[[int], np.ndarray] = grid.read
    if settings.despeckle != "none":
        crop = LazyFrames(grid.read, (len(cine), *grid.shape), np.float32)
        read = frame_filter(
            Cine(crop, known_tissue=grid.tissue),
            settings.despeckle,
            grid.to_grid(points[frame]),
            frame=frame,
            preset=preset,
            temporal=False,
        )
    edges = [
        GreyEdges(model, grid, settings.normals, settings.feature_noise)
        for model in models
    ]
    if settings.features != "step":
        key = read(frame)
        for model, own in zip(models, edges, strict=True):
            own.learn(key, model.base[frame])
    return Scene(models, edges, read)


def is_sharp(scene: Scene, frame: int, settings: SpdafSettings) -> bool:
    """Tell whether the border still shows strokes where it has moved furthest."""
    model = scene.models[0]
    furthest = int(model.departure.argmax())
    wall = WallFilter(model, scene.edges[0], settings, frame)
    seen = wall.advance(furthest, scene.read(furthest))
    return bool(seen.probabilities.sum(axis=1).mean() > _SHARP)


def follow_strokes(
    scene: Scene,
    frame: int,
    confidence: float,
    settings: SpdafSettings,
    workers: int | None,
    progress: Progress | None,
) -> tuple[np.ndarray, Measurements]:
    """Correct the scene's walls with strokes, both ways from the key `frame`.

    `confidence` is motion's. Returns the (T, W, N, 2) walls, and the endocardium's
    measurements stacked by frame, on square pixels. A frame that was not searched has
    NaN for its gates.
    """
    inner = scene.models[0]
    walls = np.stack([model.base for model in scene.models], axis=1)
    shape = len(walls), settings.normals, MAX_FEATURES
    record = Measurements(
        np.full((*shape[:2], 2, 2), np.nan, np.float32),
        np.full((*shape, 2), np.nan, np.float32),
        np.full(shape, -1, np.int8),
        np.zeros(shape, np.float32),
    )
    for frames, part in both_ways(frame, len(walls), progress):
        if len(frames) == 1:
            continue
        filters = [
            WallFilter(model, edges, settings, frame)
            for model, edges in zip(scene.models, scene.edges, strict=True)
        ]
        observed = frames[1:].tolist()
        if inner.measured:
            travel = float(np.interp(confidence, *_TRAVEL))
            chosen = frames[worth_a_look(inner.base[frames], travel)][1:]
            away = inner.departure[chosen]
            observed = chosen[away > _RETURNED * away.max()].tolist()
        images = map_in_batches(scene.read, observed, workers, part)
        for index, image in zip(observed, images, strict=True):
            seen, *_ = [wall.advance(index, image) for wall in filters]
            for stack, value in zip(record, seen, strict=True):
                stack[index] = value
        for number, wall in enumerate(filters):
            walls[frames, number] = wall.contours(frames)
    return walls, record
