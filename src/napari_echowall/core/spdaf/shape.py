"""The spline shape model, and how its state is expected to change."""

import numpy as np

from ..contours import geometry, spline

# The fraction of the wall's length over which its deviations correlate.
_CORRELATION_LENGTH = 0.08
# In a random walk, the part of a bend that is still there one frame later, and
# the SD of new bends relative to that of the whole shape's step.
_BEND_MEMORY, _BENDING = 0.95, 0.5
# In ventricle radii: how far a healthy wall moves in a beat, how far the image's
# wall may then lie from the one that motion gives (SD), and the travel over which
# that difference is forgotten.
_EXCURSION, _DIFFERENCE, _MEMORY = 0.3, 0.08, 1.0
# The share of that difference that remains back at the key frame's phase.
_AT_REST = 0.1


class ShapeModel:
    """A wall as a base contour plus a B-spline's displacement, on square pixels.

    The (2K,) state moves the control points: rows, then columns. With measured
    motion the base already moves with the tissue. Its error grows with the wall's
    departure from the key frame, so the state is scaled by `departure`. Without,
    the base is the key frame's contour.
    """

    def __init__(
        self, base: np.ndarray, frame: int, closed: bool, controls: int, measured: bool
    ) -> None:
        self.base, self.closed, self.measured = base, closed, measured
        self.radius = float(geometry.radius(base[frame]))
        self.basis = spline.basis(base.shape[1], controls, closed)
        self.size = 2 * controls
        self._correlation = spline.correlation(controls, closed, _CORRELATION_LENGTH)
        to_controls = spline.fitting(base.shape[1], controls, closed)
        self._normals = to_controls @ geometry.normals(base[frame], closed)
        points = to_controls @ (base[frame] - base[frame].mean(axis=0))
        self._affine = np.column_stack([np.ones(controls), points / self.radius])
        self._difference = self._difference_covariance(points / self.radius, frame)
        self.departure = np.ones(len(base))
        if measured:
            away = self.travel(frame, np.arange(len(base)))
            # Motion that has lost its grip reads low, so a small one counts for more.
            away /= np.sqrt(_EXCURSION * away.max()) + 1e-9
            self.departure = np.hypot(away, _AT_REST)

    def contour(self, frame: int | np.ndarray, state: np.ndarray) -> np.ndarray:
        """Return the (..., N, 2) wall of (..., D) states on their frames."""
        controls = state.reshape(*state.shape[:-1], 2, self.size // 2).swapaxes(-1, -2)
        scale = self.departure[frame, np.newaxis, np.newaxis]
        return self.base[frame] + scale * (self.basis @ controls)

    def observation(
        self, frame: int, sites: np.ndarray, normals: np.ndarray
    ) -> np.ndarray:
        """Return how the state moves (M, N) blends of points along their `normals`."""
        basis = self.departure[frame] * sites @ self.basis
        return (normals[..., np.newaxis] * basis[:, np.newaxis]).reshape(len(basis), -1)

    def travel(self, source: int | np.ndarray, target: int | np.ndarray) -> np.ndarray:
        """Return how far the base moves between frames: RMS, in ventricle radii."""
        step = self.base[target] - self.base[source]
        return np.sqrt((step**2).sum(axis=-1).mean(axis=-1)) / self.radius

    def first_covariance(self) -> np.ndarray:
        """Return the state's covariance on the key frame."""
        return self._difference * self.measured

    def dynamics(
        self, source: int, target: int, step: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the state's transition and noise; `step` is a random walk's SD."""
        if self.measured:
            kept = np.exp(-(self.travel(source, target) + 1e-3) / _MEMORY)
            return kept * np.eye(self.size), (1 - kept**2) * self._difference
        # Affine steps, and bends that fade.
        rigid = self._affine @ np.linalg.pinv(self._affine)
        transition = rigid + _BEND_MEMORY * (np.eye(len(rigid)) - rigid)
        noise = 0.5 * self._affine @ self._affine.T + _BENDING**2 * self._correlation
        each_axis, scale = np.eye(2), (step * self.radius) ** 2
        return np.kron(each_axis, transition), scale * np.kron(each_axis, noise)

    def _difference_covariance(self, points: np.ndarray, frame: int) -> np.ndarray:
        """Bends across the wall, and a long axis's stretch between apex and base.

        Nothing else slides points along the wall, so they stay with their tissue.
        """
        across = self._normals.T.ravel()
        covariance = np.tile(self._correlation, (2, 2)) * np.outer(across, across)
        if not self.closed:
            first, apex, last = self.base[frame][
                geometry.landmark_indices(self.base[frame])
            ]
            axis = (first + last) / 2 - apex
            axis /= np.hypot(*axis)
            height = points @ axis
            height = (height - height.min()) / np.ptp(height)
            side = np.linspace(-1, 1, len(points))
            for weights in (height, 1 - height, 0.5 * height * side):
                stretch = np.outer(axis, weights).ravel()
                covariance += np.outer(stretch, stretch)
        return (_DIFFERENCE * self.radius) ** 2 * (
            covariance + 1e-4 * np.eye(self.size)
        )
