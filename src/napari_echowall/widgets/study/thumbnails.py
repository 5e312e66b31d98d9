"""Small pictures of a study's loops."""

import contextlib
import itertools
from collections import OrderedDict
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps
from qtpy.QtCore import QObject, Signal
from qtpy.QtGui import QColor, QImage, QPixmap

from ...core.errors import EchowallError
from ...io.colour import to_grey
from ...io.readers import open_stack
from ...io.reading import reading
from ..model.jobs import Job

SIDE = 34
_MOST_KEPT = 200
_ROWS_IN_VIEW = 20


class Thumbnails(QObject):
    """Small pictures of loops, read in the background once they are looked at."""

    arrived = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._kept: OrderedDict[Path, QPixmap] = OrderedDict()
        self._wanted: dict[Path, None] = {}
        self._job: Job | None = None
        self._blank = QPixmap(SIDE, SIDE)
        self._blank.fill(QColor("black"))
        self.destroyed.connect(lambda: self._job and self._job.cancel())

    def of(self, path: Path | None) -> QPixmap:
        """Return a loop's picture, or a black one until it is ready."""
        if path is not None and path not in self._kept:
            self._wanted[path] = None
            self._read_next()
        return self._kept.get(path, self._blank) if path else self._blank

    def forget(self) -> None:
        """Drop every picture, since the files may have changed."""
        self._kept.clear()
        self._wanted.clear()

    def _read_next(self) -> None:
        if self._job is None and self._wanted:
            # Rows that were only scrolled past need none.
            recent = list(self._wanted)[-_ROWS_IN_VIEW:]
            self._wanted.clear()
            self._job = Job(
                "thumbnails", lambda _: {p: _small(p) for p in recent}, self._keep
            )

    def _keep(self, pictures: dict[Path, Any] | None, error: Any) -> None:
        self._job = None
        for path, pixels in (pictures or {}).items():
            image = QImage(
                pixels.data, SIDE, SIDE, SIDE, QImage.Format.Format_Grayscale8
            )
            self._kept[path] = QPixmap.fromImage(image)
            self._wanted.pop(path, None)
        while len(self._kept) > _MOST_KEPT:
            self._kept.popitem(last=False)
        self._read_next()
        self.arrived.emit()


def _small(path: Path) -> np.ndarray:
    """The middle square of a loop's first frame that is not blank."""
    with contextlib.suppress(EchowallError), reading(path), open_stack(path) as stack:
        frame = next(f for f in itertools.islice(stack.frames, 20) if np.ptp(f))
        grey = to_grey(frame, stack.palette) * (-1.0 if stack.inverted else 1.0)
        picture = Image.fromarray((grey - grey.min()).astype(np.float32))
        small = np.asarray(ImageOps.fit(picture, (SIDE, SIDE), Image.Resampling.BOX))
        return np.ascontiguousarray(255 * small / (small.max() or 1), np.uint8)
    return np.zeros((SIDE, SIDE), np.uint8)
