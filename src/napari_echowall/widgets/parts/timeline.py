"""The strip along time."""

import numpy as np
from napari.utils.color import ColorArray
from napari.utils.theme import get_theme
from qtpy.QtCore import QPointF, QRectF, Qt
from qtpy.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPolygonF
from qtpy.QtWidgets import QWidget

from ...core.timeline import State
from ...core.track import RELIABLE, Track
from .. import colours
from ..model.session import Session

_HEIGHT, _MARK = 26, 7
_GOOD, _UNUSABLE = "#4caf7d", "#808080"


class TimeStrip(QWidget):
    """A bar for each frame, as high as its confidence, with key frames marked above.

    The weak part of the wall is the weak-coloured part of the bar.
    """

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._bars: tuple[Track, int, QImage] | None = None
        self.setFixedHeight(_HEIGHT)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setToolTip(
            "A bar for each frame: green is as high as the mean confidence, and red "
            "is the share of the wall to check. Grey frames are not measured, a gap is "
            "a break in time, and triangles are key frames. Click to go."
        )
        session.tracks.changed.connect(self._repaint)
        session.tracks.concealment_changed.connect(self._repaint)
        session.canvas.frame_changed.connect(self._repaint)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Draw the bars, the key frames and the frame on screen."""
        track = self._session.track
        if track is None or self._session.tracks.concealed:
            return
        theme = get_theme(self._session.viewer.theme)
        ink, step = QColor(theme.text.as_hex()), self.width() / len(track)
        bars = QRectF(0, _MARK, self.width(), _HEIGHT - _MARK)
        painter = QPainter(self)
        painter.fillRect(bars, QColor(theme.foreground.as_hex()))
        painter.drawImage(bars, self._picture(track))
        for frame in track.timeline.breaks:
            gap = QRectF(frame * step - 2, _MARK, 4, _HEIGHT)
            painter.fillRect(gap, QColor(theme.background.as_hex()))
        painter.fillRect(
            QRectF((self._session.canvas.frame + 0.5) * step - 1, _MARK, 2, _HEIGHT),
            ink,
        )
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(ink)
        for x in {round((frame + 0.5) * step) for frame in track.key_frames}:
            corners = (x - 5, 0), (x + 5, 0), (x, _MARK - 1)
            painter.drawPolygon(QPolygonF([QPointF(*corner) for corner in corners]))
        painter.end()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Go to the frame under the pointer."""
        if (track := self._session.track) is not None:
            frame = int(event.position().x() / self.width() * len(track))
            self._session.canvas.show_frame(min(max(frame, 0), len(track) - 1))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Scrub."""
        self.mousePressEvent(event)

    def _repaint(self) -> None:
        self.update()

    def _picture(self, track: Track) -> QImage:
        columns = min(len(track), self.width())
        if self._bars is None or self._bars[:2] != (track, columns):
            # Where frames share a column, it shows the worst of them.
            starts = np.arange(columns) * len(track) // columns
            sure = np.minimum.reduceat(track.confidence.mean(axis=1), starts)
            weak = (track.confidence < RELIABLE).mean(axis=1)
            level = np.linspace(1, 0, _HEIGHT - _MARK, endpoint=False)[:, np.newaxis]
            pixels = np.zeros((len(level), columns, 4), np.uint8)
            pixels[level <= sure] = 255 * ColorArray(_GOOD)
            worst = np.maximum.reduceat(weak, starts)
            pixels[level <= worst] = 255 * ColorArray(colours.WEAK)
            unusable = ~track.timeline.usable & (
                track.timeline.states != State.REPEATED
            )
            pixels[:, np.minimum.reduceat(unusable, starts)] = 255 * ColorArray(
                _UNUSABLE
            )
            shape = columns, len(level), 4 * columns
            image = QImage(pixels.tobytes(), *shape, QImage.Format.Format_RGBA8888)
            self._bars = track, columns, image.copy()
        return self._bars[2]
