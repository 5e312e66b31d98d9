"""Colour frames: their grey, and where colour flow hides the tissue."""

from collections.abc import Callable
from typing import Any

import numpy as np
from PIL import Image

_WORKING_SIDE = 200
_LEVEL_BINS = 64
# Distances in the Cb-Cr plane. Flow maps lie 60 to 130 from grey, and
# compression leaves fringes of up to about 20.
_FLOW_CHROMA = 32
_TINT_CHROMA = 5
_NEUTRAL = 128
_DARK = 24
_LEAST_FLOW_AREA = 0.002
_GREY_SPREAD = 8
"""The most that a grey pixel's channels differ after lossy compression."""
_LEAST_GREY_AREA = 0.05


def to_grey(frame: np.ndarray, palette: np.ndarray | None = None) -> np.ndarray:
    """Return the BT.601 luma of RGB or of indices, in its own type; grey stays."""
    if frame.ndim == 2:
        greys = None if palette is None else to_grey(palette[np.newaxis])[0]
        return frame if greys is None else greys.take(frame, mode="clip")
    if frame.dtype == np.uint8:
        return np.asarray(Image.fromarray(frame).convert("L"))
    luma = frame @ np.array([0.299, 0.587, 0.114])
    return (luma if frame.dtype.kind == "f" else np.rint(luma)).astype(frame.dtype)


def to_rgb(samples: np.ndarray, called_ybr: bool = False) -> np.ndarray:
    """Return three samples a pixel as RGB, whether or not they are named rightly."""
    if samples.dtype != np.uint8:
        return samples[..., 0] if called_ybr else samples
    small = _subsampled(samples)
    named = _ybr_to_rgb(small) if called_ybr else small
    chosen = greyer(named, lambda: small if called_ybr else _ybr_to_rgb(small))
    is_ybr = chosen is not small
    return _ybr_to_rgb(samples) if is_ybr else samples


def greyer(named: np.ndarray, other: Callable[[], np.ndarray]) -> np.ndarray:
    """Choose between two RGB readings of a frame: the header's, and the other one.

    An echo picture is largely grey or black, and in the wrong colour space next to
    none of it is. So the other reading must be far the greyer.
    """
    if (grey := _grey_area(named)) >= 0.5:
        return named
    rival = other()
    return rival if _grey_area(rival) > max(2 * grey, _LEAST_GREY_AREA) else named


def eight_bit_palette(table: np.ndarray) -> np.ndarray:
    """Return a (colours, 3) table as uint8. Some hold 8-bit colours in 16 bits."""
    return (table >> 8 if table.max() > 255 else table).astype(np.uint8)


def with_palette(
    frame: np.ndarray, own: np.ndarray | None, shared: np.ndarray | None
) -> np.ndarray:
    """Return a frame as it is if its palette is the loop's, and otherwise as RGB."""
    if np.array_equal(np.asarray(own), np.asarray(shared)):
        return frame
    if own is not None:
        return own.take(frame, axis=0, mode="clip")
    return frame if frame.ndim == 3 else np.dstack([frame] * 3)


def _ybr_to_rgb(frame: np.ndarray) -> np.ndarray:
    image = Image.frombytes("YCbCr", frame.shape[1::-1], frame.tobytes())
    return np.asarray(image.convert("RGB"))


def _subsampled(frame: np.ndarray, side: int = 64) -> np.ndarray:
    step = -(-max(frame.shape) // side)
    return frame[::step, ::step]


def _grey_area(rgb: np.ndarray) -> float:
    red, green, blue = _subsampled(rgb).transpose(2, 0, 1).astype(np.int32, "C")
    grey = np.maximum(abs(red - green), abs(blue - green)) <= _GREY_SPREAD
    return int(np.count_nonzero(grey)) / grey.size


def thumbnail(frame: np.ndarray, palette: np.ndarray | None) -> np.ndarray:
    """Return RGB or indices as small YCbCr, which is all that `find_flow` needs."""
    small = _subsampled(frame, _WORKING_SIDE)
    if palette is not None and frame.ndim == 2:
        small = palette.take(small, axis=0, mode="clip")
    if small.dtype != np.uint8:
        small = np.nan_to_num(small.astype(float), posinf=0).clip(0)
        small = (small * (255 / (small.max() or 1))).astype(np.uint8)
    return np.asarray(Image.fromarray(small).convert("YCbCr"))


def find_flow(thumbnails: np.ndarray, shape: tuple[int, int]) -> np.ndarray | None:
    """Return a mask of `shape` where colour flow shows on any frame, or None.

    A tint makes colour a function of brightness, and flow departs from that
    function. Text and the ECG are too thin to count; logos and keys stand still.
    """
    if max(_coloured(small).mean() for small in thumbnails) < _LEAST_FLOW_AREA:
        return None

    from scipy import ndimage

    live = _live_pixels(thumbnails)
    tint = _tint(thumbnails[:, live][:, :: -(-len(thumbnails) // 4)])
    flow = np.array(
        [
            _coloured(small) & _coloured(small, tint[small[..., 0]])
            for small in thumbnails
        ]
    )
    patches = ndimage.binary_opening(flow & live, np.ones((1, 3, 3)))
    if patches.mean(axis=(1, 2)).max() < _LEAST_FLOW_AREA:
        return None
    # The thin rims of a patch are flow too.
    ever = ndimage.binary_dilation(patches.any(axis=0), iterations=2)
    small = Image.fromarray(ndimage.binary_fill_holes(ever))
    return np.asarray(small.resize(shape[::-1], Image.Resampling.NEAREST))


def _coloured(
    pixels: np.ndarray, reference: Any = _NEUTRAL, distance: int = _FLOW_CHROMA
) -> np.ndarray:
    """Mask the YCbCr pixels whose chroma is far from a reference."""
    chroma = pixels[..., 1:].astype(np.float32) - reference
    return chroma[..., 0] ** 2 + chroma[..., 1] ** 2 > distance**2


def _live_pixels(thumbnails: np.ndarray) -> np.ndarray:
    """Mask what changes: over time in a loop, and in both directions in a still."""
    moving = np.ptp(thumbnails, axis=0).max(axis=-1) > 12
    if moving.any():
        return moving
    down, across = np.gradient(thumbnails[0].astype(np.float32), axis=(0, 1))
    return down.any(axis=-1) & across.any(axis=-1)


def _tint(pixels: np.ndarray) -> np.ndarray:
    """Return the (256, 2) chroma that tissue has at each brightness."""
    from scipy import ndimage

    lit = pixels[pixels[..., 0] > _DARK]
    if not len(lit) or _coloured(lit, distance=_TINT_CHROMA).mean() < 0.75:
        return np.full((256, 2), _NEUTRAL, np.float32)
    # A tint keeps within 60 degrees of one hue; flow of like brightness need not.
    hues = lit[:, 1:].astype(np.float32) - _NEUTRAL
    usual = np.median(hues, axis=0)
    alike = hues @ usual >= 0.5 * np.hypot(*hues.T) * np.hypot(*usual)
    lit = lit[alike] if alike.any() else lit
    bins = lit[:, 0] // (256 // _LEVEL_BINS)
    luma, *chroma = np.transpose(
        [np.median(lit[bins == b], 0) for b in np.unique(bins)]
    )
    smooth = ndimage.median_filter(chroma, (1, 9), mode="nearest")
    curves = [np.interp(np.arange(256), luma, axis) for axis in smooth]
    return np.stack(curves, axis=-1, dtype=np.float32)
