"""The paper's estimate: frame after frame, on scan-lines fixed at the click."""

from functools import partial

import numpy as np
from scipy import ndimage

from ..cine import Cine
from ..contours.raster import sample
from ..settings.imdp import ImdpSettings
from ..work import Progress
from .artefacts import find_artefacts
from .programme import Cost, refine
from .rayleigh import Zones
from .scanlines import directions

# The paper's constants, in its unit of length and for its 32 scan-lines.
_UNIT_MM = 0.27
_LINE_LENGTH = 150
_THINNEST, _THICKEST = 10, 100
_STIFFNESS = np.array([100, 500]) / 32**2
_REPEATED_FRAMES = 10
_LEVELS = [(step, *reach) for step in (4, 2, 1) for reach in ((5, 0), (0, 5))]


def estimate_recursively(
    cine: Cine, seed: np.ndarray, frame: int, settings: ImdpSettings, progress: Progress
) -> np.ndarray:
    """Return (T, 2, M, 2) walls by the recursive criterion of equation 23."""
    unit = 1.0 if cine.spacing is None else _UNIT_MM
    steps = directions(settings.scan_lines) * unit / cine.pixel_size
    points = seed + steps[:, np.newaxis] * (np.arange(_LINE_LENGTH) + 0.5)[:, None]
    seen = cine.is_tissue(points)
    order = (frame + np.arange(len(cine))) % len(cine)
    if len(cine) > 1:
        order = np.concatenate([order, order[:_REPEATED_FRAMES]])
    radii = np.empty((len(cine), 2, settings.scan_lines))
    walls = None
    for done, index in enumerate(order.tolist(), start=1):
        amplitude = sample(cine.read(index), np.rint(points))
        radii[index] = walls = _estimate_frame(amplitude, seen, walls, settings)
        progress(done / len(order))
    return seed + radii[..., np.newaxis] * steps


def _estimate_frame(
    amplitude: np.ndarray,
    seen: np.ndarray,
    previous: np.ndarray | None,
    settings: ImdpSettings,
) -> np.ndarray:
    """Estimate reflectivities and walls in turn (equations 24 and 25)."""
    zones = Zones.of(amplitude, seen)
    walls = previous
    if walls is None:
        walls = zones.most_likely(_THINNEST, _THICKEST)
    if settings.remove_artefacts:
        blood = float(np.median(zones.reflectivities(walls)[:, 0]))
        # An artefact draws the wall in, so the lines that reach farther are believed.
        span = settings.scan_lines // 2
        reach = ndimage.percentile_filter(walls[0], 75, span, mode="wrap")
        artefact = find_artefacts(amplitude, blood, reach)
        zones = Zones.of(np.where(artefact, 2**0.5 * blood, amplitude), seen)

    frame_variance = (settings.frame_step / _UNIT_MM) ** 2

    def cost(image: Cost, endo: np.ndarray, epi: np.ndarray) -> np.ndarray:
        allowed = (epi - endo > _THINNEST) & (epi - endo < _THICKEST)
        allowed &= (endo > 0) & (epi < _LINE_LENGTH)
        prior = settings.outward_push / np.maximum(endo, 1)  # Equation 16.
        if previous is not None:
            before = previous[..., np.newaxis, np.newaxis]
            moved = (endo - before[0]) ** 2 + (epi - before[1]) ** 2
            prior = prior + moved / (2 * frame_variance)  # Equation 20.
        return np.where(allowed, image(endo, epi) + prior, np.inf)  # Equation 13.

    # Equations 14 and 15. Steps shrink as lines are added, while the data grow.
    stiffness = _STIFFNESS * (settings.scan_lines / 32) ** 2
    stiffness *= (settings.endo_smoothness, settings.epi_smoothness)
    for _ in range(settings.iterations):
        image = zones.cost(zones.reflectivities(walls))
        last, walls = walls, refine(partial(cost, image), walls, stiffness, _LEVELS)
        if np.array_equal(walls, last):
            break
    return walls
