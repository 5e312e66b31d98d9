"""The left ventricle's walls through a beat.

Lengths are in cavity radii, about the middle of the cavity at end-diastole.
"""

import numpy as np

from ..contours import geometry, spline
from ..track import POINT_COUNT
from .controls import Controls

LENGTH = 3.5
"""From the mitral ring to the apex."""

_WALL_THICKNESS = 0.38
_APICAL_THINNING = 0.25
# The long axis's share of the area change: 45 % of the area shortens it by 17 %.
_LONG_AXIS_SHARE = 0.31


def beating_walls(closed: bool, squeeze: np.ndarray, controls: Controls) -> np.ndarray:
    """Return (T, 2, N, 2) upright walls, for a `Rhythm`'s `squeeze`.

    A ring runs anticlockwise from 3 o'clock, and an open line from the septal hinge.
    """
    rest = _ring() if closed else _long_axis(controls.outflow)
    remaining = 1 - controls.area_change * squeeze[:, np.newaxis, np.newaxis]
    endo = rest * np.sqrt(remaining) if closed else _shortened(rest, remaining)
    if controls.akinetic is not None:
        endo = _with_akinetic_segment(endo, rest, closed, controls.akinetic)

    thickness = np.full(POINT_COUNT, _WALL_THICKNESS)
    if not closed:
        thickness *= (
            1 - _APICAL_THINNING * np.sin(np.linspace(0, np.pi, POINT_COUNT)) ** 4
        )
    # A strip of wall of length l, turning by k and d thick, has area l d + k d^2 / 2.
    length, turn = _strips(rest, closed)
    muscle = length * thickness + turn * thickness**2 / 2
    length, turn = _strips(endo, closed)
    thickness = 2 * muscle / (length + np.sqrt(length**2 + 2 * turn * muscle))
    epi = endo + thickness[..., np.newaxis] * geometry.normals(endo, closed)
    if not closed:
        # The apex's outside stays put, and the mitral ring comes towards it.
        rise = epi[:1, :, :1].min() - epi[..., :1].min(axis=1, keepdims=True)
        endo, epi = endo + rise * (1, 0), epi + rise * (1, 0)
    return np.stack([endo, epi], axis=1)


def turned(points: np.ndarray, degrees: np.ndarray | float) -> np.ndarray:
    """Turn (..., 2) points anticlockwise on screen about the origin."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    row, col = points[..., 0], points[..., 1]
    return np.stack([cos * row - sin * col, sin * row + cos * col], axis=-1)


def _ring() -> np.ndarray:
    turn = np.linspace(0, 2 * np.pi, POINT_COUNT, endpoint=False)[:, np.newaxis]
    reach = 1 + 0.045 * np.cos(2 * turn - 1.6) + 0.015 * np.cos(3 * turn - 1)
    return reach * np.hstack([-np.sin(turn), np.cos(turn)])


def _long_axis(outflow: bool) -> np.ndarray:
    turn = np.linspace(np.pi, 0, 16 * POINT_COUNT)
    height = np.sin(turn)
    width = np.cos(turn) * (0.8 + 1.15 * height - 1.35 * height**2 + 0.9 * height**3)
    if outflow:
        width *= 1 - np.where(width > 0, 0.95, 0.1) * np.exp(-height / 0.11)
    line = np.stack([LENGTH * (0.5 - height), width / 1.015 - 0.12 * height**2], axis=1)
    return spline.resample(line, False, POINT_COUNT)


def _shortened(rest: np.ndarray, remaining: np.ndarray) -> np.ndarray:
    row, col = rest[:, :1], rest[:, 1:]
    # The fibrous mitral ring narrows less than the muscle above it.
    stiffness = remaining ** (-0.35 * (0.5 + row / LENGTH) ** 4)
    line = np.concatenate([row * remaining**_LONG_AXIS_SHARE, col * stiffness], -1)
    line[..., 1] *= (
        remaining[..., 0] * (geometry.area(rest) / geometry.area(line))[:, None]
    )
    return line


def _with_akinetic_segment(
    healthy: np.ndarray, rest: np.ndarray, closed: bool, middle: float
) -> np.ndarray:
    change = np.diff(geometry.with_closing_point(healthy - rest, closed), axis=1)
    away = (np.arange(change.shape[1]) + 0.5) / change.shape[1] - middle
    away = np.abs((away + 0.5) % 1 - 0.5 if closed else away)
    active = np.clip((away - 1 / 12) * 16, 0, 1)[:, np.newaxis]
    change *= active
    if closed:
        change -= active * change.sum(axis=1, keepdims=True) / active.sum()
    moves = np.cumsum(np.pad(change, [(0, 0), (1, 0), (0, 0)]), axis=1)[:, :POINT_COUNT]
    still = away.argmin() if closed else POINT_COUNT // 2
    return rest + moves - moves[:, [still]]


def _strips(endo: np.ndarray, closed: bool) -> tuple[np.ndarray, np.ndarray]:
    """The length of wall that each point stands for, and the angle that it turns by."""

    def step(values: np.ndarray) -> np.ndarray:
        if closed:
            return (np.roll(values, -1, axis=-2) - np.roll(values, 1, axis=-2)) / 2
        return np.gradient(values, axis=-2)

    tangent = step(endo)
    length = np.linalg.norm(tangent, axis=-1)
    return length, (step(geometry.normals(endo, closed)) * tangent).sum(-1) / length
