"""NumPy's ``.npy``."""

import contextlib
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ...core.errors import EchowallError
from ..reading import DAMAGED, damaged_on
from ..stack import MAPPED_BYTES, Stack, check_size, frame_count


@contextlib.contextmanager
def open_stack(path: Path) -> Iterator[Stack]:
    """Open an array of frames. Only a last axis of 3 or 4 is colour."""
    with path.open("rb") as file, damaged_on(ValueError):
        if np.lib.format.read_magic(file) == (1, 0):
            shape, _, dtype = np.lib.format.read_array_header_1_0(file)
        else:
            shape, _, dtype = np.lib.format.read_array_header_2_0(file)
        stored = path.stat().st_size - file.tell()
    if len(shape) < 2 or dtype.kind not in "buif":
        raise EchowallError(
            f"It holds {dtype} of shape {shape}. Save numbers as (frames, rows, cols)."
        )
    samples = shape[-1] if len(shape) > 2 and shape[-1] in (1, 3, 4) else 0
    *leading, rows, cols = shape[:-1] if samples else shape
    size = check_size((frame_count(leading), rows, cols))
    if stored < math.prod(shape) * dtype.itemsize:
        raise EchowallError(DAMAGED)
    pixels = np.load(path, mmap_mode="r").reshape(*size, samples or 1)
    frames = pixels[..., :3] if samples > 1 else pixels[..., 0]
    yield Stack(frames if frames.nbytes > MAPPED_BYTES else iter(frames), size)
