"""MetaImage and NRRD, through SimpleITK."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk

from ..formats import identify
from ..stack import Stack, check_size, frame_count, voxel_facts

_READERS = {
    "nrrd": ("NRRD", "NrrdImageIO"),
    "metaimage": ("MetaImage", "MetaImageIO"),
    "nifti": ("NIfTI", "NiftiImageIO"),
}


@contextlib.contextmanager
def open_stack(path: Path) -> Iterator[Stack]:
    """Open (x, y, t) voxels as (t, row, col). The third spacing is not a time."""
    name, reader = read_header(path)
    fields = {key: reader.GetMetaData(key) for key in reader.GetMetaDataKeys()}
    cols, rows, *leading = reader.GetSize()
    samples = reader.GetNumberOfComponents()
    # 3D Slicer stores a sequence's frames as the components of each voxel.
    is_sequence = any(key.endswith("index type") for key in fields)
    colour = samples in (3, 4) and not is_sequence
    shape = check_size((frame_count([*leading, 1 if colour else samples]), rows, cols))
    image = reader.Execute()
    voxels = sitk.GetArrayViewFromImage(image).reshape(-1, rows, cols, samples)
    if colour:
        frames = voxels[..., :3]
    else:
        frames = np.moveaxis(voxels, -1, 0).reshape(shape)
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
