"""The public function: check the clicks, estimate the walls, make a track."""

from typing import Any

import numpy as np

from ..cine import Cine, check_cine, check_frame
from ..errors import EchowallError
from ..settings.base import takes_settings
from ..settings.imdp import ImdpSettings
from ..track import POINT_COUNT, Motion, Track
from ..work import Progress, stage
from .inspection import inspect_frame
from .recursion import estimate_recursively
from .scanlines import round_ring


@takes_settings(ImdpSettings)
def track_imdp(
    cine: Cine,
    seed: Any,
    frame: int = 0,
    endo_points: Any = None,
    epi_points: Any = None,
    *,
    preset: str = "default",
    workers: int | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> Track:
    """Find both walls on every frame of a short-axis loop, from one click."""
    cine = check_cine(cine)
    frame = check_frame(frame, len(cine))
    chosen = ImdpSettings.resolve(preset, **settings)
    seeds = cine.check_points(seed, "seed")
    if len(seeds) != 1:
        raise EchowallError(
            f"The seed has {len(seeds)} points. Give one, in the cavity."
        )
    if not cine.is_tissue(seeds)[0]:
        raise EchowallError("The seed is outside the sector. Click inside the cavity.")
    walls = estimate_recursively(cine, seeds[0], frame, chosen, stage(progress, 0, 1))
    walls = round_ring(walls, POINT_COUNT, axis=2)
    links = np.stack([np.arange(len(cine) - 1), np.arange(1, len(cine))], axis=1)
    track = Track.of(
        cine,
        endo=walls[:, 0],
        epi=walls[:, 1],
        closed=True,
        confidence=np.ones((len(cine), POINT_COUNT)),
        method="imdp",
        settings={"preset": preset, **chosen.as_dict()},
        motion=Motion(
            walls, links, np.ones((len(links), POINT_COUNT)), np.full(len(cine), 25.0)
        ),
    )
    sigma = [inspect_frame(track, cine, t).reflectivities for t in range(len(cine))]
    return track.replace(diagnostics={"reflectivities": np.stack(sigma)})
