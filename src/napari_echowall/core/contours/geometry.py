"""Areas, lengths, normals and distances of polygons, for any leading axes."""

import numpy as np

from ..work import kernel

_SIDEWAYS = np.radians(50)


def signed_area(contour: np.ndarray) -> np.ndarray:
    """Enclosed area, positive when the contour runs anticlockwise on screen."""
    return _edge_crosses(contour).sum(axis=-1) / 2


def area(contour: np.ndarray) -> np.ndarray:
    """Enclosed area; an open contour is closed by a straight line."""
    return np.abs(signed_area(contour))


def radius(contour: np.ndarray) -> np.ndarray:
    """Radius of the circle with the contour's area: the ventricle's size."""
    return np.sqrt(area(contour) / np.pi)


def centroid(contour: np.ndarray) -> np.ndarray:
    """Centre of the enclosed area."""
    crosses = _edge_crosses(contour)[..., np.newaxis]
    moments = (contour + _following(contour)) * crosses
    return moments.sum(axis=-2) / (3 * crosses.sum(axis=-2))


def ellipse_axes(contour: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Minor and major diameter of the ellipse with the region's area and elongation."""
    spokes = contour - centroid(contour)[..., np.newaxis, :]
    here = spokes[..., 0] + 1j * spokes[..., 1]
    ahead, crosses = np.roll(here, -1, axis=-1), _edge_crosses(spokes)
    # The sum and the difference of the principal second moments, edge by edge.
    total = (abs(here) ** 2 + (here * ahead.conj()).real + abs(ahead) ** 2) * crosses
    difference = (here**2 + here * ahead + ahead**2) * crosses
    ratio = abs(difference.sum(axis=-1) / total.sum(axis=-1))
    stretch = ((1 + ratio) / np.maximum(1 - ratio, 1e-12)) ** 0.25
    return 2 * radius(contour) / stretch, 2 * radius(contour) * stretch


def landmark_indices(line: np.ndarray) -> list[int]:
    """Hinge, apex and hinge of an open line; the apex is farthest from mid base."""
    reach = np.linalg.norm(line - (line[0] + line[-1]) / 2, axis=1)
    return [0, int(reach.argmax()), len(line) - 1]


def is_sideways(axis: np.ndarray) -> bool:
    """Tell whether a (row, col) direction on square pixels lies across the beam."""
    down, right = np.abs(axis)
    return bool(np.arctan2(right, down) > _SIDEWAYS)


def edge_lengths(contour: np.ndarray, closed: bool) -> np.ndarray:
    """Length of each edge: N of them on a ring, N - 1 on an open contour."""
    line = with_closing_point(contour, closed)
    edges = line[..., 1:, :] - line[..., :-1, :]
    return np.hypot(edges[..., 0], edges[..., 1])


def with_closing_point(contour: np.ndarray, closed: bool = True) -> np.ndarray:
    """Repeat a ring's first point at its end; leave an open contour as it is."""
    return np.concatenate([contour, contour[..., :1, :]], -2) if closed else contour


def normals(contour: np.ndarray, closed: bool) -> np.ndarray:
    """Outward unit normals, whichever way the contour runs."""
    first, last = contour[..., :1, :], contour[..., -1:, :]
    padded = np.concatenate(
        [last, contour, first] if closed else [first, contour, last], axis=-2
    )
    tangent = padded[..., 2:, :] - padded[..., :-2, :]
    length = np.hypot(tangent[..., :1], tangent[..., 1:]) + 1e-12
    sense = np.copysign(1.0, signed_area(contour))[..., np.newaxis, np.newaxis]
    return tangent[..., ::-1] * (sense * (1, -1)) / length


def project(
    points: np.ndarray, contour: np.ndarray, closed: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Find where on an (N, 2) contour each of (M, 2) points is nearest.

    Returns
    -------
    distance : (M,) array
    position : (M,) array
        The fractional index of the nearest place, as `spline.at_positions` takes.
    """
    line = np.array(with_closing_point(contour, closed), dtype=float, order="C")
    distance, position = np.empty(len(points)), np.empty(len(points))
    _project(np.array(points, dtype=float, order="C"), line, distance, position)
    return distance, position


def _following(contour: np.ndarray) -> np.ndarray:
    """Each point's successor, several times faster than `numpy.roll` gives it."""
    return np.concatenate([contour[..., 1:, :], contour[..., :1, :]], axis=-2)


def _edge_crosses(contour: np.ndarray) -> np.ndarray:
    following = _following(contour)
    return contour[..., 0] * following[..., 1] - contour[..., 1] * following[..., 0]


@kernel
def _project(
    points: np.ndarray, line: np.ndarray, distance: np.ndarray, position: np.ndarray
) -> None:
    for m in range(len(points)):
        best = np.inf
        for n in range(len(line) - 1):
            down, right = line[n + 1, 0] - line[n, 0], line[n + 1, 1] - line[n, 1]
            row, col = points[m, 0] - line[n, 0], points[m, 1] - line[n, 1]
            along = (row * down + col * right) / (down * down + right * right + 1e-24)
            along = min(max(along, 0.0), 1.0)
            squared = (row - along * down) ** 2 + (col - along * right) ** 2
            if squared < best:
                best = squared
                position[m] = n + along
        distance[m] = np.sqrt(best)
