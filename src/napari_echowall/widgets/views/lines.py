"""Lines over one frame, drawn in a Vectors layer."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from napari.layers import Vectors
from napari.utils.color import ColorArray

from ..model import loop_layer
from ..model.session import Session

Line = tuple[np.ndarray, Any]
"""(M, 2) points with one colour, or with a colour for each of the M - 1 edges."""

_WIDTHS_ACROSS = 300


def line_width(session: Session) -> float:
    """Return a width in pixels that looks the same on a loop of any size."""
    return max(session.need_case().cine.image_shape) / _WIDTHS_ACROSS


def draw_lines(
    session: Session, role: str, lines: Iterable[Line], frame: int, weight: float = 1
) -> None:
    """Show `lines` on a frame of the active loop, in place of that role's last."""
    loop = session.need_case().layer
    vectors, colours = [np.empty((0, 2, loop.ndim))], [np.empty((0, 4))]
    for line, colour in lines:
        points = loop_layer.on_frame(line, frame, loop)
        vectors.append(np.stack([points[:-1], np.diff(points, axis=0)], axis=1))
        colours.append(np.broadcast_to(ColorArray(colour), (len(points) - 1, 4)))
    data, colour = np.concatenate(vectors), np.concatenate(colours)
    layer = session.layer(role)
    if layer is None:
        width = weight * line_width(session)
        layer = session.add_layer(
            role, Vectors, data, vector_style="line", edge_width=width, opacity=1
        )
    else:
        layer.data = data
    if len(data) and not np.array_equal(layer.edge_color, colour):
        layer.edge_color = colour
