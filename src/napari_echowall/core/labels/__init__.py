"""Label images made elsewhere: what their values mean, and their walls."""

from .masks import labelled_frames
from .walls import Walls, track_from_labels, walls_from_labels

__all__ = ["Walls", "labelled_frames", "track_from_labels", "walls_from_labels"]
