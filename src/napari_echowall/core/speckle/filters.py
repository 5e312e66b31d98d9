"""Despeckle a loop, or any one of its frames, with one calibration for them all."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from ..cine import Cine, check_cine, check_frame
from ..lazy import LazyFrames
from ..settings.base import takes_settings
from ..settings.despeckle import DespeckleSettings
from ..work import Progress, count_workers, map_in_order
from .bayesian import REMEMBERED_FRAMES, BayesianFilter
from .classical import classical_filter
from .compression import measure_speckle
from .windows import check_outline, gate_histogram, odd

_MOST_BYTES_AT_ONCE = 300e6
_OUTLINE_MARGIN = 0.25  # Of the outline's extent.


class FrameFilter:
    """A filter calibrated on one loop. Call it with a frame's index.

    Calls may come in any order and from any thread.

    Attributes
    ----------
    settings : DespeckleSettings
    compression : Compression
        How the grey levels were taken to encode amplitudes.
    texture : Texture
        The speckle's size in pixels, and its deviation in nepers.
    """

    def __init__(
        self, cine: Cine, outline: Any, frame: int, settings: DespeckleSettings
    ) -> None:
        self._cine, self.settings = cine, settings
        frame = check_frame(frame, len(cine))
        outline = None if outline is None else check_outline(cine, outline)
        self.compression, self.texture = measure_speckle(
            cine, settings.compression, settings.dynamic_range, _around(outline)
        )

        box = self._box = cine.tissue_box
        tissue = self._tissue = cine.tissue[box]
        self._weights = tissue.astype(np.float32)
        self._area = int(np.count_nonzero(tissue))

        # A frame serves its neighbours too, and reading may mean decoding.
        whole = self._read = lru_cache(REMEMBERED_FRAMES)(cine.read)

        def read(index: int) -> np.ndarray:
            return whole(index)[box]

        measured = tissue, self.compression, self.texture
        self._estimate: Callable[[int], np.ndarray]
        if settings.method in ("median", "sbf"):
            self._estimate = classical_filter(read, *measured, settings)
            return
        window = settings.window and odd(settings.window)
        by_histogram = settings.window_rule == "histogram"
        if window is None and by_histogram and settings.method == "tv-aws":
            window = gate_histogram(cine, outline, frame, self.compression)[2]
        self._estimate = BayesianFilter(read, len(cine), *measured, window, settings)

    def __call__(self, frame: int) -> np.ndarray:
        """Return one filtered frame, in the loop's own type and grey scale."""
        frame = check_frame(frame, len(self._cine))
        result = self._read(frame).copy()
        if self.texture.deviation > 0:
            grey = result[self._box]
            estimate = self._with_brightness_of(grey, self._estimate(frame))
            if grey.dtype.kind != "f":
                np.rint(estimate, out=estimate)
            np.copyto(grey, estimate.astype(grey.dtype, copy=False), where=self._tissue)
        return result

    def _with_brightness_of(self, grey: np.ndarray, estimate: np.ndarray) -> np.ndarray:
        """Give `estimate`, in place, the range of `grey` and its mean in the tissue."""
        wanted, low, high = self._mean(grey), float(grey.min()), float(grey.max())
        # Clipping moves the mean again, which later rounds make up for.
        for clipped in (False, True, True, True):
            mean = self._mean(estimate)
            if clipped and abs(wanted - mean) <= 1e-4 * abs(wanted):
                break
            if self.compression.linear:
                estimate *= wanted / mean if mean > 0 else 0.0
            else:
                estimate += wanted - mean
            estimate.clip(low, high, out=estimate)
        return estimate

    def _mean(self, image: np.ndarray) -> float:
        values = image.astype(np.float32, copy=False)
        return float(np.vecdot(values, self._weights).sum()) / self._area


@takes_settings(DespeckleSettings)
def frame_filter(
    cine: Cine,
    method: str = "tv-aws",
    outline: Any = None,
    *,
    frame: int = 0,
    preset: str = "default",
    **settings: Any,
) -> FrameFilter:
    """Calibrate a filter on a loop, to filter frames one at a time.

    The parameters are those of `despeckle`, and so are the frames that result.

    Returns
    -------
    FrameFilter
        Called with a frame's index, it returns that frame filtered.
    """
    resolved = DespeckleSettings.resolve(preset, method=method, **settings)
    return FrameFilter(check_cine(cine), outline, frame, resolved)


@takes_settings(DespeckleSettings)
def despeckle(
    cine: Cine,
    method: str = "tv-aws",
    outline: Any = None,
    *,
    frame: int = 0,
    preset: str = "default",
    lazy: bool | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> Cine:
    """Remove the speckle from a loop.

    The tissue keeps its mean brightness, and pixels outside it are left as they are.

    Parameters
    ----------
    cine : Cine or (T, rows, cols) array
    method : {"tv-aws", "median", "l2", "tv", "benford", "sbf"}
        TV-AWS [1]_, or one of the filters that its paper compares it with.
    outline : (N, 2) array, optional
        Points along the wall. The speckle is measured round them, and the
        paper preset chooses its window along their normals. Without them the whole
        sector is used.
    frame : int
        The frame that `outline` was drawn on.
    preset : {"default", "paper"}
    lazy : bool, optional
        Return frames that are each filtered when they are read. By default,
        loops of more than 300 MB are lazy.
    workers : int, optional
        Threads; all cores by default. The result is the same for any number.
    progress : callable, optional
        Called with the fraction done. It cancels by raising.

    Returns
    -------
    Cine
        With the input's type, grey scale, tissue, spacing and times.

    References
    ----------
    .. [1] J. Nascimento and J. Sanches, "Ultrasound imaging LV tracking with
       adaptive window size and automatic hyper-parameter estimation".
    """
    cine, threads = check_cine(cine), count_workers(workers)
    filtered = frame_filter(
        cine, method, outline, frame=frame, preset=preset, **settings
    )
    shape, dtype = cine.frames.shape, np.dtype(cine.frames.dtype)
    if lazy is None:
        lazy = np.prod(shape, dtype=float) * dtype.itemsize > _MOST_BYTES_AT_ONCE
    if lazy:
        frames: Any = LazyFrames(filtered, shape, dtype)
        if progress is not None:
            progress(1.0)
    else:
        frames = np.empty(shape, dtype)
        images = map_in_order(filtered, range(len(cine)), threads, progress)
        for index, image in enumerate(images):
            frames[index] = image
    return cine.filtered(frames)


def _around(outline: np.ndarray | None) -> tuple[slice, slice] | None:
    if outline is None:
        return None
    margin = max(_OUTLINE_MARGIN * np.ptp(outline, axis=0).max(), 32)
    top, left = np.maximum(outline.min(axis=0) - margin, 0).astype(int)
    bottom, right = (outline.max(axis=0) + margin).astype(int)
    return slice(top, bottom), slice(left, right)
