"""One loop and the work done on it."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...core.cine import Cine
from ...core.track import Track
from .history import History


class SetAside(NamedTuple):
    """The work on a chamber while another is the one shown."""

    history: History
    track_file: Path | None


@dataclasses.dataclass(frozen=True, eq=False)
class Case:
    """A loop with its tracks. It needs no layer, and only `Cases.update` changes it.

    Attributes
    ----------
    name : str
    cine : Cine
    path : Path or None
        The file that the loop came from.
    read_by_us : bool
        Whether `read_cine` gives these very pixels from `path`.
    blank : bool
        Whether `cine` only stands in for the loop of a saved track.
    whole : Cine or None
        A trimmed loop as it was before.
    closed : bool or None
        What the user said of the view: True for short axis, False for long.
    view : str or None
        As in `Start`, where a study's row or another chamber's track names it.
    chamber : str
        The one that `history`, `track` and `track_file` are of.
    aside : mapping of str to SetAside
        The other chambers'.
    choices : mapping
        Calipers or a study's cells for `measure`, until a track keeps them.
    exam : object
        The same for all the loops of one exam.
    find_outer : bool
        Whether to seek the epicardium if it has no clicks.
    in_study : bool
        Whether a study saves each change of the track.
    details : mapping of str to str
        What a report says of the case, such as its subject.
    track_file, loop_copy : Path or None
        Where the track was last saved, and any copy of the loop made for a study.
    painted : dict of int to array
        Frames of the labels that were repainted and not yet adopted.
    despeckled : (T, rows, cols) array or None
        The filtered frames.
    """

    name: str
    cine: Cine
    _: dataclasses.KW_ONLY
    path: Path | None = None
    read_by_us: bool = False
    blank: bool = False
    whole: Cine | None = None
    history: History = dataclasses.field(default_factory=History)
    closed: bool | None = None
    view: str | None = None
    chamber: str = "lv"
    aside: Mapping[str, SetAside] = dataclasses.field(default_factory=dict)
    choices: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    exam: object = dataclasses.field(default_factory=object)
    find_outer: bool = True
    in_study: bool = False
    details: Mapping[str, str] = dataclasses.field(default_factory=dict)
    track_file: Path | None = None
    loop_copy: Path | None = None
    painted: dict[int, np.ndarray] = dataclasses.field(default_factory=dict)
    despeckled: Any = None

    @property
    def track(self) -> Track | None:
        """The current track, with the loop's scale and timing."""
        return None if self.history.current is None else self.history.current.track

    @property
    def tracks(self) -> list[Track]:
        """The current track of each chamber that has one, the shown one's first."""
        histories = self.history, *(each.history for each in self.aside.values())
        return [each.current.track for each in histories if each.current is not None]

    @property
    def analysis(self) -> Mapping[str, Any]:
        """The choices for `measure`, whether or not there is a track yet."""
        return self.choices if self.track is None else self.track.analysis

    @property
    def loop(self) -> Cine | None:
        """The loop, unless it is only a blank."""
        return None if self.blank else self.cine

    @property
    def loop_file(self) -> Path | None:
        """The file on whose pixels labels and points can be placed, if it is there."""
        return (
            self.path if self.read_by_us and self.path and self.path.exists() else None
        )

    @property
    def unsaved(self) -> bool:
        """Whether closing now would lose work of the user's."""
        aside = any(each.history.has_unsaved_edits for each in self.aside.values())
        return self.track_unsaved or aside

    @property
    def track_unsaved(self) -> bool:
        """The same, of the chamber that is shown."""
        return self.history.has_unsaved_edits or bool(self.painted)
