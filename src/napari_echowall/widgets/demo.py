"""napari on a real loop, with Track pressed."""

import napari

from ..io.example import read_example
from .model.opening import add_loop
from .panels.track import TrackPanel

_SIZE = (1366, 768)


def show_demo(*, block: bool = True) -> napari.Viewer:
    """Open napari and the Echowall dock, and track pydicom's loop with no clicks.

    Parameters
    ----------
    block : bool
        Whether to run until the user closes the window.
    """
    viewer = napari.Viewer(title="Echowall")
    _, dock = viewer.window.add_plugin_dock_widget("napari-echowall", "Echowall")
    viewer.window.resize(*_SIZE)
    session, cine = dock.session, read_example()
    add_loop(session, cine, "real apical")
    # The note says why the beat is marked doubtful, so it stays beside the numbers.
    session.tracks.arrived.connect(lambda: session.messages.notify(*cine.notes))
    dock.panels[TrackPanel].track_button.click()
    if block:
        napari.run()
    return viewer
