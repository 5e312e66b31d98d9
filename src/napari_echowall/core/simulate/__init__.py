"""Simulated ultrasound whose contours are known exactly."""

from .controls import MOUSE, Controls
from .loops import apical_loop, sample, short_axis_loop
from .phantoms import paper_phantom
from .simulation import Simulation

__all__ = [
    "MOUSE",
    "Controls",
    "Simulation",
    "apical_loop",
    "paper_phantom",
    "sample",
    "short_axis_loop",
]
