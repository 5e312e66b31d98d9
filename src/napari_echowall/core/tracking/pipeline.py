"""Find the walls on one frame, follow their speckle, and refine them on all."""

import dataclasses
from functools import partial
from typing import Any

from ..cine import Cine, check_cine, check_frame
from ..errors import EchowallError
from ..evidence.maps import REGION_OF
from ..evidence.network import network_for, networks_for
from ..evidence.recognition import Recognised, not_recognised, recognise
from ..motion import follow
from ..settings.base import Settings
from ..settings.evidence import EvidenceSettings
from ..settings.imdp import ImdpSettings
from ..settings.spdaf import SpdafSettings
from ..surroundings import with_surroundings
from ..track import Track
from ..work import Progress, count_workers, stage
from .by_evidence import EvidenceTracker, find_round_seed
from .by_imdp import ImdpTracker, seed_and_pins
from .by_spdaf import SpdafTracker
from .stages import Tracker
from .start import Start
from .usable import on_usable_frames

# The fraction of the work that is done after finding, and after following.
_FOUND, _FOLLOWED = 0.05, 0.65
# With no click to vouch for it, a ring this doubtful all through a loop is something
# else, such as a whole heart inside an effusion.
_IMPLAUSIBLE = 0.28
# With fewer frames than this, another thread costs more than it saves.
_FRAMES_A_THREAD = 80


def track(
    cine: Cine,
    start: Start,
    method: str | None = None,
    *,
    preset: str = "default",
    workers: int | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> Track:
    """Track the walls through a loop, from a start.

    Parameters
    ----------
    cine : Cine
    start : Start
    method : {"imdp", "spdaf"}, optional
        By default the one that suits the clicks, ``start.method``.
    preset, workers, progress, **settings
        As for `track_imdp` or `track_spdaf`, whichever runs.

    Returns
    -------
    track : Track
    """
    cine = check_cine(cine)
    start = dataclasses.replace(start, frame=check_frame(start.frame, len(cine)))
    workers = min(count_workers(workers), 1 + len(cine) // _FRAMES_A_THREAD)
    cine.screen(workers)
    run = partial(_run, method, preset, settings, workers, progress)
    return with_surroundings(on_usable_frames(cine, start, run), cine)


def _run(
    method: str | None,
    preset: str,
    settings: dict[str, Any],
    workers: int | None,
    progress: Progress | None,
    cine: Cine,
    start: Start,
) -> dict[str, Any]:
    recognised = None
    if start.method is None:
        if method in ("imdp", "spdaf"):
            start = dataclasses.replace(start, closed=method == "imdp")
        recognised, settings = _without_clicks(cine, start, preset, settings)
        start = dataclasses.replace(start, view=recognised.view)
        method = "imdp" if recognised.sighting.network.closed else "spdaf"
    method = method or start.method or ""
    tracker, chosen = _choose(cine, start, method, preset, settings, recognised)

    key = tracker.find()
    followed, done = None, _FOUND
    if plan := tracker.plan_motion(key):
        followed = follow(
            cine,
            key.walls[: plan.wall_count],
            key.closed,
            key.frame,
            anchor=plan.anchor,
            workers=workers,
            progress=stage(progress, _FOUND, _FOLLOWED),
        )
        done = _FOLLOWED
    estimate = tracker.refine(key, followed, workers, stage(progress, done, 1))
    if (
        recognised
        and key.closed
        and len(cine) > 1
        and estimate.confidence.mean() < _IMPLAUSIBLE
    ):
        raise not_recognised()
    stage(progress, 0, 1)(1.0)

    walls, motion = estimate.walls, estimate.motion
    return {
        "endo": walls[:, 0],
        "epi": walls[:, 1] if walls.shape[1] > 1 else None,
        "closed": key.closed,
        "confidence": key.trust * estimate.confidence,
        "view": start.view,
        "chamber": start.chamber,
        "follows_tissue": estimate.follows_tissue,
        "key_frames": estimate.key_frames,
        "method": method,
        "weights": estimate.weights,
        "mirrored": estimate.mirrored,
        "mirrored_in": estimate.mirrored_in,
        "settings": {"preset": preset, **chosen.as_dict()},
        "motion": motion and dataclasses.replace(motion, walls=walls),
        "diagnostics": estimate.diagnostics,
    }


def _without_clicks(
    cine: Cine, start: Start, preset: str, settings: dict[str, Any]
) -> tuple[Recognised, dict[str, Any]]:
    """Find the ventricle, and leave out the settings that its tracker does not take."""
    networks = networks_for(EvidenceSettings(settings.get("weights")).weights)
    if (
        not networks
        or preset == "paper"
        or start.chamber not in REGION_OF
        or start.epi_points is not None
    ):
        raise EchowallError(
            "There is nothing to start from: with no clicks, only a network finds the "
            "walls, and only those of the left ventricle or atrium. Give at least 3 "
            "points on the inner wall, or a seed in a short axis's cavity."
        )
    kinds = {start.closed} - {None} or {False, True}
    if start.chamber == "la":
        kinds -= {True}
    networks = [network for network in networks if network.closed in kinds]
    found = recognise(cine, networks, start.view, REGION_OF[start.chamber])
    runs = ImdpSettings if found.sighting.network.closed else SpdafSettings
    idle = {
        item.name for kind in (SpdafSettings, ImdpSettings) for item in kind.describe()
    }
    idle -= {item.name for item in runs.describe()}
    return found, {name: value for name, value in settings.items() if name not in idle}


def _choose(
    cine: Cine,
    start: Start,
    method: str,
    preset: str,
    settings: dict[str, Any],
    recognised: Recognised | None,
) -> tuple[Tracker, Settings]:
    if method == "spdaf":
        spdaf = SpdafSettings.resolve(preset, **settings)
        return SpdafTracker(cine, start, spdaf, preset, recognised), spdaf
    if method == "imdp":
        imdp = ImdpSettings.resolve(preset, **settings)
        return _imdp_tracker(cine, start, imdp, recognised), imdp
    raise EchowallError(f"There is no tracker {method!r}. Use imdp or spdaf.")


def _imdp_tracker(
    cine: Cine, start: Start, settings: ImdpSettings, recognised: Recognised | None
) -> Tracker:
    if recognised is not None:
        return EvidenceTracker(cine, recognised, settings, None)
    clicks = seed_and_pins(cine, start)
    if settings.model == "evidence" and (
        network := network_for(settings.weights, True)
    ):
        if found := find_round_seed(cine, network, clicks):
            return EvidenceTracker(cine, found, settings, clicks)
        # Points on a wall vouch for a ventricle that the network does not know.
        if not clicks.pinned:
            raise EchowallError(
                "There is no ventricle round the seed, as far as the network knows. "
                "Click in a short axis's cavity, or add points on its wall."
            )
    return ImdpTracker(cine, start, settings)
