"""The Measure dock: curves, segments and tables of heart function."""

from ..parts.dock import Dock
from .panel import MeasurePanel


class MeasureDock(Dock):
    """Measure heart function from the track."""

    PANELS = (MeasurePanel,)
