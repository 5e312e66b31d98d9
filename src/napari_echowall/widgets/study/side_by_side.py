"""Other readers' values and contours, beside the open row's."""

import pandas as pd
from qtpy.QtCore import QObject

import napari_echowall as ew

from ...batch.entry import Entry
from ...core.contours.geometry import with_closing_point
from ...core.function import Measurement
from ...core.function.chart import SEGMENT_COLOURS, figures
from ...core.function.quantities import QUANTITIES, leading
from ...core.track import Track
from ..model.jobs import Latest
from ..model.session import Session
from ..results.dock import ResultsDock
from ..results.measured import Measured
from ..views.lines import draw_lines
from .reviewing import Reviewing

OTHER_READERS = "other readers"
_PAGE = "readers"
_COLOURS = {"violet": SEGMENT_COLOURS[4], "lime": SEGMENT_COLOURS[3], "white": "white"}


class SideBySide(QObject):
    """Fills the wide dock's Readers page. While that is shown, so are their walls."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session, self._study = session, session.service(Reviewing)
        self._wide = session.service(ResultsDock)
        self._measured = session.service(Measured)
        self._tracks: list[Track] = []
        self._latest = Latest(self._show, session.messages.refuse)
        self._measured.changed.connect(self._request)
        self._wide.pages.chosen.connect(self._request)
        session.tracks.concealment_changed.connect(self._draw)
        session.canvas.frame_changed.connect(self._draw)

    def _request(self) -> None:
        study, track, result = self._study, self._measured.track, self._measured.result
        self._latest.drop()
        self._tracks, others = [], []
        if study.work and study.entry and study.case is self._session.case:
            others = [
                e for e in study.work.other_readings(study.entry) if e.result.means
            ]
        if not (others and study.entry and track and result):
            self._wide.offer(_PAGE, None)
        elif self._wide.pages.value() == _PAGE:
            mine = study.entry.row.reader, track, result
            self._latest.request(lambda: _compare(*mine, others))
        else:
            self._wide.offer(_PAGE, pd.DataFrame())
        self._draw()

    def _show(self, compared: tuple[pd.DataFrame, list[Track]]) -> None:
        table, self._tracks = compared
        self._wide.offer(_PAGE, table)
        self._draw()

    def _draw(self) -> None:
        session, track = self._session, self._session.track
        if track is None or not (self._tracks or session.layers.get(OTHER_READERS)):
            return
        frame, lines = session.canvas.frame, []
        for other, colour in zip(self._tracks, _COLOURS.values(), strict=False):
            theirs = frame + track.frame_range[0] - other.frame_range[0]
            if 0 <= theirs < len(other) and not session.tracks.concealed:
                walls = (wall[theirs] for wall in other.walls.values())
                lines += [(with_closing_point(w, other.closed), colour) for w in walls]
        draw_lines(session, OTHER_READERS, lines, frame)


def _compare(
    reader: str, track: Track, result: Measurement, others: list[Entry]
) -> tuple[pd.DataFrame, list[Track]]:
    means = result.means
    names = dict.fromkeys([*filter(None, leading(means)), *means])
    shown = [QUANTITIES[name].shown(result.small) for name in names]

    def readable(values: dict[str, float]) -> list[str]:
        return [figures(values.get(q.column, float("nan")) * q.factor) for q in shown]

    table = {
        "Quantity": ["Cavity's Dice", *(each.title for each in shown)],
        f"{reader} (open)": ["", *readable(means)],
    }
    tracks = [ew.load_track(entry.files.track) for entry in others if entry.files]
    colours = [*_COLOURS, *["not drawn"] * len(others)]
    for entry, other, colour in zip(others, tracks, colours, strict=False):
        dice = ew.compare(track, other).query("wall == 'endo'")["dice"].mean()
        table[f"{entry.row.reader} ({colour})"] = [
            figures(dice),
            *readable(entry.result.means),
        ]
    return pd.DataFrame(table), tracks
