"""Settings of the despeckling filters."""

import dataclasses
from collections.abc import Mapping
from typing import Any, ClassVar

from .base import Settings, setting

METHODS = ("tv-aws", "median", "l2", "tv", "benford", "sbf")


@dataclasses.dataclass(frozen=True)
class DespeckleSettings(Settings):
    """How a loop is despeckled. The defaults are set from the data."""

    method: str = setting(
        "tv-aws", "The filter: TV-AWS or one of its paper's rivals.", choices=METHODS
    )
    strength: float = setting(
        1.0, "Smoothing, relative to what the speckle calls for.", limits=(0.1, 4.0)
    )
    temporal: bool = setting(
        True, "Draw on the two neighbouring frames wherever they show the same thing."
    )
    compression: str = setting(
        "auto",
        "Whether grey levels are linear in the echo's amplitude or log-compressed.",
        choices=("auto", "linear", "log"),
    )
    dynamic_range: float | None = setting(
        None,
        "What the grey scale of log-compressed data spans; estimated if not given.",
        unit="dB",
        limits=(20.0, 150.0),
    )
    match_speckle: bool = setting(
        True,
        "Fit the prior to the speckle's measured size and contrast, and keep the "
        "tissue's relief. Otherwise take pixels for independent Rayleigh samples.",
    )
    weight: str = setting(
        "local",
        "TV-AWS's prior weight: from the gradients in a window, or in the whole frame.",
        choices=("local", "global"),
    )
    window_rule: str = setting(
        "speckle",
        "What sizes TV-AWS's window: the speckle's size, the histogram of the "
        "window-size image along the outline, or that image at each pixel and frame.",
        choices=("speckle", "histogram", "pixel"),
    )
    window: int | None = setting(
        None,
        "A fixed window for TV-AWS or the median, in place of the rule. Even sizes "
        "are rounded up.",
        unit="pixels",
        limits=(3, 21),
    )
    window_shape: str = setting(
        "box",
        "The shape of TV-AWS's window. One of 3 pixels is always a box.",
        choices=("box", "flat-top"),
    )

    PRESETS: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "default": {},
        "paper": {
            "temporal": False,
            "match_speckle": False,
            "window_rule": "histogram",
            "window_shape": "flat-top",
        },
    }
