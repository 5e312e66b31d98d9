"""A command's inputs and outputs."""

from pathlib import Path
from typing import TYPE_CHECKING

from .. import io
from ..core.errors import EchowallError, OtherLoopError
from ..io.formats import check_suffix
from ..recipe import parse_spacing
from .console import show_notes

if TYPE_CHECKING:
    from ..core.cine import Cine
    from ..core.track import Track


def open_loop(
    path: Path, spacing: str | None = None, frame_rate: float | None = None
) -> "Cine":
    """Read a loop, and show what the user should know about it."""
    cine = io.read_cine(path, parse_spacing(spacing) if spacing else None, frame_rate)
    show_notes(cine.notes)
    return cine


def open_track(path: Path, spacing: str | None, frame_rate: float | None) -> "Track":
    """Load a track, with any calibration of the user's."""
    scale = parse_spacing(spacing) if spacing else None
    return io.load_track(path).calibrated(scale, frame_rate)


def on_loop(
    track: "Track", path: Path | None, reattach: bool
) -> tuple["Track", "Cine | None"]:
    """Open a track's loop if one is named, refusing another unless to re-attach."""
    if path is None:
        return track, None
    cine = open_loop(path)
    track = track.attached(cine) if reattach else track
    try:
        return track, track.check_loop(cine)
    except OtherLoopError as error:
        message = str(error).replace("re-attach the track", "add --reattach")
        raise EchowallError(message) from None


def check_output(
    out: Path | None,
    overwrite: bool,
    *inputs: Path | str | None,
    suffixes: tuple[str, ...] = ("",),
) -> None:
    """Refuse an output that could not be written, before any work is done for it."""
    if out is None:
        return
    check_suffix(out, suffixes)
    if out.expanduser().resolve() in {Path(i).resolve() for i in inputs if i}:
        raise EchowallError(f"{out} is also an input. Choose another name.")
    try:
        io.atomic.check_free(out, overwrite)
    except EchowallError as error:
        message = str(error).replace("ask to overwrite it", "add --overwrite")
        raise EchowallError(message) from None
