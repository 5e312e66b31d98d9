"""Changes to the loop itself: its scale, its timing and its range of frames."""

from typing import Any

import numpy as np
from napari.layers import Image

from ...core.cine import Cine
from ...core.settings.measure import BEAT_CHOICES
from ...core.track import Track
from . import loop_layer, units
from .case import Case
from .history import History
from .session import Session

_OF_FRAMES = (*BEAT_CHOICES, "calipers", "rv_insertion", "rv_insertion_frame")


def set_calibration(session: Session, case: Case, cine: Cine) -> None:
    """Give a case the spacing and times of `cine`, the same loop calibrated."""
    rescaled = cine.spacing is not None and cine.spacing != case.cine.spacing
    if rescaled:
        _rescale(session, case, cine)
    _describe(session, case, cine)
    session.cases.update(case, cine=cine)
    if rescaled and case is session.case:
        session.canvas.zoom_to_ventricle()


def trim(session: Session, case: Case, start: int, stop: int) -> None:
    """Keep frames `start` up to `stop` of the loop as it is now. Its tracks go."""
    session.jobs.need_idle()
    cine, its = case.cine.trimmed(start, stop), session.layers.of[case]
    if case.whole is None:
        its.untrimmed = its.image.data
    frames = loop_layer.pixels(its.image)[start:stop]
    _show_range(session, case, frames, cine, case.whole or case.cine)


def untrim(session: Session, case: Case) -> None:
    """Bring back the whole of a trimmed loop. Its tracks go."""
    if case.whole is None:
        return
    session.jobs.need_idle()
    now, frames = case.cine, session.layers.of[case].untrimmed
    cine = case.whole.replace(spacing=now.spacing, spacing_source=now.spacing_source)
    if now.timing_source == "given":
        cine = cine.calibrated(frame_rate=now.frame_rate)
    _show_range(session, case, cine.frames if frames is None else frames, cine, None)


def calibrated_as(cine: Cine, track: Track) -> Cine:
    """Return a track's own frames with the scale and timing that it was saved with."""
    if track.spacing is not None and not np.allclose(track.spacing, cine.spacing or 0):
        cine = cine.replace(spacing=track.spacing, spacing_source="the saved track")
    if track.true_times is not None or cine.times is None:
        cine = cine.replace(times=track.times, timing_source=track.timing_source)
    return cine


def _show_range(
    session: Session, case: Case, frames: Any, cine: Cine, whole: Cine | None
) -> None:
    its, shift = session.layers.of[case], cine.first_frame - case.cine.first_frame
    session.cases.update(
        case,
        choices={k: v for k, v in case.analysis.items() if k not in _OF_FRAMES},
        history=History(),
        painted={},
        aside={},
        **dict.fromkeys(["track_file", "loop_copy", "despeckled"]),
    )
    for role in list(its.own):
        session.layers.remove(role, case)
    with session.layers.rearranging():
        # Each frame keeps its place in time, so other layers still line up with it.
        its.image.translate += np.array([shift * its.image.scale[0], 0, 0])
        its.image.data = frames
        its.data = its.image.data
    _describe(session, case, cine)
    session.cases.update(case, cine=cine, whole=whole)
    session.canvas.show_frame(session.canvas.frame)


def _describe(session: Session, case: Case, cine: Cine) -> None:
    """Keep the layer's metadata true, for any copy that the user makes of it."""
    loop = session.layers.image(case)
    described = loop_layer.describe(cine)["metadata"][loop_layer.KEY]
    loop.metadata[loop_layer.KEY] = loop_layer.facts(loop) | described


def _rescale(session: Session, case: Case, cine: Cine) -> None:
    loop = session.layers.image(case)
    stretch = cine.pixel_size / loop_layer.pixel_steps(loop)[-2:]
    # The user's own labels and points on this loop must stay on it.
    overlaid = [
        layer
        for layer in session.viewer.layers
        if not isinstance(layer, Image)
        and session.layers.is_users(layer, case)
        and layer.units[-2:] == loop.units[-2:]
    ]
    with session.layers.rearranging():
        for layer in (loop, *overlaid):
            factors = np.concatenate([np.ones(layer.ndim - 2), stretch])
            layer.scale = layer.scale * factors
            layer.translate = layer.translate * factors
            layer.units = (*units.own_units(layer)[:-2], "mm", "mm")
            units.forget(layer)
    session.layers.align(case)
