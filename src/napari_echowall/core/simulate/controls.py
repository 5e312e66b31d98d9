"""What can be chosen about a simulated loop."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..errors import EchowallError

MOUSE: dict[str, Any] = {
    "size": 4.0,
    "heart_rate": 600.0,
    "frame_rate": 200.0,
    "sector": False,
}
"""Controls for a mouse under a linear probe. Add ``angle=90`` for its long axis."""


@dataclasses.dataclass(frozen=True, kw_only=True)
class Controls:
    """The keywords of `short_axis_loop` and `apical_loop`.

    Attributes
    ----------
    shape : (int, int)
        Rows and columns of a frame.
    spacing : float or (float, float), optional
        Millimetres a pixel. By default the heart fills the frame as in a real scan.
    size : float
        The cavity's width at end-diastole, in mm. All anatomy scales with it.
    angle : float
        Turns the heart anticlockwise, in degrees; 90 puts the apex on the left.
    sector : bool
        A phased array's sector, or else a linear array's rectangle.
    outflow : bool
        A long axis ends in the narrow outflow tract, as in a parasternal view, and
        not in the mitral ring. With ``angle=-90`` the septum is nearest the probe.
    frame_rate, heart_rate : float
        Frames a second, and beats a minute.
    beats : float
        The loop's length. It starts at end-diastole; end-systole is at 0.36 beats.
    frame_count : int, optional
        The loop's length in frames, in place of `beats`.
    beat_lengths, contraction : sequence of float
        Factors on each beat's duration and on its area change, repeated as needed.
    area_change : float
        The fraction of the cavity's area that a beat ejects.
    akinetic : float, optional
        The middle of a sixth of the wall that neither shortens nor thickens, as a
        fraction of the way along the contour. It lowers the area change.
    twist : float
        Anticlockwise rotation of the ventricle at end-systole, in degrees.
    breathing : float
        How far a breath moves the heart, as a fraction of `size`.
    drift : (float, float)
        How far the heart slides during the loop, (down, right) as fractions of `size`.
    papillary : bool
        Whether there are papillary muscles. The true contours count them as cavity.
    dropout : float
        Depth of a shadow over the lateral wall, from 0 to 1, where 1 is 30 dB.
    decorrelation : float
        How fast speckle renews itself, as when tissue leaves the plane: the spread
        in radians that the scatterers' phases gain in a beat. From 3 up, no
        speckle survives a beat.
    dynamic_range : float or None
        Decibels from black to white in the uint8 frames. None gives the linear
        envelope as float32.
    seed : int
        Seeds the scatterers and the noise.
    """

    shape: tuple[int, int] = (240, 320)
    spacing: float | tuple[float, float] | None = None
    size: float = 48.0
    angle: float = 0.0
    sector: bool = True
    outflow: bool = False
    frame_rate: float = 30.0
    heart_rate: float = 60.0
    beats: float = 1.0
    frame_count: int | None = None
    beat_lengths: Sequence[float] = (1.0,)
    contraction: Sequence[float] = (1.0,)
    area_change: float = 0.45
    akinetic: float | None = None
    twist: float = 0.0
    breathing: float = 0.0
    drift: tuple[float, float] = (0.0, 0.0)
    papillary: bool = True
    dropout: float = 0.3
    decorrelation: float = 4.0
    dynamic_range: float | None = 50.0
    seed: int = 0

    def __post_init__(self) -> None:
        positive = "shape spacing size frame_rate heart_rate beats frame_count"
        for name in [*positive.split(), "beat_lengths", "dynamic_range"]:
            value = getattr(self, name)
            if value is not None and not np.min(value) > 0:
                raise EchowallError(f"{name} is {value}. Give a positive value.")
        ejected = self.area_change * np.asarray(self.contraction)
        if not 0 <= ejected.min() <= ejected.max() <= 0.85:
            raise EchowallError(
                f"area_change is {self.area_change}. Give a fraction that stays "
                "between 0 and 0.85 when multiplied by each beat's contraction."
            )
