"""The settings of IMDP."""

import dataclasses
from collections.abc import Mapping
from typing import Any, ClassVar

from .base import Settings, setting


@dataclasses.dataclass(frozen=True)
class ImdpSettings(Settings):
    """How `track_imdp` finds the walls."""

    scan_lines: int = setting(32, "Scan-lines round the cavity.", limits=(16, 128))
    endo_smoothness: float = setting(
        1.0, "Stiffness of the endocardium, times the model's own.", limits=(0.01, 100)
    )
    epi_smoothness: float = setting(
        1.0, "Stiffness of the epicardium, times the model's own.", limits=(0.01, 100)
    )
    remove_artefacts: bool = setting(
        True, "Treat bright islands in the cavity, such as chordae, as blood."
    )
    iterations: int = setting(
        4, "Most rounds of the dynamic programme on one image.", limits=(1, 20)
    )

    PRESETS: ClassVar[Mapping[str, Mapping[str, Any]]] = {"default": {}, "paper": {}}
