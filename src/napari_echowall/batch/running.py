"""Doing what is left to do of one row. This runs on a worker."""

import contextlib
import dataclasses
from collections.abc import Callable

from .. import __version__
from ..core.errors import EchowallError, lacks_memory
from .case import OpenCase, RefusedError, details_of, glance
from .content import hashed
from .entry import Outcome
from .folder import STATE, CaseFiles, read_state, write_state
from .review import REJECTED, Review, read_review
from .table import Row


class CancelledRunError(Exception):
    """Raised by a progress callback to stop a row, which is no fault of the row's."""


def run_row(
    row: Row,
    files: CaseFiles,
    loop: str,
    threads: int | None,
    *,
    tracking: bool = True,
    progress: Callable[[float], object] | None = None,
) -> Outcome:
    """Do what is left to do of a row. Whatever goes wrong fails this row alone.

    `loop` is the digest of its file. Without `tracking`, the case must have a track,
    which is measured as it is.
    """
    if not (files.folder / STATE).is_dir():
        return Outcome(
            problem=f"The worker cannot see {files.folder}. Put the loops and the "
            "results where every worker finds them under the same path."
        )
    try:
        case = OpenCase(row, files)
        inputs = _inputs(case, loop)
        if tracking and _needs_tracking(files, inputs):
            case.make_track(inputs, threads, progress)
        measuring = _Measuring(case, inputs)
        return measuring.done_already() or measuring.do()
    except CancelledRunError:
        raise
    except EchowallError as error:
        outcome = Outcome(
            problem=str(error), needs_clicks=isinstance(error, RefusedError)
        )
    except Exception as error:
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        outcome = Outcome(problem=f"An unexpected fault ({cause}). Please report it.")
        if lacks_memory(error):
            outcome.problem = "It ran out of memory. Run again with fewer workers."
    note_failure(row, files, outcome)
    return outcome


def note_failure(row: Row, files: CaseFiles, outcome: Outcome) -> None:
    """Keep why a row failed, in place of any report that it had."""
    with contextlib.suppress(EchowallError, OSError):
        files.forget_outputs()
        _save_outcome(outcome, files, glance(row, files))


def saved_outcome(row: Row, files: CaseFiles) -> tuple[Outcome, Review] | None:
    """Return a row's last outcome and review if, at a `glance`, they still hold."""
    saved = read_state(files.outcome)
    with contextlib.suppress(EchowallError):
        if saved and saved.get("glance") == glance(row, files):
            return Outcome(**saved["outcome"]), Review(**saved["review"])
    return None


def unchanged_outcome(row: Row, files: CaseFiles, loop: str) -> Outcome | None:
    """Return what `run_row` would, if it has nothing to do. No loop is read."""
    with contextlib.suppress(EchowallError, OSError):  # `run_row` will tell of it.
        case = OpenCase(row, files)
        if not _needs_tracking(files, inputs := _inputs(case, loop)):
            return _Measuring(case, inputs).done_already()
    return None


class _Measuring:
    """The measuring of a case, with its track and its review as they are now."""

    def __init__(self, case: OpenCase, inputs: str) -> None:
        self._case, self._seen = case, glance(case.row, case.files)
        self._track_digest = case.files.track_digest()
        self._review = review = read_review(case.files, self._track_digest)
        said = details_of(case.row, review, ""), review.date, case.request.remarks
        self._key = [inputs, self._track_digest, hashed(said)]

    def done_already(self) -> Outcome | None:
        files = self._case.files
        if self._review.status == REJECTED and not self._track_digest:
            return self._save(Outcome(date=self._review.date))
        saved = read_state(files.outcome)
        same = saved.get("outcome", {}).get("key") == self._key
        if not (same and files.report.exists() and files.picture.exists()):
            return None
        outcome = Outcome(**saved["outcome"])
        if saved["glance"] != self._seen:
            self._save(outcome)
        return dataclasses.replace(outcome, skipped=True)

    def do(self) -> Outcome:
        from .outputs import describe  # It brings matplotlib, slow to import.

        files = self._case.files
        files.outcome.unlink(missing_ok=True)
        outcome = describe(self._case, self._review)
        outcome.facts["corrected"], outcome.key = files.is_corrected(), self._key
        return self._save(outcome)

    def _save(self, outcome: Outcome) -> Outcome:
        return _save_outcome(outcome, self._case.files, self._seen)


def _inputs(case: OpenCase, loop: str) -> str:
    """A hash of all that the row's own track follows from."""
    asked = dataclasses.asdict(case.request) | {"file": loop, "remarks": None}
    return hashed([__version__, asked])


def _needs_tracking(files: CaseFiles, inputs: str) -> bool:
    if files.has_work():
        return False
    made_from = files.track.exists() and read_state(files.state / files.track_digest())
    return made_from != inputs


def _save_outcome(outcome: Outcome, files: CaseFiles, seen: str) -> Outcome:
    review = read_review(files, files.track_digest())
    saved = {"glance": seen, "outcome": vars(outcome), "review": vars(review)}
    write_state(files.outcome, saved)
    return outcome
