"""Settings of the S-PDAF tracker, whose values are this project's own."""

import dataclasses
from collections.abc import Mapping
from typing import Any, ClassVar

from .base import setting
from .despeckle import METHODS
from .evidence import EvidenceSettings

_RADII = "ventricle radii"


@dataclasses.dataclass(frozen=True)
class SpdafSettings(EvidenceSettings):
    """How `track_spdaf` predicts, observes and smooths."""

    motion: bool = setting(
        True, "Predict each frame from speckle motion, not by a random walk."
    )
    anchor: bool = setting(True, "Match beats with each other, against drift.")
    strokes: bool = setting(True, "Correct the prediction with edge strokes.")
    features: str = setting(
        "evidence",
        "What to seek along each normal: the network's border, the key frame's grey "
        "profile, or a step from dark to bright. With the first, profiles are added "
        "where the border is sharp.",
        choices=("evidence", "profile", "step"),
    )
    despeckle: str = setting(
        "none",
        "The filter applied before profiles or steps are sought.",
        choices=(*METHODS, "none"),
    )
    smooth: bool = setting(True, "Let later frames refine earlier ones.")
    normals: int = setting(32, "How many normals are searched.", limits=(12, 64))
    control_points: int = setting(
        12, "Control points of the spline that strokes bend.", limits=(6, 24)
    )
    gate: float = setting(
        3.0, "Half the validation gate.", unit="standard deviations", limits=(1, 6)
    )
    feature_noise: float = setting(
        0.05,
        "How far a clear grey feature strays from the wall (SD).",
        unit=_RADII,
        limits=(0.005, 0.5),
    )
    process_noise: float = setting(
        0.03,
        "How far the wall moves in a frame (SD), when motion is off.",
        unit=_RADII,
        limits=(0.002, 0.3),
    )

    PRESETS: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "default": {},
        "paper": {
            "motion": False,
            "anchor": False,
            "features": "step",
            "despeckle": "tv-aws",
            "smooth": False,
            "weights": "none",
        },
    }
