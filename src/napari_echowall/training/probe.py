"""A scanner drawn at random: its beams, artefacts and display.

Lengths are in ventricle radii from the middle of the probe's face, and levels in
decibels above plain muscle. The ranges are wider than any one scanner's, so that a
network cannot lean on how its images were made.
"""

from functools import cache

import numpy as np
from scipy.special import expit

from ..core.contours import geometry, raster
from ..core.evidence.window import pixel_grid
from .examples import CANVAS

_SAMPLES, _BEAMS = 192, 128
# A linear array is a sector whose beams meet this far behind it.
_FAR_BEHIND = 60.0


class Probe:
    """Samples along the beams, on which a scene is painted.

    Attributes
    ----------
    points : (samples, beams, 2) array
    depth, across : (samples, 1) and (1, beams) array
        Along the beam, and sideways at `focus`.
    pixel : float
        The size of the picture's pixels.
    """

    def __init__(
        self, rng: np.random.Generator, focus: float, reach: float, linear: bool
    ) -> None:
        """Look at something `focus` deep, with a picture that is `reach` deep."""
        self.rng, self.focus, self.reach = rng, focus, reach
        if linear:
            self.behind = _FAR_BEHIND
            self.half_angle = reach * rng.uniform(0.33, 0.6) / (_FAR_BEHIND + focus)
        else:
            self.behind = self.between(0.02, 0.4) if self.chance(0.85) else reach / 3
            self.half_angle = np.radians(rng.uniform(28, 46))
        depth = np.linspace(0, reach, _SAMPLES, dtype=np.float32)[:, np.newaxis]
        angle = np.linspace(-1, 1, _BEAMS, dtype=np.float32) * float(self.half_angle)
        self.depth, self.across = depth, angle[np.newaxis] * (self.behind + focus)
        self.beam = np.stack([np.cos(angle), np.sin(angle)], axis=-1)
        self.points = (depth[..., np.newaxis] + self.behind) * self.beam
        self.points[..., 0] -= self.behind
        half_width = float(self.points[..., 1].max())
        self.pixel = max(reach, min(2 * half_width, 1.25 * reach)) / (CANVAS - 2)
        self.corner = np.array([-self.pixel, -self.pixel * (CANVAS - 1) / 2])

    def chance(self, probability: float) -> bool:
        return bool(self.rng.random() < probability)

    def between(self, low: float, high: float) -> float:
        """A log-uniform draw."""
        return float(low * (high / low) ** self.rng.random())

    def field(self, spread: float, size: float, width: float = 0.0) -> np.ndarray:
        """Smooth noise of a random deviation up to `spread`, in patches of `size`."""
        rows = _patch_basis(_SAMPLES, int(self.reach / size))
        cols = _patch_basis(_BEAMS, int(np.ptp(self.across) / (width or size)))
        noise = self.rng.standard_normal((rows.shape[1], cols.shape[1]), np.float32)
        return rows @ (noise * self.rng.uniform(0.2 * spread, spread)) @ cols.T

    def distance(self, outline: np.ndarray, closed: bool = True) -> np.ndarray:
        """Each sample's distance from an (N, 2) outline; negative inside a ring."""
        away = geometry.project(self.points.reshape(-1, 2), outline, closed)[0]
        away = away.reshape(_SAMPLES, _BEAMS).astype(np.float32)
        if closed:
            away[raster.to_mask(self._to_samples(outline), away.shape)] *= -1
        return away

    def ellipse(
        self, centre: np.ndarray, radii: tuple[float, float], angle: float = 0.0
    ) -> np.ndarray:
        """Roughly the signed distance from an ellipse, whose first axis points down."""
        down, right = (self.points[..., k] - float(centre[k]) for k in (0, 1))
        cos, sin = float(np.cos(angle)), float(np.sin(angle))
        first, second = float(radii[0]), float(radii[1])
        along, aside = (cos * down + sin * right), (cos * right - sin * down)
        level = np.sqrt((along / first) ** 2 + (aside / second) ** 2)
        slope = np.sqrt((along / first**2) ** 2 + (aside / second**2) ** 2)
        return (level - 1) * level / (slope + 1e-6)

    def facing(self, distance: np.ndarray) -> np.ndarray:
        """1 where a surface lies across the beam, and 0 where it lies along it."""
        slope = np.gradient(distance, self.reach / (_SAMPLES - 1), axis=0)
        return np.minimum(slope**2, 1)

    def to_picture(self, points: np.ndarray) -> np.ndarray:
        """Convert (..., 2) points to the picture's pixels."""
        return (points - self.corner) / self.pixel

    def picture(self, level: np.ndarray, blood: float) -> np.ndarray:
        """Return the uint8 picture of a scene of echo levels."""
        grey = self._grey(self._speckle(self._with_artefacts(level, blood)), blood)
        places = self._to_samples(pixel_grid(CANVAS) * self.pixel + self.corner)
        seen = (places >= 0) & (places <= (_SAMPLES - 1, _BEAMS - 1))
        image = raster.sample(grey, places) * (seen[..., 0] & seen[..., 1])
        return np.rint(255 * image).astype(np.uint8)

    def _with_artefacts(self, level: np.ndarray, blood: float) -> np.ndarray:
        """Return the power received, with shadows, side lobes and clutter."""
        uniform, normal = self.rng.uniform, self.rng.normal
        past = self.depth - self.focus
        gain = normal(0, 2) * np.clip(past, -2, 3) + self.field(3, 9, 0.7)
        gain += self.field(2.5, 0.8, 9)
        for _ in range(self.rng.poisson(0.7)):
            beams = np.exp(-(((self.across - normal(0, 1.2)) / uniform(0.1, 0.6)) ** 2))
            gain -= uniform(3, 22) * beams * expit(4 * (past - uniform(-3, 0.5)))
        for side in (-1, 1):
            if self.chance(0.4):  # Lung, or a rib.
                edge = side * self.across - uniform(0.5, 1.8)
                gain -= uniform(5, 28) * expit(edge * uniform(2, 7))
        if self.chance(0.4):
            gain -= uniform(0, 22) * np.clip(past - uniform(1, 2.2), 0, 1.5)
        if self.chance(0.2):
            gain -= uniform(0, 14) * expit(-3 * (past - uniform(-1.8, -0.3)))
        power = _power(level + gain)
        lobes = power @ _blur(_BEAMS, int(self.between(4, 16)), 1).T
        near = uniform(0, 18) * expit(-2.5 * (past - uniform(-2, 0.2)))
        clutter = blood + uniform(-12, 0) + self.chance(0.5) * near
        clutter = np.minimum(clutter + self.field(3, 0.12, 0.7), 0)
        if self.chance(0.15):  # Lung or rib reverberates, and veils the beams behind.
            side = self.rng.choice([-1, 1]) * self.across - uniform(0, 1.1)
            veil = expit(uniform(3, 9) * (side + self.field(0.15, 1.5, 9))).astype("f4")
            echo = _power(
                uniform(-8, 10) - uniform(0, 3) * past + self.field(2, 0.2, 1)
            )
            power += veil**2 * (echo - uniform(0, 0.9) * power)
        return power + _power(uniform(-32, -13)) * lobes + _power(clutter)

    def _speckle(self, power: np.ndarray) -> np.ndarray:
        """Return the decibels of one or more looks at random scatterers."""
        axial = round(self.between(0.3, 1.1), 1)
        lateral = round(self.between(0.5, 2.6), 1)
        looks = self.rng.choice([1, 1, 1, 2, 3])
        waves = self.rng.random((2 * looks, _SAMPLES, _BEAMS), np.float32) - 0.5
        waves *= np.sqrt(12 * power)
        waves = _blur(_SAMPLES, axial, 2) @ waves @ _blur(_BEAMS, lateral, 2).T
        envelope = np.sqrt((waves**2).mean(axis=0))
        smooth = round(self.between(0.2, 1.4), 1)
        envelope = _blur(_SAMPLES, smooth, 1) @ envelope @ _blur(_BEAMS, smooth, 1).T
        return 20 * np.log10(envelope + 1e-6)

    def _grey(self, decibels: np.ndarray, blood: float) -> np.ndarray:
        uniform = self.rng.uniform
        if self.chance(0.04):  # The envelope as it is, not compressed.
            return np.minimum(_power((decibels - uniform(10, 22)) / 2), 1)
        white = uniform(11, 30)
        black = min(blood + uniform(-12, 16), uniform(-14, -1))
        return np.clip((decibels - black) / (white - black), 0, 1) ** uniform(0.85, 1.5)

    def _to_samples(self, points: np.ndarray) -> np.ndarray:
        down, right = points[..., 0] + self.behind, points[..., 1]
        depth = (np.sqrt(down**2 + right**2) - self.behind) / self.reach
        beam = (np.arctan2(right, down) / self.half_angle + 1) / 2
        return np.stack([depth * (_SAMPLES - 1), beam * (_BEAMS - 1)], axis=-1)


def _power(decibels: np.ndarray | float) -> np.ndarray:
    return np.exp(np.asarray(decibels, np.float32) * np.float32(np.log(10) / 10))


def _gaussians(offsets: np.ndarray, norm: int) -> np.ndarray:
    weights = np.exp(-0.5 * offsets**2) * (np.abs(offsets) < 4)
    weights /= np.linalg.norm(weights, norm, axis=1, keepdims=True)
    return weights.astype(np.float32)


@cache
def _blur(size: int, sigma: float, norm: int) -> np.ndarray:
    """A Gaussian filter as a matrix: norm 1 keeps the mean, and 2 the noise power."""
    return _gaussians((np.arange(size)[:, np.newaxis] - np.arange(size)) / sigma, norm)


@cache
def _patch_basis(size: int, patches: int) -> np.ndarray:
    places = np.linspace(0.5, min(patches, size) + 1.5, size)[:, np.newaxis]
    return _gaussians((places - np.arange(min(patches, size) + 3)) / 0.6, 2)
