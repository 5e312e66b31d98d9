"""Run the walls' filters over a loop, on the despeckled region that they need."""

from collections.abc import Callable

import numpy as np

from ..cine import Cine
from ..contours import geometry
from ..grid import Grid
from ..settings.spdaf import SpdafSettings
from ..speckle import frame_filter
from ..work import Progress, map_in_order, stage
from .features import MAX_FEATURES
from .kalman import PROFILE_REACH, Seen, WallFilter
from .shape import ShapeModel

# The ventricle's radius in working pixels.
_RADIUS = 40
# How far a wall may wander with no measured motion, in ventricle radii.
_WANDER = 0.4


def follow_strokes(
    cine: Cine,
    base: np.ndarray,
    closed: bool,
    frame: int,
    settings: SpdafSettings,
    preset: str,
    workers: int | None,
    progress: Progress | None,
) -> tuple[np.ndarray, Seen]:
    """Correct predicted (T, W, N, 2) walls with strokes, both ways from `frame`.

    Returns the walls, and what was seen round the endocardium on each frame.
    """
    size = float(geometry.radius(base[frame, 0] * cine.pixel_size))
    margin = size * (PROFILE_REACH + (0 if settings.motion else _WANDER))
    pixel = max(size / _RADIUS, 0.7 * cine.pixel_size.min())
    grid = Grid.around(cine, base.reshape(-1, 2), margin, pixel)
    walls = grid.to_grid(base)
    read = _reader(grid, walls[frame, 0], frame, settings.despeckle, preset)
    models = [
        ShapeModel(wall, frame, closed, settings.control_points, settings.motion)
        for wall in walls.swapaxes(0, 1).copy()
    ]
    shape = (len(cine), settings.normals, MAX_FEATURES)
    seen = Seen(
        np.zeros((*shape[:2], 2, 2), np.float32),
        np.full(shape, np.nan, np.float32),
        np.full(shape, -1, np.int8),
        np.zeros(shape, np.float32),
    )
    key, tissue = read(frame), grid.tissue.astype(np.float32)
    split = 1 - frame / len(cine)
    for frames, part in (
        (range(frame + 1, len(cine)), stage(progress, 0, split)),
        (range(frame - 1, -1, -1), stage(progress, split, 1)),
    ):
        filters = [WallFilter(m, settings, frame, key, tissue) for m in models]
        images = map_in_order(read, frames, workers, part)
        for index, image in zip(frames, images, strict=True):
            inner, *_ = [wall.advance(index, image) for wall in filters]
            inner = inner._replace(gates=grid.to_image(inner.gates))
            for record, value in zip(seen, inner, strict=True):
                record[index] = value
        for number, wall in enumerate(filters):
            walls[wall.frames, number] = wall.contours()
    return grid.to_image(walls), seen


class _GridFrames:
    """A grid's frames as an array that is read on demand."""

    dtype = np.dtype(np.float32)

    def __init__(self, grid: Grid) -> None:
        self.shape, self._grid = (len(grid.cine), *grid.shape), grid

    def __getitem__(self, frame: int) -> np.ndarray:
        return self._grid.read(frame)


def _reader(
    grid: Grid, outline: np.ndarray, frame: int, method: str, preset: str
) -> Callable[[int], np.ndarray]:
    if method == "none":
        return grid.read
    crop = Cine(_GridFrames(grid), region=grid.tissue)
    return frame_filter(crop, method, outline, frame=frame, preset=preset)
