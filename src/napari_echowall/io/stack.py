"""What each format's reader hands over: frames as stored, and the header's facts."""

import dataclasses
import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ..core.errors import EchowallError

MAX_PIXELS = 10_000_000_000
MAX_FRAMES = 1_000_000
MAX_SIDE = 8192

MILLIMETRES = {"m": 1e3, "meter": 1e3, "cm": 10.0, "mm": 1.0, "nm": 1e-6} | (
    dict.fromkeys(["um", "\u00b5m", "\u03bcm", "\\u00b5m", "micron", "microns"], 1e-3)
)
SECONDS = {"s": 1.0, "sec": 1.0, "ms": 1e-3, "msec": 1e-3, "min": 60.0} | (
    dict.fromkeys(["us", "\u00b5s", "usec"], 1e-6)
)


@dataclasses.dataclass
class Stack:
    """A file's frames, not yet decoded. Making one checks the size limit.

    Attributes
    ----------
    frames : iterable of array
        Each (rows, cols), or (rows, cols, 3) for colour.
    shape : (int, int, int)
        Frames, rows and columns according to the header.
    facts : dict
        Keyword arguments for `Cine`.
    palette : (colours, 3) array of uint8, optional
        The colours that the frames index.
    """

    frames: Iterable[np.ndarray]
    shape: Sequence[int]
    facts: dict[str, Any] = dataclasses.field(default_factory=dict)
    palette: np.ndarray | None = None

    def __post_init__(self) -> None:
        self.shape = check_size(self.shape)


def check_size(shape: Sequence[int]) -> tuple[int, int, int]:
    """Return (frames, rows, cols), refusing a size beyond the limit."""
    count, rows, cols = (int(size) for size in shape)
    if min(count, rows, cols) < 1:
        raise EchowallError("It holds no pixels. Export it again.")
    too_many = math.prod([count, rows, cols]) > MAX_PIXELS
    if too_many or count > MAX_FRAMES or max(rows, cols) > MAX_SIDE:
        raise EchowallError(
            f"It claims {count} frames of {rows}x{cols}. The limit is {MAX_PIXELS:,} "
            f"pixels in all, {MAX_FRAMES:,} frames and {MAX_SIDE} pixels a side. "
            "Export a shorter loop."
        )
    return count, rows, cols


def frame_count(leading_axes: Sequence[int]) -> int:
    """Return the length of the one axis that is not part of a frame."""
    if sum(size > 1 for size in leading_axes) > 1:
        sizes = " by ".join(str(size) for size in leading_axes if size > 1)
        raise EchowallError(
            f"It holds {sizes} images, so it is not one 2-D loop. Export one plane "
            "and one channel over time."
        )
    return math.prod(leading_axes)


def scale_facts(row: float, col: float, source: str) -> dict[str, Any]:
    """Return the facts for a header's spacing in mm; none if it is not a scale."""
    if not (0 < row < np.inf and 0 < col < np.inf):
        return {}
    return {"spacing": (float(row), float(col)), "spacing_source": source}


def timing_facts(times: Any, source: str) -> dict[str, Any]:
    """Return the facts for a header's times in seconds; none unless they rise."""
    seconds = np.asarray(times, dtype=float)
    if len(seconds) < 2 or not np.isfinite(seconds).all():
        return {}
    if not (np.diff(seconds) > 0).all():
        return {}
    return {"times": seconds - seconds[0], "timing_source": source}


def voxel_facts(
    row: float, col: float, source: str, unit: str | None = None
) -> dict[str, Any]:
    """Return the facts for a format that must state a spacing, known or not.

    Programs write 1 by 1 where they know no scale. Ours also state the `unit`.
    """
    if unit == "px":
        return {"aspect": row / col}
    if unit is None and row == col == 1:
        return {"notes": ("The header's spacing of 1 by 1 is taken as no scale.",)}
    return scale_facts(row, col, f"{source} header")
