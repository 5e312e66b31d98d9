"""Reading a row's loop and track as a case, ahead of its being shown."""

import contextlib
from typing import NamedTuple

import napari_echowall as ew

from ...batch.case import OpenCase, details_of, glance
from ...batch.entry import Entry
from ...batch.worklist import Worklist
from ...core.errors import EchowallError
from ...core.views import SHORT_AXIS_VIEWS
from ..model.calibrate import calibrated_as
from ..model.case import Case
from ..model.history import History, Step
from ..model.opening import blank_loop
from ..model.warm_up import prepare_editing


class Loaded(NamedTuple):
    """A row as a case with no layer yet, and the `glance` at which it was read."""

    entry: Entry
    case: Case
    ed_frame: int
    seen: str

    def is_current(self) -> bool:
        """Tell whether the row, its track and its review are still as they were."""
        files = self.entry.files
        return files is not None and glance(self.entry.row, files) == self.seen


def load(work: Worklist, entry: Entry) -> Loaded:
    """Read a row, or refuse. This runs on a thread."""
    work.identify([entry])
    if (files := entry.files) is None:
        raise EchowallError(entry.outcome.problem if entry.outcome else "")
    opened, seen = OpenCase(entry.row, files), glance(entry.row, files)
    cine, whole, history, ed_frame = opened.cine, None, History(), 0
    view = opened.request.recipe.view
    closed = None if view is None else view in SHORT_AXIS_VIEWS
    if files.track.exists():
        track = opened.track()
        own = blank_loop(track) if cine is None else track.check_loop(cine)
        whole = cine if cine is not None and len(own) < len(cine) else None
        cine, closed = calibrated_as(own, track), track.closed
        step = Step(track, edited=files.is_corrected()).calibrated(cine)
        history = History((step,), saved=step.track)
        prepare_editing()
        with contextlib.suppress(EchowallError, IndexError):  # There may be no beat.
            ed_frame = int(ew.measure(track).averaged["ed_frame"].iloc[0])
    if cine is None:
        raise EchowallError("This row has only a saved track. Press Track all first.")
    case = Case(
        files.name,
        cine,
        path=opened.request.file,
        read_by_us=opened.cine is not None,
        blank=opened.cine is None,
        whole=whole,
        history=history,
        closed=closed,
        view=view,
        chamber=(
            history.current.track if history.current else opened.request.recipe
        ).chamber,
        choices=opened.request.analysis,
        in_study=True,
        details=details_of(entry.row, entry.review, ""),
        track_file=files.track,
    )
    return Loaded(entry, case, ed_frame, seen)
