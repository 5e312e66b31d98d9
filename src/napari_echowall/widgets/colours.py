"""The colours that layers, plots and the time strip share."""

from ..core.colours import WALL_COLOURS

WALLS = WALL_COLOURS
WEAK = "#ff3b6b"
"""Where confidence is under `RELIABLE`."""
ASIDE = "#ffffff90"
"""The chambers that are not being worked on."""
GATE = "#8ae66e"
ON_PANEL = {"endo": "#d99a00", "epi": "#1a9cc0"}
"""The walls' colours, darkened to show in both themes."""
