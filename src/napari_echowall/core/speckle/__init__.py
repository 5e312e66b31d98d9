"""Speckle: the sector, log compression, window sizes and the filters."""
