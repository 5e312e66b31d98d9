"""The rivals that are not Bayesian: the median and the squeeze box filter."""

from collections.abc import Callable

import numpy as np
from scipy import ndimage

from ..contours.raster import among_nine
from ..settings.despeckle import DespeckleSettings
from .compression import Compression
from .texture import Texture
from .windows import SIZES, best_sizes, odd

_SQUEEZES = 50
_MEDIAN_WIDTH = 9  # Pixels, for independent speckle.


def classical_filter(
    read: Callable[[int], np.ndarray],
    tissue: np.ndarray,
    compression: Compression,
    texture: Texture,
    settings: DespeckleSettings,
) -> Callable[[int], np.ndarray]:
    """Return the function from a frame's index to its filtered grey levels."""
    if settings.method == "median":
        widths = settings.strength * _MEDIAN_WIDTH * np.sqrt(texture.size)
        window = [odd(width) for width in np.broadcast_to(settings.window or widths, 2)]
        return lambda frame: _median(read(frame), tissue, window, compression)

    # Windows that cross the sector's border must see tissue there, not the surround.
    nearest = tuple(
        ndimage.distance_transform_edt(
            ~tissue, return_distances=False, return_indices=True
        )
    )

    def squeeze(frame: int) -> np.ndarray:
        grey = read(frame)[nearest]
        sizes = best_sizes(compression.undo(grey), tissue)[nearest]
        return squeeze_box(grey, sizes, round(_SQUEEZES * settings.strength))

    return squeeze


def _median(
    grey: np.ndarray, tissue: np.ndarray, window: list[int], compression: Compression
) -> np.ndarray:
    """The median of the tissue in each window, by a sliding histogram of 256 bins."""
    from skimage.filters.rank import median

    footprint = np.ones(window, bool)
    if grey.dtype == np.uint8:
        return median(grey.copy(), footprint, mask=tissue).astype(np.float32)
    logarithm = compression.to_log(grey)
    low, high = np.percentile(logarithm[tissue], [0.1, 100]).tolist()
    step = (high - low) / 255 or 1.0
    bins = np.rint((logarithm - low) / step).clip(0, 255).astype(np.uint8)
    middle = median(bins, footprint, mask=tissue).astype(np.float32)
    return compression.from_log(low + step * middle)


def squeeze_box(image: np.ndarray, sizes: np.ndarray, passes: int) -> np.ndarray:
    """Replace local extrema by the mean of the rest of their window, many times.

    This is the squeeze box filter of Tay, Acton and Hossack (ICIP 2006), as far as
    published summaries describe it. `sizes` gives each pixel's window.
    """
    margin = int(SIZES[-1]) // 2 + 1
    result = image.astype(np.float32)
    for _ in range(passes):
        padded = np.pad(result, margin, mode="reflect")
        near = padded[margin - 1 : 1 - margin, margin - 1 : 1 - margin]
        # Ties count, or whole grey levels would hide most extrema.
        highest, lowest = among_nine(np.maximum, near), among_nine(np.minimum, near)
        rows, cols = np.nonzero((result == highest) != (result == lowest))
        totals = padded.cumsum(axis=0, dtype=float).cumsum(axis=1)
        width = sizes[rows, cols].astype(int)
        top, left = rows + margin - width // 2 - 1, cols + margin - width // 2 - 1
        total = totals[top + width, left + width] + totals[top, left]
        total -= totals[top, left + width] + totals[top + width, left]
        result[rows, cols] = (total - result[rows, cols]) / (width**2 - 1)
    return result
