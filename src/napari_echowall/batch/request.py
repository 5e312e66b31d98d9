"""What a row asks for, and what that makes of a saved track."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core.errors import EchowallError
from ..core.settings.measure import MeasureSettings
from ..core.views import check_chamber
from ..recipe import (
    Recipe,
    parse_epi_points,
    parse_label_values,
    parse_points,
    parse_settings,
    parse_spacing,
    parse_value,
)
from .columns import BODY, MEASURING, PLAIN, TRACKING, is_retired
from .table import Row, slashed

if TYPE_CHECKING:
    from ..core.cine import Cine
    from ..core.track import Track

_CALIBRATION = {
    "spacing": ("spacing", "aspect"),
    "frame_rate": ("times", "timing_source"),
}


@dataclasses.dataclass
class Request:
    """A row's instructions, understood.

    Attributes
    ----------
    analysis : dict
        The row's choices for `measure`.
    reattach : bool
        Whether the user vouches that the loop is another export of the track's.
    remarks : list of str
        What was passed over.
    """

    file: Path | None
    track: Path | None
    recipe: Recipe
    spacing: Any
    frame_rate: float | None
    analysis: dict[str, Any]
    reattach: bool
    remarks: list[str]

    @classmethod
    def of(cls, row: Row) -> "Request":
        """Understand a row, refusing a cell that makes no sense."""
        row.need_source()
        retired = [key for key, cell in row.cells.items() if is_retired(key, cell)]
        cells = {key: cell for key, cell in row.cells.items() if key not in retired}
        plain = {
            key: parse_value(cells[key], PLAIN[key], key, row.delimiter)
            for key in cells.keys() & PLAIN.keys()
        }
        frame_rate, reattach = plain.pop("frame_rate", None), plain.pop("reattach", 0)
        plain["chamber"] = check_chamber(plain.get("chamber", "lv"))
        for key in cells.keys() & {"seed", "points", "epi_points"}:
            parse = parse_epi_points if key == "epi_points" else parse_points
            plain[key] = parse(slashed(cells[key]), row.folder)
        settings: dict[str, Any] = {k: cells[k] for k in cells if k in TRACKING}
        for key, cell in settings.items():
            if TRACKING[key].path:
                settings[key] = "none" if cell.lower() == "none" else row.path(key)
        choices = {key: cells[key] for key in cells if key in MEASURING}
        remarks = [
            f"The setting {key} = {row.cells[key]} no longer exists, and was passed "
            "over."
            for key in retired
        ]
        for key in sorted(BODY & choices.keys()):
            try:
                MeasureSettings(
                    **{key: parse_value(cells[key], float, key, row.delimiter)}
                )
            except EchowallError as error:
                del choices[key]
                remarks.append(f"Nothing is indexed: {error}")
        checked = MeasureSettings(**parse_settings(MeasureSettings, choices))
        recipe = Recipe(
            **plain,
            view=checked.view,
            labels=row.path("labels"),
            settings=settings,
            label_values=parse_label_values(
                cavity=cells.get("cavity"), myocardium=cells.get("myocardium")
            ),
        )
        return cls(
            row.path("file"),
            row.path("track"),
            recipe,
            parse_spacing(cells["spacing"]) if "spacing" in cells else None,
            frame_rate,
            {key: getattr(checked, key) for key in choices},
            bool(reattach),
            remarks,
        )

    @property
    def given(self) -> dict[str, Any]:
        """The row's calibration and choices, which a saved track comes to hold."""
        pair = isinstance(self.spacing, tuple)  # JSON would bring it back as a list.
        spacing = list(self.spacing) if pair else self.spacing
        calibration = {"spacing": spacing, "frame_rate": self.frame_rate}
        return {k: v for k, v in calibration.items() if v is not None} | self.analysis

    def applied(
        self, track: "Track", earlier: Mapping[str, Any], source: "Cine | Track"
    ) -> "Track":
        """Return a track with the row's calibration and choices for measuring.

        Parameters
        ----------
        earlier : mapping
            What was `given` when the track was written. The track gives up what it
            holds only for that reason, and keeps what the user has changed since.
        source : Cine or Track
            The track's frames as their file gives them, or the row's own track.
        """
        for key, value in earlier.items():
            if self.given.get(key) != value and holds(track, key, value):
                track = _without(track, key, source)
        for key in _CALIBRATION.keys() & self.given.keys():
            if not holds(track, key, self.given[key]):
                track = track.calibrated(**{key: self.given[key]})
        return track.replace(analysis={**track.analysis, **self.analysis})


def holds(track: "Track", key: str, value: Any) -> bool:
    """Tell whether a track has a value of `Request.given`."""
    import numpy as np

    if key == "spacing":
        width = np.size(value) == 1  # One number may leave the pixel's shape as it is.
        return bool(track.spacing and np.allclose(track.spacing[width:], value))
    if key == "frame_rate":
        wanted: Any = track.calibrated(frame_rate=value).times
        return track.true_times is not None and np.allclose(track.true_times, wanted)
    return track.analysis.get(key, track.view if key == "view" else None) == value


def _without(track: "Track", key: str, source: "Cine | Track") -> "Track":
    fields = {name: getattr(source, name) for name in _CALIBRATION.get(key, ())}
    if key == "view":
        fields["view"] = getattr(source, "view", None)
    analysis = {name: value for name, value in track.analysis.items() if name != key}
    if key in (original := getattr(source, "analysis", {})):
        analysis[key] = original[key]
    return track.replace(analysis=analysis, **fields)
