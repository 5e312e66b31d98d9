"""`echowall demo`."""

import itertools
import os
import subprocess
import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import napari_echowall as ew

from .. import io
from .console import show_notes, show_result, show_table, working

if TYPE_CHECKING:
    import pandas as pd

_FOLDER = "echowall-demo"
# Qt aborts the process when it cannot reach the display, so another one tries.
_TRY_QT = """
from qtpy import QtGui
application = QtGui.QGuiApplication([])
assert application.platformName() not in ("offscreen", "minimal")
assert QtGui.QOpenGLContext().create()
"""


def demo(
    viewer: Annotated[bool, Option(help="Open napari, if it can be opened.")] = True,
) -> None:
    """Track a real loop with no clicks: in napari, or else into files."""
    obstacle = _why_no_viewer() if viewer else None
    if viewer and obstacle is None:
        from ..compiling import announced
        from ..widgets.demo import show_demo

        with announced(threading.Lock()):
            show_demo()
    else:
        show_notes([obstacle] if obstacle else [])
        _write_demo()


def _why_no_viewer() -> str | None:
    has_display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    if sys.platform not in ("darwin", "win32") and not has_display:
        return "There is no display, so the demo is written to files."
    if subprocess.run([sys.executable, "-c", _TRY_QT], capture_output=True).returncode:
        return (
            "Qt with OpenGL cannot start here, so the demo is written to files. "
            'For the viewer, install "napari-echowall[all]" and use a desktop.'
        )
    return None


def _write_demo() -> None:
    from ..io.example import read_example
    from ..report import overlay_figure

    # Each run has a folder of its own, so that none replaces a file.
    names = (f"{_FOLDER}-{n}" if n > 1 else _FOLDER for n in itertools.count(1))
    folder = next(Path(name) for name in names if not Path(name).exists())
    with working("Tracking") as progress:
        cine = read_example()
        track = ew.track_auto(cine, progress=progress)
        with io.atomic.writing(folder / "overlay.png") as picture:
            overlay_figure(track, cine).savefig(picture, dpi=150)
        ew.write_report(folder / "report.html", track, cine)
        scores = _score_a_simulation()
        io.save_table(scores, folder / "scores.csv")
    print("pydicom's four-chamber loop, tracked with no clicks:")
    show_notes(cine.notes)
    show_result(ew.measure(track))
    print("\nNobody has traced that loop. On a simulated one, against its true walls:")
    show_table(ew.summarise(scores)[["wall", "dice", "mad", "hausdorff", "unit"]])
    print(f"\nWrote overlay.png, report.html and scores.csv in {folder.resolve()}")


def _score_a_simulation() -> "pd.DataFrame":
    from ..core.simulate import sample

    loop = sample("apical")
    return ew.compare(ew.track_auto(loop.cine), loop.truth.to_labels())
