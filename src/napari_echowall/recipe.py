"""How to track one loop, from text as a command line or a study table gives it."""

import dataclasses
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import napari_echowall as ew

from .core.errors import EchowallError
from .core.settings.base import Settings
from .core.settings.evidence import EvidenceSettings
from .core.settings.imdp import ImdpSettings
from .core.settings.spdaf import SpdafSettings
from .io.tables import parse_number

if TYPE_CHECKING:
    from .core.cine import Cine
    from .core.track import Track
    from .core.tracking import Start

TRACKERS: dict[str, type[Settings]] = {
    "spdaf": SpdafSettings,
    "imdp": ImdpSettings,
    "labels": Settings,
    "auto": EvidenceSettings,
}

Points = Path | list[list[float]]
"""A file of points, or the (row, col) pairs themselves."""

_YES_OR_NO = dict.fromkeys(["yes", "y", "true", "1", "on"], True) | dict.fromkeys(
    ["no", "n", "false", "0", "off"], False
)


@dataclasses.dataclass
class Recipe:
    """A tracker with its starting points and settings.

    Attributes
    ----------
    tracker : str, optional
        A key of `TRACKERS`. By default a seed or a single point means IMDP, several
        points S-PDAF, labels alone are traced as they are, and with none of these the
        ventricle is found with no clicks.
    settings : mapping
        The tracker's settings, as values or as text.
    label_values : mapping
        The `cavity` and `myocardium` keywords of `compare`.
    """

    tracker: str | None = None
    seed: Points | None = None
    points: Points | None = None
    epi_points: Points | str | None = None
    labels: Path | None = None
    frame: int | None = None
    closed: bool | None = None
    view: str | None = None
    chamber: str = "lv"
    preset: str = "default"
    settings: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    label_values: Mapping[str, Any] = dataclasses.field(default_factory=dict)

    def track(
        self,
        cine: "Cine",
        workers: int | None = None,
        progress: Callable[[float], object] | None = None,
        like: Path | None = None,
    ) -> "Track":
        """Track `cine`. Its file, `like`, places labels and ImageJ's points."""
        from .core import tracking

        start = self.start(like)
        tracker = self._choose(start)
        if tracker == "auto":  # Which tracker will run is not known yet.
            start = dataclasses.replace(start, seed=None, endo_points=None)
            settings = parse_settings([SpdafSettings, ImdpSettings], self.settings)
        else:
            settings = parse_settings(TRACKERS[tracker], self.settings, tracker)
        if tracker != "labels":
            settings.update(preset=self.preset, workers=workers, progress=progress)
            return tracking.track(cine, start, tracker, **settings)
        if self.labels is None:
            raise EchowallError("There are no labels to trace. Give their file.")
        labels = ew.read_labels(self.labels, like, lazy=True)
        return ew.track_from_labels(
            labels,
            cine,
            start.closed,
            chamber=start.chamber,
            progress=progress,
            **self.label_values,
        ).replace(view=start.view)

    def start(self, like: Path | None = None) -> "Start":
        """Read any files of points, and return where tracking begins."""
        from .core.tracking import Start

        given = {"seed": self.seed, "endo": self.points, "epi": self.epi_points}
        (seed, points, epi), frame = load_points(given, self.frame, like)
        if seed is None and points is not None and len(points) == 1:
            seed, points = points, None
        return Start(
            frame=frame,
            view=self.view,
            chamber=self.chamber,
            closed=self.closed,
            seed=seed,
            endo_points=points,
            epi_points=epi,
        )

    def _choose(self, start: "Start") -> str:
        if self.tracker is None:
            return start.method or ("labels" if self.labels else "auto")
        name = re.sub(r"[\W_]", "", self.tracker).lower()
        if name not in TRACKERS:
            raise EchowallError(
                f"There is no tracker {self.tracker!r}. Use {', '.join(TRACKERS)}."
            )
        return name


def load_points(
    given: Mapping[str, Any], frame: int | None, like: Path | None
) -> tuple[list[Any], int]:
    """Read those of `given`, by wall, that are files; return all, and their frame."""
    loaded, frames = [], {frame}
    for wall, points in given.items():
        named = None
        if isinstance(points, Path):
            points, named = ew.read_points(points, wall, like=like)
        loaded.append(points)
        frames.add(named)
    known = sorted(number for number in frames if number is not None)
    if len(known) > 1:
        raise EchowallError(
            f"The points are said to lie on frame {known[0]} and on frame {known[1]}. "
            "Give one frame, counted from 0."
        )
    return loaded, known[0] if known else 0


def parse_points(text: str, folder: Path = Path()) -> Points:
    """Return the pairs in text such as "120,160 98.5,170", or the file it names."""
    if not re.fullmatch(r"[\d\s,;.+\-()\[\]]+", text):
        return folder / Path(text).expanduser()
    words = re.findall(r"[^\s,;()\[\]]+", text)
    numbers = [parse_number(word, "A coordinate") for word in words]
    if len(numbers) % 2 or not numbers:
        raise EchowallError(
            f"{text!r} is not pairs of row and column. Write them as 120,160 98.5,170."
        )
    return [numbers[start : start + 2] for start in range(0, len(numbers), 2)]


def parse_epi_points(text: str, folder: Path = Path()) -> Points | str:
    """As `parse_points`, but the text may be "auto"."""
    return "auto" if text.lower() == "auto" else parse_points(text, folder)


def parse_spacing(text: str) -> float | tuple[float, float]:
    """Return mm a pixel from "0.3", "0,3", "0.3x0.2", "0.3, 0.2" or "0.3 mm"."""
    comma = "," if "." in text else ", "
    words = re.split(
        rf"(?:{comma}|[\sx\u00d7;])+", text.lower().removesuffix("mm").strip()
    )
    if len(words) > 2:
        raise EchowallError(f"The spacing is {text!r}. Write it as 0.3 or 0.3x0.2.")
    first, *second = (parse_number(word, "The spacing") for word in words)
    return (first, second[0]) if second else first


def parse_label_values(**texts: str | None) -> dict[str, list[int]]:
    """Return the label values in text such as "1" or "2, 3", by name."""
    return {
        name: [parse_value(word, int, name) for word in re.findall(r"[^\s,;]+", text)]
        for name, text in texts.items()
        if text
    }


def parse_value(text: str, kind: type, name: str, delimiter: str = ",") -> Any:
    """Return text as a bool, int, float or lower-case str."""
    if kind is str:
        return text.lower()
    if kind is bool:
        if text.lower() not in _YES_OR_NO:
            raise EchowallError(f"{name} is {text!r}. Give yes or no.")
        return _YES_OR_NO[text.lower()]
    number = parse_number(text, name, delimiter)
    if kind is int and not number.is_integer():
        raise EchowallError(f"{name} is {text!r}. Give a whole number.")
    return kind(number)


def parse_settings(
    settings: type[Settings] | Sequence[type[Settings]],
    given: Mapping[str, Any],
    owner: str = "this command",
) -> dict[str, Any]:
    """Return the settings that were given, with text turned into each one's type."""
    groups = [settings] if isinstance(settings, type) else settings
    items = {item.name: item for group in groups for item in group.describe()}
    parsed = {name: value for name, value in given.items() if value is not None}
    for name, value in parsed.items():
        if name not in items:
            raise EchowallError(f"{name} is not a setting of {owner}. Leave it out.")
        if isinstance(value, str) and not items[name].path:
            parsed[name] = parse_value(value, items[name].kind, name)
    return parsed
