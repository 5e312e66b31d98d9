"""Walls on one frame: the endocardium from three clicks, and the epicardium."""

from .apical import outline_apical
from .epicardium import find_epicardium

__all__ = ["find_epicardium", "outline_apical"]
