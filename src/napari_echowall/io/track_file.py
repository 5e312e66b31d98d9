"""The ``.echowall`` file: a zip of one JSON document and plain NumPy arrays."""

import dataclasses
import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from .. import __version__
from ..core.errors import EchowallError
from ..core.track import Motion, Track
from .atomic import writing
from .reading import reading
from .stack import check_size

FORMAT = "echowall"
VERSION = 1
_DOCUMENT = "track.json"
_MAX_BYTES = 2**32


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
    motion, diagnostics = values.pop("motion"), values.pop("diagnostics")
    values |= {f"motion/{k}": v for k, v in (vars(motion) if motion else {}).items()}
    values |= {f"diagnostics/{name}": array for name, array in diagnostics.items()}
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
        with source.open("rb") as file:
            if file.read(2) != b"PK":
                raise _not_a_track()
        with zipfile.ZipFile(source) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > _MAX_BYTES:
                raise EchowallError("It claims over 4 GB, which no track needs.")
            fields = _read_document(archive)
            groups: dict[str, dict] = {"": fields, "motion": {}, "diagnostics": {}}
            for name in archive.namelist():
                if name.endswith(".npy"):
                    key = name.removesuffix(".npy")
                    group, key = key.split("/", 1) if "/" in key else ("", key)
                    with archive.open(name) as entry:
                        array = np.lib.format.read_array(entry, allow_pickle=False)
                    groups[group][key] = array
        motion = Motion(**groups["motion"]) if groups["motion"] else None
        track = Track(**fields, motion=motion, diagnostics=groups["diagnostics"])
        check_size((1, *track.image_shape))
    return track


def _read_document(archive: zipfile.ZipFile) -> dict[str, Any]:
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
    return document["track"]


def _not_a_track() -> EchowallError:
    return EchowallError("It is not a saved track. Give an .echowall file.")
