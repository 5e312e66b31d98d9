"""Track: run IMDP or S-PDAF from the clicks, or take the contours from labels."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import napari_echowall as ew

from ...core.settings.imdp import ImdpSettings
from ...core.settings.spdaf import SpdafSettings
from ...core.track import Track
from ..model.calibrate import with_trim
from ..model.session import Session
from ..model.warm_up import prepare_editing
from ..parts import dialogs
from ..parts.controls import Fold, drop_down, labelled
from ..parts.form import SettingsForm
from ..parts.labels import LabelsChoice
from ..parts.panel import Panel, mark_main
from ..views.clicks import ClickLayers, Clicks
from ..views.contours import ContourLayers

_METHODS = {None: "to suit the clicks", "imdp": "IMDP", "spdaf": "S-PDAF"}


class TrackPanel(Panel):
    """The Track button, with each tracker's settings folded away."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._clicks = session.helper(ClickLayers)
        self.track_button = self.button(
            "Track", self.track, "Find the walls on every frame.", main=True
        )
        self.method = drop_down(
            "IMDP starts from a click in a short axis's cavity; S-PDAF from points "
            "on the wall, in any view."
        )
        self.method.addItems(list(_METHODS.values()))
        self.forms = {
            "imdp": SettingsForm(ImdpSettings),
            "spdaf": SettingsForm(SpdafSettings),
        }
        self.labels = LabelsChoice(session)
        self.labels_button = self.button(
            "Take contours from these labels",
            self._from_labels,
            "Turn tracings made elsewhere into contours, to measure or correct them.",
        )
        self.add(
            self.track_button,
            Fold("Settings", labelled({"Tracker": self.method}), *self.forms.values()),
            Fold("Tracings made elsewhere", self.labels, self.labels_button),
        )
        self.method.currentIndexChanged.connect(self.refresh_if_shown)
        self._clicks.changed.connect(self.refresh_if_shown)

    def refresh(self) -> None:
        """Show the settings of the tracker that would run."""
        case = self.session.case
        self.setEnabled(case is not None)
        self.track_button.setText("Track again" if self.session.track else "Track")
        try:
            clicks = self._clicks.read()
            method, ready = self._method(clicks), clicks.method is not None
        except ew.EchowallError:
            method, ready = None, False
        mark_main(self.track_button, ready and self.session.track is None)
        for name, form in self.forms.items():
            form.setVisible(name == method)

    def track(self) -> None:
        """Track the active loop from its clicks."""
        cine, clicks = self.session.need_case().cine, self._clicks.read()
        method = self._method(clicks)
        start = clicks.for_imdp() if method == "imdp" else clicks.for_spdaf()
        keywords = start | self.forms[method].values()
        self._run(
            lambda **more: getattr(ew, f"track_{method}")(cine, **keywords, **more)
        )

    def _method(self, clicks: Clicks) -> str:
        chosen = list(_METHODS)[self.method.currentIndex()]
        return chosen or clicks.method or ("imdp" if clicks.closed else "spdaf")

    def _from_labels(self) -> None:
        case = self.session.need_case()
        labels = self.labels.labels()
        self._run(partial(ew.track_from_labels, labels, case.cine, case.closed))

    def _run(self, tracker: Callable[..., Track]) -> None:
        session, case = self.session, self.session.need_case()
        if not dialogs.may_discard(self, case, "Track again"):
            return

        def work(progress: Any) -> Track:
            track = tracker(progress=progress)
            prepare_editing()
            return track

        def show(track: Track) -> Iterator[None]:
            yield from session.helper(ContourLayers).add_layers(case)
            case.closed = track.closed
            session.helper(ClickLayers).hide(case)
            session.set_track(with_trim(track, case), case)
            if case is session.case:
                session.zoom_to_ventricle()
                session.track_arrived.emit()
                if case.can_undo:
                    session.notify("Undo brings back the track that you had before.")

        session.run("Tracking", work, show)
