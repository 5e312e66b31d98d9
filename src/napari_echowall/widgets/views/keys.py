"""Keyboard shortcuts for correcting."""

import contextlib
from collections.abc import Callable
from typing import Any

import numpy as np

from ..model.session import Session

UNDO, REDO, LEAST_CERTAIN = "Control-Z", "Control-Shift-Z", "U"


def bind_keys(session: Session) -> None:
    """Bind the shortcuts on the viewer, leaving alone any that is taken."""
    actions = {
        UNDO: Session.undo,
        REDO: Session.redo,
        LEAST_CERTAIN: go_to_least_certain,
    }
    for key, action in actions.items():
        with contextlib.suppress(ValueError):
            session.viewer.bind_key(key, _if_tracked(session, action))


def go_to_least_certain(session: Session) -> None:
    """Go to the deepest dip in confidence or, from one dip, to the next deepest."""
    track = session.need_track()
    sure = track.confidence.mean(axis=1)
    sure[list(track.key_frames)] = np.inf
    around = np.pad(sure, 1, constant_values=np.inf)
    dips = np.flatnonzero((sure < around[:-2]) & (sure <= around[2:]))
    if not len(dips):
        session.notify("Every frame is a key frame.")
        return
    ranked = dips[np.argsort(sure[dips], kind="stable")].tolist()
    again = session.helpers.get(go_to_least_certain) == (track, session.frame)
    target = ranked[(ranked.index(session.frame) + 1) % len(ranked) if again else 0]
    session.helpers[go_to_least_certain] = track, target
    session.frame = target


def _if_tracked(session: Session, action: Callable[[Session], None]) -> Any:
    def on_key(viewer: Any) -> None:
        if session.track is not None:
            action(session)

    return on_key
