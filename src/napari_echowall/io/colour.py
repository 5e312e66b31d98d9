"""Colour frames: their grey, and where colour flow hides the tissue."""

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


def to_grey(frame: np.ndarray) -> np.ndarray:
    """Return the BT.601 luma of an RGB frame, in its own type; grey stays as it is."""
    if frame.ndim == 2:
        return frame
    if frame.dtype == np.uint8:
        return np.asarray(Image.fromarray(frame).convert("L"))
    luma = frame @ np.array([0.299, 0.587, 0.114])
    return (luma if frame.dtype.kind == "f" else np.rint(luma)).astype(frame.dtype)


def ybr_to_rgb(frame: np.ndarray) -> np.ndarray:
    """Convert a full-range YCbCr frame of uint8 to RGB."""
    image = Image.frombytes("YCbCr", frame.shape[1::-1], frame.tobytes())
    return np.asarray(image.convert("RGB"))


def thumbnail(frame: np.ndarray) -> np.ndarray:
    """Return an RGB frame as small YCbCr, which is all that `find_flow` needs."""
    step = -(-max(frame.shape) // _WORKING_SIDE)
    small = frame[::step, ::step]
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
