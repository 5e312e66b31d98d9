"""TIFF, NIfTI and NRRD, written a frame at a time so that memory stays flat."""

import dataclasses
import gzip
import itertools
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ..core.calibration import Calibrated
from ..core.errors import EchowallError
from ..core.track import CAVITY, MYOCARDIUM
from .facts import millimetres, seconds
from .loops import read_grid
from .placement import LPS_TO_RAS, Placement

_NIFTI_TIME_UNITS = {1e-3: "msec", 1e-6: "usec", 1.0: "sec"}
_SEGMENTS = {
    CAVITY: ("Cavity", "0.9 0.3 0.25"),
    MYOCARDIUM: ("Myocardium", "0.3 0.7 0.9"),
}


@dataclasses.dataclass
class Volume:
    """Frames on their way to a file."""

    frames: Iterator[np.ndarray]
    shape: tuple[int, int, int]
    dtype: np.dtype
    calibration: Calibrated
    placement: Placement = dataclasses.field(init=False)

    def __post_init__(self) -> None:
        steps = [*self.calibration.pixel_size[::-1], 1.0, 1.0]
        self.placement = Placement(np.diag(steps))

    @property
    def unit(self) -> str:
        """ "mm" if the placement's steps are the true scale, and otherwise "px"."""
        matrix, spacing = self.placement.matrix, self.calibration.spacing
        steps = np.linalg.norm(matrix[:3, 1::-1], axis=0)
        in_mm = steps * millimetres(self.placement.unit)
        return "mm" if spacing and np.allclose(in_mm, spacing, rtol=1e-4) else "px"

    @property
    def sizes(self) -> tuple[int, ...]:
        """The lengths of the file's axes, fastest first."""
        count, rows, cols = self.shape
        slices = () if self.placement.frame_axis == "space" else (1,)
        return cols, rows, *slices, count

    def place_like(self, path: str | Path, first_frame: int, loop_length: int) -> None:
        """Take a loop's origin and axes, and lie on its frames from `first_frame`."""
        placement, (count, *image_shape) = read_grid(path)
        own_count, rows, cols = self.shape
        if image_shape != [rows, cols]:
            raise EchowallError(
                f"{path} has frames of {tuple(image_shape)}, and the track "
                f"{(rows, cols)}. Give the loop that was tracked."
            )
        self.placement = placement or self.placement
        if count == loop_length > own_count:
            empty = np.zeros((rows, cols), self.dtype)
            before, after = first_frame, count - first_frame - own_count
            self.frames = itertools.chain(
                [empty] * before, self.frames, [empty] * after
            )
            self.shape = (count, rows, cols)


def write_tiff(path: Path, volume: Volume, compress: bool = False) -> None:
    """Write an ImageJ stack."""
    import tifffile
    from imagecodecs import zlibng_encode

    from .readers.tiff import TIMES_PROPERTY, UNIT_PROPERTY

    calibration = volume.calibration
    unit = "pixel" if calibration.spacing is None else "mm"
    properties = {UNIT_PROPERTY: calibration.unit} if unit == "mm" else {}
    fields: dict[str, Any] = {"axes": "TYX", "unit": unit}
    if calibration.times is not None and len(calibration) > 1:
        properties[TIMES_PROPERTY] = json.dumps(calibration.times.round(9).tolist())
        interval = np.diff(calibration.times).mean()
        is_true = calibration.true_times is not None
        fields |= {"finterval": interval} if is_true else {"fps": 1 / interval}
    if properties:
        fields["Properties"] = properties
    # On labels, zlib-ng takes a seventh of the time of tifffile's own encoder.
    strips: Any = (zlibng_encode(frame.tobytes(), level=2) for frame in volume.frames)
    tifffile.imwrite(
        path,
        strips if compress else volume.frames,
        shape=volume.shape,
        dtype=volume.dtype,
        imagej=True,
        resolution=tuple(1 / calibration.pixel_size[::-1]),
        metadata=fields,
        compression="zlib" if compress else None,
        rowsperstrip=volume.shape[1],
    )


def write_nifti(path: Path, volume: Volume) -> None:
    """Write NIfTI. Its description holds the unit and the frame time."""
    import nibabel

    from .readers.nifti import TIMES_PREFIX

    # NIfTI-1 counts in 16 bits.
    header = (
        nibabel.Nifti1Header() if volume.shape[0] < 2**15 else nibabel.Nifti2Header()
    )
    header.set_data_shape(volume.sizes)
    header.set_data_dtype(volume.dtype)
    placement, calibration = volume.placement, volume.calibration
    factor = np.nan_to_num(millimetres(placement.unit), nan=1)
    matrix = LPS_TO_RAS @ np.diag([*[factor] * 3, 1]) @ placement.matrix
    header.set_qform(matrix, "scanner")
    header.set_sform(matrix, "scanner")
    step, time_unit = placement.time_step
    if placement.frame_axis == "time":
        header["pixdim"][4] = step
    header.set_xyzt_units(
        "mm" if volume.unit == "mm" else "unknown",
        _NIFTI_TIME_UNITS.get(seconds(time_unit), "unknown"),
    )
    description = f"echowall unit={volume.unit}"
    if calibration.times is not None and len(calibration) > 1:
        steps = np.diff(calibration.times)
        name = "playback_s" if calibration.true_times is None else "frame_s"
        description += f" {name}={steps.mean():.9g}"
        if not np.allclose(steps, steps[0]):
            times = " ".join(f"{time:.9g}" for time in calibration.times).encode()
            comment = nibabel.nifti1.Nifti1Extension("comment", TIMES_PREFIX + times)
            header.extensions.append(comment)
    header["descrip"] = description
    zipped = path.suffix.lower() == ".gz"
    with path.open("wb") as file, _gzipped(file) if zipped else file as stream:
        header.write_to(stream)
        stream.writelines(frame.tobytes() for frame in volume.frames)


def write_segmentation(path: Path, volume: Volume, has_myocardium: bool) -> None:
    """Write labels as NRRD with the fields of a 3D Slicer segmentation."""
    lines = [
        "NRRD0004",
        "type: unsigned char",
        *_nrrd_grid(volume),
        "encoding: gzip",
        f"echowall_unit:={volume.unit}",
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
            "Extent": " ".join(f"0 {size - 1}" for size in volume.sizes[:3]),
        }
        lines += [f"Segment{index}_{key}:={text}" for key, text in fields.items()]
    with path.open("wb") as file:
        file.write("\n".join([*lines, "", ""]).encode())
        with _gzipped(file) as stream:
            stream.writelines(frame.tobytes() for frame in volume.frames)


def _nrrd_grid(volume: Volume) -> list[str]:
    placement, sizes = volume.placement, volume.sizes
    columns, units = placement.matrix[:3].T, [placement.unit] * 3
    space, kinds = "space: left-posterior-superior", ["domain"] * len(sizes)
    if placement.frame_axis == "time":
        step, time_unit = placement.time_step
        columns = np.insert(np.pad(columns, [(0, 0), (0, 1)]), 3, (0, 0, 0, step), 0)
        space, units = "space dimension: 4", [*units, time_unit]
    *directions, origin = (f"({','.join(map(str, c.tolist()))})" for c in columns)
    if placement.frame_axis == "list":
        directions, kinds[3] = [*directions, "none"], "list"
    lines = [
        f"dimension: {len(sizes)}",
        space,
        f"sizes: {' '.join(map(str, sizes))}",
        f"space directions: {' '.join(directions)}",
        f"kinds: {' '.join(kinds)}",
        f"space origin: {origin}",
    ]
    if volume.unit == "mm":
        lines.append("space units: " + " ".join(f'"{unit}"' for unit in units))
    return lines


def _gzipped(file: Any) -> Any:
    return gzip.GzipFile("", "wb", compresslevel=1, fileobj=file, mtime=0)
