"""What each frame shows, and how it follows on from the one before."""

import dataclasses
import enum

import numpy as np

from ..errors import EchowallError

# A repeated picture's time is fitted over this many pictures.
_CADENCE = 11


class State(enum.IntEnum):
    """What a frame shows. Saved tracks hold these numbers."""

    USABLE = 0
    REPEATED = 1
    """The picture before, shown again while time runs on, as in a screen capture."""
    FROZEN = 2
    BLANK = 3
    FADING = 4


class Join(enum.IntEnum):
    """How a usable frame follows the last one. From `REPLAY` on, it is a break."""

    SMOOTH = 0
    STUTTER = 1
    """A frame seems to be missing or added, so the clock may be a frame out."""
    REPLAY = 2
    """The clip starts again."""
    GAP = 3
    """The clock shows that frames are missing."""
    JUMP = 4
    """The picture changes more than the time between frames allows."""
    PAUSE = 5
    """Frozen, blank or other frames lie between."""


@dataclasses.dataclass(frozen=True, eq=False)
class Timeline:
    """A loop's frames, under the numbers that they have in the loop.

    Attributes
    ----------
    states, joins : (T,) arrays
        Each frame's `State` and `Join`.
    scenes : (T,) array of int
        Frames with the same number show the same view of the heart.
    scene : int
        The view that is measured.
    """

    states: np.ndarray
    joins: np.ndarray
    scenes: np.ndarray
    scene: int = 0

    def __post_init__(self) -> None:
        for name, dtype in ("states", "u1"), ("joins", "u1"), ("scenes", "i4"):
            vars(self)[name] = array = np.array(getattr(self, name), dtype)
            array.flags.writeable = False
        vars(self)["scene"] = int(self.scene)
        if not (
            self.states.shape == self.joins.shape == self.scenes.shape == (len(self),)
            and self.usable.any()
            and self.states.max() <= max(State)
            and self.joins.max() <= max(Join)
        ):
            raise EchowallError("A timeline needs a state and a join for each frame.")

    @classmethod
    def unbroken(cls, count: int) -> "Timeline":
        """Return the timeline of `count` usable frames."""
        return cls(*np.zeros((3, count), int))

    def __len__(self) -> int:
        return len(self.states)

    @property
    def usable(self) -> np.ndarray:
        """(T,) mask of the frames that show a new moment of the beating heart."""
        return (self.states == State.USABLE) & (self.scenes == self.scene)

    @property
    def shown(self) -> np.ndarray:
        """(T,) mask of the usable frames and their copies."""
        return (self.states <= State.FROZEN) & (self.scenes == self.scene)

    @property
    def breaks(self) -> tuple[int, ...]:
        """The usable frames that do not follow on from the usable frame before."""
        return tuple(int(run[0]) for run in self.runs()[1:])

    def runs(self) -> list[np.ndarray]:
        """Return the usable frames, split at the breaks."""
        frames = np.flatnonzero(self.usable)
        return np.split(
            frames, 1 + np.flatnonzero(self.joins[frames[1:]] >= Join.REPLAY)
        )

    def sources(self) -> np.ndarray:
        """Return for each frame the last usable one, or else the first."""
        frames = np.flatnonzero(self.usable)
        return frames[
            np.maximum(np.searchsorted(frames, range(len(self)), "right") - 1, 0)
        ]

    def reason(self, frame: int) -> str:
        """Say in a word or two why a frame is not usable; nothing if it is."""
        state = State(self.states[frame])
        if state <= State.FROZEN and self.scenes[frame] != self.scene:
            return "another view"
        return state.name.lower() if state else ""

    def seen_from(self, frame: int) -> "Timeline":
        """Return the timeline in which the view of `frame` is the one measured."""
        return dataclasses.replace(self, scene=self.scenes[frame])

    def moments(self, times: np.ndarray) -> np.ndarray:
        """Return when each picture was taken, given when its frame is shown.

        A screen capture shows evenly timed pictures for unequal numbers of frames.
        """
        from scipy import ndimage

        moments = np.array(times, float)
        repeated = np.flatnonzero(self.states == State.REPEATED)
        for run in self.runs():
            if np.ptp(np.searchsorted(repeated, run[[0, -1]])) > 1:
                steps = np.arange(len(run))
                line = np.polyval(np.polyfit(steps, times[run], 1), steps)
                even = line + ndimage.uniform_filter1d(times[run] - line, _CADENCE)
                slack = 0.49 * np.diff(times[run[0] : run[-1] + 1]).min()
                moments[run] += np.clip(even - times[run], -slack, slack)
        return moments
