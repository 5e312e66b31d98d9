"""S-PDAF: a spline contour, predicted by motion and corrected by edge strokes.

A reconstruction of Nascimento and Marques, "Robust shape tracking in the presence
of cluttered background", IEEE Trans. Multimedia 6(6), 2004, from its abstract.
"""

import napari_echowall

from .inspection import StrokeInspection, gate_lines, inspect_frame, searched_frames

__all__ = ["StrokeInspection", "gate_lines", "inspect_frame", "searched_frames"]


def __getattr__(name: str) -> object:
    # The manual has named the tracker here. It belongs to `core.tracking`, which
    # builds on this package, so it is looked up only when a program asks for it.
    if name == "track_spdaf":
        return napari_echowall.track_spdaf
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
