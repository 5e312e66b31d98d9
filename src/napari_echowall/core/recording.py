"""The pixels as they were recorded, which tell one loop from another."""

from typing import Any

import numpy as np

from .timeline import Timeline


class Recording:
    """A loop's own frames, shared by every `Cine` that is made from it.

    Attributes
    ----------
    frames : (T, rows, cols) array
        The pixels before any filter.
    first_frame : int
        The number of the first of them in the whole loop.
    """

    def __init__(self, frames: Any, first_frame: int = 0) -> None:
        self.frames = frames
        self.first_frame = first_frame
        self._checksums: dict[int, int] = {}
        self._timelines: dict[tuple[int, bytes], Timeline] = {}

    def covers(self, first_frame: int, shape: tuple[int, ...]) -> bool:
        """Tell whether a stack of `shape` from `first_frame` on can be part of it."""
        count, *image_shape = self.frames.shape
        start = first_frame - self.first_frame
        return image_shape == list(shape[1:]) and 0 <= start <= count - shape[0]

    def timeline(self, first_frame: int, gaps: np.ndarray) -> Timeline:
        """Screen the frames from `first_frame` on, with these `clock_gaps`, once."""
        key, start = (first_frame, gaps.tobytes()), first_frame - self.first_frame
        if key not in self._timelines:
            from .timeline.screening import find_timeline

            chosen = range(start, start + len(gaps))
            self._timelines[key] = find_timeline(self.frames, chosen, gaps)
        return self._timelines[key]

    def checksum(self, frame: int) -> int:
        """Return 32 bits that depend on every pixel of a frame of the whole loop.

        The frame is read on the first call only.
        """
        if frame not in self._checksums:
            from .checksum import checksum

            pixels = np.asarray(self.frames[frame - self.first_frame])
            self._checksums[frame] = checksum(pixels)
        return self._checksums[frame]
