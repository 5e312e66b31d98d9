"""Examples from a study: its labelled frames, and the contours that readers placed."""

import dataclasses
from collections.abc import Iterator
from pathlib import Path

import napari_echowall as ew

from ..batch.request import Request
from ..batch.table import Row, read_study
from ..batch.worklist import saved_tracks
from ..core.errors import EchowallError
from ..core.work import Progress
from .examples import Example, example_of

# Neighbouring frames teach the same, and memory stays flat on densely labelled loops.
_MOST_FRAMES = 40


@dataclasses.dataclass(frozen=True, eq=False)
class LabelledFrame:
    """An example, whose it is, and whether its epicardium was traced or only found."""

    example: Example
    subject: str
    has_epicardium: bool


def read_tracings(
    table: Path, results: Path | None, progress: Progress
) -> list[LabelledFrame]:
    """Read every left ventricle that a table's labels and tracks hold.

    `results` is the study's results folder, whose corrected tracks then count too.
    """
    rows = read_study(table)
    tracings: list[LabelledFrame] = []
    saved = saved_tracks(table, results) if results else [None] * len(rows)
    for done, (row, corrected) in enumerate(zip(rows, saved, strict=True), start=1):
        try:
            tracings += _of_row(row, corrected)
        except EchowallError as error:
            raise EchowallError(f"Line {row.line} of {table.name}: {error}") from error
        progress(done / len(rows))
    if not tracings:
        raise EchowallError(
            f"{table.name} has nothing to learn from. Give rows with a file and either "
            "labels or a corrected track, or name the study's results folder."
        )
    return tracings


def _of_row(row: Row, corrected: Path | None) -> Iterator[LabelledFrame]:
    case = Request.of(row)
    recipe, saved = case.recipe, corrected or case.track
    if case.file is None or not (saved or recipe.labels) or recipe.chamber != "lv":
        return
    loop = ew.read_cine(case.file, case.spacing)
    tracks = [ew.load_track(saved)] if saved else []
    if recipe.labels:
        labels = ew.read_labels(recipe.labels, like=case.file, lazy=True)
        closed = recipe.start(case.file).closed
        tracks.append(ew.track_from_labels(labels, loop, closed, **recipe.label_values))
    # With no subject named, all that is known to belong together is one loop.
    subject = row.cells.get("subject", str(case.file)).casefold()
    for track in (each for each in tracks if each.chamber == "lv"):
        cine = track.check_loop(loop)
        frames = [n for n in track.key_frames if (track.confidence[n] == 1).any()]
        for frame in frames[:: -(-len(frames) // _MOST_FRAMES) or 1]:
            yield LabelledFrame(
                example_of(cine, track, frame), subject, track.epi is not None
            )
