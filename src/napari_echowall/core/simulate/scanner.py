"""From scatterers to a picture: beams, point spread, noise and compression.

Lengths are in cavity radii, from the middle of the probe's face.
"""

import numpy as np
from scipy import ndimage

from ..contours import raster

_HALF_ANGLE = np.radians(42)
# A phased array's beams seem to come from this far behind the skin.
_APEX_BEHIND = 0.25
# Standard deviations of the point spread: along the beam, and across it at mid depth.
_AXIAL_SPREAD, _LATERAL_SPREAD = 0.017, 0.036
_SAMPLES_A_SPREAD = 1.4
# The carrier's phase, in radians a sample. It makes strain decorrelate speckle.
_CARRIER = 1.5
_SCATTERERS_A_SAMPLE = 0.5
# Levels in decibels above plain muscle.
_NOISE, _HAZE, _NEAR_CLUTTER = -19.0, -22.0, 4.0
_FULL_SHADOW, _STEERING_LOSS = -30.0, -12.0
# Where plain muscle lies between black and white.
_MUSCLE_GREY = 0.45


class Scanner:
    """A probe that sees (`rows`, `cols`) pixels of size `pixel`.

    Echoes are summed on a grid of samples along each beam, where the point spread
    is the same everywhere, and then scan-converted.
    """

    def __init__(
        self,
        shape: tuple[int, int],
        pixel: np.ndarray,
        sector: bool,
        rng: np.random.Generator,
    ) -> None:
        self.sector, self.rng = sector, rng
        self.face = np.array([0, (shape[1] - 1) / 2 * pixel[1]])
        depth = (shape[0] - 1) * pixel[0]
        # A spread finer than the pixels would alias, which scanners filter away.
        spread = np.maximum((_AXIAL_SPREAD, _LATERAL_SPREAD), 0.7 * pixel)
        self.step = spread / _SAMPLES_A_SPREAD
        half_width = self.face[1]
        if sector:
            self.step[1] /= depth / 2 + _APEX_BEHIND
            half_width = _HALF_ANGLE
        self.start = np.array([0, -half_width])
        self.extent = np.array([depth, 2 * half_width]) / self.step
        self.samples = tuple(int(size) + 2 for size in self.extent)

        pixels = np.moveaxis(np.indices(shape), 0, -1) * pixel - self.face
        places = np.stack(self._to_samples(pixels), axis=-1)
        self.visible = ((places > -1e-6) & (places < self.extent + 1e-6)).all(axis=-1)
        self.places = places[self.visible]

        near = _NEAR_CLUTTER - 30 * self.step[0] * np.arange(self.samples[0])
        clutter = np.hypot(amplitude(near), amplitude(_HAZE))[:, np.newaxis]
        self.clutter = (clutter * self._white_noise()).astype(np.float32)
        # A phased array loses sensitivity as it steers sideways.
        steering = np.linspace(-1, 1, self.samples[1]) * sector
        self.gain = amplitude(_STEERING_LOSS * steering**4).astype(np.float32)

    def scatter(self, margin: float) -> tuple[np.ndarray, np.ndarray]:
        """Return random points in and around the view, and the beam's direction."""
        middle = self.extent[0] * self.step[0] / 2 if self.sector else 1
        pad = margin / self.step / (1, middle)
        count = int(_SCATTERERS_A_SAMPLE * np.prod(self.extent + 2 * pad))
        places = self.rng.uniform(-pad, self.extent + pad, (count, 2))
        # Depth order keeps the sums of `echo` within the processor's cache.
        points = places[places[:, 0].argsort()] * self.step + self.start
        if not self.sector:
            return points, np.broadcast_to([1.0, 0.0], points.shape)
        points = points[points[:, 0] > -_APEX_BEHIND]
        beam = np.stack([np.cos(points[:, 1]), np.sin(points[:, 1])], axis=1)
        return beam * (points[:, :1] + _APEX_BEHIND) - (_APEX_BEHIND, 0), beam

    def cast_shadow(self, wall: np.ndarray, dropout: float) -> None:
        """Weaken the beams that graze the right-hand side of an (N, 2) wall."""
        beams = self._to_samples(wall)[1]
        away = (np.arange(self.samples[1]) - beams.max()) / (0.14 * np.ptp(beams))
        self.gain *= amplitude(dropout * _FULL_SHADOW * np.exp(-(away**2)))

    def echo(
        self, points: np.ndarray, strength: np.ndarray, phase: np.ndarray
    ) -> np.ndarray:
        """Return the envelope along the beams; plain muscle has a mean power of 1."""
        depth, beam = self._to_samples(points)
        rows, cols = self.samples
        # What lies outside the view lands on a rim that is then cut off.
        depth, beam = np.clip(depth + 1, 0, rows + 1), np.clip(beam + 1, 0, cols + 1)
        row, col = np.floor(depth), np.floor(beam)
        down, right = depth - row, beam - col
        index = (row * (cols + 3) + col).astype(np.intp)
        phase = phase + _CARRIER * depth
        # Sharing a scatterer among four samples loses power, most of it off band.
        strength = strength * np.float32(1.06 / np.sqrt(_SCATTERERS_A_SAMPLE))

        signal = np.zeros((2, (rows + 3) * (cols + 3)), np.float32)
        for part, wave in zip(signal, (np.cos(phase), np.sin(phase)), strict=True):
            for offset, share in ((0, 1 - down), (cols + 3, down)):
                value = strength * wave * share
                np.add.at(part[offset:], index, value * (1 - right))
                np.add.at(part[offset + 1 :], index, value * right)
        signal = signal.reshape(2, rows + 3, cols + 3)[:, 1:-2, 1:-2] * self.gain
        signal += self.clutter + float(amplitude(_NOISE)) * self._white_noise()
        signal = ndimage.gaussian_filter(
            signal, _SAMPLES_A_SPREAD, mode="constant", truncate=3, axes=(1, 2)
        )
        return np.sqrt(4 * np.pi * _SAMPLES_A_SPREAD**2 * (signal**2).sum(axis=0))

    def display(self, envelope: np.ndarray, dynamic_range: float | None) -> np.ndarray:
        """Scan-convert an envelope, and log-compress it to 8 bits if given a range."""
        if dynamic_range is None:
            values = raster.sample(envelope, self.places)
        else:
            # Scanners soften the speckle's black nulls before they show it.
            values = raster.sample(ndimage.gaussian_filter(envelope, 0.9), self.places)
            grey = _MUSCLE_GREY + 20 / dynamic_range * np.log10(values + 1e-9)
            values = np.rint(255 * np.clip(grey, 0, 1)).astype(np.uint8)
        image = np.zeros(self.visible.shape, values.dtype)
        image[self.visible] = values
        return image

    def _to_samples(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        depth, across = points[..., 0], points[..., 1]
        if self.sector:
            depth = depth + _APEX_BEHIND
            reach = np.sqrt(depth**2 + across**2)
            depth, across = reach - _APEX_BEHIND, np.arctan2(across, depth)
        row_step, col_step = self.step.tolist()
        return depth / row_step, (across - float(self.start[1])) / col_step

    def _white_noise(self) -> np.ndarray:
        """In-phase and quadrature noise of unit power, Gaussian once blurred."""
        return (self.rng.random((2, *self.samples), np.float32) - 0.5) * 6**0.5


def amplitude(decibels: np.ndarray | float) -> np.ndarray:
    """Convert a level to an amplitude."""
    return np.power(10.0, decibels / 20)
