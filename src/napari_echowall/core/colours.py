"""The colours of what films and reports draw over a loop."""

WALL_COLOURS = {"endo": "#ffc800", "epi": "#00c8ff"}
LABEL_COLOUR = "#ff5fd2"
