"""Track: run the pipeline from any clicks, or take the contours from labels."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import napari_echowall as ew

from ...core.settings.imdp import ImdpSettings
from ...core.settings.measure import BEAT_CHOICES
from ...core.settings.spdaf import SpdafSettings
from ...core.track import Track
from ...core.views import SHORT_AXIS_VIEWS
from ..model.session import Session
from ..model.warm_up import prepare_editing
from ..parts import dialogs
from ..parts.controls import Fold, drop_down, labelled
from ..parts.form import SettingsForm
from ..parts.labels import LabelsChoice
from ..parts.panel import Panel, mark_main
from ..parts.weights import ChosenWeights, WeightsField
from ..views.clicks import ClickLayers, wall_points
from ..views.contours import ContourLayers

_METHODS = {None: "to suit the clicks", "imdp": "IMDP", "spdaf": "S-PDAF"}


class TrackPanel(Panel):
    """The Track button, with each tracker's settings folded away."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._clicks = session.service(ClickLayers)
        self.track_button = self.button(
            "Track", self.track, "Find the walls on every frame.", main=True
        )
        self.method = drop_down(
            "IMDP starts from a click in a short axis's cavity. S-PDAF, which is a "
            "reconstruction of its paper, starts from points on the wall in any view."
        )
        self.method.addItems(list(_METHODS.values()))
        self.weights = WeightsField(session)
        self.forms = {
            "imdp": SettingsForm(ImdpSettings, omit=["weights"]),
            "spdaf": SettingsForm(SpdafSettings, omit=["weights"]),
        }
        self.labels = LabelsChoice(session)
        self.labels_button = self.button(
            "Take contours from these labels",
            self._from_labels,
            "Turn tracings made elsewhere into contours, to measure or correct them.",
        )
        choices = labelled({"Network": self.weights, "Tracker": self.method})
        self.add(
            self.track_button,
            self.extra(Fold("Settings", choices, *self.forms.values())),
            self.extra(
                Fold("Tracings made elsewhere", self.labels, self.labels_button)
            ),
        )
        self.method.currentIndexChanged.connect(self.refresh_if_shown)
        self._clicks.changed.connect(self.refresh_if_shown)

    def refresh(self) -> None:
        """Show the settings of the tracker that would run."""
        case = self.session.case
        self.setEnabled(case is not None)
        self.track_button.setText("Track again" if self.session.track else "Track")
        try:
            start = self._clicks.read()
            method = self._chosen() or start.method
            ready = start.seed is not None or wall_points(start) not in (1, 2)
        except ew.EchowallError:
            method, ready = None, False
        mark_main(self.track_button, ready and self.session.track is None)
        for name, form in self.forms.items():
            form.setVisible(name == method)

    def track(self) -> None:
        """Track the active loop from its clicks, or with none."""
        from ...core import tracking  # Slow to import, so not with the dock.

        cine, start = self.session.cases.need_active().cine, self._clicks.read()
        method = self._chosen() or start.method
        settings = self.forms[method].values() if method else {}
        if (weights := self.session.service(ChosenWeights).value) is not None:
            settings["weights"] = weights
        self._run(partial(tracking.track, cine, start, method, **settings))

    def _chosen(self) -> str | None:
        return list(_METHODS)[self.method.currentIndex()]

    def _from_labels(self) -> None:
        case = self.session.cases.need_active()
        trace = partial(
            ew.track_from_labels, self.labels.labels(), case.cine, case.closed
        )
        self._run(partial(trace, chamber=case.chamber))

    def _run(self, tracker: Callable[..., Track]) -> None:
        session, case = self.session, self.session.cases.need_active()
        if case.track_unsaved and not dialogs.may_discard(self, case, "Track again"):
            return
        step = case.history.current
        question = "The study will keep the new track in place of the corrected one."
        replaces = case.in_study and step is not None and step.edited
        if replaces and not dialogs.confirm(self, question, "Track again"):
            return

        # Beats that were placed by hand rest on the old contours. A study's row holds
        # whatever the contours, as it does in the batch.
        stale = () if case.in_study else BEAT_CHOICES
        kept = {
            k: v for k, v in case.analysis.items() if k not in stale and v is not None
        }

        def work(progress: Any) -> Track:
            track = tracker(progress=progress)
            prepare_editing()
            return track.replace(analysis=_suited(kept, track))

        def show(track: Track) -> Iterator[None]:
            yield from session.service(ContourLayers).add_layers(case)
            if case not in session.cases:
                return
            session.service(ClickLayers).hide(case)
            session.tracks.put(track, case)
            session.cases.update(case, choices={})
            if case is session.case:
                session.tracks.conceal(False)
                session.canvas.zoom_to_ventricle()
                session.tracks.arrived.emit()
                if case.history.can_undo:
                    session.messages.notify(
                        "Undo brings back the track that you had before."
                    )

        session.jobs.run("Tracking", work, show)


def _suited(choices: dict[str, Any], track: Track) -> dict[str, Any]:
    """Leave out a view that the user's clicks have overruled."""
    view = choices.get("view")
    if view is None or (view in SHORT_AXIS_VIEWS) == track.closed:
        return choices
    return {name: value for name, value in choices.items() if name != "view"}
