"""Contours as (..., N, 2) arrays of (row, col): splines, geometry and pixels.

Lengths, angles and normals assume square pixels: multiply points by
``pixel_size`` first.
"""
