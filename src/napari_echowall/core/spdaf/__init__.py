"""S-PDAF: a spline contour, predicted by motion and corrected by edge strokes."""

from .inspection import Inspection, gate_lines, inspect_frame
from .start import initial_contours
from .tracker import track_spdaf

__all__ = [
    "Inspection",
    "gate_lines",
    "initial_contours",
    "inspect_frame",
    "track_spdaf",
]
