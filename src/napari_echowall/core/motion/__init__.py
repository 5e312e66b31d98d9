"""Speckle motion of the walls, anchored across beats, for both trackers."""

from .follow import Followed, follow

__all__ = ["Followed", "follow"]
