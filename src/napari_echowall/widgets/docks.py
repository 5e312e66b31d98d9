"""The single docks, less those with tables, which are slower to import."""

from .panels.correct import CorrectPanel
from .panels.despeckle import DespecklePanel
from .panels.diagnostics import DiagnosticsPanel
from .panels.export import ExportPanel
from .panels.initialise import InitialisePanel
from .panels.loop import LoopPanel
from .panels.track import TrackPanel
from .parts.dock import Dock


class DespeckleDock(Dock):
    """Filter a loop."""

    PANELS = (DespecklePanel,)


class InitialiseDock(Dock):
    """Calibrate a loop, and click the points that a tracker starts from."""

    PANELS = (InitialisePanel, LoopPanel)


class TrackDock(Dock):
    """Track from the clicks, correct and save."""

    PANELS = (TrackPanel, CorrectPanel, DiagnosticsPanel, ExportPanel)
