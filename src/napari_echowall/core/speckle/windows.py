"""TV-AWS's window-size image, and the one size that its histogram picks."""

from typing import Any

import numpy as np
from scipy import ndimage

from ..cine import Cine, check_cine, check_frame
from ..contours import geometry, spline
from ..contours.order import order_points
from ..errors import EchowallError
from .compression import Compression, estimate_compression

SIZES = np.arange(3, 22, 2)
"""The widths that a window may have."""

_RAYLEIGH_RATIO = np.sqrt(np.pi / (4 - np.pi))
_NORMALS = 64
_GATE = 0.25  # A normal's reach each way, as a share of the ventricle's radius.


def window_sizes(
    cine: Cine, frame: int = 0, compression: Compression | None = None
) -> np.ndarray:
    """Return the window-size image of one frame.

    Parameters
    ----------
    cine : Cine
    frame : int
    compression : Compression, optional
        Estimated from the loop by default.

    Returns
    -------
    sizes : (rows, cols) array of uint8
        At each pixel, the odd width from 3 to 21 of the window whose amplitudes
        are most like Rayleigh speckle. 0 outside the tissue.
    """
    cine = check_cine(cine)
    grey = cine.read(check_frame(frame, len(cine)))
    amplitude = (compression or estimate_compression(cine)).undo(grey)
    return best_sizes(amplitude, cine.tissue)


def gate_histogram(
    cine: Cine,
    outline: Any = None,
    frame: int = 0,
    compression: Compression | None = None,
) -> tuple[np.ndarray, np.ndarray, int]:
    """Choose one window from the window-size image, as the paper's figure 2 does.

    Parameters
    ----------
    cine : Cine
    outline : (N, 2) array, optional
        Points along the wall. Each of its normals votes for the mean size
        along it. With no outline, each pixel of the tissue votes for its own.
    frame : int
        The frame that the outline was drawn on.
    compression : Compression, optional
        Estimated from the loop by default.

    Returns
    -------
    sizes, counts : (10,) arrays
        The widths from 3 to 21, and the votes for each.
    chosen : int
        The width with the most votes.
    """
    cine = check_cine(cine)
    image = window_sizes(cine, frame, compression)
    if outline is None:
        votes = image[cine.tissue]
    else:
        gate = _gate(cine, check_outline(cine, outline))
        inside = cine.is_tissue(gate)
        rows, cols = np.rint(gate[inside]).astype(int).T
        normal = np.nonzero(inside)[0]
        lengths = np.bincount(normal)
        votes = (
            np.bincount(normal, image[rows, cols])[lengths > 0] / lengths[lengths > 0]
        )
    counts = np.bincount(np.rint((votes - 3) / 2).astype(int), minlength=len(SIZES))
    return SIZES.copy(), counts, int(SIZES[counts.argmax()])


def odd(width: float) -> int:
    """The odd width for a window: a fraction is dropped, and even widths go up."""
    return int(width) // 2 * 2 + 1


def check_outline(cine: Cine, outline: Any) -> np.ndarray:
    """Return an outline as (N, 2) points, refusing one that is of no use."""
    points = cine.check_points(outline, "outline")
    if len(np.unique(points, axis=0)) < 3 or not cine.is_tissue(points).any():
        raise EchowallError(
            "The outline needs at least 3 different points, inside the sector. Draw "
            "it along the wall, or leave it out."
        )
    return points


def best_sizes(amplitude: np.ndarray, tissue: np.ndarray) -> np.ndarray:
    """Equation 14: the window whose mean over standard deviation is nearest 1.91."""
    values = np.where(tissue, amplitude, 0).astype(float)
    moments = np.stack([tissue, values, values**2])
    sizes = np.zeros(tissue.shape, np.uint8)
    least = np.full(np.count_nonzero(tissue), np.inf)
    chosen = np.empty(len(least), np.uint8)
    for size in SIZES:
        means = ndimage.uniform_filter(moments, size, mode="constant", axes=(1, 2))
        share, first, second = (mean[tissue] for mean in means)
        # The floor makes all flat windows tie, and the widest of them wins.
        variation = np.maximum(second * share / (first**2 + 1e-30) - 1, 1e-4)
        miss = np.abs(variation**-0.5 - _RAYLEIGH_RATIO)
        chosen[miss <= least] = size
        least = np.minimum(least, miss)
    sizes[tissue] = chosen
    return sizes


def _gate(cine: Cine, outline: np.ndarray) -> np.ndarray:
    """Return (normals, samples, 2) image points on the outline's normals."""
    points, _ = order_points(outline * cine.pixel_size, closed=False)
    contour = spline.resample(points, False, _NORMALS)
    reach = _GATE * geometry.radius(contour) * np.linspace(-1, 1, 21)[:, np.newaxis]
    normals = geometry.normals(contour, False)[:, np.newaxis]
    return (contour[:, np.newaxis] + reach * normals) / cine.pixel_size
