"""Results folders of the first layout, which knew a case by its file's name.

That layout kept each row's cells in ``names.json``, and no word of its loop. But it
hashed each track's inputs, the loop's bytes among them. So a loop proves itself a
track's own by giving that hash again.
"""

import contextlib
import dataclasses
import functools
import hashlib
import itertools
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import napari_echowall as ew

from ..core.errors import EchowallError
from ..io.formats import folder_files
from .columns import INSTRUCTIONS, TRACKING
from .content import digest_of_files, loop_shape
from .folder import STATE, CaseFiles, read_state, write_state
from .request import Request
from .table import Row

_RELEASE = "0.1.0"
_RECIPE = (
    "tracker",
    "seed",
    "points",
    "epi_points",
    "labels",
    "frame",
    "closed",
    "preset",
    "label_values",
)
_ASKED = ("track", "spacing", "frame_rate", "analysis")
_LOOP = "<the loop>"
_DIGEST_NAME = "[0-9a-f]" * 64
_MOST_VARIANTS = 729


def upgrade_folder(folder: Path) -> None:
    """Move each case's cells into its own record, where they stay until it is known."""
    names = folder / STATE / "names.json"
    for name, cells in read_state(names).items():
        files = CaseFiles(folder, name)
        if files.track.exists() and not files.record.exists():
            write_state(files.record, {"old_cells": cells})
    names.unlink(missing_ok=True)


def old_sources(folder: Path) -> set[str]:
    """Return the `file` cells that a folder of the first layout was run with."""
    rows = read_state(folder / STATE / "names.json").values()
    return {cells.get("file") or cells.get("track", "") for cells in rows}


class Proofs:
    """Tries rows against the hashes that the first layout left."""

    def __init__(self) -> None:
        self._digests: dict[Path, str] = {}
        self._wanted: dict[CaseFiles, str | None] = {}
        self._tracks = functools.cache(_facts_of)
        self._shapes = functools.cache(loop_shape)
        self._texts: dict[str, str] = {}

    def given(
        self, files: CaseFiles, old_cells: dict[str, str], row: Row
    ) -> dict[str, Any] | None:
        """If a track was made from a row's loop, return its `Request.given`."""
        if files not in self._wanted:
            self._wanted[files] = _inputs_of(files)
        source = {key: row.cells[key] for key in ("file", "track") if key in row.cells}
        bases = [old_cells | source, row.cells]
        for cells in itertools.chain(bases, self._variants(bases, files, row)):
            with contextlib.suppress(EchowallError, OSError):
                earlier = dataclasses.replace(row, cells=cells)
                if self._hash(earlier) == self._wanted[files]:
                    return Request.of(earlier).given
        return None

    def _variants(
        self, bases: list[dict[str, str]], files: CaseFiles, row: Row
    ) -> Iterator[dict[str, str]]:
        """Cells may have changed since a correction: try each as the track has it."""
        try:
            shape, held = self._tracks(files)
            if (loop := row.path("file")) and self._shapes(loop) != shape:
                return
        except EchowallError:
            return
        cleared = held.keys() - TRACKING.keys() - {"preset"}
        for base in bases:
            keys = sorted((base.keys() & INSTRUCTIONS | cleared) - {"file", "track"})
            options = [
                dict.fromkeys([base.get(key), None, *map(_text, held.get(key, ()))])
                for key in keys
            ]
            for chosen in itertools.islice(itertools.product(*options), _MOST_VARIANTS):
                cells = base | dict(zip(keys, chosen, strict=True))
                yield {key: cell for key, cell in cells.items() if cell is not None}

    def _hash(self, row: Row) -> str:
        # Many loops may be tried with the same cells, so the file goes in last.
        cells = {k: _LOOP if k == "file" else v for k, v in row.cells.items()}
        key = str([cell for cell in cells.items() if cell[0] in INSTRUCTIONS])
        if key not in self._texts:
            request = Request.of(row)
            recipe = {name: getattr(request.recipe, name) for name in _RECIPE}
            recipe["settings"] = {k: v for k, v in cells.items() if k in TRACKING}
            asked = {name: getattr(request, name) for name in _ASKED}
            asked |= {"file": cells.get("file"), "recipe": recipe}
            self._texts[key] = json.dumps(
                [_RELEASE, asked], default=self._digest, sort_keys=True
            )
        loop = row.path("file")
        text = self._texts[key].replace(_LOOP, self._digest(loop) if loop else "")
        return hashlib.sha256(text.encode()).hexdigest()

    def _digest(self, path: Path) -> str:
        if path not in self._digests:
            parts = folder_files(path) if path.is_dir() else [path]
            if path.suffix.lower() in (".mhd", ".nhdr"):
                beside = folder_files(path.parent)
                parts += [f for f in beside if f.name.startswith(f"{path.stem}.")]
            self._digests[path] = digest_of_files(parts)
        return self._digests[path]


def _inputs_of(files: CaseFiles) -> str | None:
    """The hash of the inputs of the last track that the batch made for a case."""
    measured, *_ = read_state(files.outcome).get("key") or [None]
    marks = sorted(files.state.glob(_DIGEST_NAME), key=lambda p: p.stat().st_mtime_ns)
    made = [inputs for inputs in map(read_state, marks) if inputs]
    # Copying loses the files' times, so the last run is the better witness.
    return measured if measured in made or not made else made[-1]


def _facts_of(files: CaseFiles) -> tuple[tuple[int, ...], dict[str, list[Any]]]:
    """The shape of a track's loop, and the cells that could have given its values."""
    track = ew.load_track(files.track)
    held = {key: [value] for key, value in track.analysis.items()}
    if track.spacing is not None:
        held["spacing"] = [track.spacing[1], "{}x{}".format(*track.spacing)]
    if track.frame_rate is not None:
        held["frame_rate"] = [round(track.frame_rate, 6)]
    held |= {key: [value] for key, value in track.settings.items()}
    return (track.loop_length, *track.image_shape), held


def _text(value: Any) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value)
