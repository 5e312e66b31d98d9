"""The result that every tracker returns."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn, Self

import numpy as np

from .calibration import Calibrated
from .cine import Cine, check_cine, check_frame
from .errors import EchowallError, OtherLoopError
from .timeline import Timeline
from .views import check_chamber, check_view

CAVITY = 1
MYOCARDIUM = 2
ATRIUM = 3
RELIABLE = 0.5
"""The least confidence at which a point, segment or beat is not marked."""
UNSEEN = 0.4
"""The factor on the confidence of a point that no image has placed."""
POINT_COUNT = 64
"""Points on each wall of a track that the trackers make."""

_IDENTITY = ("frame_range", "loop_length", "fingerprint", "header_heart_rate")
_CALIBRATION = ("image_shape", "spacing", "times", "aspect", "timing_source")
_OF_LOOP = (*_IDENTITY, *_CALIBRATION, "timeline", "sector")


@dataclasses.dataclass(frozen=True, eq=False)
class Motion:
    """What the images said, kept so that a correction needs no image work.

    Attributes
    ----------
    walls : (T, W, N, 2) array
        The contours before any correction: endocardium, then any epicardium.
    links : (L, 2) array of int
        Pairs of frames between which motion was measured: neighbours in time,
        and frames of different beats at the same phase.
    link_variance : (L, N) array
        The variance of each point's motion along each link, in squared pixels.
    frame_variance : (T,) array
        The variance with which each frame's own image placed the contour, in
        squared pixels; infinite where only motion placed it.
    """

    walls: np.ndarray
    links: np.ndarray
    link_variance: np.ndarray
    frame_variance: np.ndarray

    def __post_init__(self) -> None:
        for name, array in vars(self).items():
            vars(self)[name] = _frozen(array, int if name == "links" else float)


@dataclasses.dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Track(Calibrated):
    """A chamber's walls on every frame of a loop. Immutable.

    Attributes
    ----------
    endo : (T, N, 2) array
        The endocardium as (row, col) in pixels.
    epi : (T, N, 2) array or None
        The epicardium, if tracked. Its point n lies across the wall from `endo`'s.
    closed : bool
        True for a ring (short axis); False for a line from hinge to hinge.
    confidence : (T, N) array
        From 0 to 1. Under 0.5 the point should be checked.
    uncorrected_confidence : (T, N) array or None
        The tracker's own confidence, once a correction has changed `confidence`.
    view : str or None
        "a4c", "a2c", "a3c", "plax", "sax", "sax-basal", "sax-mid" or "sax-apical".
    chamber : str
        "lv", "la" or "rv".
    follows_tissue : bool
        Whether each point moves along the wall with its tissue.
    mirrored : bool or None
        Whether a long axis is shown as the mirror image of the standard display. None
        if the image did not tell.
    mirrored_in : str or None
        The only view in which `mirrored` holds, if it rests on one view's anatomy.
    open_apex : bool
        Whether the image shows blood from the apex to the edge of the sector.
    key_frames : tuple of int
        The frames on which the user placed the contour.
    held_ed, held_es : tuple of int
        Those that were ED or ES when they were corrected, and so stay it.
    vouched : (T, N) array of bool or None
        The points that the user's corrections placed.
    sector : (K, 2) array or None
        The outline of the imaged sector.
    image_shape, spacing, times, aspect, timing_source, header_heart_rate, timeline
        As in the `Cine` that was tracked.
    frame_range : (int, int)
        (start, stop) of the track's frames in the whole loop.
    loop_length : int
        How many frames the whole loop has.
    fingerprint : (T,) array or None
        As in the `Cine`. A track with none belongs to any loop of its size.
    weights : str or None
        The name of the network that made the track, if one did.
    method : str
        What made the track: "spdaf", "imdp" or "labels".
    settings : mapping
        The settings that made it.
    motion : Motion or None
        The measured motion, which `correct` uses.
    diagnostics : mapping of str to array
        The tracker's inner workings, such as IMDP's reflectivities.
    analysis : mapping
        The user's choices for `measure`, such as beats left out, as plain values.
    """

    endo: np.ndarray
    epi: np.ndarray | None = None
    closed: bool
    confidence: np.ndarray
    uncorrected_confidence: np.ndarray | None = None
    view: str | None = None
    chamber: str = "lv"
    follows_tissue: bool = True
    mirrored: bool | None = False
    mirrored_in: str | None = None
    open_apex: bool = False
    key_frames: tuple[int, ...] = ()
    held_ed: tuple[int, ...] = ()
    held_es: tuple[int, ...] = ()
    vouched: np.ndarray | None = None
    sector: np.ndarray | None = None
    image_shape: tuple[int, int]
    spacing: tuple[float, float] | None = None
    times: np.ndarray | None = None
    aspect: float = 1.0
    timing_source: str | None = None
    header_heart_rate: float | None = None
    timeline: Timeline = None  # type: ignore[assignment]
    frame_range: tuple[int, int] = (0, 0)
    loop_length: int = 0
    fingerprint: np.ndarray | None = None
    weights: str | None = None
    method: str = ""
    settings: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    motion: Motion | None = None
    diagnostics: Mapping[str, np.ndarray] = dataclasses.field(default_factory=dict)
    analysis: Mapping[str, Any] = dataclasses.field(default_factory=dict)

    def __post_init__(self) -> None:
        endo, confidence = _frozen(self.endo, float), _frozen(self.confidence, float)
        epi = None if self.epi is None else _frozen(self.epi, float)
        if not (
            endo.shape == (*confidence.shape, 2)
            and endo.ndim == 3
            and all(
                wall.shape == endo.shape and np.isfinite(wall).all()
                for wall in (endo, epi)
                if wall is not None
            )
        ):
            raise EchowallError(
                "A track needs finite walls of shape (frames, points, 2) and a "
                "confidence of shape (frames, points)."
            )
        self._check_calibration(len(endo))
        keys = {check_frame(frame, len(endo)) for frame in self.key_frames}
        start = int(self.frame_range[0])
        if start < 0:
            raise EchowallError(f"A track cannot start at frame {start}.")
        # Walls cut to another length are no longer of the frames that these describe.
        for name in ("uncorrected_confidence", "vouched", "fingerprint"):
            array = getattr(self, name)
            fits = array is not None and len(array) == len(endo)
            vars(self)[name] = _frozen(array) if fits else None
        if self.timeline is None or len(self.timeline) != len(endo):
            vars(self)["timeline"] = Timeline.unbroken(len(endo))
        vars(self).update(
            view=check_view(self.view),
            chamber=check_chamber(self.chamber),
            follows_tissue=bool(self.follows_tissue),
            frame_range=(start, start + len(endo)),
            loop_length=max(int(self.loop_length), start + len(endo)),
            endo=endo,
            epi=epi,
            closed=bool(self.closed),
            confidence=confidence,
            key_frames=tuple(sorted(keys)),
            held_ed=tuple(sorted(keys.intersection(self.held_ed))),
            held_es=tuple(sorted(keys.intersection(self.held_es))),
            sector=None if self.sector is None else _frozen(self.sector, float),
            image_shape=tuple(int(size) for size in self.image_shape),
            settings=_ReadOnly(self.settings),
            diagnostics=_ReadOnly({k: _frozen(a) for k, a in self.diagnostics.items()}),
            analysis=_ReadOnly(self.analysis),
        )

    @classmethod
    def of(cls, cine: "Cine | Track", **fields: Any) -> "Track":
        """Make a track of a loop, with its identity, scale and timing."""
        # The loop works some of these out when asked, so those given are not asked for.
        taken = {n: getattr(cine, n) for n in _OF_LOOP if n not in fields}
        keys = list(fields.get("key_frames", []))
        if keys and "timeline" in taken:
            scenes = taken["timeline"].scenes[keys]
            most = keys[int(np.argmax(scenes == np.bincount(scenes).argmax()))]
            taken["timeline"] = taken["timeline"].seen_from(most)
        return cls(**taken | fields)

    def __len__(self) -> int:
        return len(self.endo)

    def __repr__(self) -> str:
        return (
            f"Track({self.method}, {len(self)} frames, {' and '.join(self.walls)}, "
            f"closed={self.closed}, key_frames={self.key_frames})"
        )

    @property
    def walls(self) -> dict[str, np.ndarray]:
        """The tracked walls by name: "endo", then any "epi"."""
        return {"endo": self.endo} | ({} if self.epi is None else {"epi": self.epi})

    def calibrated(
        self,
        spacing: tuple[float, float] | float | None = None,
        frame_rate: float | None = None,
    ) -> Self:
        """Return a copy with another scale or rate, which has not been confirmed."""
        track = super().calibrated(spacing, frame_rate)
        changed = {
            "scale_confirmed": track.spacing != self.spacing,
            "timing_confirmed": track.frame_rate != self.frame_rate,
        }
        kept = {k: v for k, v in self.analysis.items() if not changed.get(k)}
        return track.replace(analysis=kept)

    def find_in(self, cine: Cine) -> int | None:
        """Return the frame of `cine` at which the track starts; None in another loop.

        The loop may be whole or trimmed, as long as it has all the track's frames.
        """
        expected = self._start_by_size(cine)
        if self.fingerprint is None or cine.image_shape != self.image_shape:
            return expected
        checksums, recording = self.fingerprint.tolist(), cine.recording
        starts = range(len(cine) - len(self) + 1)
        for start in starts if expected is None else (expected, *starts):
            frames = enumerate(checksums, cine.first_frame + start)
            if all(recording.checksum(n) == checksum for n, checksum in frames):
                return start
        return None

    def check_loop(self, cine: Any) -> Cine:
        """Return the track's own frames of `cine`, refusing any other loop."""
        cine = check_cine(cine)
        start = self.find_in(cine)
        if start is None:
            self._check_size(cine)
            raise OtherLoopError(
                "This is not the loop that was tracked: its pixels differ. Give that "
                "loop or, if this is another export of it, re-attach the track."
            )
        whole = len(cine) == len(self)
        return cine if whole else cine.trimmed(start, start + len(self))

    def attached(self, cine: Cine) -> "Track":
        """Return the track as one of `cine`, which is another export of its loop.

        Only the size is checked. The track keeps its scale and its true timing, and
        takes the loop's where it has none.
        """
        cine = check_cine(cine)
        start = self.find_in(cine)
        start = self._check_size(cine) if start is None else start
        own = cine.trimmed(start, start + len(self))
        changes = {name: getattr(own, name) for name in _IDENTITY}
        if self.spacing is None and own.spacing is not None:
            changes.update(spacing=own.spacing)
        if self.true_times is None and own.times is not None:
            changes.update(times=own.times, timing_source=own.timing_source)
        return self.replace(**changes)

    def own_frames(self, stack: Any) -> Any:
        """Cut a (T, rows, cols) stack of the whole loop to a trimmed track's frames."""
        shape = list(getattr(stack, "shape", ()))
        whole = len(shape) == 3 and len(self) < shape[0] == self.loop_length
        return stack[slice(*self.frame_range)] if whole else stack

    def _start_by_size(self, cine: Cine) -> int | None:
        if cine.image_shape != self.image_shape:
            return None
        if len(cine) == len(self):
            return 0
        start = self.frame_range[0] - cine.first_frame
        inside = 0 <= start <= len(cine) - len(self)
        return start if inside and cine.loop_length == self.loop_length else None

    def _check_size(self, cine: Cine) -> int:
        if (start := self._start_by_size(cine)) is None:
            raise EchowallError(
                f"The loop has {len(cine)} frames of {cine.image_shape}, and the track "
                f"{len(self)} of {self.image_shape}. Give the loop that was tracked."
            )
        return start

    def to_labels(self, frames: int | Sequence[int] | None = None) -> np.ndarray:
        """Rasterise the walls: 1 is cavity and 2 is myocardium.

        Parameters
        ----------
        frames : int or sequence of int, optional
            The frames to draw; all by default.

        Returns
        -------
        labels : (len(frames), rows, cols) array of uint8
            (rows, cols) when `frames` is one number.
        """
        from .contours.raster import fill_polygon  # Opening a file needs no numba.

        chosen = np.arange(len(self)) if frames is None else np.asarray(frames)
        labels = np.zeros((chosen.size, *self.image_shape), np.uint8)
        for image, frame in zip(labels, chosen.ravel(), strict=True):
            outlines = self.outlines(check_frame(frame, len(self)))
            if "epi" in outlines:
                fill_polygon(image, outlines["epi"], MYOCARDIUM)
            fill_polygon(image, outlines["endo"], CAVITY)
        return labels.reshape(*chosen.shape, *self.image_shape)

    def sector_mask(self, cine: Cine) -> np.ndarray:
        """Mask what pictures show of its loop: names are burned in round the sector."""
        from .contours.raster import to_mask

        sector = cine.sector if self.sector is None else self.sector
        if sector is None:
            return np.zeros(self.image_shape, bool)
        return to_mask(sector, self.image_shape)

    def outlines(self, frames: Any = slice(None)) -> dict[str, np.ndarray]:
        """The polygon round what each wall holds, on one frame, some or all."""
        outlines = {name: wall[frames] for name, wall in self.walls.items()}
        if self.epi is not None and not self.closed:
            # Closing through the hinges leaves no strip of muscle across the valve.
            endo, epi = outlines.values()
            parts = endo[..., :1, :], epi, endo[..., -1:, :]
            outlines["epi"] = np.concatenate(parts, axis=-2)
        return outlines


class _ReadOnly(dict[str, Any]):
    """A dict that refuses changes and, unlike a mapping proxy, can be pickled."""

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("A track does not change. Use its replace method.")

    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return _ReadOnly, (dict(self),)


def _frozen(array: Any, dtype: type | None = None) -> np.ndarray:
    """Return a read-only array that the caller cannot change behind our back."""
    result = np.asarray(array, dtype=dtype)
    if result.flags.writeable or not result.flags.owndata:
        result = result.copy()
        result.flags.writeable = False
    return result
