"""Direct matches between beats, which stop errors from adding up."""

import numpy as np

from ..work import Progress, batched, map_in_order, stage
from .band import CONTROLS
from .matcher import Matcher, Matches
from .phases import FrameSimilarity, find_returns
from .walls import WallBands

# Frames of different beats may differ this much more than neighbours do.
_BEAT_SLACK = 1.5


def match_returns(
    walls: WallBands, frames: np.ndarray, workers: int | None, progress: Progress
) -> tuple[dict[int, np.ndarray], list[Matches]]:
    """Match one frame of each beat with ``frames[0]`` and with the beat before.

    Returns those frames' poses by their place in `frames`, and the links.
    """
    if len(frames) < 2:
        return {}, []
    similarity = FrameSimilarity(walls, frames[0])
    batches = batched(frames)
    compared = map_in_order(
        similarity.compare, batches, workers, stage(progress, 0, 0.7)
    )
    differences, brightness, shifts = map(np.concatenate, zip(*compared, strict=True))
    returns = find_returns(differences, brightness)
    # A best shift on the rim of the search means that the heart has left it.
    returns = [k for k in returns if np.abs(shifts[k]).max() < similarity.farthest]

    def to_key(place: int) -> Matches:
        expected = walls.rest + np.repeat(shifts[place], CONTROLS)
        matcher = Matcher(walls, walls.rest, expected, _BEAT_SLACK)
        return matcher.through(frames[[0, place]])

    links = list(map_in_order(to_key, returns, workers, stage(progress, 0.7, 0.85)))
    poses = {link.ends[0, 1]: link.shift[0] for link in links}
    pairs = list(zip(frames[returns][:-1], frames[returns][1:], strict=True))
    between = match_pairs(walls, poses, pairs, workers, stage(progress, 0.85, 1))
    return dict(zip(returns, poses.values(), strict=True)), links + between


def match_pairs(
    walls: WallBands,
    poses: np.ndarray | dict[int, np.ndarray],
    pairs: list[tuple[int, int]],
    workers: int | None,
    progress: Progress,
) -> list[Matches]:
    """Measure the motion between pairs of frames whose poses are roughly known."""

    def match(pair: tuple[int, int]) -> Matches:
        source, target = (poses[frame] for frame in pair)
        return Matcher(walls, source, target - source).through(np.array(pair))

    return list(map_in_order(match, pairs, workers, progress))
