"""The stages of S-PDAF: a contour, its motion, and edge strokes."""

import dataclasses
from functools import partial

import numpy as np

from ..cine import Cine
from ..contours import geometry, spline
from ..contours.pairing import uncross
from ..evidence.maps import ATRIUM, ENDO, REGION_OF
from ..evidence.network import network_for
from ..evidence.opinion import confidence_of, consult
from ..evidence.recognition import Recognised, side_of
from ..motion import Followed
from ..settings.spdaf import SpdafSettings
from ..spdaf.fusion import Fusion, grey_share
from ..spdaf.kalman import Measurements
from ..spdaf.shape import ShapeModel
from ..spdaf.strokes import Scene, follow_strokes, is_sharp, scene_in_grey
from ..work import Progress
from .contours import first_contours, recognised_contours, weights_for
from .stages import Estimate, KeyFrame, MotionPlan
from .start import Start

# How well a network places the wall at end-systole, in ventricle radii (SD).
_PLACING = 0.06
# The share of the key frame's error that later evidence takes back by end-systole.
_RECOVERED = 0.3
# Where motion is this confident the border may be sharp, and grey profiles then place
# it more finely than the network's coarse maps.
_CLEAR = 0.95


@dataclasses.dataclass
class SpdafTracker:
    """A `Tracker` that starts from points on the wall, or from a long axis found."""

    cine: Cine
    start: Start
    settings: SpdafSettings
    preset: str
    recognised: Recognised | None = None

    def find(self) -> KeyFrame:
        """Draw the walls through the points, or where the network sees them."""
        if self.recognised is not None:
            return recognised_contours(self.cine, self.recognised)
        return first_contours(self.cine, self.start, self.settings.weights)

    def plan_motion(self, key: KeyFrame) -> MotionPlan | None:
        """Follow every wall, unless a random walk is to predict them."""
        plan = MotionPlan(len(key.walls), self.settings.anchor)
        return plan if self.settings.motion else None

    def refine(
        self,
        key: KeyFrame,
        followed: Followed | None,
        workers: int | None,
        progress: Progress,
    ) -> Estimate:
        """Correct the prediction with strokes."""
        cine, settings, closed = self.cine, self.settings, key.closed
        size, count = cine.pixel_size, key.walls.shape[1]
        if followed is None:
            motion, confidence = None, np.zeros((len(cine), count))
            walls = np.repeat(key.walls[np.newaxis], len(cine), axis=0) * size
        else:
            motion, confidence = followed
            walls = followed.motion.walls * size
        shape = key.frame, closed, settings.control_points, settings.motion
        models = [ShapeModel(wall, *shape) for wall in walls.swapaxes(0, 1)]
        network = network_for(weights_for(self.start, settings.weights), closed)
        region = REGION_OF.get(self.start.chamber, ENDO)
        opinion = key.opinion or (
            network and consult(network, cine, key.frame, walls[key.frame, 0], region)
        )

        seen, error = None, np.zeros(confidence.shape)
        fused = settings.strokes and settings.features == "evidence" and opinion
        if settings.strokes and len(cine) > 1:
            run = partial(
                follow_strokes,
                frame=key.frame,
                # An atrium's wall is too thin for motion to carry it far.
                confidence=0.0 if region == ATRIUM else float(confidence.mean()),
                settings=settings,
                workers=workers,
            )
            if fused:
                fusion = Fusion(models, key.frame, fused, settings.normals)
                walls, seen = run(fusion.scene, progress=progress)
                if followed:
                    walls, error = fusion.blend(walls, confidence)
            if scene := self._in_grey(models, key.frame, followed, bool(fused)):
                grey, strokes = run(scene, progress=None if fused else progress)
                share = grey_share(strokes) ** (2 if fused else 1) if followed else 1
                walls, seen = walls + share * (grey - walls), seen or strokes
        if seen and not followed:
            support = seen.probabilities.sum(axis=2)
            places = spline.even_positions(settings.normals, count, closed)
            confidence = spline.at_positions(support.T, places, closed).T.clip(0, 1)

        walls = walls / size
        uncross(walls, closed, size)
        walls[key.frame], confidence[key.frame], error[key.frame] = key.walls, 1, 0
        if key.error is not None:
            away = np.minimum(models[0].departure, 1) * bool(fused and seen)
            error = np.hypot(error, np.outer(1 - _RECOVERED * away, key.error))
        if motion and self.recognised:
            # No key frame holds end-diastole, so a correction must fade towards it.
            spread = _PLACING * geometry.radius(key.walls[0]) * models[0].departure
            motion = dataclasses.replace(motion, frame_variance=spread**2)
        used = network if opinion or key.error is not None else None
        mirrored, mirrored_in = None, None
        if opinion and not closed:
            mirrored, mirrored_in = side_of(opinion.evidence, self.start.view)
        return Estimate(
            walls,
            np.minimum(confidence, confidence_of(error, closed)),
            () if self.recognised else (key.frame,),
            settings.motion,
            motion,
            _in_image(seen, size) if seen else {},
            weights=used.name if used else None,
            mirrored=mirrored,
            mirrored_in=mirrored_in,
        )

    def _in_grey(
        self,
        models: list[ShapeModel],
        frame: int,
        followed: Followed | None,
        fused: bool,
    ) -> Scene | None:
        """Return the grey features, if they were asked for or can add anything."""
        settings = self.settings
        make = partial(scene_in_grey, self.cine, models, frame, settings, self.preset)
        if followed is None or settings.features != "evidence":
            return None if fused else make()
        if fused and followed.confidence.mean() < _CLEAR:
            return None
        scene = make()
        return scene if is_sharp(scene, frame, settings) else None


def _in_image(record: Measurements, size: np.ndarray) -> dict[str, np.ndarray]:
    record.gates[...] /= size
    record.features[...] /= size
    return record._asdict()
