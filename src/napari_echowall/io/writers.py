"""TIFF, NIfTI and NRRD, written a frame at a time so that memory stays flat."""

import dataclasses
import gzip
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ..core.calibration import Calibrated
from ..core.errors import EchowallError
from ..core.track import CAVITY, MYOCARDIUM
from .formats import identify
from .reading import reading

_LPS_TO_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])
_SEGMENTS = {
    CAVITY: ("Cavity", "0.9 0.3 0.25"),
    MYOCARDIUM: ("Myocardium", "0.3 0.7 0.9"),
}


@dataclasses.dataclass
class Volume:
    """Frames on their way to a file.

    `placement` maps (col, row, frame, 1) to millimetres in the LPS system of DICOM,
    ITK and 3D Slicer's files.
    """

    frames: Iterator[np.ndarray]
    shape: tuple[int, int, int]
    dtype: np.dtype
    calibration: Calibrated
    placement: np.ndarray = dataclasses.field(init=False)

    def __post_init__(self) -> None:
        self.placement = np.diag([*self.calibration.pixel_size[::-1], 1.0, 1.0])

    def place_like(self, path: str | Path) -> None:
        """Take the origin and axes of a file, if its format has them."""
        with reading(path) as source:
            kind = None if source.is_dir() else identify(source)
            if kind not in ("nifti", "nrrd", "metaimage"):
                return
            from .readers.itk import read_header

            _, header = read_header(source)
        size = (*header.GetSize(), 1)[2::-1]
        if size[1:] != self.shape[1:]:
            raise EchowallError(
                f"{path} has frames of {size[1:]}, and the track {self.shape[1:]}. "
                "Give the loop that was tracked."
            )
        axes = np.reshape(header.GetDirection(), (header.GetDimension(), -1))
        used = min(len(axes), 3)
        self.placement[:used, :used] = (axes * header.GetSpacing())[:used, :used]
        self.placement[:used, 3] = header.GetOrigin()[:used]


def write_tiff(path: Path, volume: Volume, compression: str | None = None) -> None:
    """Write an ImageJ stack."""
    import tifffile

    from .readers.tiff import TIMES_PROPERTY

    calibration = volume.calibration
    unit = "pixel" if calibration.spacing is None else "mm"
    fields: dict[str, Any] = {"axes": "TYX", "unit": unit}
    if calibration.frame_rate and calibration.true_times is not None:
        fields["finterval"] = 1 / calibration.frame_rate
        times = json.dumps(calibration.true_times.round(9).tolist())
        fields["Properties"] = {TIMES_PROPERTY: times}
    elif calibration.frame_rate:
        fields["fps"] = calibration.frame_rate
    tifffile.imwrite(
        path,
        volume.frames,
        shape=volume.shape,
        dtype=volume.dtype,
        imagej=True,
        resolution=tuple(1 / calibration.pixel_size[::-1]),
        metadata=fields,
        compression=compression,
    )


def write_nifti(path: Path, volume: Volume) -> None:
    """Write NIfTI as (x, y, frame). Its description holds the unit and frame time."""
    import nibabel

    # NIfTI-1 counts in 16 bits.
    header = (
        nibabel.Nifti1Header() if volume.shape[0] < 2**15 else nibabel.Nifti2Header()
    )
    header.set_data_shape(volume.shape[::-1])
    header.set_data_dtype(volume.dtype)
    header.set_qform(_LPS_TO_RAS @ volume.placement, "scanner")
    header.set_sform(_LPS_TO_RAS @ volume.placement, "scanner")
    calibration = volume.calibration
    header.set_xyzt_units("unknown" if calibration.spacing is None else "mm")
    description = f"echowall unit={calibration.unit}"
    if calibration.frame_rate:
        name = "playback_s" if calibration.true_times is None else "frame_s"
        description += f" {name}={1 / calibration.frame_rate:.9g}"
    header["descrip"] = description
    zipped = path.suffix.lower() == ".gz"
    with path.open("wb") as file, _gzipped(file) if zipped else file as stream:
        header.write_to(stream)
        stream.writelines(frame.tobytes() for frame in volume.frames)


def write_segmentation(path: Path, volume: Volume, has_myocardium: bool) -> None:
    """Write labels as NRRD with the fields of a 3D Slicer segmentation."""
    *directions, origin = (
        f"({','.join(map(str, vector.tolist()))})" for vector in volume.placement[:3].T
    )
    sizes = volume.shape[::-1]
    lines = [
        "NRRD0004",
        "type: unsigned char",
        "dimension: 3",
        "space: left-posterior-superior",
        f"sizes: {' '.join(map(str, sizes))}",
        f"space directions: {' '.join(directions)}",
        "kinds: domain domain domain",
        "encoding: gzip",
        f"space origin: {origin}",
        f"echowall_unit:={volume.calibration.unit}",
        "Segmentation_ContainedRepresentationNames:=Binary labelmap|",
        "Segmentation_SourceRepresentation:=Binary labelmap",
        "Segmentation_MasterRepresentation:=Binary labelmap",
        "Segmentation_ReferenceImageExtentOffset:=0 0 0",
    ]
    for index, value in enumerate(_SEGMENTS if has_myocardium else [CAVITY]):
        name, colour = _SEGMENTS[value]
        fields = {
            "ID": name,
            "Name": name,
            "Color": colour,
            "LabelValue": value,
            "Layer": 0,
            "Extent": " ".join(f"0 {size - 1}" for size in sizes),
        }
        lines += [f"Segment{index}_{key}:={text}" for key, text in fields.items()]
    with path.open("wb") as file:
        file.write("\n".join([*lines, "", ""]).encode())
        with _gzipped(file) as stream:
            stream.writelines(frame.tobytes() for frame in volume.frames)


def _gzipped(file: Any) -> Any:
    return gzip.GzipFile("", "wb", compresslevel=1, fileobj=file, mtime=0)
