"""Corrections: one more key frame, spread through the motion already measured."""

from typing import Any

import numpy as np

from .cine import Cine, as_points, check_frame
from .contours import geometry
from .contours.pairing import correspond, keep_apart, uncross
from .errors import EchowallError
from .function.choices import beats_of, traced_frames, with_beats_kept
from .motion.graph import solve_offsets
from .settings.measure import MeasureSettings
from .track import Motion, Track

# With no measured motion, a correction fades over about this many frames.
_FADE = 4.0
# A correction vouches for about this many frames on either side.
_TRUST_REACH = 2.0
# As parts of the largest move: a click that was left alone, and one that was placed.
_UNTOUCHED, _MOVED = 0.03, 0.15


def correct(
    track: Track, cine: Cine | None, frame: int, endo: Any = None, epi: Any = None
) -> Track:
    """Return a track that has the given contours on `frame`, as a new key frame.

    The change fades into the neighbouring frames as far as the measured motion
    is uncertain, and reaches other beats at the same phase. Other key frames stay,
    and a frame that was ED or ES remains so. If only a stretch of the endocardium
    moves, only that stretch gains confidence.

    Parameters
    ----------
    track : Track
    cine : Cine or None
        The loop that was tracked, or None if it is not at hand.
    frame : int
    endo, epi : (M, 2) array, optional
        Three or more (row, col) points on the right wall, in any order. A wall
        that is left out stays as it is, unless the other would cross it.

    Returns
    -------
    track : Track
    """
    if cine is not None:
        track.check_loop(cine)
    frame = check_frame(frame, len(track))
    if not track.timeline.shown[frame]:
        raise EchowallError(
            f"Frame {frame} is not measured ({track.timeline.reason(frame)}). Correct "
            "a frame that shows the tracked view."
        )
    frame = _original(track, frame)
    if endo is None and epi is None:
        raise EchowallError("There is nothing to correct. Give endo, epi or both.")
    if epi is not None and track.epi is None:
        raise EchowallError(
            "The track has no epicardium to correct. Track again with epi_points."
        )
    size = track.pixel_size
    walls = [wall[frame] * size for wall in track.walls.values()]
    vouched = _vouched(track)
    for index, (name, points) in enumerate({"endo": endo, "epi": epi}.items()):
        if points is not None:
            clicks = _near_image(as_points(points, f"{name} points"), track) * size
            if name == "endo":
                vouched[frame] |= _placed(walls[0], clicks, track.closed)
            walls[index] = correspond(walls[index], clicks, track.closed)
    if len(walls) == 2:
        walls[:] = keep_apart(walls[0], walls[1], track.closed, move_endo=endo is None)
    keys = _key_walls(track) | {frame: np.array(walls) / size}
    after = _hold(track, keys, vouched)
    beats = beats_of(track, MeasureSettings())
    if beats.clear and frame in (*beats.ed, *beats.closing):
        after = after.replace(held_ed=(*track.held_ed, frame))
    elif beats.clear and frame in beats.es:
        after = after.replace(held_es=(*track.held_es, frame))
    return with_beats_kept(track, after)


def remove_key_frame(track: Track, frame: int) -> Track:
    """Return the track as it would be without the correction on `frame`."""
    keys, vouched = _key_walls(track), _vouched(track)
    frame = _original(track, check_frame(frame, len(track)))
    if keys.pop(frame, None) is None:
        raise EchowallError(
            f"Frame {frame} is not a key frame. The key frames are {track.key_frames}."
        )
    vouched[frame] = False
    return with_beats_kept(track, _hold(track, keys, vouched))


def _original(track: Track, frame: int) -> int:
    """The frame that stands for all copies of this one's picture."""
    return frame if frame in track.key_frames else int(track.timeline.sources()[frame])


def _vouched(track: Track) -> np.ndarray:
    if track.vouched is not None:
        return track.vouched.copy()
    vouched = np.zeros(track.confidence.shape, bool)
    vouched[list(track.key_frames)] = True
    return vouched


def _placed(wall: np.ndarray, clicks: np.ndarray, closed: bool) -> np.ndarray:
    """Tell which points of a wall the clicks place anew, or all if they confirm it."""
    moves, positions = geometry.project(clicks, wall, closed)
    if clicks.shape == wall.shape:
        slides = np.linalg.norm(clicks - wall, axis=1)
        moves = slides if np.median(slides) < _UNTOUCHED * slides.max() else moves
    untouched = moves < _UNTOUCHED * moves.max()
    if moves.max() < _UNTOUCHED**2 * geometry.radius(wall) or untouched.mean() < 0.3:
        return np.ones(len(wall), bool)
    apart = np.abs(np.arange(len(wall))[:, np.newaxis] - positions)
    if closed:
        apart = np.minimum(apart, len(wall) - apart)
    return moves[apart.argmin(axis=1)] > _MOVED * moves.max()


def _near_image(points: np.ndarray, track: Track) -> np.ndarray:
    """Refuse points far outside the image; a wall may leave it a little."""
    shape = np.array(track.image_shape)
    if (np.abs(points - shape / 2) > 0.75 * shape).any():
        raise EchowallError(
            f"The corrected contour lies far outside the image of {track.image_shape} "
            "pixels. Points are (row, col) in pixels."
        )
    return points


def _key_walls(track: Track) -> dict[int, np.ndarray]:
    walls = track.walls.values()
    return {key: np.stack([wall[key] for wall in walls]) for key in track.key_frames}


def _hold(track: Track, keys: dict[int, np.ndarray], vouched: np.ndarray) -> Track:
    """Return the track bent through the (W, N, 2) walls of every key frame."""
    motion = track.motion or _assumed_motion(track)
    walls = np.array(motion.walls)
    if keys:
        walls += solve_offsets(
            motion.links,
            motion.link_variance,
            motion.frame_variance,
            {frame: held - walls[frame] for frame, held in keys.items()},
            track.closed,
        )
    uncross(walls, track.closed, track.pixel_size)
    for frame, held in keys.items():
        walls[frame] = held
    measured = track.uncorrected_confidence
    measured = track.confidence if measured is None else measured
    confidence = np.array(measured)
    for frame in keys:
        if (measured[frame] < 1).any():
            nearness = np.exp(-np.abs(np.arange(len(track)) - frame) / _TRUST_REACH)
            confidence = 1 - (1 - confidence) * (1 - np.outer(nearness, vouched[frame]))
    # Copies of a picture have one contour.
    own = traced_frames(track) & ~track.timeline.usable
    copies = np.setdiff1d(np.flatnonzero(own), list(keys))
    originals = track.timeline.sources()[copies]
    walls[copies] = walls[originals]
    confidence[copies] = (
        confidence[originals] * track.timeline.shown[copies, np.newaxis]
    )
    return track.replace(
        endo=walls[:, 0],
        epi=None if track.epi is None else walls[:, 1],
        confidence=confidence,
        key_frames=tuple(keys),
        vouched=vouched,
        motion=motion,
        uncorrected_confidence=measured,
    )


def _assumed_motion(track: Track) -> Motion:
    frames = np.arange(len(track))
    links = np.stack([frames[:-1], frames[1:]], axis=1)
    variance = np.ones((len(links), track.endo.shape[1]))
    walls = np.stack(list(track.walls.values()), axis=1)
    return Motion(walls, links, variance, np.full(len(track), _FADE**2))
