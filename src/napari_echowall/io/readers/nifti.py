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
from ...core.errors import EchowallError
from ..facts import Facts, scale_facts, timing_facts
from ..formats import is_gzip
from ..placement import LPS_TO_RAS, Placement
from ..reading import DAMAGED
from ..stack import Stack, frame_count

TIMES_PREFIX = b"echowall times_s="
"""How the comment starts in which `save_cine` lists uneven times."""


@contextlib.contextmanager
def open_stack(path: Path) -> Iterator[Stack]:
    """Open (x, y, t) or (x, y, 1, t) voxels as (t, row, col). Axis 5 may be colour."""
    header = _read_header(path)
    cols, rows, *leading = header.get_data_shape()
    channels = leading.pop() if leading[2:] in ([3], [4]) else 1
    count = frame_count(leading)
    stack = Stack((), (count, rows, cols))
    start = max(header.get_data_offset(), header.single_vox_offset)
    length = count * rows * cols * header.get_data_dtype().itemsize
    if not is_gzip(path) and path.stat().st_size < start + channels * length:
        raise EchowallError(DAMAGED)
    # What `save_cine` adds, for which NIfTI has no field.
    ours = dict(re.findall(r"(\w+)=(\S+)", header["descrip"].item().decode("latin-1")))
    unit, time_unit = (name.replace("unknown", "") for name in header.get_xyzt_units())
    # The shortest decimals of float32, so that 0.308 is not 0.30799999833.
    col, row, _, step = (abs(float(str(size))) for size in header["pixdim"][1:5])
    stack.facts = scale_facts(
        (row, col), unit or "mm", "NIfTI header", ours.get("unit")
    )
    along_time = leading[1:2] == [count] and count > 1
    if timing := _our_timing(path, start, ours, count):
        stack.facts |= timing
    elif along_time:
        times = np.arange(count) * step
        stack.facts |= timing_facts(times, time_unit, "NIfTI time axis")
    stack.placement = Placement(
        _matrix(header, row, col),
        unit or "mm",
        frame_axis="time" if along_time else "space",
        time_step=(step, time_unit),
        is_ours="unit" in ours,
    )
    with contextlib.ExitStack() as files:
        # Each colour has all its frames together, so each is read from its own place.
        planes = [
            _frames(files.enter_context(_open(path)), header, start + n * length, count)
            for n in range(min(channels, 3))
        ]
        coloured = map(np.dstack, zip(*planes, strict=True))
        stack.frames = planes[0] if channels == 1 else coloured
        dtype = header.get_data_dtype()
        if not (channels > 1 or dtype.names or _is_scaled(header) or is_gzip(path)):
            stack.map_if_large(path, start, dtype)
        yield stack


def _read_header(path: Path) -> Any:
    """Return a file's header as stored: nibabel would turn a spacing of 0 into 1."""
    with _open(path) as file:
        block = file.read(nibabel.Nifti2Header.sizeof_hdr)
    kind = nibabel.Nifti2Header if block[4:7] == b"n+2" else nibabel.Nifti1Header
    if len(block) < kind.sizeof_hdr:
        raise EchowallError(DAMAGED)
    return kind(block[: kind.sizeof_hdr], check=False)


def _open(path: Path) -> Any:
    return gzip.open(path) if is_gzip(path) else path.open("rb")


def _is_scaled(header: Any) -> bool:
    return header.get_slope_inter() not in ((None, None), (1, 0))


def _frames(file: Any, header: Any, start: int, count: int) -> Iterator[np.ndarray]:
    cols, rows, *_ = header.get_data_shape()
    dtype = header.get_data_dtype()
    slope, intercept = header.get_slope_inter()
    is_scaled = _is_scaled(header)
    file.seek(start)
    for _ in range(count):
        stored = file.read(rows * cols * dtype.itemsize)
        if len(stored) < rows * cols * dtype.itemsize:
            raise EchowallError(DAMAGED)
        frame = np.frombuffer(stored, dtype).reshape(rows, cols)
        if dtype.names:
            frame = recfunctions.structured_to_unstructured(frame)[..., :3]
        elif is_scaled:
            frame = (frame * slope + intercept).astype(np.float32)
        yield frame
    file.seek(0, os.SEEK_END)  # gzip checks its sum only on reaching the end.


def _our_timing(path: Path, start: int, ours: dict[str, str], count: int) -> Facts:
    for key, source in {"frame_s": "NIfTI description", "playback_s": PLAYBACK}.items():
        if key in ours:
            with _open(path) as file:
                listed = re.search(TIMES_PREFIX + rb"([-+.e\d ]+)", file.read(start))
            times = np.array(listed[1].split() if listed else [], float)
            if len(times) != count:
                times = np.arange(count) * float(ours[key])
            return timing_facts(times, "s", source)
    return {}


def _matrix(header: Any, row: float, col: float) -> np.ndarray:
    """With neither an sform nor a qform, ITK lays the axes along its own."""
    if header["sform_code"]:
        return LPS_TO_RAS @ header.get_sform()
    if not header["qform_code"]:
        return np.diag([col or 1, row or 1, abs(header["pixdim"][3]) or 1, 1])
    repaired = type(header)(header.binaryblock, check=False)
    sign, *steps = repaired["pixdim"]
    repaired["pixdim"] = [-1 if sign < 0 else 1, *(abs(step) or 1 for step in steps)]
    return LPS_TO_RAS @ repaired.get_qform()
