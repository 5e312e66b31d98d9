"""Lines over one frame, drawn in a Vectors layer."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from napari.layers import Vectors
from napari.utils.color import ColorArray
from qtpy.QtCore import QObject

from ..model import loop_layer
from ..model.session import Session

Line = tuple[np.ndarray, Any]
"""(M, 2) points with one colour, or with a colour for each of the M - 1 edges."""

_ON_SCREEN = 2.0
_WIDTHS_ACROSS = 300


class _Widths(QObject):
    """Keeps lines equally thin on screen at any zoom, so that they hide no wall."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.weights: dict[str, float] = {}
        session.viewer.scene.camera.events.zoom.connect(self.apply)
        session.case_changed.connect(self.apply)

    def apply(self) -> None:
        session = self._session
        for role, weight in self.weights.items():
            if (layer := session.layer(role)) is not None:
                layer.edge_width = weight * _ON_SCREEN / session.screen_pixels()


def mark_size(session: Session) -> float:
    """Return a unit, in pixels, for marks that look the same on a loop of any size."""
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
        layer = session.add_layer(role, Vectors, data, vector_style="line", opacity=1)
        session.helper(_Widths).weights[role] = weight
        session.helper(_Widths).apply()
    else:
        layer.data = data
    if len(data) and not np.array_equal(layer.edge_color, colour):
        layer.edge_color = colour
