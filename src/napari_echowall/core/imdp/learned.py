"""IMDP's estimate on one frame, with a network's evidence as the likelihood."""

from typing import NamedTuple

import numpy as np

from ..cine import Cine
from ..contours import raster, spline
from ..evidence.maps import ENDO, EPI, Evidence
from ..evidence.walls import borders
from ..settings.imdp import ImdpSettings
from .programme import refine, scaled_stiffness
from .rayleigh import Zones

# Lengths are in samples, of which the epicardium's radius has this many.
RADIUS = 40
_OFFSETS = np.arange(2.0 * RADIUS)
_THINNEST = 3
# The price of a squared step between two of 32 lines, for each wall.
_STIFFNESS = np.array([0.25, 0.5])
# Harmonics up to this one, which give an off-centre oval, cost nothing.
_FREE_HARMONIC = 2
_LEVELS = [(2.0, 4, 4), (0.4, 3, 3)]
# The rays that fill this share of the gap between scan-lines, and the samples of
# what lies beyond the wall.
_RAYS, _WEDGE, _BEYOND = 5, 0.6, 10
# How far from the middle of the cavity a user clicks (SD).
_CLICK_SPREAD = 6.0
_BLURRIEST = RADIUS / 4
# Log odds are cut off here, so that their exponentials fit in single precision.
_CERTAIN = 30


class PositionPrior(NamedTuple):
    """The (2, M) walls that are expected before a frame is seen, and their SD."""

    walls: np.ndarray
    spread: float


class LineEvidence:
    """A frame's evidence on M scan-lines from a centre, on square pixels.

    Attributes
    ----------
    likeliest, blur : (2, M) array
        Each wall's place on each line alone, and its standard deviation.
    """

    def __init__(
        self, evidence: Evidence, centre: np.ndarray, steps: np.ndarray
    ) -> None:
        """`steps` is (M, 2): one sample along each line."""
        self._centre, self._steps = centre, steps
        origins = np.broadcast_to(centre, steps.shape)
        logits = np.array(
            [evidence.along(wall, origins, steps, _OFFSETS) for wall in (ENDO, EPI)]
        ).clip(-_CERTAIN, _CERTAIN)
        # A wall at r says that all before r is inside it, and all after is outside.
        inside = np.minimum.accumulate(logits, axis=-1)
        outside = np.maximum.accumulate(logits[..., ::-1], axis=-1)[..., ::-1].copy()
        self._costs = np.log((1 + np.exp(-inside)) * (1 + np.exp(outside)))
        self.likeliest = self._costs.argmin(axis=-1).astype(float)
        _, blur = borders((inside + outside).reshape(-1, len(_OFFSETS)) / 2, _OFFSETS)
        self.blur = np.fmin(blur, _BLURRIEST).reshape(2, -1)

    def add_speckle(self, cine: Cine, frame: int, speckle_area: float) -> None:
        """Add the paper's own likelihood (equation 8), which linear amplitudes obey.

        It sees every pixel, and so places a clear wall more finely than the network.
        `speckle_area` is in pixels.
        """
        count, size = len(self._steps), cine.pixel_size
        places = np.arange(count)[:, np.newaxis] + _WEDGE * np.linspace(
            -0.5, 0.5, _RAYS
        )
        rays = spline.at_positions(self._steps, places.ravel(), True)
        points = (self._centre + (_OFFSETS[:, None] + 0.5) * rays[:, None]) / size
        pixels = raster.sample(cine.read(frame), np.rint(points))
        amplitude = np.sqrt((pixels**2).reshape(count, _RAYS, -1).mean(axis=1))
        seen = cine.is_tissue(points).reshape(count, _RAYS, -1).all(axis=1)
        zones = Zones.of(
            amplitude, seen & (self.likeliest[1, :, None] + _BEYOND > _OFFSETS)
        )
        cost = zones.cost(zones.reflectivities(self.likeliest))
        # A wedge holds only so many independent speckles, however many rays cross it.
        sample_area = (self._steps[0] ** 2).sum() / size.prod() / speckle_area
        width = _WEDGE * 2 * np.pi / count * self.likeliest
        looks = np.minimum(width * sample_area, _RAYS)[..., np.newaxis]
        along, start = np.tile(_OFFSETS, (count, 1)), np.zeros((count, 1))
        self._costs += looks * np.array([cost(along, start), cost(start, along)])

    def centred_on(self, seed: np.ndarray) -> PositionPrior:
        """Expect the walls round a click, which settles what a faint image cannot."""
        spectrum = np.fft.rfft(self.likeliest)
        spectrum[:, 1] = 0
        shift = self._steps @ (seed - self._centre) / (self._steps**2).sum(axis=1)
        return PositionPrior(np.fft.irfft(spectrum, len(shift)) + shift, _CLICK_SPREAD)

    def fit(
        self, settings: ImdpSettings, prior: PositionPrior | None = None
    ) -> np.ndarray:
        """Return the (2, M) walls of greatest posterior probability (equation 23)."""
        count = self._costs.shape[1]
        # One row for each wall's line, and a last for interpolation to lean on.
        table = np.vstack([*self._costs, self._costs[1, -1:]])
        rows = np.arange(2.0 * count).reshape(2, -1, 1)

        def cost(inner: np.ndarray, outer: np.ndarray) -> np.ndarray:
            walls = np.array([inner[..., 0], outer[:, 0]])
            places = np.empty((*walls.shape, 2))
            places[..., 0], places[..., 1] = rows, walls.clip(0, _OFFSETS[-1])
            own = raster.sample(table, places) + np.abs(walls - places[..., 1])
            if prior is not None:  # Equation 20, about where motion leads.
                own += ((walls - prior.walls[..., np.newaxis]) / prior.spread) ** 2 / 2
            too_thin = 1e3 * np.maximum(inner + _THINNEST - outer, 0)  # Equation 13.
            return too_thin + own[0, :, :, np.newaxis] + own[1, :, np.newaxis]

        spectrum = np.fft.rfft(self.likeliest)[:, : _FREE_HARMONIC + 1]
        oval = np.fft.irfft(spectrum, count)
        stiffness = scaled_stiffness(_STIFFNESS, settings)
        start = oval if prior is None else prior.walls
        return refine(cost, start, stiffness, _LEVELS, oval)
