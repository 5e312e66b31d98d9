"""What IMDP saw on one frame of a track."""

import dataclasses

import numpy as np

from ..cine import Cine, check_frame
from ..errors import EchowallError
from ..speckle.compression import Compression
from ..track import Track
from .rayleigh import Zones
from .recursion import LineEstimate, RadialLines
from .scanlines import ScanLines

# Samples of blood, muscle and what lies beyond, from which sigma is measured.
_ZONES = np.array([15, 6, 4])


@dataclasses.dataclass(frozen=True, eq=False)
class ScanLineInspection:
    """IMDP's view of one frame.

    Attributes
    ----------
    scan_lines : (M, 2, 2) array
        Each line's two ends as (row, col).
    reflectivities : (M, 3) array
        Sigma of blood, muscle and what lies beyond, on the frame's grey scale.
    artefacts : (K, 2) array
        Points on the bright islands that were taken for blood, if any were.
    rayleigh : bool
        Whether the reflectivities placed the walls. If not, they were only measured
        afterwards.
    """

    scan_lines: np.ndarray
    reflectivities: np.ndarray
    artefacts: np.ndarray
    rayleigh: bool


def record_lines(
    lines: RadialLines, found: LineEstimate, compression: Compression
) -> dict[str, np.ndarray]:
    """Return the diagnostics, by frame, that a track of the Rayleigh model keeps."""
    ends = lines.samples[:, [0, -1]].astype(np.float32)
    return {
        "scan_lines": np.broadcast_to(ends, (len(found.walls), *ends.shape)),
        "reflectivities": compression.redo(found.reflectivities),
        "artefacts": found.artefacts,
        "line_lengths": found.lengths,
    }


def inspect_frame(track: Track, cine: Cine, frame: int) -> ScanLineInspection:
    """Return the scan-lines, reflectivities and artefacts of one frame."""
    frame = check_frame(frame, min(len(track), len(cine)))
    if track.epi is None or not track.closed:
        raise EchowallError("Scan-lines need two closed walls. Track with IMDP first.")
    if "artefacts" in track.diagnostics:
        ends, sigma, artefact, lengths = (
            track.diagnostics[name][frame]
            for name in ("scan_lines", "reflectivities", "artefacts", "line_lengths")
        )
        samples = np.linspace(ends[:, 0], ends[:, 1], artefact.shape[1], axis=1)
        ends = np.stack(
            [ends[:, 0], samples[np.arange(len(ends)), lengths - 1]], axis=1
        )
        return ScanLineInspection(ends, sigma, samples[artefact], True)
    walls = np.stack([track.endo[frame], track.epi[frame]])
    lines = ScanLines.across(
        walls * track.pixel_size, track.settings.get("scan_lines", 32)
    )
    sigma = reflectivities(cine, np.array([frame]), walls[np.newaxis], lines.count)[0]
    ends = lines.knots(walls)[:, [0, -1]]
    return ScanLineInspection(ends, sigma, np.empty((0, 2)), False)


def reflectivities(
    cine: Cine, frames: np.ndarray, walls: np.ndarray, count: int
) -> np.ndarray:
    """Return (F, count, 3) sigma round the (F, 2, N, 2) `walls` of some `frames`."""
    lines = ScanLines(count, _ZONES)
    zones = Zones.of(*_pixels(cine, frames, lines.points(lines.knots(walls))))
    bounds = np.repeat(lines.walls, len(frames) * count, axis=1)
    return zones.reflectivities(bounds).reshape(len(frames), count, 3)


def _pixels(
    cine: Cine, frames: np.ndarray, points: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The pixels under (F, M, K, 2) points, and which are tissue, as (F M, K).

    Interpolating would lower the speckle's power.
    """
    exact = np.rint(np.moveaxis(points, -1, 0)).astype(np.int32)
    rows, cols = (
        np.clip(a, 0, n - 1) for a, n in zip(exact, cine.image_shape, strict=True)
    )
    places = rows * cine.image_shape[1] + cols
    seen = cine.tissue.take(places) & (rows == exact[0]) & (cols == exact[1])
    pixels = [cine.read(t).take(at) for t, at in zip(frames, places, strict=True)]
    return np.concatenate(pixels), np.concatenate(seen)
