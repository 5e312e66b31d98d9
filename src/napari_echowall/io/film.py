"""A film of the loop with its walls drawn on it."""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageColor, ImageDraw

from ..core.cine import Cine
from ..core.colours import WALL_COLOURS
from ..core.contours.geometry import with_closing_point
from ..core.track import Track
from ..core.work import Progress
from .atomic import writing
from .formats import FILM_SUFFIXES, check_suffix

_USUAL_RATE = 25.0
_FASTEST_RATE = 50.0  # Players skip frames, or slow a GIF tenfold, above this.
_LEAST_SIDE = 480
# One palette for every frame: the greys, then the two walls.
_GREYS = 254
_RAMP = np.linspace((0, 0, 0), (255, 255, 255), _GREYS).round()
_PALETTE = np.array([*_RAMP, *map(ImageColor.getrgb, WALL_COLOURS.values())], np.uint8)


def save_film(
    track: Track,
    cine: Cine,
    path: str | Path,
    overwrite: bool = False,
    *,
    progress: Progress | None = None,
) -> None:
    """Save the loop's sector with the track's walls drawn on it, in square pixels.

    Parameters
    ----------
    track : Track
    cine : Cine
        The loop that was tracked. One faster than 50 frames a second is slowed to that.
    path : str or Path
        Ending in .mp4 or .gif.
    overwrite : bool
        Whether an existing file may be replaced.
    progress : callable, optional
        Called with the fraction done. It cancels by raising.
    """
    is_gif = check_suffix(path, FILM_SUFFIXES) == ".gif"
    cine = track.check_loop(cine)
    rate = min(track.frame_rate or cine.frame_rate or _USUAL_RATE, _FASTEST_RATE)
    rows, cols = _picture_shape(track, max(*track.image_shape, _LEAST_SIDE))
    with (
        writing(path, overwrite) as partial,
        # Through a Python file, PyAV would lose the cause of a failed write.
        av.open(f"file:{partial}", "w", "gif" if is_gif else "mp4") as film,
    ):
        stream = film.add_stream(
            "gif" if is_gif else "h264",
            Fraction(rate).limit_denominator(1000),
            {} if is_gif else {"crf": "18", "preset": "superfast"},
        )
        assert isinstance(stream, av.VideoStream)
        codec = stream.codec_context
        codec.height, codec.width = rows, cols
        codec.pix_fmt = "pal8" if is_gif else "yuv420p"
        palette = np.insert(_PALETTE, 0, 255, axis=1)  # FFmpeg's is ARGB.
        pictures = _draw_walls(track, cine, (rows, cols))
        stamps = _stamps(track if track.frame_rate else cine)
        for index, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray((picture, palette), "pal8")  # type: ignore[arg-type]
            frame.pts = stamps[index]
            film.mux(stream.encode(frame))
            if progress is not None:
                progress((index + 1) / len(track))
        film.mux(stream.encode())


def _stamps(loop: Cine | Track) -> list[int]:
    """Number the frames so that the film waits where the loop dropped some."""
    if loop.times is None or loop.frame_rate is None:
        return list(range(len(loop)))
    steps = np.rint(np.diff(loop.times) * loop.frame_rate).clip(1).astype(int)
    return [0, *np.cumsum(steps).tolist()]


def _picture_shape(track: Track, side: int) -> tuple[int, int]:
    """Return rows and columns of square pixels, the longer being about `side`."""
    extent = np.multiply(track.image_shape, (track.aspect, 1))
    rows, cols = 2 * np.ceil(extent * side / extent.max() / 2)  # even, for H.264
    return int(rows), int(cols)


def _draw_walls(
    track: Track, cine: Cine, shape: tuple[int, int]
) -> Iterator[np.ndarray]:
    """Yield frames with the walls on them, as indices into `_PALETTE`."""
    rows, cols = shape
    black, white = 0.0, 255.0
    if cine.frames.dtype != np.uint8:
        black, white = np.percentile(cine.read(len(cine) // 2), [0, 99.9])
    gain = track.sector_mask(cine) * np.float32((_GREYS - 1) / ((white - black) or 1))
    zoom = np.divide((rows, cols), track.image_shape)
    for index in range(len(track)):
        grey = ((cine.read(index).astype("f4") - black) * gain).clip(0, _GREYS - 1)
        image = Image.fromarray(grey.round().astype(np.uint8))
        image = image.resize((cols, rows), Image.Resampling.BILINEAR)
        for colour, wall in enumerate(track.walls.values(), start=_GREYS):
            line = (with_closing_point(wall[index], track.closed) + 0.5) * zoom
            ImageDraw.Draw(image).line(
                line[:, ::-1].ravel().tolist(), colour, 2, "curve"
            )
        yield np.asarray(image)
