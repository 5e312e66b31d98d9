"""The paper's estimate: frame after frame, on scan-lines that stand still."""

import dataclasses
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ..cine import Cine
from ..contours.geometry import centroid, radius
from ..contours.raster import sample
from ..settings.imdp import ImdpSettings
from ..speckle.compression import Compression
from ..track import UNSEEN
from ..work import Progress
from .artefacts import find_artefacts
from .programme import Cost, refine, scaled_stiffness
from .rayleigh import Zones, rate_contrast
from .scanlines import directions, to_polar

# The paper's constants, in its unit of length and for its 32 scan-lines.
_UNIT_MM = 0.27
_LONGEST_LINE = 150
_THINNEST, _THICKEST = 10, 100
_STIFFNESS = np.array([100, 500]) / 32**2
_REPEATED_FRAMES = 10
_COARSE, _FINE = [(4, 5, 0), (4, 0, 5)], [(2, 5, 0), (2, 0, 5), (1, 5, 0), (1, 0, 5)]
_CANNY_WIDTH = 20
# They describe an adult, whose mid-wall radius is about this many units (20 mm).
# Every ventricle is sampled as if it had that size. In a smaller one the outward
# term, which falls with the square of the radius, would outweigh a faint wall.
_MID_WALL = 75
# A line ends this far past the epicardium. Any longer, and its three zones become
# the heart, the bright pericardium and what lies behind.
_BEYOND = 25
# The paper's linear receiver saturates at about this many times the muscle's median
# amplitude (its figure 2). Decompressed echoes must too, or the brightest rule.
_SATURATION = 3.7


@dataclasses.dataclass(frozen=True, eq=False)
class RadialLines:
    """M scan-lines from an `origin`, with (M, 2) `steps` of one unit, in pixels."""

    origin: np.ndarray
    steps: np.ndarray

    @classmethod
    def across(cls, walls: np.ndarray, size: np.ndarray, count: int) -> "RadialLines":
        """Lay lines over (2, N, 2) walls on pixels of a (2,) `size`."""
        unit = radius(walls * size).mean() / _MID_WALL
        return cls(centroid(walls[0]), directions(count) * unit / size)

    def points(self, positions: np.ndarray) -> np.ndarray:
        """Return the image points at (..., M) positions along the lines."""
        return self.origin + positions[..., np.newaxis] * self.steps

    @property
    def samples(self) -> np.ndarray:
        """The (M, K, 2) middles of every line's samples."""
        return self.points(np.arange(_LONGEST_LINE)[:, np.newaxis] + 0.5).swapaxes(0, 1)

    def crossings(self, wall: np.ndarray, size: np.ndarray) -> np.ndarray:
        """Return the (M,) positions at which the lines cross an (N, 2) wall."""
        angle, unit = to_polar(self.steps * size, np.zeros(2))
        known = to_polar(wall * size, self.origin * size)
        return np.interp(angle, *known, period=2 * np.pi) / unit


class LineEstimate(NamedTuple):
    """What the model made of M scan-lines; a loop has a leading axis of frames."""

    walls: np.ndarray
    """(2, M) positions."""
    reflectivities: np.ndarray
    """(M, 3) sigma of blood, muscle and what lies beyond."""
    artefacts: np.ndarray
    """(M, K) whether each sample was replaced by blood."""
    lengths: np.ndarray
    """(M,) how many samples of each line were read."""


def estimate_recursively(
    cine: Cine,
    compression: Compression,
    lines: RadialLines,
    frame: int,
    crude: np.ndarray,
    settings: ImdpSettings,
    progress: Progress,
) -> LineEstimate:
    """Estimate every frame by equation 23, from (2, N, 2) `crude` walls on one."""
    # Interpolating would lower the speckle's power.
    pixels = np.rint(lines.samples)
    seen = cine.is_tissue(pixels)
    order = (frame + np.arange(len(cine))) % len(cine)
    if len(cine) > 1:
        order = np.concatenate([order, order[:_REPEATED_FRAMES]])
    start = np.stack([lines.crossings(wall, cine.pixel_size) for wall in crude])
    estimates: dict[int, LineEstimate] = {}
    previous, ceiling = None, np.inf
    for done, index in enumerate(order.tolist(), start=1):
        amplitude = compression.undo(sample(cine.read(index), pixels))
        if previous is None and not compression.linear:
            muscle = seen & _within(start[1]) & ~_within(start[0])
            ceiling = (
                _SATURATION * np.median(amplitude[muscle]) if muscle.any() else np.inf
            )
        amplitude = np.minimum(amplitude, ceiling)
        if previous is None:
            start = _most_likely(
                Zones.of(amplitude, seen & _within(start[1] + _BEYOND)), start
            )
        estimates[index] = _estimate_frame(amplitude, seen, start, previous, settings)
        start = previous = estimates[index].walls
        progress(done / len(order))
    in_order = (estimates[index] for index in range(len(cine)))
    return LineEstimate(*map(np.stack, zip(*in_order, strict=True)))


def rate_lines(cine: Cine, lines: RadialLines, found: LineEstimate) -> np.ndarray:
    """Return the (T, M) confidence in a loop's endocardium."""
    endo, epi = found.walls.swapaxes(0, 1)
    # Walls that only equation 13 holds apart have both gone to one edge.
    placed = (epi - endo > _THINNEST + 2) & cine.is_tissue(lines.points(endo))
    return rate_contrast(np.log(found.reflectivities)) * np.where(placed, 1, UNSEEN)


def _within(positions: np.ndarray) -> np.ndarray:
    """Mark the (M, K) samples that lie before a position on each line."""
    return np.arange(_LONGEST_LINE) < positions[:, np.newaxis]


def _allowed(endo: np.ndarray, epi: np.ndarray) -> np.ndarray:
    """Equation 13, and the ends of the lines."""
    thickness = epi - endo
    fits = (endo > 0) & (epi < _LONGEST_LINE)
    return fits & (thickness > _THINNEST) & (thickness < _THICKEST)


def _most_likely(zones: Zones, crude: np.ndarray) -> np.ndarray:
    """The paper's ML start: each line's best walls for the crude ones' sigma."""
    endo = np.rint(crude[0]).clip(1, _LONGEST_LINE - _THINNEST - 2)
    epi = np.rint(crude[1]).clip(endo + _THINNEST + 1, endo + _THICKEST - 1)
    walls = np.stack([endo, epi.clip(max=_LONGEST_LINE - 1)])
    inner, outer = walls[..., np.newaxis] + np.arange(-_CANNY_WIDTH, _CANNY_WIDTH + 1)
    pairs = inner[:, :, np.newaxis], outer[:, np.newaxis]
    image = zones.cost(zones.reflectivities(walls))
    table = np.where(_allowed(*pairs), image(*pairs), np.inf)
    best = np.unravel_index(
        table.reshape(len(table), -1).argmin(axis=1), table.shape[1:]
    )
    return walls + np.array(best) - _CANNY_WIDTH


def _estimate_frame(
    amplitude: np.ndarray,
    seen: np.ndarray,
    walls: np.ndarray,
    previous: np.ndarray | None,
    settings: ImdpSettings,
) -> LineEstimate:
    """Estimate reflectivities and walls in turn (equations 24 and 25)."""
    used = _within(walls[1] + _BEYOND)
    seen = seen & used
    zones = Zones.of(amplitude, seen)
    artefact = np.zeros(amplitude.shape, bool)
    if settings.remove_artefacts:
        blood = float(np.median(zones.reflectivities(walls)[:, 0]))
        # An artefact draws the wall in, so the lines that reach farther are believed.
        span = settings.scan_lines // 2
        reach = ndimage.percentile_filter(walls[0], 75, span, mode="wrap")
        artefact = find_artefacts(amplitude, blood, reach) & seen
        zones = Zones.of(np.where(artefact, 2**0.5 * blood, amplitude), seen)

    frame_variance = (settings.frame_step / _UNIT_MM) ** 2

    def cost(image: Cost, push: float, endo: np.ndarray, epi: np.ndarray) -> np.ndarray:
        prior = push / np.maximum(endo, 1)  # Equation 16.
        if previous is not None:
            before = previous[..., np.newaxis, np.newaxis]
            moved = (endo - before[0]) ** 2 + (epi - before[1]) ** 2
            prior = prior + moved / (2 * frame_variance)  # Equation 20.
        return np.where(_allowed(endo, epi), image(endo, epi) + prior, np.inf)

    stiffness = scaled_stiffness(_STIFFNESS, settings)
    for _ in range(settings.iterations):
        image = zones.cost(zones.reflectivities(walls))
        last = walls
        # The outward term is there to carry the wall past artefacts, which the
        # coarse grid does. On the fine ones it would only displace a faint wall.
        for levels, push in (_COARSE, settings.outward_push), (_FINE, 0):
            walls = refine(partial(cost, image, push), walls, stiffness, levels)
        if np.array_equal(walls, last):
            break
    return LineEstimate(walls, zones.reflectivities(walls), artefact, used.sum(axis=1))
