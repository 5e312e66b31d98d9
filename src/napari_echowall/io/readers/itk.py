"""MetaImage and NRRD, through SimpleITK."""

import contextlib
import math
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk

from ...core.errors import EchowallError
from ..formats import identify
from ..reading import DAMAGED
from ..stack import Stack, check_size, frame_count, voxel_facts

_CHUNK = 2**16
_HEADER_BYTES = 2**20
_READERS = {
    "nrrd": ("NRRD", "NrrdImageIO"),
    "metaimage": ("MetaImage", "MetaImageIO"),
    "nifti": ("NIfTI", "NiftiImageIO"),
}


@contextlib.contextmanager
def open_stack(path: Path) -> Iterator[Stack]:
    """Open (x, y, t) voxels as (t, row, col). The third spacing is not a time."""
    data_file, start, compressed = _find_voxels(path)
    name, reader = read_header(path)
    fields = {key: reader.GetMetaData(key) for key in reader.GetMetaDataKeys()}
    cols, rows, *leading = reader.GetSize()
    samples = reader.GetNumberOfComponents()
    # 3D Slicer stores a sequence's frames as the components of each voxel.
    is_sequence = any(key.endswith("index type") for key in fields)
    colour = samples in (3, 4) and not is_sequence
    shape = check_size((frame_count([*leading, 1 if colour else samples]), rows, cols))
    if data_file is not None:
        sample = sitk.Image([1, 1], reader.GetPixelID()).GetSizeOfPixelComponent()
        needed = math.prod(reader.GetSize()) * samples * sample
        if _stored_bytes(data_file, start, compressed) < needed:
            raise EchowallError(DAMAGED)
    image = reader.Execute()
    voxels = sitk.GetArrayViewFromImage(image).reshape(-1, rows, cols, samples)
    frames = voxels[..., :3] if colour else np.moveaxis(voxels, -1, 0).reshape(shape)
    col, row, *_ = reader.GetSpacing()
    facts = voxel_facts(row, col, name, fields.get("echowall_unit"))
    yield Stack(frames, shape, facts)


def read_header(path: Path) -> tuple[str, Any]:
    """Return the format's name, and a reader that has read only the header."""
    name, image_io = _READERS[str(identify(path))]
    reader = sitk.ImageFileReader()
    reader.SetImageIO(image_io)
    reader.SetFileName(str(path))
    reader.ReadImageInformation()
    return name, reader


def _find_voxels(path: Path) -> tuple[Path | None, int, bool]:
    """Return the voxels' file, where they start, and whether they are compressed.

    The file is None for rare layouts, such as a list of files, that go unchecked.
    """
    with path.open("rb") as file:
        text = file.read(_HEADER_BYTES)
    last_line = rb"\n\r?\n|\Z" if text.startswith(b"NRRD") else rb"ElementDataFile.*\n"
    if (end := re.search(last_line, text)) is None:
        raise EchowallError(DAMAGED)
    lines = re.findall(r"([\w ]+)[:=](.*)", text[: end.end()].decode(errors="replace"))
    fields = {key.replace(" ", "").lower(): value.strip() for key, value in lines}
    encoding = fields.get("encoding", fields.get("compresseddata", "raw")).lower()
    name = fields.get("elementdatafile", fields.get("datafile", "LOCAL"))
    compressed = encoding in ("true", "gz", "gzip")
    plain = encoding in ("false", "raw") and fields.get("binarydata") != "False"
    if not (compressed or plain) or name.startswith("LIST") or "%" in name:
        return None, 0, False
    if name.upper() == "LOCAL":
        return path, end.end(), compressed
    if not (path.parent / name).is_file():
        raise EchowallError("Its pixels are in a second file. Put that one beside it.")
    return path.parent / name, 0, compressed


def _stored_bytes(path: Path, start: int, compressed: bool) -> int:
    """Count intact bytes. From a damaged stream ITK returns garbage, and no error."""
    if not compressed:
        return path.stat().st_size - start
    stream, count = zlib.decompressobj(zlib.MAX_WBITS | 32), 0  # zlib or gzip
    with path.open("rb") as file:
        file.seek(start)
        while not stream.eof and (chunk := file.read(_CHUNK)):
            count += len(stream.decompress(chunk))
    return count if stream.eof else 0
