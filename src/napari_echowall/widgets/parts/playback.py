"""Playback at true speed."""

import time

import numpy as np
from qtpy.QtCore import QTimer
from qtpy.QtWidgets import QPushButton

from ...core.calibration import PLAYBACK
from ..model.session import Session

_RATE_IF_UNKNOWN = 25
_TICK_MS = 8


class PlayButton(QPushButton):
    """Plays the loop by its own clock, skipping frames if the screen lags."""

    def __init__(self, session: Session) -> None:
        super().__init__("Play")
        self._session = session
        self._origin = 0.0
        self._times = np.zeros(1)
        self.setCheckable(True)
        self.setToolTip("Play at true speed.")
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._tick)
        self.toggled.connect(self._toggle)
        session.cases.changed.connect(self.stop)

    def stop(self) -> None:
        """Stop on the frame that is shown."""
        self.setChecked(False)

    def _toggle(self, playing: bool) -> None:
        cine = self._session.cine
        self.setText("Stop" if playing else "Play")
        self._timer.stop()
        if not playing or cine is None or len(cine) < 2:
            self.stop()
            return
        times = cine.times
        if times is None:
            times = np.arange(len(cine)) / _RATE_IF_UNKNOWN
        if cine.timing_source in (None, PLAYBACK):
            rate = cine.frame_rate or _RATE_IF_UNKNOWN
            self._session.messages.notify(
                f"The true frame rate is not known, so this is {rate:.3g} a second."
            )
        self._times = times - times[0]
        self._origin = time.perf_counter() - self._times[self._session.canvas.frame]
        self._timer.start(_TICK_MS)

    def _tick(self) -> None:
        period = self._times[-1] * len(self._times) / (len(self._times) - 1)
        now = (time.perf_counter() - self._origin) % period
        frame = int(np.searchsorted(self._times, now, side="right")) - 1
        if frame != self._session.canvas.frame:
            self._session.canvas.show_frame(frame)
