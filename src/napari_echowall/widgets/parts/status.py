"""The foot of every dock."""

from qtpy.QtCore import QTimer
from qtpy.QtWidgets import QProgressBar, QPushButton, QVBoxLayout, QWidget

from ..model.session import Session
from . import colours
from .controls import SPACING, row, text

_PROGRESS_MS = 100


class Status(QWidget):
    """The last message, and the running job's progress with Cancel."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.message = text()
        self.warming = text(
            "Getting ready. The first time ever, this compiles for half a minute."
        )
        self.progress = QProgressBar()
        self.cancel = QPushButton("Cancel")
        self.cancel.setToolTip("Stop, and leave everything as it was.")
        self._running = row(self.progress, self.cancel)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(SPACING)
        layout.addWidget(self.message)
        layout.addWidget(self.warming)
        layout.addWidget(self._running)
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._show_job)
        self.cancel.clicked.connect(session.cancel)
        session.job_changed.connect(self._show_job)
        session.noticed.connect(self._show_message)
        self._show_message("", False)
        self._show_job()

    def _show_message(self, words: str, refusal: bool) -> None:
        self.refused = refusal
        self.message.setText(words)
        self.message.setVisible(bool(words))
        edge = colours.WEAK if refusal else "gray"
        self.message.setStyleSheet(
            f"QLabel {{ border: none; border-left: 3px solid {edge}; padding: 2px; }}"
        )

    def _show_job(self) -> None:
        job = self._session.job
        self.warming.setVisible(self._session.warming is not None)
        self._running.setVisible(job is not None)
        if job is None:
            self._timer.stop()
        else:
            self.cancel.setEnabled(job.can_stop)
            self.progress.setFormat(f"{job.title} %p%")
            self.progress.setValue(round(100 * job.fraction))
            self._timer.start(_PROGRESS_MS)
