"""Tell the imaged sector from the surround, text and ECG.

Echoes are the pixels that differ from the surround's flat grey levels. Thin and
detached marks are dropped, and the sector is the convex hull of the rest, which
takes in a cavity or a dropout that is as black as the surround.
"""

import math
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage
from scipy.optimize import isotonic_regression

from .contours.raster import dilated, eroded, to_mask

_BLOCKS_ACROSS = 100
# Shares of the grey range: the ripple that video coding leaves on a flat surround,
# and how far text stands out from what lies round it.
_RIPPLE = 0.004
_OVERLAY_CONTRAST = 0.35
# A flat grey level is surround when it covers this share of the image.
_SURROUND_SHARE = 0.02
# A detached part is tissue from this share of the largest part's area. Text and
# colour bars do not move, so a loop can accept much smaller parts than a still.
_MOVING_PART, _STILL_PART = 0.004, 0.2
# The same for a part straight below the largest, unless it reaches the footer, which
# takes this share of the image's height.
_FAR_PART, _FOOTER = 0.02, 0.15
# A fan's near field has faded out if the rim, this share of its depth, is over this
# share of its width and under this share of its mean grey.
_RIM, _BLUNT, _FADED = 0.08, 0.3, 0.25
_FLANK = (0.3, 1.5)  # The slopes that a fan's sides can have.


def find_sector(frames: np.ndarray, region: np.ndarray | None = None) -> np.ndarray:
    """Return the (rows, cols) mask of tissue.

    Parameters
    ----------
    frames : (F, rows, cols) array
        A few frames from all over the loop, or one still.
    region : (rows, cols) array of bool, optional
        Where tissue can be.
    """
    middle = frames.shape[1] // 2
    shown = np.array([_varies(frame[middle]) or _varies(frame) for frame in frames])
    if shown.any() and not shown.all():  # Beside a blank frame, text seems to move.
        frames = frames[shown]
    darkest, brightest = frames.min(axis=0), frames.max(axis=0)
    if frames.dtype.kind == "i":  # The span of signed integers may overflow them.
        darkest, brightest = darkest.astype(np.float32), brightest.astype(np.float32)
    allowed = np.ones(darkest.shape, bool) if region is None else region.astype(bool)
    block = max(round(np.sqrt(darkest.size) / _BLOCKS_ACROSS), 1)
    black, white = float(darkest.min()), float(brightest.max())
    ripple = _RIPPLE * (white - black)

    levels = _surround_levels(frames[len(frames) // 2, ::block, ::block])
    if not levels:
        return allowed
    # Dither and a sweeping ECG light a pixel now and then; tissue does so mostly.
    blank = np.zeros(darkest.shape, np.uint8)
    for frame in frames:
        blank += _at_levels(frame, levels, ripple, black).view(np.uint8)
    echoes = allowed & (blank <= len(frames) // 2)
    changing = _above(brightest - darkest, 2 * ripple)
    moving = np.count_nonzero(echoes & changing) > 0.6 * np.count_nonzero(echoes)
    if moving:
        echoes &= changing

    body = _body(echoes, block, _MOVING_PART if moving else _STILL_PART)
    if not body.any():
        return allowed
    body = _with_dark_corners(body, echoes[::block, ::block])
    body = _with_dark_near_field(body, frames[:, ::block, ::block], black)
    sector = allowed if body.all() else allowed & _hull(body, echoes, block)
    if moving:
        contrast = _OVERLAY_CONTRAST * (white - black)
        marks = sector & ~changing & _above(darkest, black + contrast)
        _cut_out_overlays(sector, marks, darkest, contrast, block + 1)
    return sector


def outline(mask: np.ndarray) -> np.ndarray:
    """Return the (K, 2) convex hull of a mask's pixels."""
    return _grown(_corners(mask), 0.5)


def _corners(mask: np.ndarray) -> list[np.ndarray]:
    """The left and the right side of the hull of a mask's centres, from the top."""
    rows = np.flatnonzero(mask.any(axis=1))
    first, steps, sides = mask.argmax(axis=1)[rows], np.diff(rows), []
    last = mask.shape[1] - 1 - mask[:, ::-1].argmax(axis=1)[rows]
    for cols, rising in ((first, True), (last, False)):
        # The slopes of a convex minorant are the isotonic regression of the slopes.
        kept: Any = [0]
        if len(steps):
            slopes = np.diff(cols) / steps
            kept = isotonic_regression(slopes, weights=steps, increasing=rising).blocks
        sides.append(np.column_stack([rows[kept], cols[kept]]))
    return sides


def _grown(sides: list[np.ndarray], reach: float) -> np.ndarray:
    """The polygon that `_corners` give when each is a square, `reach` to its sides."""
    chains = []
    for side, outward in zip(sides, (-1, 1), strict=True):
        out = outward * side[:, 1]
        widest = np.flatnonzero(out == out.max())
        upper, lower = side[: widest[0] + 1], side[widest[-1] :]
        up, down = reach * np.array([[-1, outward], [1, outward]])
        chains.append(np.vstack([upper + up, lower + down]))
    return np.vstack([chains[0], chains[1][::-1]])


def _varies(pixels: np.ndarray) -> bool:
    return bool(pixels.min() < pixels.max())


def _above(image: np.ndarray, level: float) -> np.ndarray:
    return image > _comparable(level, image)


def _comparable(level: float, image: np.ndarray) -> float:
    """A level in the image's own type, which compares many times faster."""
    return level if image.dtype.kind == "f" else math.floor(level)


def _at_levels(
    image: np.ndarray, levels: list[float], ripple: float, black: float
) -> np.ndarray:
    masks = []
    for level in levels:
        near = image <= _comparable(level + ripple, image)
        masks.append(
            near if level - ripple < black else near & _above(image, level - ripple)
        )
    return reduce(np.logical_or, masks)


def _surround_levels(image: np.ndarray) -> list[float]:
    """The grey levels of large flat areas."""
    level = image[:-1, :-1]
    flat = (level == image[1:, :-1]) & (level == image[:-1, 1:])
    flat &= level == image[1:, 1:]
    values, counts = np.unique(level[flat], return_counts=True)
    return [float(value) for value in values[counts > _SURROUND_SHARE * level.size]]


def _body(echoes: np.ndarray, block: int, least_part: float) -> np.ndarray:
    """The blocks that belong to thick, sizeable areas of echoes."""
    rows, cols = (size // block * block for size in echoes.shape)
    counts = echoes[:rows, :cols].reshape(-1, block, cols).sum(axis=1, dtype=np.uint16)
    counts = sum(counts[:, offset::block] for offset in range(block))
    cores = eroded(np.greater(counts, 0.6 * block**2))
    parts, _ = ndimage.label(cores)
    areas = np.bincount(parts.ravel())
    areas[0] = 0
    kept = areas > least_part * areas.max()
    # A black cavity can cut off the near field above the middle, or the far wall.
    if kept.any():
        boxes = ndimage.find_objects(parts)
        down, across = boxes[areas.argmax() - 1]
        side = (across.stop - across.start) / 4
        for part in np.flatnonzero(areas > _MOVING_PART * areas.max()):
            above, span = boxes[part - 1]
            central = (
                across.start + side < span.start and span.stop < across.stop - side
            )
            kept[part] |= central and above.start < down.start
            below = down.stop < above.stop < (1 - _FOOTER) * len(parts)
            below &= across.start < (span.start + span.stop) / 2 < across.stop
            kept[part] |= below and areas[part] > _FAR_PART * areas.max()
    return dilated(kept[parts])


def _with_dark_corners(body: np.ndarray, echoes: np.ndarray) -> np.ndarray:
    """Complete the rectangle of a linear probe, whose near field is its widest."""
    # On a dark image the skin's echoes are streaks, too thin to belong to the body.
    skin, shallow = echoes[: len(body) // 8], body[: len(body) // 4]
    if skin.any(axis=0).mean() > 0.9 and shallow.any(axis=0).mean() > 0.6:
        return np.ones_like(body)
    rows, cols = np.flatnonzero(body.any(axis=1)), np.flatnonzero(body.any(axis=0))
    near_field = slice(rows[0], rows[0] + len(rows) // 8 + 1)
    if body[near_field].any(axis=0).sum() < 0.9 * len(cols):
        return body
    if echoes[near_field].any(axis=0).mean() > 0.95:
        return np.ones_like(body)
    rectangle = np.zeros_like(body)
    rectangle[rows[0] : rows[-1] + 1, cols[0] : cols[-1] + 1] = True
    return rectangle


def _with_dark_near_field(
    body: np.ndarray, frames: np.ndarray, black: float
) -> np.ndarray:
    """Carry a fan's sides on to the probe, if that end has faded and is not cut off."""
    corners = outline(body)
    flipped = corners * (-1, 1) + (len(body) - 1, 0)
    hulls = {1: corners, -1: flipped}
    flanks = {way: _flanks(hull) for way, hull in hulls.items()}
    way = max(flanks, key=lambda way: sum(flank.depth for flank in flanks[way]))
    upright, rows = body[::way].copy(), np.flatnonzero(body[::way].any(axis=1))
    hull = to_mask(hulls[way], body.shape)
    rim = np.s_[: rows[0] + int(_RIM * len(rows)) + 1]
    blunt = hull[rim].sum(axis=1).max() > _BLUNT * hull.sum(axis=1).max()
    if not (flanks[way] and blunt):
        return body
    grey = (frames.mean(axis=0) - black)[: len(body), : body.shape[1]][::way]
    if not np.median(grey[rim][hull[rim]]) < _FADED * grey[hull].mean():
        return body
    # With one side in the dark as well, the probe lies over the screen's middle.
    one, two = [*flanks[way], _Flank(0, 0, body.shape[1] / 2)][:2]
    row = max((two.col - one.col) / (one.slope - two.slope), 0)
    if row < rows[0]:
        ends = sorted(flank.col + flank.slope * row for flank in (one, two))
        first, last = np.clip(np.round(ends), 0, body.shape[1] - 1).astype(int)
        upright[int(row), first : last + 1] = True
    return upright[::way]


class _Flank(NamedTuple):
    """A straight side of a fan: the rows that it spans, and ``col + slope * row``."""

    depth: float
    slope: float
    col: float


def _flanks(corners: np.ndarray) -> list[_Flank]:
    """The long edges of a hull that spread downwards, at most one on each side."""
    edges = np.roll(corners, -1, axis=0) - corners
    depths = np.abs(edges[:, 0])
    slopes = edges[:, 1] / np.where(depths, edges[:, 0], 1e-9)
    sides = np.sign(corners[:, 1] + edges[:, 1] / 2 - corners[:, 1].mean())
    fits = (sides * slopes > _FLANK[0]) & (sides * slopes < _FLANK[1])
    fits &= depths > 2 * _RIM * np.ptp(corners[:, 0])
    found = [np.flatnonzero(fits & (sides == side)) for side in (-1, 1)]
    longest = [each[depths[each].argmax()] for each in found if len(each)]
    cols = corners[:, 1] - slopes * corners[:, 0]
    return [_Flank(depths[edge], slopes[edge], cols[edge]) for edge in longest]


def _hull(body: np.ndarray, echoes: np.ndarray, block: int) -> np.ndarray:
    """The convex hull of the blocks, and the echoes that lie just beyond it."""
    centres = [(side + 0.5) * block - 0.5 for side in _corners(body)]
    inner, outer = (
        to_mask(_grown(centres, reach), echoes.shape) for reach in (0.1, 1.5 * block)
    )
    return inner | (outer & dilated(eroded(echoes)))


def _cut_out_overlays(
    sector: np.ndarray,
    marks: np.ndarray,
    darkest: np.ndarray,
    contrast: float,
    reach: int,
) -> None:
    """Remove those `marks` that are thin and sharp, as saturated tissue is not."""
    rows, cols = np.divmod(np.flatnonzero(marks), marks.shape[1])

    def shifted(down: int, right: int) -> tuple[np.ndarray, np.ndarray]:
        height, width = marks.shape
        return np.clip(rows + down, 0, height - 1), np.clip(cols + right, 0, width - 1)

    beside = np.minimum(
        np.maximum(darkest[shifted(-reach, 0)], darkest[shifted(reach, 0)]),
        np.maximum(darkest[shifted(0, -reach)], darkest[shifted(0, reach)]),
    )
    thin = darkest[rows, cols] > beside + contrast
    rows, cols = rows[thin], cols[thin]
    for step in (0, 0), (-1, 0), (1, 0), (0, -1), (0, 1):
        sector[shifted(*step)] = False
