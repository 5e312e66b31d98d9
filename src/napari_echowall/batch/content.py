"""Knowing files by what they hold, and text without keeping it."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..io.formats import loop_files
from ..io.reading import reading

# Only these can name other files. To open every file would slow a long list.
_HEADERS = (".mhd", ".nhdr", ".mha", ".nrrd")


def digest(path: Path) -> str:
    """Hash the bytes of a file, and of any others that belong to it."""
    with reading(path) as source:
        return digest_of_files(loop_files(source))


def digest_of_files(files: Iterable[Path]) -> str:
    """Hash the bytes of some files, in order."""
    total = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            total.update(hashlib.file_digest(file, "sha256").digest())
    return total.hexdigest()


def stamp(path: Path) -> str:
    """Return what changes whenever `digest` may have, without reading the file."""
    with reading(path) as source:
        several = source.suffix.lower() in _HEADERS or source.is_dir()
        states = [file.stat() for file in (loop_files(source) if several else [source])]
    return hashed([(s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for s in states])


def hashed(value: Any) -> str:
    """Hash plain values; of a path among them, its file's content."""
    text = json.dumps(value, default=digest, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:20]


def loop_shape(path: Path) -> tuple[int, ...]:
    """Return a loop's (frames, rows, cols), from its header where that tells."""
    from ..io.loops import read_grid  # It brings numba, which few runs need here.

    return tuple(read_grid(path)[1])
