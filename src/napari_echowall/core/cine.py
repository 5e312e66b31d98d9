"""The loop that every algorithm takes.

What looks at the pixels is imported on use: reading a file needs no numba or scipy.
"""

import dataclasses
import numbers
from functools import cached_property
from typing import Any, Self

import numpy as np

from .calibration import Calibrated
from .errors import EchowallError
from .recording import Recording
from .timeline import State, Timeline

_SAMPLED_FRAMES = 8
# A longer loop is not read whole just to choose them, so that previews stay quick.
_SCREENED_FRAMES = 1000


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Cine(Calibrated):
    """A grey ultrasound loop, with what is known of its scale and timing.

    Parameters
    ----------
    frames : (T, rows, cols) array
        Any array that can be sliced by frame: numpy, memory-mapped or dask. A 2-D
        image is a loop of one frame.
    spacing : (float, float), optional
        Millimetres a pixel as (row, col). None means unknown.
    times : (T,) array, optional
        Each frame's time in seconds. None means unknown.
    aspect : float
        A pixel's height over its width. `spacing` overrides it.
    region : (rows, cols) array of bool, optional
        Where the file says grey 2-D tissue can be: not an M-mode or spectral
        strip, and not under colour flow.
    spacing_source, timing_source : str, optional
        Where the scale and the times came from, in words for the user.
    notes : tuple of str
        What the user should know about the file, a sentence each.
    header_heart_rate : float, optional
        Beats a minute as the scanner counted them, to check the timing against.
    known_tissue : (rows, cols) array of bool, optional
        The imaged sector, if it is known and need not be found.
    known_timeline : Timeline, optional
        The same for `timeline`.
    first_frame, loop_length : int, optional
        Where a trimmed loop starts in the whole one, and how many frames that has.
    recording : Recording, optional
        The pixels that identify the loop; by default `frames`. `trimmed`,
        `calibrated` and `filtered` pass it on.
    """

    frames: Any
    spacing: tuple[float, float] | None = None
    times: np.ndarray | None = None
    _: dataclasses.KW_ONLY
    aspect: float = 1.0
    region: np.ndarray | None = None
    spacing_source: str | None = None
    timing_source: str | None = None
    notes: tuple[str, ...] = ()
    header_heart_rate: float | None = None
    known_tissue: np.ndarray | None = None
    known_timeline: Timeline | None = None
    first_frame: int = 0
    loop_length: int = 0
    recording: Recording = None  # type: ignore[assignment]

    def __post_init__(self) -> None:
        frames = self.frames
        if not hasattr(frames, "shape"):
            frames = np.asarray(frames)
        if len(frames.shape) == 2:
            frames = np.asarray(frames)[np.newaxis]
        shape = tuple(frames.shape)
        if len(shape) != 3 or shape[0] < 1 or min(shape[1:]) < 8:
            raise EchowallError(
                f"The loop has shape {shape}. Give grey frames as (frames, rows, "
                "cols), at least 8 by 8 pixels; convert colour to grey first."
            )
        if np.dtype(frames.dtype).kind not in "uif":
            raise EchowallError(
                f"The pixels have type {frames.dtype}. Give integers or floats."
            )
        for name, mask in {"region": self.region, "tissue": self.known_tissue}.items():
            if mask is not None and mask.shape != shape[1:]:
                raise EchowallError(
                    f"The {name} has shape {mask.shape}, and the frames {shape[1:]}. "
                    "Give a mask of one frame's shape."
                )
        self._check_calibration(shape[0])
        source = None if self.spacing is None else self.spacing_source or "given"
        recording = self.recording
        if recording is None or not recording.covers(self.first_frame, shape):
            recording = Recording(frames, self.first_frame)
        vars(self).update(
            frames=frames,
            spacing_source=source,
            loop_length=max(self.loop_length, self.first_frame + shape[0]),
            recording=recording,
        )

    def __len__(self) -> int:
        return int(self.frames.shape[0])

    def __repr__(self) -> str:
        return (
            f"Cine({len(self)} frames of {self.image_shape}, spacing={self.spacing}, "
            f"frame_rate={self.frame_rate})"
        )

    @property
    def image_shape(self) -> tuple[int, int]:
        """(rows, cols) of one frame."""
        return int(self.frames.shape[1]), int(self.frames.shape[2])

    @property
    def frame_range(self) -> tuple[int, int]:
        """(start, stop) of these frames in the whole loop."""
        return self.first_frame, self.first_frame + len(self)

    @property
    def fingerprint(self) -> np.ndarray:
        """(T,) checksums of the recorded frames. No picture can be made from them."""
        frames = range(*self.frame_range)
        return np.array([self.recording.checksum(n) for n in frames], np.uint32)

    @property
    def timeline(self) -> Timeline:
        """Which frames are usable, and where time breaks."""
        return self.screen(workers=1)

    def screen(self, workers: int) -> Timeline:
        """Return `timeline`, found on so many threads unless it is known."""
        if self.known_timeline is not None:
            return self.known_timeline
        return self.recording.timeline(self.first_frame, self._clock_gaps, workers)

    @cached_property
    def _clock_gaps(self) -> np.ndarray:
        from .timeline.screening import clock_gaps

        return clock_gaps(self.times, len(self))

    @cached_property
    def tissue(self) -> np.ndarray:
        """(rows, cols) mask of the imaged sector, less surround, text and ECG."""
        if self.known_tissue is not None:
            return self.known_tissue.astype(bool, copy=False)
        if self.region is not None and not self.region.any():
            advice = "Export a plain 2-D (B-mode) loop from the scanner."
            raise EchowallError(
                " ".join(["The file shows no grey 2-D tissue.", *self.notes, advice])
            )
        usable = np.arange(len(self))
        if len(self) <= _SCREENED_FRAMES:
            usable = usable[self.timeline.states == State.USABLE]
        chosen = usable[
            np.unique(np.linspace(0, len(usable) - 1, _SAMPLED_FRAMES).astype(int))
        ]
        sample = np.stack([self.read(index) for index in chosen])
        if all((each == sample.flat[0]).all() for each in sample):
            raise EchowallError(
                "Every pixel has the same value, so there is nothing to measure. "
                "Check that this is the right file or layer."
            )
        from .sector import find_sector

        return find_sector(sample, self.region)

    @cached_property
    def tissue_box(self) -> tuple[slice, slice]:
        """The rows and the columns that `tissue` spans."""
        rows, cols = (np.flatnonzero(self.tissue.any(axis)) for axis in (1, 0))
        return slice(rows[0], rows[-1] + 1), slice(cols[0], cols[-1] + 1)

    @cached_property
    def sector(self) -> np.ndarray | None:
        """(K, 2) convex outline of `tissue`, or None if the loop shows none."""
        from .sector import outline

        try:
            return outline(self.tissue) if self.tissue.any() else None
        except EchowallError:
            return None

    def read(
        self, frame: int, rows: slice = slice(None), cols: slice = slice(None)
    ) -> np.ndarray:
        """Return part of one frame in its stored type, refusing NaN and infinity."""
        pixels = np.asarray(self.frames[int(frame)][rows, cols])
        if pixels.dtype.kind == "f" and not np.isfinite(pixels).all():
            raise EchowallError(
                f"Frame {frame} has NaN or infinite pixels. Replace them, for "
                "example with numpy.nan_to_num."
            )
        return pixels

    def trimmed(self, start: int, stop: int) -> "Cine":
        """Return frames `start` up to, but not including, `stop`."""
        if not 0 <= start < stop <= len(self):
            raise EchowallError(
                f"Frames {start} to {stop} are not a range within the loop's "
                f"{len(self)} frames."
            )
        times = None if self.times is None else self.times[start:stop]
        return dataclasses.replace(
            self,
            frames=self.frames[start:stop],
            times=times,
            known_timeline=None,
            first_frame=self.first_frame + int(start),
        )

    def filtered(self, frames: Any) -> "Cine":
        """Return the same loop, shown by other pixels of the same shape."""
        # The sector is told by its speckle, which a filter removes.
        return dataclasses.replace(
            self, frames=frames, region=self.tissue, known_tissue=self.tissue
        )

    def replace(self, **changes: Any) -> Self:
        """Return a copy with some attributes changed. New frames make a new loop."""
        if "frames" in changes:
            unknown = dict.fromkeys(["recording", "known_tissue", "known_timeline"])
            changes = unknown | {"first_frame": 0, "loop_length": 0} | changes
        return super().replace(**changes)

    def check_points(self, points: Any, name: str = "points") -> np.ndarray:
        """Return clicks as an (N, 2) array, refusing any outside the image."""
        clicks = as_points(points, name)
        rows, cols = self.image_shape
        outside = ((clicks < -0.5) | (clicks > (rows - 0.5, cols - 0.5))).any(axis=1)
        if outside.any():
            row, col = clicks[outside][0]
            raise EchowallError(
                f"The point ({row:g}, {col:g}) of the {name} lies outside the image "
                f"of {rows} rows by {cols} columns. Points are (row, col) in pixels."
            )
        return clicks

    def is_tissue(self, points: np.ndarray) -> np.ndarray:
        """Tell for each of (..., 2) points whether it lies on `tissue`."""
        pixels = np.rint(points).astype(int)
        nearest = np.clip(pixels, 0, np.array(self.image_shape) - 1)
        inside = (nearest == pixels).all(axis=-1)
        return inside & self.tissue[nearest[..., 0], nearest[..., 1]]


def check_cine(cine: Any) -> Cine:
    """Return `cine` as a `Cine`; a bare array has no scale or timing."""
    return cine if isinstance(cine, Cine) else Cine(cine)


def check_frame(frame: Any, frame_count: int) -> int:
    """Return `frame` as an int, refusing one that is not in the loop."""
    whole = isinstance(frame, numbers.Real) and float(frame).is_integer()
    if not (whole and 0 <= frame < frame_count):
        raise EchowallError(
            f"Frame {frame} is not in the loop. Give a whole number from 0 to "
            f"{frame_count - 1}."
        )
    return int(frame)


def as_points(points: Any, name: str = "points") -> np.ndarray:
    """Return `points` as a finite (N, 2) array of floats."""
    refusal = EchowallError(f"The {name} must be finite (row, col) pairs, in pixels.")
    try:
        array = np.array(points, dtype=float, ndmin=2)
    except (TypeError, ValueError):
        raise refusal from None
    if array.ndim != 2 or array.shape[1] != 2 or not np.isfinite(array).all():
        raise refusal
    return array
