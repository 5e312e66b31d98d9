"""How strongly each scatterer echoes, and how it moves with the ventricle.

Lengths are in cavity radii, and echo levels in decibels above plain muscle.
"""

import dataclasses

import numpy as np
from scipy import ndimage, sparse

from ..contours import geometry, raster, spline
from .controls import Controls
from .ventricle import LENGTH

_BLOOD = -np.inf
_PERICARDIUM_WIDTH = 0.14
# How far beyond the epicardium the surroundings are dragged along.
_TETHER = 0.9


@dataclasses.dataclass(eq=False)
class Tissue:
    """Scatterers at end-diastole.

    Attributes
    ----------
    points : (S, 2) array
    level : (S,) array
        Echo level; minus infinity in blood.
    position : (S,) array
        The fractional index of the nearest place on the endocardium.
    depth : (S,) array
        Distance from the endocardium in wall thicknesses; negative in the cavity.
    beyond : (S,) array
        Distance outside the epicardium.
    facing : (S,) array
        1 where the nearest wall lies across the beam, and 0 where it lies along it.
    squeeze_move, opening_move : (S, 2) array
        Motion of its own at end-systole, and with the mitral valve wide open.
    """

    points: np.ndarray
    level: np.ndarray
    position: np.ndarray
    depth: np.ndarray
    beyond: np.ndarray
    facing: np.ndarray
    squeeze_move: np.ndarray
    opening_move: np.ndarray

    @classmethod
    def around(
        cls,
        walls: np.ndarray,
        closed: bool,
        points: np.ndarray,
        beam: np.ndarray,
        controls: Controls,
        rng: np.random.Generator,
    ) -> "Tissue":
        """Build the heart round (2, N, 2) `walls`; `beam` is the sound's direction."""
        endo, epi = walls
        distance, position = geometry.project(points, endo, closed)
        foot = spline.at_positions(endo, position, closed)
        across = spline.at_positions(epi - endo, position, closed)
        thickness = np.hypot(*across.T)
        distance *= np.sign(((points - foot) * across).sum(axis=1))
        tissue = cls(
            points=points,
            level=np.zeros(len(points)),
            position=position,
            depth=distance / thickness,
            beyond=distance - thickness,
            facing=((across * beam).sum(axis=1) / thickness) ** 2,
            squeeze_move=np.zeros_like(points),
            opening_move=np.zeros_like(points),
        )
        tissue._paint_wall_and_surroundings(rng)
        if closed:
            tissue._paint_short_axis(endo, controls.papillary)
        else:
            tissue._paint_long_axis(endo, controls)
        # Patches a few millimetres wide outlast the speckle, as real texture does.
        tissue.level += 3.0 * _patches(points, 0.07, rng)
        return tissue

    def coupling(self, count: int) -> sparse.csr_array:
        """Return the (S, 2 `count`) weights of both walls' motion on the scatterers."""
        before = self.position.astype(int)
        along, outer = self.position - before, np.clip(self.depth, 0, 1)
        drag = np.cos(np.pi / 2 * np.clip(self.beyond / _TETHER, 0, 1)) ** 2
        weights, columns = [], []
        for wall, share in enumerate([1 - outer, outer]):
            for step, part in enumerate([1 - along, along]):
                weights.append(drag * share * part)
                columns.append(wall * count + (before + step) % count)
        rows = np.tile(np.arange(len(before)), 4)
        entries = np.concatenate(weights), (rows, np.concatenate(columns))
        return sparse.csr_array(entries, (len(before), 2 * count), dtype=np.float32)

    def _paint_wall_and_surroundings(self, rng: np.random.Generator) -> None:
        border = np.exp(-((self.depth / 0.25) ** 2))
        muscle = -2 + 4 * self.facing + (2 + 3 * self.facing) * border
        outside = 4 * _patches(self.points, 0.35, rng) - 4
        sheen = np.exp(-((self.beyond / (2.5 * _PERICARDIUM_WIDTH)) ** 2))
        outside += (9 + 7 * self.facing) * sheen + 4 * (
            self.beyond < _PERICARDIUM_WIDTH
        )
        self.level = np.select(
            [self.depth < 0, self.depth < 1], [_BLOOD, muscle], outside
        )

    def _paint_short_axis(self, endo: np.ndarray, papillary: bool) -> None:
        self._paint_chamber((-0.65, -0.85), (1.3, 1.4), 0.16, contraction=0.2)
        if papillary:
            self._paint_papillary(endo, 0.62, (0.23, 0.21))
            self._paint_papillary(endo, 0.91, (0.2, 0.24))

    def _paint_long_axis(self, endo: np.ndarray, controls: Controls) -> None:
        base, last = LENGTH / 2, len(endo) - 1
        muscle = (self.position % last > 0) & (self.depth > 0) & (self.depth < 1)
        below = (self.points[:, 0] > base) & ~muscle
        self.level[below & (self.depth < 1)] = 4
        self.beyond[below] = 0.45 * (self.points[below, 0] - base)
        self.depth[below] = 0.5
        self._paint_chamber((0.55, -1.55), (1.45, 0.95), 0.15, 0.15, ~below)
        if controls.outflow:
            aorta = (base + 1, endo[[0, last], 1].mean())
            self._paint_chamber((base + 1, 0.85), (0.75, 0.65), 0.1, -0.05, below)
            self._paint_chamber(aorta, (1.7, 0.42), 0.1, 0, below)
        else:
            self._paint_chamber((base + 0.9, -1.8), (0.85, 0.78), 0.12, -0.05, below)
            self._paint_chamber((base + 0.7, 0), (1.15, 0.92), 0.12, -0.05, below)
            self._paint_leaflet(endo, 0, length=0.92)
            self._paint_leaflet(endo, last, length=0.62)
        if controls.papillary:
            self._paint_papillary(endo, 0.8, (0.42, 0.15))

    def _paint_chamber(
        self,
        centre: tuple[float, float],
        radii: tuple[float, float],
        wall: float,
        contraction: float,
        where: np.ndarray | bool = True,
    ) -> None:
        """Hollow out an elliptic neighbour, which leaves the left ventricle whole."""
        offset = self.points - centre
        outside = (np.hypot(*(offset / radii).T) - 1) * min(radii)
        free = where & (self.beyond > 0)
        self.level[free & (outside < wall) & (self.level > _BLOOD)] = 5
        self.level[free & (outside < 0)] = _BLOOD
        reach = np.clip(1 - outside / _TETHER, 0, 1) * np.clip(self.beyond, 0, 1) * free
        self.squeeze_move -= contraction * reach[:, np.newaxis] * offset

    def _paint_papillary(
        self, endo: np.ndarray, place: float, radii: tuple[float, float]
    ) -> None:
        root = int(place * len(endo))
        centre = endo[root] - 0.8 * min(radii) * geometry.normals(endo, True)[root]
        inside = (np.hypot(*((self.points - centre) / radii).T) < 1) & (self.depth < 0)
        self.level[inside], self.position[inside] = 3, root

    def _paint_leaflet(self, endo: np.ndarray, hinge: int, length: float) -> None:
        offset = self.points - endo[hinge]
        inward = -np.sign(endo[hinge, 1])
        along = inward * offset[:, 1]
        on = (
            (np.abs(offset[:, 0] + 0.2 * along) < 0.045)
            & (along > 0)
            & (along < length)
        )
        self.level[on], self.position[on] = 9, hinge
        self.depth[on], self.beyond[on] = 0, 0
        self.squeeze_move[on] = np.outer(along[on], (0.1, -0.15 * inward))
        self.opening_move[on] = np.outer(along[on], (-0.7, -0.65 * inward))


def _patches(points: np.ndarray, size: float, rng: np.random.Generator) -> np.ndarray:
    """A smooth random field of unit variance, at (S, 2) points."""
    period = 128
    field = ndimage.gaussian_filter(rng.normal(size=(period,) * 2), 1, mode="wrap")
    return raster.sample(field / field.std(), points * (1.5 / size) % (period - 1))
