"""Which frames of a loop show the heart beating, and where time breaks."""

from .model import Join, State, Timeline

__all__ = ["Join", "State", "Timeline"]
