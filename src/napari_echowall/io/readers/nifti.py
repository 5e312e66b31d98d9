"""NIfTI-1 and NIfTI-2, one frame at a time."""

import contextlib
import gzip
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
from numpy.lib import recfunctions

from ...core.calibration import PLAYBACK
from ..formats import is_gzip
from ..stack import (
    MILLIMETRES,
    SECONDS,
    Stack,
    frame_count,
    timing_facts,
    voxel_facts,
)


@contextlib.contextmanager
def open_stack(path: Path) -> Iterator[Stack]:
    """Open (x, y, t) or (x, y, 1, t) voxels as (t, row, col)."""
    header = read_header(path)
    cols, rows, *leading = header.get_data_shape()
    with _open(path) as file:
        stack = Stack(_frames(file, header), (frame_count(leading), rows, cols))
        stack.facts = _facts(header, stack.shape[0])
        yield stack


def read_header(path: Path) -> Any:
    """Return a file's header, unmended: nibabel would turn a spacing of 0 into 1."""
    with _open(path) as file:
        block = file.read(nibabel.Nifti2Header.sizeof_hdr)
    kind = nibabel.Nifti2Header if block[4:7] == b"n+2" else nibabel.Nifti1Header
    return kind(block[: kind.sizeof_hdr], check=False)


def _open(path: Path) -> Any:
    return gzip.open(path) if is_gzip(path) else path.open("rb")


def _frames(file: Any, header: Any) -> Iterator[np.ndarray]:
    cols, rows, *leading = header.get_data_shape()
    dtype = header.get_data_dtype()
    slope, intercept = header.get_slope_inter()
    file.seek(max(header.get_data_offset(), header.single_vox_offset))
    for _ in range(frame_count(leading)):
        pixels = np.frombuffer(file.read(rows * cols * dtype.itemsize), dtype)
        frame = pixels.reshape(rows, cols)
        if dtype.names:
            frame = recfunctions.structured_to_unstructured(frame)[..., :3]
        elif (slope, intercept) not in ((None, None), (1, 0)):
            frame = (frame * slope + intercept).astype(np.float32)
        yield frame
    file.seek(0, os.SEEK_END)  # gzip checks its sum only on reaching the end.


def _facts(header: Any, count: int) -> dict[str, Any]:
    length_unit, time_unit = header.get_xyzt_units()
    # The shortest decimals of float32, so that 0.308 is not 0.30799999833.
    col, row, _, step = (abs(float(str(size))) for size in header["pixdim"][1:5])
    # What `save_cine` adds, for which NIfTI has no field.
    ours = dict(re.findall(r"(\w+)=(\S+)", header["descrip"].item().decode("latin-1")))
    factor = MILLIMETRES.get(length_unit, 1.0)
    facts = voxel_facts(row * factor, col * factor, "NIfTI", ours.get("unit"))
    steps = np.arange(count)
    if "frame_s" in ours:
        return facts | timing_facts(steps * float(ours["frame_s"]), "NIfTI description")
    if "playback_s" in ours:
        return facts | timing_facts(steps * float(ours["playback_s"]), PLAYBACK)
    along_time = header["dim"][0] >= 4 and header["dim"][4] == count
    if along_time and time_unit in SECONDS and step != 1:
        facts |= timing_facts(steps * step * SECONDS[time_unit], "NIfTI time axis")
    return facts
