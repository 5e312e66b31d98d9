"""Where headers put pixels in space, and laying labels on a loop's grid by them."""

import dataclasses
import itertools
import re
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from ..core.errors import EchowallError
from .facts import millimetres

LPS_TO_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])


@dataclasses.dataclass(frozen=True, eq=False)
class Placement:
    """A header's geometry.

    Attributes
    ----------
    matrix : (4, 4) array
        From (col, row, slice, 1) to `unit`, in the LPS system of DICOM and ITK.
    unit : str
    frame_axis : {"space", "time", "list"}
        Whether frames are the slices, a fourth axis, or each voxel's components.
    time_step : (float, str)
        The step and the unit of a fourth axis.
    is_ours : bool
        Whether this package wrote the file.
    offset : (int, int, int), optional
        The (col, row, slice) at which 3D Slicer cropped a segmentation.
    reference : (Placement, shape), optional
        The image that 3D Slicer drew a segmentation on.
    """

    matrix: np.ndarray
    unit: str = "mm"
    frame_axis: Literal["space", "time", "list"] = "space"
    time_step: tuple[float, str] = (1.0, "")
    is_ours: bool = False
    offset: tuple[int, ...] | None = None
    reference: "tuple[Placement, tuple[int, ...]] | None" = None

    @property
    def is_default(self) -> bool:
        """Whether it has no origin and no turn, as when the writer knew of none."""
        return np.allclose(self.matrix, np.diag(np.diag(self.matrix)))


def reference_grid(fields: dict[str, str]) -> dict[str, Any]:
    """Return what a 3D Slicer segmentation says of its image, for `Placement`."""
    found: dict[str, Any] = {}
    if offset := fields.get("Segmentation_ReferenceImageExtentOffset"):
        found["offset"] = tuple(map(int, offset.split()))
    parameters = fields.get("Segmentation_ConversionParameters", "")
    if text := re.search(
        r"Reference image geometry\|(([^;|]+;){21}[^;|]+)", parameters
    ):
        numbers = np.array(text[1].split(";"), float)
        first, last = numbers[16::2], numbers[17::2]
        matrix = LPS_TO_RAS @ numbers[:16].reshape(4, 4) @ _shift(first)
        shape = tuple((last - first + 1).astype(int)[::-1].tolist())
        found["reference"] = Placement(matrix), shape
    return found


def lay_on_grid(
    labels: Any, own: Placement, loop: Placement | None, shape: Sequence[int]
) -> Any:
    """Return (T, rows, cols) labels on the pixels of a loop of `shape`.

    Labels whose header says nothing stay as stored. A loop with no `Placement` lies
    where ITK puts such a file: from the origin, along the axes.
    """
    same_size = labels.shape[1:] == tuple(shape[1:])
    if same_size and own.is_default and own.is_ours:
        return labels
    mapping = _to_loop(own, loop)
    if loop is None and own.offset is not None and not same_size:
        mapping = _shift(own.offset)
    if labels.shape == tuple(shape) and np.allclose(mapping, np.eye(4), atol=1e-5):
        return labels
    # A header with little to say is believed only if it fills the loop's own box.
    unsure = own.is_default and (same_size or own.offset is None)
    unsure |= same_size and loop is None
    if not unsure or _same_box(mapping, labels.shape, shape):
        placed = _resampled(np.asarray(labels), mapping, shape, own)
        if placed is not None:
            return placed
    if unsure or (same_size and loop is not None and loop.is_default):
        return labels
    raise EchowallError(
        "Its header places it elsewhere than the loop. Give the labels of this loop, "
        "or save them again with the loop's origin, spacing and axes."
    )


def _to_loop(own: Placement, loop: Placement | None) -> np.ndarray:
    """Return the matrix from the labels' (col, row, slice, 1) to the loop's."""
    if loop is None:
        steps = np.linalg.norm(own.matrix[:3, :3], axis=1)
        return np.linalg.pinv(np.diag([*steps, 1])) @ own.matrix
    mapping = np.linalg.pinv(loop.matrix) @ own.matrix
    factor = millimetres(own.unit) / millimetres(loop.unit)
    # Many programs copy a loop's numbers and drop their unit.
    if np.isfinite(factor) and not np.isclose(np.abs(mapping[:2, :3]).max(), 1):
        return np.linalg.pinv(loop.matrix) @ np.diag([*[factor] * 3, 1]) @ own.matrix
    return mapping


def _shift(offset: Any) -> np.ndarray:
    matrix = np.eye(4)
    matrix[:3, 3] = offset
    return matrix


def _same_box(mapping: np.ndarray, own: Sequence[int], shape: Sequence[int]) -> bool:
    """Tell whether two grids span the same columns and rows, to a pixel of either."""
    corners = np.array(list(itertools.product(*((-0.5, n - 0.5) for n in own[::-1]))))
    moved = corners @ mapping[:2, :3].T + mapping[:2, 3] + 0.5
    box, pixel = [moved.min(axis=0), moved.max(axis=0)], np.abs(mapping[:2, :3]).max()
    return np.allclose(box, [(0, 0), shape[:0:-1]], rtol=0, atol=0.75 * max(pixel, 1))


def _resampled(
    labels: np.ndarray, mapping: np.ndarray, shape: Sequence[int], own: Placement
) -> np.ndarray | None:
    """Move labels by nearest neighbour; None if any would fall outside the loop."""
    from scipy import ndimage

    voxels = labels.T
    if own.frame_axis == "space":
        # Put last the axis that runs through the loop's frames.
        lengths = np.linalg.norm(mapping[:3, :3], axis=0)
        through = int(np.argmax(np.abs(mapping[2, :3]) / np.maximum(lengths, 1e-12)))
        order = [*(axis for axis in range(3) if axis != through), through]
        voxels, mapping = voxels.transpose(order), mapping[:, [*order, 3]]
    plane = mapping[np.ix_([0, 1, 3], [0, 1, 3])]
    marked = np.argwhere(voxels.any(axis=2)) @ plane[:2, :2].T + plane[:2, 2]
    inside = (marked > -1) & (marked < (shape[2], shape[1]))
    frames = _frames(voxels.shape, mapping, shape, own)
    if not inside.all() or frames is None or abs(np.linalg.det(plane)) < 1e-9:
        return None
    (numbers, count), back = frames, np.linalg.inv(plane)
    placed = np.zeros((count, *shape[1:]), labels.dtype)
    for number, image in zip(numbers, np.moveaxis(voxels, 2, 0), strict=True):
        if not image.any():
            continue
        if not 0 <= number < count:
            return None
        placed[number] = ndimage.affine_transform(
            image, back[:2], output_shape=shape[:0:-1], order=0, mode="grid-constant"
        ).T
    return placed


def _frames(
    sizes: Sequence[int], mapping: np.ndarray, shape: Sequence[int], own: Placement
) -> tuple[np.ndarray, int] | None:
    """Return the frame of each slice, and how many frames the result has.

    The step from frame to frame is no length, so only its direction counts.
    """
    count, step, first = sizes[2], mapping[2, 2], round(mapping[2, 3])
    slices = np.arange(count)
    if own.frame_axis != "space":
        return slices, count
    if np.abs(mapping[:2, 2]).max() * (count - 1) > 0.5:
        return None
    if count == shape[0]:
        return slices[:: -1 if step < 0 < first else 1], count
    is_cropped = sorted(sizes[:2]) != sorted(shape[1:]) and count > 1
    if first == 0 and own.offset is None and not is_cropped:
        return slices, count  # Nothing says which frames these are.
    return first + (-slices if step < 0 else slices), shape[0]
