"""The crude first walls round a click, which also tell the ventricle's size.

The paper takes the strongest responses of a Canny filter on each scan-line. Here no
size is known, so the filter widens with the radius, and the dynamic programme joins
its responses into a ring. Brightness is log amplitude, in nepers.
"""

from typing import NamedTuple

import numpy as np

from ..cine import Cine
from ..contours.geometry import centroid, radius
from ..errors import EchowallError
from ..speckle.compression import Compression
from ..speckle.texture import Texture
from .clicks import SeedAndPins, seed_on_wall
from .logpolar import STEP, WEDGES, LogPolar
from .programme import cheapest_ring
from .scanlines import look_up, to_polar

# So many frames are tried, from a span that holds a beat at any usual rate.
_FRAMES, _SPAN = 8, 128
# The wedges move to the ring's centre, until that moves by under this many radii.
_SETTLED, _MOST_ROUNDS = 0.03, 10
_SMALLEST_PIXELS = 5
# In log radius: half the width of each wall's edge filter, and how far a ring is
# sought from each trial circle.
_ENDO_WIDTH, _EPI_WIDTH, _REACH = 0.4, 0.15, 0.4
# The price of a squared step in log radius, between wedges or from a pin.
_STIFFNESS = 40.0
# The epicardial radius over the endocardial one, from a dilated to an empty ventricle.
_RATIOS = np.log([1.25, 2.2])
# A fall may be the pericardium's back or a shadow, so it counts for less than a rise.
_FALL = 0.5
# A ventricle's wall outshines its cavity by this many nepers, and by this many times
# what speckle would give: its deviation over the number of speckles in a radius.
_LEAST_CONTRAST, _LEAST_SIGNIFICANCE = 0.25, 5.0
# This share of diameters must end in tissue both ways, as none does beside a sector.
_LEAST_ENCLOSED = 0.3
# A seed farther than this share of the way to the endocardium is on the wall.
_FARTHEST_SEED = 0.75


class _Cavity(NamedTuple):
    """The best dark disc on one frame. `ring` and `contrast` are for each wedge."""

    frame: int
    polar: LogPolar
    ring: np.ndarray
    contrast: np.ndarray
    cost: float


def initial_walls(
    cine: Cine, clicks: SeedAndPins, compression: Compression, texture: Texture
) -> tuple[int, np.ndarray]:
    """Return the frame that shows the cavity best, and (2, M, 2) walls on it.

    With points on a wall the frame is theirs, and nothing is refused.
    """
    size = cine.pixel_size
    speckle = texture.deviation * texture.cell * np.sqrt(size.prod())
    frames = [clicks.frame] if clicks.pinned else _trial_frames(cine, clicks.frame)
    cavities = [
        _find_cavity(cine, frame, compression, clicks, speckle) for frame in frames
    ]
    best = cavities[0]
    if not clicks.pinned:
        best = _choose(cavities, clicks.seed * size, speckle)
    epi = _find_epicardium(best, clicks.pins[1] * size)
    return best.frame, np.stack([best.polar.points(r) for r in (best.ring, epi)]) / size


def _trial_frames(cine: Cine, frame: int) -> list[int]:
    span = min(_SPAN, len(cine))
    first = np.clip(frame - span // 2, 0, len(cine) - span)
    return np.unique(first + np.arange(_FRAMES) * span // _FRAMES).tolist()


def _find_cavity(
    cine: Cine,
    frame: int,
    compression: Compression,
    clicks: SeedAndPins,
    speckle: float,
) -> _Cavity:
    """Find the ring, of any size, at which the blood round the seed ends."""
    image, size = compression.to_log(cine.read(frame)), cine.pixel_size
    centre = clicks.seed * size
    for _ in range(_MOST_ROUNDS):
        polar = LogPolar.of(cine, image, centre)
        inside, outside = polar.mean(-_ENDO_WIDTH, 0), polar.mean(0, _ENDO_WIDTH)
        core = np.ma.masked_invalid(polar.mean(-10 * _ENDO_WIDTH, -_ENDO_WIDTH))
        blood = core.mean(axis=0).filled(np.nan)
        contrast = np.nan_to_num(outside - inside)
        # The pericardium is the stronger edge, but has muscle inside it, not blood.
        # Both terms saturate, so that no few wedges outvote the rest.
        cost = np.tanh(np.nan_to_num(inside - blood).clip(min=0)) - np.tanh(contrast)
        cost += speckle / polar.radii + _pin_cost(polar, clicks.pins[0] * size)
        smallest = round(np.log(_SMALLEST_PIXELS) / STEP)
        ring, total = _cheapest(cost, smallest, len(polar.radii))
        outline = polar.points(ring)
        centre = centroid(outline)
        if np.linalg.norm(centre - polar.centre) < _SETTLED * radius(outline):
            break
    return _Cavity(frame, polar, ring, look_up(contrast, ring), total)


def _find_epicardium(cavity: _Cavity, pins: np.ndarray) -> np.ndarray:
    """Find the strongest ring of edges, of either sign, a wall's thickness outside."""
    polar, (thinnest, thickest) = cavity.polar, _RATIOS / STEP
    edge = np.nan_to_num(polar.mean(0, _EPI_WIDTH) - polar.mean(-_EPI_WIDTH, 0))
    at, middle = np.arange(len(polar.radii)), cavity.ring.mean()
    allowed = (at > cavity.ring[:, np.newaxis] + thinnest) & (at < middle + thickest)
    cost = np.where(allowed, -np.tanh(np.maximum(edge, -_FALL * edge)), 1)
    cost += _pin_cost(polar, pins)
    return _cheapest(cost, round(middle + thinnest), round(middle + thickest))[0]


def _pin_cost(polar: LogPolar, pins: np.ndarray) -> np.ndarray:
    cost = np.zeros((WEDGES, len(polar.radii)))
    for angle, reach in zip(*to_polar(pins, polar.centre), strict=True):
        miss = np.log(max(reach, polar.radii[0]) / polar.radii)
        cost[_wedge(angle)] += _STIFFNESS * miss**2
    return cost


def _cheapest(cost: np.ndarray, first: int, stop: int) -> tuple[np.ndarray, float]:
    """The cheapest ring near any circle whose radius has an index in a range."""
    reach = round(_REACH / STEP)
    rings = (
        cheapest_ring(cost, np.full(WEDGES, circle), _STIFFNESS * STEP**2, reach)
        for circle in range(first, stop, reach // 2)
    )
    return min(rings, key=lambda found: found[1])


def _choose(cavities: list[_Cavity], seed: np.ndarray, speckle: float) -> _Cavity:
    """Return the best cavity that stands out, if the seed is well inside it."""
    cavities = [cavity for cavity in cavities if _stands_out(cavity, speckle)]
    if not cavities:
        raise EchowallError(
            "There is no ventricle round the seed. Click in the dark cavity of a "
            "short-axis view, or add points on its walls."
        )
    best = min(cavities, key=lambda cavity: cavity.cost)
    angle, reach = to_polar(seed, best.polar.centre)
    if reach > _FARTHEST_SEED * best.polar.radii[best.ring[_wedge(angle)]]:
        raise seed_on_wall()
    return best


def _stands_out(cavity: _Cavity, speckle: float) -> bool:
    chance = speckle / float(radius(cavity.polar.points(cavity.ring)))
    needed = max(_LEAST_CONTRAST, _LEAST_SIGNIFICANCE * chance)
    lit = cavity.contrast > needed
    enclosed = np.mean(lit & np.roll(lit, WEDGES // 2))
    return bool(cavity.contrast.mean() > needed and enclosed >= _LEAST_ENCLOSED)


def _wedge(angle: float | np.ndarray) -> int:
    return round(float(angle) / (2 * np.pi) * WEDGES) % WEDGES
