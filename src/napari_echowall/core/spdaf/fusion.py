"""Motion and the image err independently, so the wall lies between their answers."""

import dataclasses

import numpy as np

from ..contours import geometry, spline
from ..evidence.maps import ATRIUM, BOTH, ENDO, EPI, Evidence, Viewfinder
from ..evidence.opinion import Opinion, along_wall, blur_at
from ..evidence.sampling import Watcher
from ..evidence.window import Window
from .edges import EvidenceEdges
from .kalman import Measurements
from .shape import ShapeModel
from .strokes import Scene

# The error of speckle motion at end-systole, in ventricle radii (SD), where its
# confidence is 1 and where it is 0.
_MOTION_ERROR = (0.06, 0.14)
# An atrium's wall is too thin to hold much speckle, so the error is this much larger.
_THIN_WALL = 2.5
# The key frame's window serves unless the ventricle grows longer by this factor.
_ROOM = 1.05
# Frames from this share of the wall's greatest departure on decide a beat's figures,
# and so are worth a second, mirrored look. So is every frame of an atrium.
_FAR = 0.8


@dataclasses.dataclass
class Fusion:
    """The scene in which S-PDAF follows a network's walls, and what it then yields."""

    models: list[ShapeModel]
    frame: int
    opinion: Opinion
    normals: int

    def __post_init__(self) -> None:
        inner, viewfinder = self.models[0], self.opinion.viewfinder
        known: Evidence | None = self.opinion.evidence
        if not inner.closed and self.opinion.region == ENDO:
            fullest = inner.base[geometry.area(inner.base).argmax()]
            zoom = Window.around(fullest, False).side / viewfinder.window.side
            if zoom > _ROOM:
                window, known = viewfinder.window.varied(zoom), None
                viewfinder = Viewfinder(viewfinder.network, viewfinder.cine, window)
        centres = inner.base.mean(axis=1)
        self._watcher = Watcher(viewfinder, centres - centres[self.frame])
        self._far = _FAR * inner.departure.max() * (self.opinion.region == ENDO)
        self._blurs: dict[int, np.ndarray] = {}
        key = self._look(self.frame, known)
        edges = [
            EvidenceEdges(model, region, self.normals, self.frame, key)
            for model, region in zip(
                self.models, (self.opinion.region, EPI), strict=False
            )
        ]
        self.scene = Scene(self.models, edges, self._look)

    def _look(self, frame: int, known: Evidence | None = None) -> Evidence:
        inner = self.models[0]
        exact = frame == self.frame or inner.departure[frame] > self._far
        evidence = known or self._watcher.look(frame, BOTH if exact else [False])
        self._blurs[frame] = blur_at(
            evidence, inner.base[frame], inner.closed, self.opinion.region
        )
        return evidence

    def blend(
        self, filtered: np.ndarray, confidence: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Weigh the network's (T, W, N, 2) walls against motion's, by their variances.

        `confidence` is motion's. Also returns each point's expected error, in radii.
        """
        inner = self.models[0]
        base = np.stack([model.base for model in self.models], axis=1)
        seen = np.array(sorted(self._blurs))
        blurs = np.array([self._blurs[frame] for frame in seen])
        blur = spline.between(blurs, seen, np.arange(len(base)))
        # One share for the whole loop keeps the curves as smooth as motion's.
        weights = inner.departure**2 / (inner.departure**2).sum()
        motion = np.interp(weights @ (1 - confidence), (0, 1), _MOTION_ERROR)
        motion *= _THIN_WALL if self.opinion.region == ATRIUM else 1
        motion, network = along_wall(np.array([motion, weights @ blur]), inner.closed)
        share = self.opinion.trust * motion**2 / (motion**2 + network**2)
        change = filtered - base
        apart = np.linalg.norm(change[:, 0], axis=-1) / inner.radius
        departure = np.minimum(inner.departure, 1)[:, np.newaxis]
        error = np.hypot(departure * np.sqrt(share) * blur, apart / 2)
        return base + share[:, np.newaxis] * change, error


def grey_share(seen: Measurements) -> float:
    """Say how far grey features count, from the share of normals that kept a stroke.

    That is most of them where the border is sharp, and few where clutter leads astray.
    """
    searched = np.isfinite(seen.gates[:, 0, 0, 0])
    return float(seen.probabilities[searched].sum(axis=2).mean() ** 2)
