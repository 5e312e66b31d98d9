"""The stages of IMDP on a network's evidence."""

import dataclasses

import numpy as np

from ..cine import Cine
from ..contours import geometry
from ..errors import EchowallError
from ..evidence.locate import (
    TURNED,
    TURNS,
    closer_look,
    locate,
    roomy,
    settle,
)
from ..evidence.maps import ENDO, EPI, Viewfinder
from ..evidence.network import Network
from ..evidence.opinion import blur_at, confidence_of
from ..evidence.recognition import Recognised, at_its_fullest, spread_frames
from ..evidence.sampling import Watcher
from ..evidence.walls import outline
from ..imdp.clicks import SeedAndPins, seed_on_wall
from ..imdp.inspection import reflectivities
from ..imdp.learned import RADIUS, LineEvidence
from ..imdp.scanlines import directions, in_batches, round_ring, to_polar
from ..imdp.sequence import estimate_sequence
from ..motion import Followed
from ..settings.imdp import ImdpSettings
from ..speckle.compression import measure_speckle
from ..track import POINT_COUNT, UNSEEN
from ..work import Progress, stage
from .stages import Estimate, KeyFrame, MotionPlan

# The least `Sighting.score` of a ventricle round a click.
_LEAST_SCORE = 0.55
# Over this score the picture is not tried at other turns.
_UPRIGHT = 0.87
# How far out a seed may lie, as a multiple of the cavity's radius.
_FARTHEST_SEED = 1.0
# How well a frame's evidence places the walls, in epicardial radii (SD).
_PLACING = 0.04
# Under the first of these confidences motion has lost the tissue; over the second
# it has not. The evidence may still find the walls, but not the points along them.
_LOST = (0.1, 0.35)


def find_round_seed(
    cine: Cine, network: Network, clicks: SeedAndPins
) -> Recognised | None:
    """Find the ventricle round a click, and then its end-diastole."""
    seed = clicks.seed * cine.pixel_size
    clicked, best = None, _LEAST_SCORE
    for turn in TURNS:
        seen = locate(network, cine, [clicks.frame], seed, turn)
        if seen and (score := seen.score - TURNED * bool(turn)) > best:
            clicked, best = seen, score
        if best > _UPRIGHT:
            break
    if clicked is None:
        return None
    if len(cine) > 1:
        # Settled on frames of the loop's own, the answer hardly depends on the click.
        frames = spread_frames(len(cine), 2)
        clicked = settle(network, cine, frames, clicked.window) or clicked
    return at_its_fullest(cine, clicked)


@dataclasses.dataclass
class EvidenceTracker:
    """A `Tracker` for a short axis that a network has found."""

    cine: Cine
    found: Recognised
    settings: ImdpSettings
    clicks: SeedAndPins | None

    def find(self) -> KeyFrame:
        """Fit both walls on the frame where the cavity is fullest."""
        sighting, frame = self.found.sighting, self.found.frame
        network, window = sighting.network, sighting.window
        # In a loop, the other frames refine the walls.
        evidence = sighting.evidence
        if len(self.cine) == 1:
            evidence = closer_look(network, self.cine, frame, window)
        cavity, outer = outline(evidence, ENDO), outline(evidence, EPI)
        if cavity is None or outer is None:
            raise EchowallError(
                "No cavity stands out inside the ventricle's wall. Give points on the "
                "inner wall."
            )
        centre, sample = geometry.centroid(cavity), geometry.radius(outer) / RADIUS
        steps = sample * directions(self.settings.scan_lines)
        lines = LineEvidence(evidence, centre, steps)
        prior = None
        if len(self.cine) == 1:
            compression, texture = measure_speckle(self.cine)
            if compression.linear:
                lines.add_speckle(self.cine, frame, float(np.prod(texture.size)))
            if self.clicks is not None and not self.clicks.pinned:
                seed = self.clicks.seed * self.cine.pixel_size
                _check_seed(seed, cavity)
                prior = lines.centred_on(seed)
        radii = lines.fit(self.settings, prior)
        radii = sample * round_ring(radii, POINT_COUNT)[..., np.newaxis]
        walls = centre + radii * directions(POINT_COUNT)
        error = blur_at(evidence, walls[0], True)
        return KeyFrame(frame, walls / self.cine.pixel_size, True, error)

    def plan_motion(self, key: KeyFrame) -> MotionPlan | None:
        """Follow the endocardium alone; the wall's area then gives the epicardium."""
        return MotionPlan(1) if len(self.cine) > 1 else None

    def refine(
        self,
        key: KeyFrame,
        followed: Followed | None,
        workers: int | None,
        progress: Progress,
    ) -> Estimate:
        """Fit both walls to every frame's evidence, near where motion leads."""
        cine, clicks, motion = self.cine, self.clicks, None
        if followed is None:
            assert key.error is not None
            walls, confidence = (
                key.walls[np.newaxis],
                confidence_of(key.error, True)[None],
            )
        else:
            part = stage(progress, 0, 0.85)
            walls, confidence = self._through_loop(key, followed, workers, part)
            variance = (_PLACING * geometry.radius(walls[:, 1])) ** 2
            motion = dataclasses.replace(followed.motion, frame_variance=variance)
        if clicks is not None:
            walls = clicks.bend(walls, cine.pixel_size)
            _check_seed(clicks.seed, key.walls[0], walls[clicks.frame, 0])
        sigma = in_batches(
            lambda at: reflectivities(cine, at, walls[at], self.settings.scan_lines),
            len(cine),
            workers,
            stage(progress, 0.85, 1),
        )
        return Estimate(
            walls,
            confidence * np.where(cine.is_tissue(walls[:, 0]), 1, UNSEEN),
            key_frames=(clicks.frame,) if clicks and clicks.pinned else (),
            follows_tissue=True,
            motion=motion,
            diagnostics={"reflectivities": sigma},
            weights=self.found.sighting.network.name,
        )

    def _through_loop(
        self, key: KeyFrame, followed: Followed, workers: int | None, progress: Progress
    ) -> tuple[np.ndarray, np.ndarray]:
        sighting, size = self.found.sighting, self.cine.pixel_size
        endo, sure = (
            followed.motion.walls[:, 0] * size,
            followed.confidence.mean(axis=1),
        )
        centres = endo.mean(axis=1)
        window = roomy(sighting.window, sighting.network)
        viewfinder = Viewfinder(sighting.network, self.cine, window)
        found = estimate_sequence(
            Watcher(viewfinder, centres - centres[key.frame]),
            endo,
            sure,
            float(geometry.radius(key.walls[1] * size)),
            self.settings,
            workers,
            progress,
        )
        held = np.minimum(np.interp(sure, _LOST, (UNSEEN, 1)), found.presence)
        return found.walls / size, confidence_of(found.error, True) * held[
            :, np.newaxis
        ]


def _check_seed(seed: np.ndarray, *cavities: np.ndarray) -> None:
    """Refuse a seed that lies in none of some (N, 2) outlines of the cavity."""
    for cavity in cavities:
        centre = cavity.mean(axis=0)
        angle, reach = to_polar(seed, centre)
        edge = np.interp(angle, *to_polar(cavity, centre), period=2 * np.pi)
        if reach < _FARTHEST_SEED * edge:
            return
    raise seed_on_wall()
