"""What the pipeline's stages hand on, and what a tracker supplies to them."""

import dataclasses
from collections.abc import Mapping
from typing import NamedTuple, Protocol

import numpy as np

from ..evidence.opinion import Opinion
from ..motion import Followed
from ..track import Motion
from ..work import Progress


class KeyFrame(NamedTuple):
    """The walls on the one frame from which the others are reached."""

    frame: int
    walls: np.ndarray
    """(W, N, 2) in image pixels: the endocardium, then any epicardium."""
    closed: bool
    error: np.ndarray | None = None
    """(N,) the endocardium's likely error in ventricle radii, if a network drew it."""
    trust: float = 1.0
    """A factor on every confidence, under 1 if the clicks look misread."""
    opinion: Opinion | None = None
    """What a network saw on this frame, if it drew the walls unaided."""


class MotionPlan(NamedTuple):
    """How the speckle is to be followed from a key frame."""

    wall_count: int
    """How many of the key frame's walls to follow, the endocardium first."""
    anchor: bool = True


@dataclasses.dataclass(frozen=True, eq=False)
class Estimate:
    """(T, W, N, 2) walls and their (T, N) confidence; the rest is as in `Track`."""

    walls: np.ndarray
    confidence: np.ndarray
    key_frames: tuple[int, ...]
    follows_tissue: bool
    motion: Motion | None = None
    diagnostics: Mapping[str, np.ndarray] = dataclasses.field(default_factory=dict)
    weights: str | None = None
    mirrored: bool | None = None
    mirrored_in: str | None = None


class Tracker(Protocol):
    """One run of a method, on one loop from one start."""

    def find(self) -> KeyFrame:
        """Place the walls on one frame, or refuse."""

    def plan_motion(self, key: KeyFrame) -> MotionPlan | None:
        """Say which walls to follow; None if this method measures no motion."""

    def refine(
        self,
        key: KeyFrame,
        followed: Followed | None,
        workers: int | None,
        progress: Progress,
    ) -> Estimate:
        """Fit the walls to every frame's image."""
