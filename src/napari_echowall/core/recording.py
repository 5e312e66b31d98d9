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

    def timeline(self, first_frame: int, gaps: np.ndarray, workers: int) -> Timeline:
        """Screen the frames from `first_frame` on, with these `clock_gaps`, once."""
        key = first_frame, gaps.tobytes()
        if key not in self._timelines:
            from .timeline.screening import find_timeline

            chosen = range(first_frame, first_frame + len(gaps))
            self._timelines[key] = find_timeline(self.read, chosen, gaps, workers)
        return self._timelines[key]

    def read(self, frame: int) -> np.ndarray:
        """Return a frame of the whole loop, and take its checksum while at hand."""
        pixels = np.asarray(self.frames[frame - self.first_frame])
        if frame not in self._checksums:
            from .checksum import checksum

            self._checksums[frame] = checksum(pixels)
        return pixels

    def checksum(self, frame: int) -> int:
        """Return 32 bits that depend on every pixel of a frame of the whole loop."""
        if frame not in self._checksums:
            self.read(frame)
        return self._checksums[frame]
