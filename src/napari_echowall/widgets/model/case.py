"""One loop and the work done on it."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from napari.layers import Image, Layer, Points

from ...core.track import Track
from . import loop_layer

_HISTORY_BYTES = 200e6
_LEAST_HISTORY = 10


@dataclasses.dataclass(frozen=True, eq=False)
class State:
    """A step of the undo history.

    Attributes
    ----------
    track : Track
    edited : bool
        Whether the track holds work of the user's that tracking would not give again.
    handles : mapping of (wall, frame) to array
        Where along the wall the handles sit, wherever the user added or removed one.
    """

    track: Track
    edited: bool = False
    handles: Mapping[tuple[str, int], np.ndarray] = dataclasses.field(
        default_factory=dict
    )


class Case:
    """A loop with its track, undo history and layers. Change it through `Session`.

    Attributes
    ----------
    layer : Image
        The loop's layer. The user may have removed it from the viewer.
    cine : Cine
    layers : dict of str to Layer
        The layers made for this loop, by role. The user may have removed any.
    guests : list of Layer
        The user's own layers that were added while this loop was active.
    hidden : list of Layer
        Those of either that are hidden only while another loop is active.
    closed : bool or None
        The view that the user named: True for short axis, False for long.
    find_outer : bool
        Whether to seek the epicardium if it has no clicks.
    points : Points or None
        A layer of the user's that was chosen to start the tracker.
    first_frame : int
        Where a trimmed loop starts in the whole one.
    whole : tuple or None
        The frames and facts of a trimmed loop as they were before.
    files : dict of str to Path
        Where the "track" was last saved, and any copy of the "loop" for a study.
    painted : dict of int to array
        Frames of the labels that were repainted and not yet adopted.
    despeckled : (T, rows, cols) array or None
        The filtered frames.
    """

    def __init__(self, layer: Image) -> None:
        self.layer = layer
        self.data = layer.data
        self.cine = loop_layer.read_layer(layer)
        self.layers: dict[str, Layer] = {}
        self.guests: list[Layer] = []
        self.hidden: list[Layer] = []
        self.closed: bool | None = None
        self.find_outer = True
        self.points: Points | None = None
        self.first_frame = 0
        self.files: dict[str, Path] = {}
        self.whole: tuple[Any, dict[str, Any]] | None = None
        self.painted: dict[int, np.ndarray] = {}
        self.despeckled: Any = None
        self._history: list[State] = []
        self._step = 0
        self._saved: State | None = None

    @property
    def name(self) -> str:
        """The name of the loop's layer."""
        return self.layer.name

    @property
    def path(self) -> Path | None:
        """The file that the loop came from, if any."""
        path = loop_layer.facts(self.layer).get("path") or self.layer.source.path
        return None if path is None else Path(path)

    @property
    def state(self) -> State | None:
        """The current step of the history."""
        return self._history[self._step] if self._history else None

    @property
    def track(self) -> Track | None:
        """The current track, with the loop's scale and timing."""
        return None if self.state is None else self.state.track

    @property
    def is_saved(self) -> bool:
        """Whether the track is just as it was last saved or opened."""
        return self.state is self._saved

    @property
    def unsaved(self) -> bool:
        """Whether closing now would lose work of the user's."""
        edited = self.state is not None and self.state.edited and not self.is_saved
        return edited or bool(self.painted)

    @property
    def can_undo(self) -> bool:
        """Whether there is an earlier track."""
        return self._step > 0

    @property
    def can_redo(self) -> bool:
        """Whether there is a later track."""
        return self._step < len(self._history) - 1

    def push(self, state: State) -> None:
        """Add a step to the history, in place of any that were undone."""
        size = sum(wall.nbytes for wall in state.track.walls.values())
        kept = max(int(_HISTORY_BYTES / size), _LEAST_HISTORY)
        self._history = [*self._history[: self._step + 1], self._calibrated(state)]
        self._history = self._history[-kept:]
        self._step = len(self._history) - 1

    def step(self, steps: int) -> None:
        """Undo (negative) or redo (positive), as far as the history goes."""
        self._step = max(min(self._step + steps, len(self._history) - 1), 0)

    def mark_saved(self, track: Track, path: Path) -> None:
        """Note that `track` is now in a file."""
        self.files["track"] = path
        self._saved = next((s for s in self._history if s.track is track), None)

    def forget_tracks(self) -> None:
        """Empty the history."""
        self._history, self._step, self._saved = [], 0, None

    def take_history(self, other: "Case") -> None:
        """Take over the tracks of another case with as many frames of one size."""
        self._history = [self._calibrated(state) for state in other._history]
        self._step, self.painted, self.files = other._step, other.painted, other.files
        self._saved = self.state if other.is_saved else None

    def reread(self) -> None:
        """Take the loop from its layer again; every track gets its calibration."""
        self.data = self.layer.data
        self.cine = loop_layer.read_layer(self.layer)
        self._history = [self._calibrated(state) for state in self._history]

    def _calibrated(self, state: State) -> State:
        names = ("spacing", "aspect", "times", "timing_source")
        ours = {name: getattr(self.cine, name) for name in names}
        if all(np.array_equal(ours[n], getattr(state.track, n)) for n in names):
            return state
        return dataclasses.replace(state, track=state.track.replace(**ours))
