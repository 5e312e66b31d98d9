"""The user's clicks: a seed in the cavity, and any points that pin a wall."""

import dataclasses

import numpy as np

from ..contours.geometry import project, radius, with_closing_point
from ..contours.pairing import keep_apart
from ..contours.spline import at_positions
from ..errors import EchowallError
from .scanlines import ring_covariance, to_polar

# A pin bends both walls together, and its own wall besides.
_COUPLING = np.array([[1.0, 0.5], [0.5, 1.0]])
# How near, in epicardial radii, a wall must come to its pins.
_TOLERANCE = 0.05


@dataclasses.dataclass(frozen=True, eq=False)
class SeedAndPins:
    """A (2,) `seed`, and (P, 2) `pins` for each wall, all on one `frame`."""

    frame: int
    seed: np.ndarray
    pins: tuple[np.ndarray, ...]

    @property
    def pinned(self) -> bool:
        """Whether any point was placed on a wall."""
        return any(len(points) for points in self.pins)

    def bend(self, walls: np.ndarray, pixel_size: np.ndarray) -> np.ndarray:
        """Return (T, 2, N, 2) walls that meet the pins and do not cross.

        Every frame moves by the same share of its wall's thickness as the clicked
        one, so that the change stays with the tissue.
        """
        walls, pins = walls * pixel_size, [points * pixel_size for points in self.pins]
        if self.pinned:
            across = walls[:, 1:] - walls[:, :1]
            across /= np.linalg.norm(across[self.frame], axis=-1, keepdims=True) + 1e-9
            # The walls move across themselves, and not quite towards the pins.
            for _ in range(3):
                walls += _offsets(walls[self.frame], pins)[..., np.newaxis] * across
        move_endo = len(pins[0]) < len(pins[1])
        walls = np.stack(keep_apart(walls[:, 0], walls[:, 1], True, move_endo), axis=1)
        tolerance = _TOLERANCE * radius(walls[self.frame, 1])
        for wall, points in zip(walls[self.frame], pins, strict=True):
            if len(points) and project(points, wall, True)[0].max() > tolerance:
                raise EchowallError(
                    "No pair of walls round the seed passes through these points. "
                    "Put the endo points inside the epi points, and remove strays."
                )
        return walls / pixel_size


def seed_on_wall() -> EchowallError:
    """Return the refusal of a seed that has a ventricle near it, but not round it."""
    return EchowallError(
        "The seed lies in or beyond the ventricle's wall. Click near the middle of "
        "the cavity."
    )


def _offsets(walls: np.ndarray, pins: list[np.ndarray]) -> np.ndarray:
    """The smoothest (2, N) outward moves that take (2, N, 2) walls to their pins."""
    count, centre = walls.shape[1], walls[0].mean(axis=0)
    angles = 2 * np.pi * np.arange(count) / count
    prior = np.kron(_COUPLING, ring_covariance(angles, angles, 1.5, 4, count // 2))
    rows, misses = [], []
    for which, wall, points in zip(np.eye(2), walls, pins, strict=True):
        angle, reach = to_polar(points, centre)
        own = np.unwrap(to_polar(with_closing_point(wall), centre)[0])
        place = np.interp(
            (angle - own[0]) % (2 * np.pi), own - own[0], range(count + 1)
        )
        blend = at_positions(np.eye(count), place, True)
        rows.append(np.hstack([share * blend for share in which]))
        misses.append(reach - to_polar(blend @ wall, centre)[1])
    seen = np.concatenate(rows)
    gram = seen @ prior @ seen.T + 1e-3 * np.eye(len(seen))
    return (prior @ seen.T @ np.linalg.solve(gram, np.concatenate(misses))).reshape(
        2, -1
    )
