"""The user's clicks: a seed in the cavity, and any points that pin a wall."""

import dataclasses
from typing import Any

import numpy as np

from ..cine import Cine, check_frame
from ..contours.geometry import project, radius
from ..contours.pairing import keep_apart
from ..contours.spline import at_positions
from ..errors import EchowallError
from .scanlines import ring_covariance, to_polar

# A pin bends both walls together, and its own wall besides.
_COUPLING = np.array([[1.0, 0.5], [0.5, 1.0]])
# How near, in epicardial radii, a wall must come to its pins.
_TOLERANCE = 0.05


@dataclasses.dataclass(frozen=True, eq=False)
class Clicks:
    """A (2,) `seed`, and (P, 2) `pins` for each wall, all on one `frame`."""

    frame: int
    seed: np.ndarray
    pins: tuple[np.ndarray, ...]

    @classmethod
    def checked(
        cls, cine: Cine, frame: Any, seed: Any, endo_points: Any, epi_points: Any
    ) -> "Clicks":
        """Refuse clicks that cannot be on `cine`."""
        frame = check_frame(frame, len(cine))
        seeds = cine.check_points(seed, "seed")
        if len(seeds) != 1:
            raise EchowallError(
                f"The seed has {len(seeds)} points. Give one, inside the cavity."
            )
        pins = tuple(
            np.empty((0, 2))
            if points is None or (hasattr(points, "__len__") and not len(points))
            else cine.check_points(points, f"{name} points")
            for name, points in (("endo", endo_points), ("epi", epi_points))
        )
        return cls(frame, seeds[0], pins)

    @property
    def pinned(self) -> bool:
        """Whether any point was placed on a wall."""
        return any(len(points) for points in self.pins)

    def bend(self, walls: np.ndarray, pixel_size: np.ndarray) -> np.ndarray:
        """Move (T, 2, N, 2) walls smoothly so that the clicked frame's meet the pins.

        Every frame moves by the same share of its wall's thickness.
        """
        walls, count = walls * pixel_size, walls.shape[2]
        pins = [points * pixel_size for points in self.pins]
        centre, places = walls[self.frame, 0].mean(axis=0), np.arange(count + 1)
        angles = 2 * np.pi * places[:-1] / count
        prior = np.kron(_COUPLING, ring_covariance(angles, angles, 1.5, 4, count // 2))
        across = walls[:, 1:] - walls[:, :1]
        across /= np.linalg.norm(across[self.frame], axis=-1, keepdims=True)
        for _ in range(3):
            rows, misses = [], []
            for index, (wall, points) in enumerate(
                zip(walls[self.frame], pins, strict=True)
            ):
                (angle, reach), (own, _) = (
                    to_polar(points, centre),
                    to_polar(wall, centre),
                )
                own = np.unwrap(np.append(own, own[0]))
                place = np.interp((angle - own[0]) % (2 * np.pi) + own[0], own, places)
                rows.append(
                    np.kron(np.eye(2)[index], at_positions(np.eye(count), place, True))
                )
                misses.append(
                    reach - to_polar(at_positions(wall, place, True), centre)[1]
                )
            seen = np.concatenate(rows)
            gram = seen @ prior @ seen.T + 1e-3 * np.eye(len(seen))
            offsets = prior @ seen.T @ np.linalg.solve(gram, np.concatenate(misses))
            walls = walls + offsets.reshape(2, count, 1) * across
        move_endo = not len(pins[0])
        walls = np.stack(keep_apart(walls[:, 0], walls[:, 1], True, move_endo), axis=1)
        for wall, points in zip(walls[self.frame], pins, strict=True):
            if (
                project(points, wall, True)[0]
                > _TOLERANCE * radius(walls[self.frame, 1])
            ).any():
                raise EchowallError(
                    "No pair of walls round the seed passes through these points. Check "
                    "that the endo points lie inside the epi points, and remove strays."
                )
        return walls / pixel_size
