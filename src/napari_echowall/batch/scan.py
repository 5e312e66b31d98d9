"""Finding the loops in a folder, such as a scanner's or a hospital's disc."""

import contextlib
import os
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from ..core.errors import EchowallError
from ..io.formats import folder_files, identify, loop_files
from ..io.readers import open_stack
from ..io.reading import reading
from ..io.stack import holds_labels
from .folder import PARTS, STATE

_FEWEST_PICTURES = 8
_STILL = "It is a single picture, not a loop."


def find_loops(
    root: Path, known: Collection[Path], progress: Callable[[float], object]
) -> tuple[list[Path], dict[Path, str]]:
    """Return the new loops under `root`, and why each other file is no loop."""
    folders = {f: folder_files(f) for f in _folders(root) if f not in known}
    total, done = sum(map(len, folders.values())), 0
    loops: list[Path] = []
    skipped: dict[Path, str] = {}
    for folder, files in folders.items():
        reasons = {}
        for file in files:
            done += 1
            progress(done / total)
            reasons[file] = "" if file in known else _why_no_loop(file)
        if _holds_frames(folder, reasons):
            loops.append(folder)
            continue
        for file, reason in list(reasons.items()):
            with contextlib.suppress(EchowallError), reading(file):
                for part in loop_files(file)[1:] if reason == "" else ():
                    reasons.pop(part, None)  # the pixels that a header names
        loops += [f for f, reason in reasons.items() if not reason and f not in known]
        skipped |= {file: reason for file, reason in reasons.items() if reason}
    return loops, skipped


def _folders(root: Path) -> Iterator[Path]:
    for folder, inner, _ in os.walk(root):
        if STATE in inner and Path(folder) != root:  # a study's results
            inner.clear()
            continue
        ours = PARTS if STATE in inner else ()
        visible = (name for name in inner if name[0] != "." and name not in ours)
        inner[:] = sorted(visible, key=lambda name: (len(name), name))
        yield Path(folder)


def _why_no_loop(path: Path) -> str:
    try:
        with reading(path):
            if not path.is_dir() and identify(path) is None:
                return "It is not an image or a video."
            with open_stack(path) as stack:
                if stack.shape[0] == 1:
                    return _STILL
                return "It holds labels, not pictures." * holds_labels(stack)
    except EchowallError as error:
        return str(error).removeprefix(f"Cannot read {path}. ")


def _holds_frames(folder: Path, reasons: dict[Path, str]) -> bool:
    """Tell whether a folder's single pictures are the frames of one loop."""
    stills = [file for file, reason in reasons.items() if reason == _STILL]
    if len(stills) < 2 or "" in reasons.values() or _why_no_loop(folder):
        return False
    if identify(stills[0]) != "dicom":
        return len(stills) >= _FEWEST_PICTURES
    with open_stack(folder) as stack:  # An exam's stills share a series too.
        return stack.facts.get("times") is not None
