"""The ``.echowall`` file: a zip of one JSON document and plain NumPy arrays.

Every field of `Track` is stored under its own name. One that a file lacks takes its
default, so a new field needs no new version.
"""

import dataclasses
import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from .. import __version__
from ..core.errors import EchowallError
from ..core.timeline import Timeline
from ..core.track import Motion, Track
from . import version_1
from .atomic import writing
from .reading import DAMAGED, damaged_on, reading
from .stack import check_size

FORMAT = "echowall"
VERSION = 2
_DOCUMENT = "track.json"
_MAX_BYTES = 2**32
# The fields that have members of their own, which are stored as "field/member".
_GROUPS: dict[str, Any] = {"motion": Motion, "timeline": Timeline, "diagnostics": dict}


def save_track(track: Track, path: str | Path, overwrite: bool = False) -> None:
    """Save everything in a track to an ``.echowall`` file.

    Parameters
    ----------
    track : Track
    path : str or Path
    overwrite : bool
        Whether an existing file may be replaced.
    """
    values = {f.name: getattr(track, f.name) for f in dataclasses.fields(track)}
    for group in _GROUPS:
        part = values.pop(group) or {}
        members = part if isinstance(part, dict) else vars(part)
        values |= {f"{group}/{name}": value for name, value in members.items()}
    arrays = {k: v for k, v in values.items() if isinstance(v, np.ndarray)}
    document = {
        "format": FORMAT,
        "version": VERSION,
        "written_by": f"napari-echowall {__version__}",
        "track": {name: value for name, value in values.items() if name not in arrays},
    }
    text = json.dumps(document, indent=1, default=lambda value: value.tolist())
    with writing(path, overwrite) as partial, zipfile.ZipFile(partial, "w") as archive:
        # Entries carry no date, so that equal tracks give equal files.
        archive.writestr(zipfile.ZipInfo(_DOCUMENT), text)
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w") as entry:
                np.save(entry, array, allow_pickle=False)


def load_track(path: str | Path) -> Track:
    """Load a track that `save_track` saved.

    Parameters
    ----------
    path : str or Path

    Returns
    -------
    track : Track
    """
    with reading(path) as source:
        version, values = _read_values(source)
        if version == 1:
            values |= version_1.typed_fields(values)
        track = Track(**_as_fields(values))
        check_size((1, *track.image_shape))
        return version_1.with_choices_kept(track) if version == 1 else track


def _read_values(path: Path) -> tuple[int, dict[str, Any]]:
    """Return a file's version, and all that it holds by name."""
    with path.open("rb") as file:
        if file.read(2) != b"PK":
            raise _not_a_track()
    with damaged_on(ValueError), zipfile.ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > _MAX_BYTES:
            raise EchowallError("It claims over 4 GB, which no track needs.")
        version, values = _read_document(archive)
        for name in archive.namelist():
            if name.endswith(".npy"):
                with archive.open(name) as entry:
                    array = np.lib.format.read_array(entry, allow_pickle=False)
                values[name.removesuffix(".npy")] = array
    if not {"endo", "confidence", "closed", "image_shape"} <= set(values):
        raise EchowallError(DAMAGED)
    return version, values


def _as_fields(values: dict[str, Any]) -> dict[str, Any]:
    known = {field.name for field in dataclasses.fields(Track)}
    fields: dict[str, Any] = {}
    groups: dict[str, dict[str, Any]] = {}
    for key, value in values.items():
        name, _, member = key.partition("/")
        if name not in known:
            raise EchowallError(
                f"It holds {name!r}, which this napari-echowall does not know. Upgrade "
                "napari-echowall."
            )
        if member:
            groups.setdefault(name, {})[member] = value
        else:
            fields[name] = value
    return fields | {name: _GROUPS[name](**part) for name, part in groups.items()}


def _read_document(archive: zipfile.ZipFile) -> tuple[int, dict[str, Any]]:
    if _DOCUMENT not in archive.namelist():
        raise _not_a_track()
    document = json.loads(archive.read(_DOCUMENT))
    if document.get("format") != FORMAT:
        raise _not_a_track()
    if document["version"] > VERSION:
        raise EchowallError(
            f"It has format version {document['version']}, and this napari-echowall "
            f"reads up to version {VERSION}. Upgrade napari-echowall."
        )
    return document["version"], document["track"]


def _not_a_track() -> EchowallError:
    return EchowallError("It is not a saved track. Give an .echowall file.")
