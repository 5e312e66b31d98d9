"""What each format's reader hands over: frames as stored, and the header's facts."""

import dataclasses
import math
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from ..core.errors import EchowallError
from .facts import Facts
from .placement import Placement
from .segments import Segment

MAX_PIXELS = 10_000_000_000
MAX_FRAMES = 1_000_000
MAX_SIDE = 8192
MAPPED_BYTES = 2**29
"""A smaller file is copied, so that it can be moved or rewritten while it is open."""
_MOST_LABELS = 15

THREE_D = (
    "It holds slices in space, so it is 3-D and not one 2-D loop. Export one plane "
    "over time."
)


@dataclasses.dataclass
class Stack:
    """A file's frames, not yet decoded. Making one checks the size limit.

    Attributes
    ----------
    frames : iterable of array
        Each (rows, cols), or (rows, cols, 3) for colour. A `numpy.memmap` of plain
        greys is used as it is.
    shape : (int, int, int)
        Frames, rows and columns according to the header.
    facts : dict
        Keyword arguments for `Cine`.
    palette : (colours, 3) array of uint8, optional
        The colours that the frames index.
    inverted : bool
        Whether the lowest value is shown white.
    may_be_shorter : bool
        Whether an intact file may yield fewer frames than `shape` counts.
    is_volume : bool
        Whether the header says that the frames are slices in space.
    placement : Placement, optional
        Where the header puts the pixels in space.
    segments : list of Segment
        The named labels of a segmentation. If they lie in several layers, each
        frame is (rows, cols, layers).
    """

    frames: Iterable[np.ndarray]
    shape: Sequence[int]
    facts: Facts = dataclasses.field(default_factory=dict)
    palette: np.ndarray | None = None
    _: dataclasses.KW_ONLY
    inverted: bool = False
    may_be_shorter: bool = False
    is_volume: bool = False
    placement: Placement | None = None
    segments: Sequence[Segment] = ()

    def __post_init__(self) -> None:
        self.shape = check_size(self.shape)

    def map_if_large(self, path: Path, offset: int, dtype: np.dtype) -> None:
        """Take the frames straight from where they lie back to back in a file."""
        if math.prod(self.shape) * dtype.itemsize > MAPPED_BYTES:
            self.frames = np.memmap(path, dtype, "r", offset, tuple(self.shape))


def holds_labels(stack: Stack) -> bool:
    """Tell labels from pictures, which have more values. One frame usually tells."""
    return bool(stack.segments) or all(
        0 <= frame.min() <= frame.max() <= _MOST_LABELS and not (frame % 1).any()
        for frame in stack.frames
    )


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
            f"It holds {sizes} images, so it is 3-D or has channels, and is not one "
            "2-D loop. Export one plane and one channel over time."
        )
    return math.prod(leading_axes)
