"""What the image round a contour says of it: its sides, its apex, and x from y."""

from functools import cached_property

import numpy as np

from .cine import Cine
from .contours import geometry
from .contours.raster import sample
from .errors import EchowallError
from .grid import Grid
from .series import quantile
from .track import Track

# The blur that takes out speckle, in ventricle radii (SD).
_BLUR = 0.055
# The middle of the wall, in long axes.
_MID_WALL = 0.06
# The least lead in four signs of a right heart, each from 0 to 1, that tells a side.
_TELLING = 0.5
# The cavity contrasts of swapped clicks, and what they must gain over those given. A
# narrow ventricle's swap may well lie in another chamber.
_SWAPPED, _GAIN = (0.8, 0.95), (0.5, 0.25)
_SUSPECT, _SUSPECT_CONFIDENCE = 0.1, 0.4
# Blood is under this part of the way from the cavity's grey to the wall's.
_BLOOD = 0.35


class _Picture:
    """One frame without its speckle, read at points on square pixels."""

    def __init__(self, cine: Cine, frame: int, radius: float) -> None:
        # Blocks, and interpolation between them, blur by half their side.
        corners = np.array([(0, 0), cine.image_shape]) - 0.5
        block = max(2 * _BLUR * radius, cine.pixel_size.max())
        self._grid = grid = Grid.around(cine, corners, 0, block)
        self._sums = grid.resample(cine.read(frame) * cine.tissue)
        self._shares = grid.resample(cine.tissue.view(np.uint8))

    def at(self, points: np.ndarray) -> np.ndarray:
        """The grey at (..., 2) points; NaN outside the sector."""
        cine = self._grid.cine
        pixels = points / cine.pixel_size
        places = self._grid.to_grid(pixels)
        grey = sample(self._sums, places) / (sample(self._shares, places) + 1e-6)
        return np.where(cine.is_tissue(pixels), grey, np.nan)

    def cavity(self, contour: np.ndarray) -> np.ndarray:
        """The greys well inside a contour."""
        centre = geometry.centroid(contour)
        greys = self.at(centre + np.multiply.outer([0.2, 0.4, 0.6], contour - centre))
        return greys[np.isfinite(greys)]


def with_surroundings(track: Track, cine: Cine) -> Track:
    """Return a left ventricle's long axis with what its key frame shows round it."""
    if track.closed or track.chamber != "lv" or cine.sector is None:
        return track
    frame = (*track.key_frames, int(track.timeline.usable.argmax()))[0]
    around, found = _LongAxis(cine, frame, track.endo[frame]), {}
    if track.mirrored is None and track.view in (None, "a4c"):
        found = {"mirrored": around.is_mirrored(), "mirrored_in": "a4c"}
    return track.replace(open_apex=around.has_open_apex(), **found)


class _LongAxis:
    """The image round an (N, 2) endocardium from hinge to hinge, either way."""

    def __init__(self, cine: Cine, frame: int, line: np.ndarray) -> None:
        line = line * cine.pixel_size
        self._line = line = line[::-1] if geometry.signed_area(line) > 0 else line
        self._base = (line[0] + line[-1]) / 2
        self._axis = line[geometry.landmark_indices(line)[1]] - self._base
        self._cine, self._frame = cine, frame

    def has_open_apex(self) -> bool:
        """Tell whether blood runs on from the apex to the side of the sector.

        Towards the probe this cannot be told from a dark near field.
        """
        if not geometry.is_sideways(self._axis):
            return False
        ray = self._level(self._base + np.outer(np.linspace(1, 2, 50), self._axis))
        seen = ray[np.isfinite(ray)]
        return 0 < len(seen) < len(ray) and bool(seen.max() < _BLOOD)

    def is_mirrored(self) -> bool | None:
        """Tell from the right heart whether a four-chamber view is mirrored."""
        basal = slice(1, max(len(self._line) // 5, 2) + 1)
        first, last = (self._right_heart(self._line[::way][basal]) for way in (1, -1))
        return None if abs(first - last) < _TELLING else first < last

    def _level(self, points: np.ndarray) -> np.ndarray:
        """The grey at points, from 0 for blood to 1 for the wall."""
        picture, blood, contrast = self._scale
        return (picture.at(points) - blood) / contrast

    @cached_property
    def _scale(self) -> tuple[_Picture, float, float]:
        """The picture, blood's grey, and the wall's over it; NaN if that is unknown."""
        line, depth = self._line, _MID_WALL * np.hypot(*self._axis)
        picture = _Picture(self._cine, self._frame, float(geometry.radius(line)))
        blood = quantile(picture.cavity(line), 0.5)
        wall = picture.at(line + depth * geometry.normals(line, False))
        contrast = quantile(wall, 0.6) - blood
        return picture, blood, contrast if contrast > 0 else np.nan

    def _right_heart(self, basal: np.ndarray) -> float:
        """Add up a cavity between walls, darkness, an atrium and room beside a wall."""
        outward = self._axis[::-1] * (1, -1)
        outward *= np.sign((basal.mean(axis=0) - self._base) @ outward)
        reach = np.linspace(0, 0.9, 46)
        rays = self._level(basal[:, np.newaxis] + np.outer(reach, outward))
        inner = np.fmax.accumulate(rays, axis=1)
        outer = np.fmax.accumulate(rays[:, ::-1], axis=1)[:, ::-1]
        dips = (np.fmin(inner, outer) - rays)[:, (reach > 0.15) & (reach < 0.5)]
        steps = np.linspace(0.1, 0.35, 6)[:, np.newaxis]
        atrium = self._level(basal[0] + (steps + 0.05) * outward - steps * self._axis)
        signs = (
            np.nan_to_num(dips).max(axis=1),
            1 - rays[:, (reach > 0.2) & (reach < 0.45)],
            1 - atrium,
            np.isfinite(rays),
        )
        return sum(float(np.nan_to_num(sign).clip(0, 1).mean()) for sign in signs)


def trust_in_order(cine: Cine, frame: int, wall: np.ndarray, closed: bool) -> float:
    """Return a factor on confidence: lower if a wall fits a cavity better as (x, y).

    A wall that encloses a cavity only when read so is refused.
    """
    if cine.is_tissue(wall[:, ::-1]).mean() < 0.5:
        return 1.0
    size = cine.pixel_size
    picture = _Picture(cine, frame, float(geometry.radius(wall * size)))
    given = _cavity_contrast(picture, wall * size, closed)
    if given >= _SWAPPED[0]:
        return 1.0
    swapped = _cavity_contrast(picture, wall[:, ::-1] * size, closed)
    if swapped - given > np.interp(swapped, _SWAPPED, _GAIN):
        raise EchowallError(
            "The points enclose no cavity, but would with their two numbers swapped. "
            "Give them as (row, col), which is y before x."
        )
    return _SUSPECT_CONFIDENCE if swapped - given > _SUSPECT else 1.0


def _cavity_contrast(picture: _Picture, wall: np.ndarray, closed: bool) -> float:
    """The share of the wall that is brighter than nearly all that it encloses."""
    depths = geometry.radius(wall) * np.array([0.05, 0.15, 0.25, 0.35])
    greys = picture.at(wall + np.multiply.outer(depths, geometry.normals(wall, closed)))
    cavity = picture.cavity(wall)
    if not len(cavity):
        return 0.0
    return float(np.mean(np.fmax.reduce(greys) > quantile(cavity, 0.9)))
