import numpy as np
import pytest
from scipy import ndimage

import napari_echowall as ew
from napari_echowall.core import simulate
from napari_echowall.core.contours import geometry
from napari_echowall.core.motion import follow
from napari_echowall.core.motion.phases import find_returns

ANGLES = np.linspace(0, 2 * np.pi, 64, endpoint=False)
RING = 100 + 45 * np.stack([np.cos(ANGLES), np.sin(ANGLES)], axis=1)


def speckle(seed=0):
    noise = np.random.default_rng(seed).normal(size=(2, 200, 200))
    return 400 * np.hypot(*ndimage.gaussian_filter(noise, (0, 1.5, 1.5)))


def warped(matrices):
    """Speckle under linear maps about the image's middle, and where RING goes."""
    image, inverses = speckle(), np.linalg.inv(matrices)
    frames = [
        ndimage.affine_transform(image, m, 100 - m @ [100, 100]) for m in inverses
    ]
    return ew.Cine(np.array(frames)), 100 + (RING - 100) @ np.swapaxes(matrices, 1, 2)


def test_a_still_loop_gives_no_motion():
    cine = ew.Cine(np.repeat(speckle()[None], 8, axis=0))
    walls = follow(cine, RING[None], True).motion.walls
    assert np.abs(walls - RING).max() < 0.01


@pytest.mark.parametrize("frame", [0, 5, 9])
def test_points_follow_the_tissue_along_the_wall(frame):
    turns = 0.99 ** np.arange(10) * np.exp(0.015j * np.arange(10))
    cine, truth = warped([[[z.real, -z.imag], [z.imag, z.real]] for z in turns])
    walls = follow(cine, truth[frame][None], True, frame).motion.walls[:, 0]
    assert np.linalg.norm(walls - truth, axis=-1).max() < 0.8


def test_returns_are_found_in_uneven_beats():
    lengths = [20, 13, 27, 18]
    phase = np.concatenate([*(np.arange(n) / n for n in lengths), [0, 0.05]])
    squeeze = np.sin(np.pi * phase) ** 2
    assert find_returns(squeeze, squeeze) == list(np.cumsum(lengths))
    assert find_returns(squeeze[:10], squeeze[:10]) == []


def test_every_beat_is_anchored_even_if_none_resembles_the_key_frame():
    squeeze = np.sin(np.pi * np.arange(100) / 20) ** 2
    differences = np.arange(100) / 10 + 0.5 * squeeze
    assert [frame // 20 for frame in find_returns(differences, squeeze)] == [0, 1, 2, 3]


def test_anchoring_stops_drift_and_keeps_a_weak_beat_weak():
    loop = simulate.apical_loop(
        beats=10,
        frame_rate=16,
        beat_lengths=(1, 0.8, 1.2),
        contraction=(1, 1, 1, 1, 1, 0.5, 1, 1, 1, 1),
        decorrelation=4,
        drift=(0.1, 0.15),
    )
    truth, last = loop.truth.endo, loop.ed_frames[9]
    anchored, free = (
        follow(loop.cine, truth[:1], False, anchor=anchor).motion.walls[:, 0]
        for anchor in (True, False)
    )
    errors = [
        np.linalg.norm(w - truth, axis=-1)[last:].mean() for w in (anchored, free)
    ]
    assert errors[0] < 0.8
    assert errors[1] > 2 * errors[0]
    areas = geometry.area(anchored)
    change = 1 - areas[list(loop.es_frames)] / areas[list(loop.ed_frames[:10])]
    assert change[5] < 0.65 * np.delete(change, 5).min()


class TestConfidence:
    @pytest.fixture
    def loop(self):
        return simulate.apical_loop(beats=0.4, frame_rate=40)

    def rate(self, loop, frames):
        return follow(ew.Cine(frames), loop.truth.endo[:1], False).confidence

    def test_is_high_on_a_clear_loop(self, loop):
        assert np.quantile(self.rate(loop, loop.cine.frames), 0.1) > 0.7

    def test_is_low_in_dropout_only(self, loop):
        frames = loop.cine.frames.copy()
        row, col = loop.truth.endo[0, 48].astype(int)
        frames[:, row - 25 : row + 25, col - 25 : col + 25] = 0
        confidence = self.rate(loop, frames)[1:]
        assert confidence[:, 48].max() < 0.5 < confidence[:, 16].min()

    def test_is_low_outside_the_sector(self, loop):
        region = np.ones(loop.cine.image_shape, bool)
        region[: int(loop.truth.endo[0, 32, 0]) + 15] = False
        cine = ew.Cine(loop.cine.frames, region=region)
        assert follow(cine, loop.truth.endo[:1], False).confidence[1:, 32].max() < 0.5

    def test_stays_low_after_the_track_is_lost(self, loop):
        frames = loop.cine.frames.copy()
        frames[8:] = frames[8:, ::-1]
        confidence = np.median(self.rate(loop, frames), axis=1)
        assert confidence[8:].max() < 0.5 < confidence[:8].min()
