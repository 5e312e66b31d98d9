"""Turning whatever a library raises on a file into one plain refusal."""

import contextlib
import gzip
import re
import struct
import traceback
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from ..core.errors import EchowallError, lacks_memory

DAMAGED = "It is cut off or damaged. Copy or export it again."

# Data that end early or fail their own checks, in any format.
_DAMAGE = (EOFError, struct.error, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile)


@contextlib.contextmanager
def reading(path: str | Path) -> Iterator[Path]:
    """Give `path` for reading; any failure in the block is refused in its name."""
    source = Path(path).expanduser()
    try:
        if source.stat().st_size == 0 and source.is_file():
            raise EchowallError("The file is empty. Copy or export it again.")
        yield source
    except Exception as error:
        raise EchowallError(f"Cannot read {source}. {_cause(error)}") from error


@contextlib.contextmanager
def damaged_on(kind: type[Exception], words: str = "") -> Iterator[None]:
    """Name the error by which a library tells of damage, and any words in it."""
    try:
        yield
    except kind as error:
        ours = isinstance(error, EchowallError)
        if ours or lacks_memory(error) or not re.search(words, str(error)):
            raise
        raise EchowallError(DAMAGED) from error


def _cause(error: Exception) -> str:
    if lacks_memory(error):
        return "It does not fit in memory. Export fewer frames, or free some."
    if isinstance(error, _DAMAGE):
        return DAMAGED
    match error:
        case EchowallError():
            return str(error)
        case FileNotFoundError():
            return "There is no such file. Check its name and folder."
        case PermissionError() | IsADirectoryError() | NotADirectoryError():
            return f"{error.strerror}. Give a file that you may read."
        case OSError(strerror=str()):
            return f"{error.strerror}. Check the drive that it is on, and try again."
        case ImportError():
            return (
                f"Its reader ({error.name}) does not load. Reinstall napari-echowall."
            )
    # A library's own message may quote the header, and so the patient.
    *_, place = (
        f"{Path(frame.f_code.co_filename).name} line {line}"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").startswith("napari_echowall.")
    )
    return (
        f"Its reader does not understand it ({type(error).__name__} at {place}). If "
        "other programs open it, please report this as a bug. Meanwhile export it "
        "another way, such as uncompressed."
    )
