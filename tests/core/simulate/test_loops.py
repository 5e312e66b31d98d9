from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage

import napari_echowall as ew
from napari_echowall.core.contours import geometry, raster
from napari_echowall.core.simulate import MOUSE, apical_loop, sample, short_axis_loop

SAMPLE_DATA = Path(__file__).parents[3] / "sample_data"
both_views = pytest.mark.parametrize("make", [short_axis_loop, apical_loop])
# End-systole falls exactly on frame 9 of each beat of 25 frames.
TINY = {"shape": (48, 64), "frame_rate": 25}


def mid_wall(loop, frame):
    return (loop.truth.endo[frame] + loop.truth.epi[frame]) / 2


def wall_speckle(loop, frame, points):
    image = loop.cine.frames[frame].astype(float)
    return raster.sample(image - ndimage.gaussian_filter(image, 3), points)


@both_views
@pytest.mark.parametrize("change", [0.2, 0.7])
def test_cavity_ejects_what_was_asked_and_muscle_keeps_its_area(make, change):
    truth = make(**TINY, area_change=change).truth
    cavity = geometry.area(truth.endo)
    assert 1 - cavity[9] / cavity[0] == pytest.approx(change)
    whole = np.array([geometry.area(truth.outlines(k)["epi"]) for k in range(25)])
    np.testing.assert_allclose(whole - cavity, whole[0] - cavity[0], rtol=0.01)


def test_uneven_and_weak_beats():
    loop = short_axis_loop(
        **TINY, beats=3, beat_lengths=(1, 2), contraction=(1, 0.5, 1), area_change=0.6
    )
    assert len(loop.cine) == 100
    assert (loop.ed_frames, loop.es_frames) == ((0, 25, 75), (9, 43, 84))
    cavity = geometry.area(loop.truth.endo)
    np.testing.assert_allclose(1 - cavity[[9, 43, 84]] / cavity[0], (0.6, 0.3, 0.6))


@both_views
def test_an_akinetic_segment_neither_shortens_nor_thickens(make):
    truth = make(**TINY, akinetic=0.25).truth
    lengths = geometry.edge_lengths(truth.endo, truth.closed)
    thickness = np.linalg.norm(truth.epi - truth.endo, axis=-1)
    for measure in (lengths, thickness):
        np.testing.assert_allclose(measure[9, 13:19], measure[0, 13:19], rtol=1e-6)
    assert lengths[9, 48] < 0.9 * lengths[0, 48]
    assert thickness[9, 48] > 1.1 * thickness[0, 48]


def test_twist_turns_the_ring_anticlockwise():
    endo = short_axis_loop(**TINY, twist=12).truth.endo
    spokes = (endo - geometry.centroid(endo)[:, np.newaxis]) @ (-1j, 1)
    np.testing.assert_allclose(np.angle(spokes[9] / spokes[0], deg=True), 12)


def test_drift_and_breathing_move_the_heart_by_fractions_of_its_size():
    def path(**controls):
        truth = short_axis_loop(**TINY, area_change=0, **controls).truth
        return (truth.endo[:, 0] - truth.endo[0, 0]) * truth.spacing

    np.testing.assert_allclose(path(drift=(0.1, -0.2))[-1], (4.8, -9.6))
    breath = np.hypot(*path(breathing=0.1, beats=3).T)
    assert breath.max() == pytest.approx(4.8, rel=0.01)


def test_a_mouse_lies_sideways_at_its_own_scale():
    loop = apical_loop(**MOUSE, angle=90, spacing=(0.04, 0.06), frame_count=21)
    assert loop.cine.frame_rate == pytest.approx(200)
    assert loop.ed_frames == (0, 20)
    extent = np.ptp(loop.truth.endo[0], axis=0) * loop.cine.spacing
    np.testing.assert_allclose(extent, (4, 7), rtol=0.03)
    assert loop.landmarks()[1, 1] < loop.seed[1] < loop.landmarks()[0, 1]


@both_views
def test_speckle_moves_with_the_true_points(make):
    loop = make(frame_count=5, twist=15, drift=(0.05, 0.05), angle=30, dropout=0)
    start = wall_speckle(loop, 0, mid_wall(loop, 0))
    followed = wall_speckle(loop, 4, mid_wall(loop, 4))
    left_behind = wall_speckle(loop, 4, mid_wall(loop, 0))
    assert np.corrcoef(start, followed)[0, 1] > 0.55
    assert np.corrcoef(start, left_behind)[0, 1] < 0.3


@pytest.mark.parametrize(("decorrelation", "low", "high"), [(0, 0.9, 1), (4, -1, 0.4)])
def test_decorrelation_renews_the_speckle_between_beats(decorrelation, low, high):
    loop = short_axis_loop(frame_rate=1, beats=2, decorrelation=decorrelation)
    muscle = np.argwhere(ndimage.binary_erosion(loop.truth.to_labels(0) == 2, None, 3))
    first, second = (wall_speckle(loop, frame, muscle) for frame in (0, 1))
    assert low < np.corrcoef(first, second)[0, 1] < high


@both_views
def test_blood_is_dark_and_papillary_muscles_count_as_cavity(make):
    def bright_share(loop, label):
        region = ndimage.binary_erosion(loop.truth.to_labels(0) == label, None, 2)
        return np.mean(loop.cine.frames[0][region] > 80)

    plain, with_muscles = (
        make(frame_count=1, papillary=p, dropout=0) for p in (False, True)
    )
    assert bright_share(plain, 2) > 0.7
    assert bright_share(with_muscles, 1) > bright_share(plain, 1) + 0.015
    assert bright_share(plain, 1) < 0.05


def test_dropout_darkens_the_lateral_wall_alone():
    clear, shaded = (short_axis_loop(frame_count=1, dropout=d) for d in (0, 1))
    loss = clear.cine.frames[0].astype(float) - shaded.cine.frames[0]
    loss = raster.sample(ndimage.gaussian_filter(loss, 2), mid_wall(clear, 0))
    assert loss.max() > 50
    assert np.abs(loss[24:40]).max() < 1


def test_the_linear_envelope_of_blood_is_rayleigh():
    loop = short_axis_loop(frame_count=1, dynamic_range=None, papillary=False)
    blood = ndimage.binary_erosion(loop.truth.to_labels(0) == 1, None, 5)
    pixels = loop.cine.frames[0][blood]
    assert pixels.mean() / pixels.std() == pytest.approx(1.91, rel=0.12)


def test_the_seed_decides_the_picture():
    first, again, other = (apical_loop(**TINY, seed=s).cine.frames for s in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize(
    "controls", [{"area_change": 45}, {"frame_rate": 0}, {"beat_lengths": (1, 0)}]
)
def test_impossible_controls_are_refused_by_name(controls):
    with pytest.raises(ew.EchowallError, match=next(iter(controls))):
        short_axis_loop(**controls)


@pytest.mark.parametrize(
    ("name", "clicks"), [("short_axis", "seed"), ("apical", "points")]
)
def test_sample_files_are_what_the_package_generates(name, clicks):
    loop = sample(name)
    cine = ew.read_cine(SAMPLE_DATA / f"{name}.tif")
    np.testing.assert_allclose(cine.spacing, loop.cine.spacing, rtol=1e-5)
    np.testing.assert_allclose(cine.true_times, loop.cine.times)
    # Processors round sines differently, which may flip a grey level.
    assert np.abs(np.asarray(cine.frames, float) - loop.cine.frames).mean() < 0.1
    labels = ew.read_labels(SAMPLE_DATA / f"{name}_labels.tif")
    assert np.mean(np.asarray(labels) != loop.truth.to_labels()) < 1e-5
    points, frame = ew.read_points(SAMPLE_DATA / f"{name}_{clicks}.csv")
    assert frame == 0
    assert np.abs(points - getattr(loop, clicks)).max() < 0.06
