"""Turning whatever a library raises on a bad file into one plain refusal."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from ..core.errors import EchowallError

DAMAGED = "It is cut off or damaged. Copy or export it again."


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


def _cause(error: Exception) -> str:
    match error:
        case EchowallError():
            return str(error)
        case FileNotFoundError():
            return "There is no such file. Check its name and folder."
        case PermissionError() | IsADirectoryError() | NotADirectoryError():
            return f"{error.strerror}. Give a file that you may read."
        case MemoryError():
            return "It does not fit in memory. Export fewer frames, or free some."
    # A library's own message may quote the header, and so the patient.
    return DAMAGED
