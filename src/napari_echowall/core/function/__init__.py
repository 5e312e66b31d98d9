"""From contours to heart function: beats, sizes, volumes and strain."""

from .biplane import measure_biplane
from .measurement import measure
from .result import Measurement

__all__ = ["Measurement", "measure", "measure_biplane"]
