"""A frame's checksum. Saved tracks hold these numbers, so they must never change."""

from typing import Any

import imagecodecs
import numpy as np

from .work import kernel, read_only


def checksum(pixels: np.ndarray) -> int:
    """Return the CRC-32 of a frame's values, whatever type a file stored them in."""
    stored: Any = np.ascontiguousarray(pixels)
    if pixels.dtype != np.uint8:
        exact = np.float32 if np.can_cast(pixels.dtype, np.float32) else np.float64
        stored = np.empty(pixels.size, np.uint8)
        if not _as_bytes(read_only(pixels, exact).ravel(), stored):
            with np.errstate(over="ignore"):
                stored = np.ascontiguousarray(pixels, "<f4")
    # zlib gives the same number in five times as long.
    return imagecodecs.deflate_crc32(stored.ravel().view(np.uint8))


@kernel
def _as_bytes(values: np.ndarray, out: np.ndarray) -> bool:
    """Copy `values`, and tell whether they are all whole numbers from 0 to 255."""
    differ = False
    for n in range(len(values)):
        value = values[n]
        whole = np.int32(value if (value >= 0) & (value <= 255) else np.float32(0))
        out[n] = whole
        differ |= np.float32(whole) != value
    return not differ
