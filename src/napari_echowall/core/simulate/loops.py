"""Beating hearts made of moving scatterers."""

from typing import Any

import numpy as np

from ..cine import Cine
from ..errors import EchowallError
from ..track import POINT_COUNT
from .anatomy import Tissue
from .controls import Controls
from .rhythm import Rhythm
from .scanner import Scanner, amplitude
from .simulation import Simulation
from .ventricle import beating_walls, turned

_SAMPLE: dict[str, Any] = {
    "shape": (220, 296),
    "frame_rate": 25.0,
    "heart_rate": 75.0,
    "beats": 2,
}


def short_axis_loop(**controls: Any) -> Simulation:
    """Simulate a short-axis loop at the level of the papillary muscles.

    Parameters
    ----------
    **controls
        Any attributes of `Controls`. The default is one beat of an adult, in 30
        frames of 240 by 320 pixels.

    Returns
    -------
    simulation : Simulation
        The true walls run anticlockwise from 3 o'clock, turned by `angle`.
    """
    return _simulate(Controls(**controls), closed=True)


def apical_loop(**controls: Any) -> Simulation:
    """Simulate a four-chamber loop, or with ``angle=90`` a long axis lying sideways.

    Parameters
    ----------
    **controls
        As for `short_axis_loop`.

    Returns
    -------
    simulation : Simulation
        The true walls run from the septal hinge over the apex to the lateral hinge.
    """
    return _simulate(Controls(**controls), closed=False)


def sample(name: str) -> Simulation:
    """Return the two-beat sample loop called "short_axis" or "apical"."""
    if name == "short_axis":
        return short_axis_loop(**_SAMPLE, area_change=0.5, twist=4.0)
    if name == "apical":
        return apical_loop(**_SAMPLE, area_change=0.4)
    raise EchowallError(f"There is no sample {name!r}. Use short_axis or apical.")


def _simulate(controls: Controls, closed: bool) -> Simulation:
    rng = np.random.default_rng(controls.seed)
    rhythm = Rhythm.of(controls)
    spacing, middle = _framing(controls, closed)
    pixel = spacing / (controls.size / 2)
    scanner = Scanner(controls.shape, pixel, controls.sector, rng)

    upright = beating_walls(closed, rhythm.squeeze, controls)
    twist = controls.twist * rhythm.squeeze[:, np.newaxis, np.newaxis]
    walls = turned(upright, controls.angle + twist) + middle
    scanner.cast_shadow(walls[0].mean(axis=0), controls.dropout)

    points, beam = scanner.scatter(margin=0.1 + np.abs(rhythm.shift).max())
    tissue = Tissue.around(
        upright[0],
        closed,
        turned(points - middle, -controls.angle),
        turned(beam, -controls.angle),
        controls,
        rng,
    )
    solid = np.isfinite(tissue.level)
    coupling = tissue.coupling(POINT_COUNT)[solid]
    rest, squeeze_move, opening_move, strength, phase, phase_rate = (
        array[solid].astype(np.float32)
        for array in (
            points,
            turned(tissue.squeeze_move, controls.angle),
            turned(tissue.opening_move, controls.angle),
            amplitude(tissue.level),
            rng.uniform(0, 2 * np.pi, len(points)),
            rng.normal(0, controls.decorrelation, len(points)),
        )
    )

    stored = np.float32 if controls.dynamic_range is None else np.uint8
    frames = np.empty((len(walls), *controls.shape), stored)
    for index, wall_moves in enumerate((walls - walls[0]).astype(np.float32)):
        moved = rest + coupling @ wall_moves.reshape(-1, 2)
        moved += float(rhythm.squeeze[index]) * squeeze_move
        moved += float(rhythm.opening[index]) * opening_move
        moved += rhythm.shift[index].astype(np.float32)
        aged = phase + float(rhythm.age[index]) * phase_rate
        envelope = scanner.echo(moved, strength, aged)
        frames[index] = scanner.display(envelope, controls.dynamic_range)

    cine = Cine(
        frames,
        (spacing[0], spacing[1]),
        rhythm.times,
        spacing_source="simulation",
        timing_source="simulation",
    )
    walls += rhythm.shift[:, np.newaxis, np.newaxis] + scanner.face
    phases = {"ed_frames": rhythm.ed_frames, "es_frames": rhythm.es_frames}
    return Simulation.of(cine, walls / pixel, closed, **phases)


def _framing(controls: Controls, closed: bool) -> tuple[np.ndarray, np.ndarray]:
    """Return the spacing in mm, and where the cavity lies from the probe, in radii."""
    radius = controls.size / 2
    view, depth = (5.4, 0.57) if closed else (6.4, 0.43)
    if not closed:
        # Only the apex fits into the sector's tip, so a turned heart lies deeper.
        depth += 0.18 * min(np.abs(np.sin(np.radians(controls.angle / 2))) * 1.5, 1)
    if not controls.sector:
        view, depth = 0.85 * view, 0.5
    fitted = view * radius / min(controls.shape)
    spacing = np.full(
        2, fitted if controls.spacing is None else controls.spacing, float
    )
    return spacing, np.array([depth * controls.shape[0] * spacing[0] / radius, 0])
