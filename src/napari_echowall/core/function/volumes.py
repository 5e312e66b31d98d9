"""Volume and mass from contours with square pixels.

Lengths in mm give volumes in cubic mm.
"""

from typing import NamedTuple

import numpy as np

from ..contours import geometry, spline
from ..work import chunks
from .crossings import crossings

DISCS = 20
MUSCLE_DENSITY = 1.05e-3
"""Grams a cubic mm."""

_CHUNK = 256


class Discs(NamedTuple):
    """A stack of discs: (..., DISCS) diameters and the (...) length that they fill."""

    diameters: np.ndarray
    length: np.ndarray

    def volume(self, other: np.ndarray | None = None) -> np.ndarray:
        """The volume, with round discs or with `other` as their second diameters."""
        second = self.diameters if other is None else other
        return np.pi / 4 * self.length * np.mean(self.diameters * second, axis=-1)


def apex_position(line: np.ndarray) -> np.ndarray:
    """The fractional index on (T, N, 2) lines farthest from the hinges' middle."""
    reach = np.linalg.norm(line - (line[:, :1] + line[:, -1:]) / 2, axis=-1)
    peak = 1 + reach[:, 1:-1].argmax(axis=1)
    before, at, after = np.take_along_axis(reach, peak[:, None] + [-1, 0, 1], 1).T
    bend = np.maximum(2 * at - before - after, 1e-12)
    return peak + np.clip((after - before) / (2 * bend), -0.5, 0.5)


def long_axis(line: np.ndarray) -> np.ndarray:
    """The (T, 2) vector from the hinges' middle to the apex."""
    apex = spline.at_positions(line, apex_position(line)[:, None], False)[:, 0]
    return apex - (line[:, 0] + line[:, -1]) / 2


def central_axis(line: np.ndarray) -> np.ndarray:
    """The (T, 2) vector from the hinges' middle, through the centre, to the far wall.

    A round chamber has no apex: its farthest point wanders from side to side.
    """
    base = (line[:, 0] + line[:, -1]) / 2
    way = geometry.centroid(line) - base
    way /= np.hypot(*way.T)[:, None]
    return way * np.fmax.reduce(crossings(line, False, base, way), axis=1)[:, None]


def discs(line: np.ndarray, axis: np.ndarray | None = None) -> Discs:
    """Cut (T, N, 2) open contours into discs that lie parallel to the valve.

    Each diameter is taken at right angles to the long axis. With a valve at right
    angles too, these are the guideline's discs; with a slanted one, they do not lose
    the wedge below the valve's middle (doi:10.1016/j.ultrasmedbio.2022.07.013).
    """
    axis = long_axis(line) if axis is None else axis
    valve = line[:, -1] - line[:, 0]
    length = np.hypot(*axis.T)
    # Hinges that meet leave no valve to be parallel to.
    valve = np.where(valve.any(axis=1)[:, None], valve, axis[:, ::-1] * (1, -1))
    spokes = line - (line[:, :1] + line[:, -1:]) / 2
    across = _cross(spokes, axis[:, None]) / length[:, None]
    height = _cross(spokes, valve[:, None]) / _cross(axis, valve)[:, None]
    # Over a slanted valve, the dome may stand a little higher than the apex.
    top = height.max(axis=1)
    height = height / top[:, None]
    widths = [_widths(height[part], across[part]) for part in chunks(len(line), _CHUNK)]
    return Discs(np.concatenate(widths), length * top)


def area_length(area: np.ndarray, other: np.ndarray, length: np.ndarray) -> np.ndarray:
    """The volume from two long-axis areas; one view gives the same area twice."""
    return 8 * area * other / (3 * np.pi * length)


def ellipsoid(area: np.ndarray, length: float) -> np.ndarray:
    """The volume from a short-axis area, as in Dias and Leitão's figure 17."""
    return 2 / 3 * area * length


def teichholz(diameter: np.ndarray, species: str) -> np.ndarray:
    """7 D^3 / (2.4 + D), with D in cm for humans, and in mm as rodent studies do."""
    return 7 * diameter**3 / (2.4 + (diameter / 10 if species == "human" else diameter))


def linear_mass(
    diameter: np.ndarray, thickness: np.ndarray, species: str
) -> np.ndarray:
    """The cube formula, in grams; its 0.6 g is several times a mouse's whole heart."""
    cube = 0.8 * 1.04e-3 * ((diameter + 2 * thickness) ** 3 - diameter**3)
    return cube + (0.6 if species == "human" else 0.0)


def area_length_mass(inner: np.ndarray, outer: np.ndarray, length: float) -> np.ndarray:
    """The mass in grams, from the short-axis areas inside each wall."""
    thickness = np.sqrt(outer / np.pi) - np.sqrt(inner / np.pi)
    return MUSCLE_DENSITY * 5 / 6 * (outer * (length + thickness) - inner * length)


def _widths(height: np.ndarray, across: np.ndarray) -> np.ndarray:
    """The outline's width at the middle of each disc, from its signed crossings."""
    levels = (np.arange(DISCS) + 0.5) / DISCS
    above = (height[:, None] > levels[:, None]).view(np.int8)
    sense = np.diff(above, axis=-1)
    frame, disc, edge = np.nonzero(sense)
    start, stop = (frame, edge), (frame, edge + 1)
    fraction = (levels[disc] - height[start]) / (height[stop] - height[start])
    crossing = across[start] + fraction * (across[stop] - across[start])
    widths = np.zeros((len(height), DISCS))
    np.add.at(widths, (frame, disc), sense[frame, disc, edge] * crossing)
    return np.abs(widths)


def _cross(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]
