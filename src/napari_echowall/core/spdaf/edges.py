"""Where the filter's features come from: a network's evidence, or grey levels."""

from typing import Any, Protocol

import numpy as np

from ..contours import geometry, spline
from ..contours.raster import sample, sample_lines
from ..evidence.maps import Evidence
from ..evidence.walls import borders
from ..grid import Grid
from .features import MAX_FEATURES, find_features, step_template
from .shape import ShapeModel

# Lengths in ventricle radii: between samples of a profile, and between the
# parallel lines that are averaged into it.
SAMPLE_STEP, _LINE_STEP = 0.02, 0.04
# In samples: half a template, and the widest half gate.
_HALF_TEMPLATE, _WIDEST_GATE = 5, 14
_LONGEST = _WIDEST_GATE + _HALF_TEMPLATE
GATE_REACH = _WIDEST_GATE * SAMPLE_STEP
"""The farthest from the contour that a step is sought, in ventricle radii."""
PROFILE_REACH = _LONGEST * SAMPLE_STEP
# The same for a network's border, which clutter seldom imitates.
_EVIDENCE_REACH = 0.44
# Where the mitral ring is crossed, as fractions of the way between the hinges.
_ACROSS_RING = np.array([0.15, 0.38, 0.62, 0.85])
# Networks round a hinge's corner, so normals keep this share of the wall from it.
_CORNER = 0.045
# The share of a tracer's offset from the network at end-diastole that is still
# there at end-systole. A regression on CAMUS's stills gives it.
_STYLE = 0.5


class Edges(Protocol):
    """Seeks one wall along M normals."""

    sites: np.ndarray
    """(M, N) blends of a contour's points, which carry the normals."""
    reach: float
    """The widest half gate, in ventricle radii."""

    def normals(self, contour: np.ndarray) -> np.ndarray:
        """Return the (M, 2) outward directions at the sites."""

    def find(
        self, frame: int, image: Any, ends: np.ndarray, normals: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the (M, F) offsets of features between the gates' (M, 2, 2) `ends`,
        and their standard deviations."""


def normal_sites(points: int, normals: int, closed: bool) -> np.ndarray:
    """Return which of a contour's points carry normals."""
    return spline.even_positions(points, normals, closed).round().astype(int)


class GreyEdges:
    """Matches of a template in images on a `grid`: by default the paper's step."""

    reach = GATE_REACH

    def __init__(self, model: ShapeModel, grid: Grid, count: int, noise: float) -> None:
        points = len(model.basis)
        self.sites = np.eye(points)[normal_sites(points, count, model.closed)]
        self._closed, self._grid = model.closed, grid
        self._step, self._noise = SAMPLE_STEP * model.radius, noise * model.radius
        self._pixel = grid.step * grid.cine.pixel_size
        self._tissue = grid.tissue.astype(np.float32)
        self._aside = _LINE_STEP * model.radius * np.outer([-1, 0, 1], [-1, 1])[:, None]
        self._templates = step_template(count, _HALF_TEMPLATE)

    def learn(self, image: np.ndarray, contour: np.ndarray) -> None:
        """Take the grey profiles across a contour as the templates."""
        greys = self._profiles(image, self.sites @ contour, self.normals(contour))
        self._templates = greys[:, _WIDEST_GATE:-_WIDEST_GATE].astype(float)

    def normals(self, contour: np.ndarray) -> np.ndarray:
        return self.sites @ geometry.normals(contour, self._closed)

    def find(
        self, frame: int, image: np.ndarray, ends: np.ndarray, normals: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        points, gates = _middles(ends)
        visible = sample(self._tissue, self._to_grid(ends)).min(axis=1) > 0.99
        greys = self._profiles(image, points, normals)
        found = find_features(greys, self._templates, visible * gates / self._step)
        noise = self._noise / np.sqrt(np.maximum(found.strength, 0.01))
        return found.offset * self._step, noise

    def _profiles(
        self, image: np.ndarray, points: np.ndarray, normals: np.ndarray
    ) -> np.ndarray:
        starts = points - _LONGEST * self._step * normals
        starts = self._to_grid(starts + self._aside * normals[:, ::-1])
        steps = np.tile(normals * (self._step / self._pixel), (len(starts), 1))
        return sample_lines(image, starts, steps, 2 * _LONGEST + 1).mean(axis=0)

    def _to_grid(self, points: np.ndarray) -> np.ndarray:
        return self._grid.to_grid(points / self._grid.cine.pixel_size)


class EvidenceEdges:
    """A network's border, moved as the key frame's contour lies from it there.

    Attributes
    ----------
    misfit : (M,) array
        How far outside the key frame's contour the network draws; NaN for nowhere.
    """

    reach = _EVIDENCE_REACH

    def __init__(
        self, model: ShapeModel, region: int, count: int, frame: int, key: Evidence
    ) -> None:
        self._model, self._region = model, region
        each = np.eye(len(model.basis))
        self._on_wall = count if model.closed else count - len(_ACROSS_RING)
        if model.closed:
            positions = spline.even_positions(len(each), count, True)
        else:
            span = np.linspace(_CORNER, 1 - _CORNER, self._on_wall)
            positions = span * (len(each) - 1)
        self.sites = spline.at_positions(each, positions, model.closed)
        if not model.closed:
            ring = each[-1] + np.outer(_ACROSS_RING, each[0] - each[-1])
            self.sites = np.vstack([self.sites, ring])
        self._offsets = np.linspace(-1, 1, 23) * self.reach * model.radius
        wall = model.base[frame]
        self.misfit = self._borders(key, self.sites @ wall, self.normals(wall))[0][:, 0]

    def normals(self, contour: np.ndarray) -> np.ndarray:
        normals = self.sites @ geometry.normals(contour, self._model.closed)
        if not self._model.closed:
            down, right = (contour[0] - contour[-1]) * np.sign(
                geometry.signed_area(contour)
            )
            normals[self._on_wall :] = right, -down
        return normals / (np.hypot(*normals.T)[:, np.newaxis] + 1e-12)

    def find(
        self, frame: int, image: Evidence, ends: np.ndarray, normals: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        points, gates = _middles(ends)
        kept = 1 - (1 - _STYLE) * min(self._model.departure[frame], 1)
        shift = kept * np.nan_to_num(self.misfit)[:, np.newaxis]
        offset, noise = self._borders(image, points + shift * normals, normals)
        usable = np.abs(offset) < (gates * np.isfinite(self.misfit))[:, np.newaxis]
        return np.where(usable, offset, np.nan), noise

    def _borders(
        self, evidence: Evidence, points: np.ndarray, normals: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        logits = evidence.along(self._region, points, normals, self._offsets)
        return borders(logits, self._offsets, MAX_FEATURES)


def _middles(ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The middle and half the length of (M, 2, 2) gates."""
    return ends.mean(axis=1), np.hypot(*(ends[:, 1] - ends[:, 0]).T) / 2
