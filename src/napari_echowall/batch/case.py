"""One row of a study, with its loop and its track."""

import contextlib
import functools
from typing import TYPE_CHECKING, Any

import napari_echowall as ew

from .. import io
from ..core.errors import EchowallError, OtherLoopError
from .content import digest_of_files, hashed, stamp
from .folder import CaseFiles, read_state, write_state
from .request import Request
from .review import Review
from .table import Row

if TYPE_CHECKING:
    from ..core.cine import Cine
    from ..core.track import Track


class RefusedError(EchowallError):
    """The loop can be read, and the tracker finds no ventricle in it."""


class _Kept(Exception):
    """The user saved work on the case while it was being tracked again."""


class OpenCase:
    """A row's loop and track, each read when it is first needed."""

    def __init__(self, row: Row, files: CaseFiles) -> None:
        self.row, self.files, self.request = row, files, Request.of(row)

    @functools.cached_property
    def recorded(self) -> "Cine | None":
        """The loop as its file gives it."""
        return None if self.request.file is None else ew.read_cine(self.request.file)

    @functools.cached_property
    def cine(self) -> "Cine | None":
        """The loop with the row's scale and rate."""
        request, loop = self.request, self.recorded
        return loop and loop.calibrated(request.spacing, request.frame_rate)

    def track(self) -> "Track":
        """Return the saved track as the row asks for it, refusing another loop's."""
        saved = ew.load_track(self.files.track)
        track = self._on_loop(saved)
        if track is not saved:  # Re-attached for good, so that the cell can be cleared.
            ew.save_track(track, self.files.track, overwrite=True)
        source: Any = track
        if self.request.track is not None:
            source = ew.load_track(self.request.track)
        elif self.recorded is not None:
            source = track.check_loop(self.recorded)
        return self.request.applied(track, read_state(self.files.given), source)

    def keep(self, track: "Track") -> None:
        """Save the user's track, which no run will replace."""
        ew.save_track(track, self.files.track, overwrite=True)
        write_state(self.files.given, self.request.given)

    def make_track(self, inputs: str, threads: int | None, progress: Any) -> None:
        """Track the row afresh, unless the user's work arrives meanwhile."""
        request, files = self.request, self.files
        if request.track is not None:
            track = self._on_loop(ew.load_track(request.track))
        else:
            assert self.cine is not None
            try:
                track = request.recipe.track(self.cine, threads, progress, request.file)
            except EchowallError as error:
                if files.has_work():
                    return
                files.track.unlink(missing_ok=True)  # It would pass for this row's.
                raise RefusedError(" ".join([str(error), *self.cine.notes])) from error
        with contextlib.suppress(_Kept), io.atomic.writing(files.track, True) as new:
            ew.save_track(request.applied(track, {}, track), new)
            # Noted first: a kill in between must not make our track look the user's.
            write_state(files.state / digest_of_files([new]), inputs)
            if files.has_work():
                raise _Kept
            write_state(files.given, request.given)

    def _on_loop(self, track: "Track") -> "Track":
        try:
            if self.recorded is not None:
                track.check_loop(self.recorded)
        except OtherLoopError:
            if self.request.reattach and self.recorded is not None:
                return track.attached(self.recorded)
            raise EchowallError(
                "The track is of another loop: the pixels differ. Give its own "
                "loop or, if this is another export, put yes in a column reattach."
            ) from None
        return track


def glance(row: Row, files: CaseFiles) -> str:
    """Return what changes whenever the row, its track or its review does."""
    stamps = [path.exists() and stamp(path) for path in (files.track, files.review)]
    return hashed([row.cells, stamps])


def details_of(row: Row, review: Review, date: str) -> dict[str, str]:
    """Return what a report says of its case, in the user's own words."""
    details = {
        "Loop": row.cells.get("file") or row.cells.get("track", ""),
        **{
            k.capitalize(): row.cells.get(k, "") for k in ("subject", "visit", "reader")
        },
        "Date": row.cells.get("date", date),
        "Review": str(review),
    }
    return {name: text for name, text in details.items() if text}
