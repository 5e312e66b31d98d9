"""A track's walls drawn over frames of its loop."""

from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..core.cine import Cine, check_frame
from ..core.colours import LABEL_COLOUR, WALL_COLOURS
from ..core.contours.geometry import with_closing_point
from ..core.function import measure
from ..core.labels.masks import Masks, labelled_frames
from ..core.track import RELIABLE, Track

_PANEL_INCHES = 3.6
_PANELS_A_ROW = 4


def overlay_figure(
    track: Track,
    cine: Cine | None = None,
    frames: Sequence[int] | Mapping[int, str] | None = None,
    labels: Any = None,
    **values: Any,
) -> Figure:
    """Draw the walls over some frames, side by side.

    Parameters
    ----------
    track : Track
    cine : Cine, optional
        The loop that was tracked, of which only the sector is shown. Without it the
        background is black.
    frames : sequence of int, or mapping of int to caption, optional
        By default the first beat's ED and ES.
    labels : array or mapping, optional
        As for `compare`, whose `cavity` and `myocardium` may follow as keywords.
        Their outlines are drawn too, on frames that have them.

    Returns
    -------
    figure : matplotlib.figure.Figure
        Save it with ``figure.savefig(path)``.
    """
    cine = None if cine is None else track.check_loop(cine)
    if frames is None:
        frames = phase_captions(measure(track).beats)
    if not isinstance(frames, Mapping):
        frames = {frame: f"frame {frame}" for frame in frames}
    outlined = {}
    if labels is not None:
        shape = (len(track), *track.image_shape)
        found = labelled_frames(
            track.own_frames(labels), shape, chamber=track.chamber, **values
        )
        found = takewhile(lambda masks: masks.frame <= max(frames), found)
        outlined = {masks.frame: masks for masks in found if masks.frame in frames}

    columns = min(len(frames), _PANELS_A_ROW)
    rows = -(-len(frames) // columns)
    figure = Figure((columns * _PANEL_INCHES, rows * _PANEL_INCHES), facecolor="black")
    figure.subplots_adjust(0, 0, 1, 1, 0.02, 0.02)
    for place, (frame, caption) in enumerate(frames.items(), start=1):
        axes = figure.add_subplot(rows, columns, place)
        _draw_frame(axes, track, cine, frame, caption, outlined.get(frame))
    return figure


def phase_captions(beats: Any) -> dict[int, str]:
    """Captions by frame for the ED and ES of the first beat in the means."""
    if beats.empty:
        return {0: "frame 0"}
    beat = beats.loc[(2 * beats["included"] + beats["reliable"]).idxmax()]
    frames = {"ED": int(beat["ed_frame"]), "ES": int(beat["es_frame"])}
    return {frame: f"{phase}, frame {frame}" for phase, frame in frames.items()}


def _draw_frame(
    axes: Axes,
    track: Track,
    cine: Cine | None,
    frame: int,
    caption: str,
    masks: Masks | None,
) -> None:
    """Draw one frame's walls into `axes`, dotted where their confidence is low.

    The view is a square round the ventricle, the same for every frame of the track.
    `caption` is written in its corner as plain text.
    """
    frame = check_frame(frame, len(track))
    low, high = _view(track)
    if cine is not None:
        top, left = np.clip(low, 0, np.array(cine.image_shape) - 1).astype(int)
        bottom, right = np.maximum(high + 2, (top + 1, left + 1)).astype(int)
        box = slice(top, bottom), slice(left, right)
        image = cine.read(frame, *box)
        image = np.where(track.sector_mask(cine)[box], image, image.min())
        bottom, right = top + image.shape[0], left + image.shape[1]
        axes.imshow(
            image,
            "gray",
            vmax=np.percentile(image, 99.8),
            extent=(left - 0.5, right - 0.5, bottom - 0.5, top - 0.5),
            interpolation="bilinear",
            interpolation_stage="data",
        )
    for outline in map(masks.outline, masks.regions) if masks else ():
        axes.plot(*with_closing_point(outline).T[::-1], color=LABEL_COLOUR, lw=0.8)
    confidence = with_closing_point(track.confidence[frame, :, None], track.closed)
    for wall, contours in track.walls.items():
        line = with_closing_point(contours[frame], track.closed)
        sure = np.where(confidence >= RELIABLE, line, np.nan)
        for part, style in ((line, ":"), (sure, "-")):
            axes.plot(*part.T[::-1], style, color=WALL_COLOURS[wall], linewidth=1.3)
    axes.text(
        0.03,
        0.97,
        caption,
        color="white",
        verticalalignment="top",
        transform=axes.transAxes,
        parse_math=False,
        bbox={"facecolor": "black", "alpha": 0.6, "linewidth": 0},
    )
    axes.set(xlim=(low[1], high[1]), ylim=(high[0], low[0]), aspect=track.aspect)
    axes.set_axis_off()


def _view(track: Track) -> tuple[np.ndarray, np.ndarray]:
    """The (row, col) corners of a true square that holds the walls throughout."""
    outer = track.endo if track.epi is None else track.epi
    low, high = outer.min(axis=(0, 1)), outer.max(axis=(0, 1))
    margin = 0.75 if track.epi is None else 0.62
    half = margin * np.max((high - low) * track.pixel_size) / track.pixel_size
    return (low + high) / 2 - half, (low + high) / 2 + half
