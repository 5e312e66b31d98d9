"""Tell the imaged sector from the surround, text and ECG.

Echoes are the pixels that differ from the surround's flat grey levels. Thin and
detached marks are dropped, and the sector is the convex hull of the rest, which
takes in a cavity or a dropout that is as black as the surround.
"""

import numpy as np
from scipy import ndimage
from scipy.spatial import ConvexHull

from ..contours.raster import to_mask

_BLOCKS_ACROSS = 100
# Shares of the grey range: the ripple that video coding leaves on a flat surround,
# and how far text stands out from what lies round it.
_RIPPLE = 0.01
_OVERLAY_CONTRAST = 0.35
# A flat grey level is surround when it covers this share of the image.
_SURROUND_SHARE = 0.02
# A detached part is tissue from this share of the largest part's area. Text and
# colour bars do not move, so a loop can accept much smaller parts than a still.
_MOVING_PART, _STILL_PART = 0.004, 0.2


def find_sector(frames: np.ndarray, region: np.ndarray | None = None) -> np.ndarray:
    """Return the (rows, cols) mask of tissue.

    Parameters
    ----------
    frames : (F, rows, cols) array
        A few frames from all over the loop, or one still.
    region : (rows, cols) array of bool, optional
        Where tissue can be.
    """
    darkest, brightest = frames.min(axis=0), frames.max(axis=0)
    if frames.dtype.kind == "i":  # The span of signed integers may overflow them.
        darkest, brightest = darkest.astype(np.float32), brightest.astype(np.float32)
    allowed = np.ones(darkest.shape, bool) if region is None else region.astype(bool)
    block = max(round(np.sqrt(darkest.size) / _BLOCKS_ACROSS), 1)
    black, white = float(darkest.min()), float(brightest.max())
    ripple = _RIPPLE * (white - black)

    levels = _surround_levels(darkest, brightest, block)
    if not levels:
        return allowed
    echoes = allowed.copy()
    for level in levels:
        echoes &= _above(brightest, level + ripple) | ~_above(darkest, level - ripple)
    changing = _above(brightest - darkest, ripple)
    moving = np.count_nonzero(echoes & changing) > 0.6 * np.count_nonzero(echoes)
    if moving:
        echoes &= changing

    body = _body(echoes, block, _MOVING_PART if moving else _STILL_PART)
    if not body.any():
        return allowed
    sector = _hull(body, echoes, block) & allowed
    if moving:
        contrast = _OVERLAY_CONTRAST * (white - black)
        marks = sector & ~changing & _above(darkest, black + contrast)
        _cut_out_overlays(sector, marks, darkest, contrast, block + 1)
    return sector


def _above(image: np.ndarray, level: float) -> np.ndarray:
    """Compare in the image's own type, which is many times faster for integers."""
    return image > (level if image.dtype.kind == "f" else int(np.floor(level)))


def _surround_levels(
    darkest: np.ndarray, brightest: np.ndarray, block: int
) -> list[float]:
    """The grey levels of large areas that are flat in space and time."""
    low, high = darkest[::block, ::block], brightest[::block, ::block]
    level = low[:-1, :-1]
    flat = (level == high[:-1, :-1]) & (level == high[1:, :-1])
    flat &= level == high[:-1, 1:]
    values, counts = np.unique(level[flat], return_counts=True)
    return [float(value) for value in values[counts > _SURROUND_SHARE * level.size]]


def _body(echoes: np.ndarray, block: int, least_part: float) -> np.ndarray:
    """The blocks that belong to thick, sizeable areas of echoes."""
    rows, cols = (size // block * block for size in echoes.shape)
    counts = echoes[:rows, :cols].reshape(-1, block, cols).sum(axis=1, dtype=np.uint16)
    counts = sum(counts[:, offset::block] for offset in range(block))
    cores = ndimage.minimum_filter(counts > 0.6 * block**2, 3)
    parts, _ = ndimage.label(cores)
    areas = np.bincount(parts.ravel())
    areas[0] = 0
    return ndimage.maximum_filter((areas > least_part * areas.max())[parts], 3)


def _hull(body: np.ndarray, echoes: np.ndarray, block: int) -> np.ndarray:
    """The convex hull of the blocks, and the echoes that lie just beyond it."""
    rows = np.flatnonzero(body.any(axis=1))
    first = body[rows].argmax(axis=1)
    last = body.shape[1] - 1 - body[rows, ::-1].argmax(axis=1)
    ends = np.column_stack([np.tile(rows, 2), np.concatenate([first, last])])
    # Blocks on the image's border reach beyond it, as the sector itself does.
    ends = ends - 2 * (ends == 0) + 2 * (ends == np.array(body.shape) - 1)
    centres = (ends + 0.5) * block - 0.5
    square = np.array([[[-1, -1]], [[-1, 1]], [[1, -1]], [[1, 1]]])

    def grown(reach: float) -> np.ndarray:
        corners = (centres + reach * square).reshape(-1, 2)
        return to_mask(corners[ConvexHull(corners).vertices], echoes.shape)

    return grown(0.1) | (grown(1.5 * block) & echoes)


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
