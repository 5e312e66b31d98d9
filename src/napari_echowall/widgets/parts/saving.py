"""Saving the track and what is made from it, from whichever dock or key."""

import datetime
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from qtpy.QtWidgets import QWidget

import napari_echowall as ew

from ... import io
from ...core.track import Track
from ..model.case import Case
from ..model.finding import TRACK_SUFFIX
from ..model.session import Session
from . import dialogs

TABLE, WEB_PAGE = {".csv": "Table"}, {".html": "Web page"}


def finished_track(session: Session) -> Track:
    """Return the active track, refusing while paint is not yet part of it."""
    if session.cases.need_active().painted:
        raise ew.EchowallError(
            "A repainted frame is not in the track yet. Adopt or discard it first."
        )
    return session.tracks.need_active()


def save_track(parent: QWidget, session: Session, *, ask: bool = False) -> None:
    """Save the active track to its file. With none, or with `ask`, ask for one."""
    case, track = session.cases.need_active(), finished_track(session)
    path = None if ask else case.track_file
    formats = {TRACK_SUFFIX: "Echowall track"}
    if path is None or not (case.history.is_saved and path.exists()):
        if (path := path or dialogs.save_path(parent, "Save", case, formats)) is None:
            return
        io.save_track(track, path, overwrite=True)
    # A study's case goes on being saved in its study, wherever a copy is put.
    if not case.in_study:
        session.tracks.mark_saved(case, track, path)
    session.messages.notify(f"Saved {path.name}.")


def save_report(parent: QWidget, session: Session, labels: Any = None) -> None:
    """Ask for a file, and write the active track's report in the background."""
    case, track = session.cases.need_active(), finished_track(session)
    loop, details = case.loop, report_details(case)

    def write(path: Path, progress: Any) -> None:
        ew.write_report(path, track, loop, labels, overwrite=True, details=details)

    save(parent, session, "report", WEB_PAGE, write)


def report_details(case: Case) -> dict[str, str]:
    """Return what a report says of a case. The date is a study row's, or today's."""
    details = {"Loop": case.name, **case.details}
    details.setdefault("Date", str(datetime.date.today()))
    return details


def save_table(parent: QWidget, session: Session, what: str, table: Any) -> None:
    """Ask for a file, and write a DataFrame to it."""
    save(parent, session, what, TABLE, lambda path, _: io.save_table(table, path, True))


def save(
    parent: QWidget,
    session: Session,
    what: str,
    formats: Mapping[str, str],
    write: Callable[[Path, Any], Any],
    can_stop: bool = False,
) -> None:
    """Ask for a file, and call ``write(path, progress)`` in the background.

    `what` ends the name that is suggested.
    """
    case = session.cases.need_active()
    session.jobs.need_idle()
    if path := dialogs.save_path(parent, f"Save {what}", case, formats, f"_{what}"):
        session.jobs.run(
            "Saving",
            partial(write, path),
            lambda nothing: session.messages.notify(f"Saved {path.name}."),
            can_stop,
        )
