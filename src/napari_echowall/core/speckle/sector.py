"""Tell the imaged sector from the surround, text and ECG."""

import numpy as np
from scipy import ndimage


def find_sector(frames: np.ndarray, region: np.ndarray | None = None) -> np.ndarray:
    """Return the (rows, cols) mask of tissue, from a few (F, rows, cols) frames."""
    lit = frames.max(axis=0) > frames.min()
    if region is not None:
        lit &= region
    parts, _ = ndimage.label(ndimage.binary_opening(lit, np.ones((5, 5))))
    sizes = np.bincount(parts.ravel(), minlength=2)
    return ndimage.binary_fill_holes(parts == 1 + sizes[1:].argmax())
