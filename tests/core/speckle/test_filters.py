import tracemalloc

import numpy as np
import pytest
from scipy import ndimage
from skimage.restoration import denoise_tv_chambolle

import napari_echowall as ew
from napari_echowall.core.settings.despeckle import METHODS
from napari_echowall.core.speckle import frame_filter

VARIANTS = [{"method": method} for method in METHODS] + [
    {"preset": "paper"},
    {"weight": "global"},
    {"window_rule": "pixel"},
    {"window": 8, "window_shape": "flat-top"},
]


def error(estimate, truth):
    return np.std(20 * np.log10(estimate / truth))


@pytest.mark.parametrize("spread", [None, (1.2, 2.5)])
@pytest.mark.parametrize("compressed", [False, True])
def test_untuned_it_beats_tv_at_its_best(speckle, display, ring, spread, compressed):
    truth = ring * np.linspace(0.6, 1.4, ring.shape[1])
    amplitude = speckle(truth, spread)
    best = min(
        error(np.exp(denoise_tv_chambolle(np.log(amplitude), weight=weight)), truth)
        for weight in np.geomspace(0.7, 5.6, 7)
    )
    result = ew.despeckle(display(amplitude) if compressed else amplitude).frames[0]
    assert error(10 ** (result / 85) if compressed else result, truth) < 0.75 * best


@pytest.mark.parametrize("spread, most", [(None, 0.55), ((1.2, 2.5), 1.2)])
def test_the_relief_of_tissue_keeps_its_height(speckle, spread, most):
    noise = np.random.default_rng(1).normal(size=(320, 400))
    relief = ndimage.gaussian_filter(noise, 9)
    relief *= 3 / relief.std()
    truth = 50 * 10 ** (relief / 20)
    result = ew.despeckle(speckle(truth, spread)).frames[0]
    height, _ = np.polyfit(relief.ravel(), 20 * np.log10(result).ravel(), 1)
    assert height == pytest.approx(1, abs=0.2)
    assert error(result, truth) < most


@pytest.mark.parametrize("spread", [None, (1.2, 2.5)])
def test_a_small_dark_lesion_keeps_its_contrast(speckle, distance, spread):
    truth = np.where(distance < 12, 12.0, 30.0)
    kept = []
    for seed in range(4):
        level = np.log(ew.despeckle(speckle(truth, spread, seed)).frames[0])
        kept.append((level[distance < 8].mean() - np.median(level)) / np.log(0.4))
    assert np.mean(kept) > 0.7


def test_each_variant_removes_speckle_in_its_own_way(speckle, ring):
    noisy = speckle(ring)
    results = [ew.despeckle(noisy, **settings).frames[0] for settings in VARIANTS]
    assert max(error(result, ring) for result in results) < 0.3 * error(noisy, ring)
    assert len({result.tobytes() for result in results}) == len(VARIANTS)


@pytest.mark.parametrize("settings", VARIANTS, ids=str)
def test_brightness_and_surround_are_kept(screen, settings):
    cine = ew.Cine(screen[:2])
    before, after = cine.frames, ew.despeckle(cine, **settings).frames
    assert after.dtype == before.dtype
    assert np.array_equal(after[:, ~cine.tissue], before[:, ~cine.tissue])
    change = after[:, cine.tissue].mean(axis=1) - before[:, cine.tissue].mean(axis=1)
    assert np.abs(change).max() <= 0.5  # Whole grey levels.


def test_what_is_outside_the_sector_changes_nothing_inside(screen, fan):
    marked = ew.despeckle(ew.Cine(screen, region=fan)).frames
    plain = ew.despeckle(ew.Cine(screen * fan, region=fan)).frames
    assert np.array_equal(marked[:, fan], plain[:, fan])


def test_the_sector_has_no_dark_rim(speckle, display, fan):
    grey = display(speckle(np.full(fan.shape, 60.0))) * fan
    result = ew.despeckle(grey).frames[0]
    rim = fan & ~ndimage.binary_erosion(fan, iterations=3)
    assert result[rim].mean() == pytest.approx(result[fan].mean(), abs=1.5)


@pytest.mark.parametrize("gain", [1e-6, 3.7, 1e6])
@pytest.mark.parametrize("compressed", [False, True])
def test_gain_only_scales_the_result(speckle, display, ring, gain, compressed):
    loop = speckle(np.array([ring] * 3), (1, 2))
    loop = display(loop).astype(float) if compressed else loop
    scaled = ew.despeckle(loop * gain).frames / gain
    np.testing.assert_allclose(scaled, ew.despeckle(loop).frames, rtol=2e-3)


def test_gain_before_compression_only_shifts_the_result(speckle, ring):
    decibels = 20 * np.log10(speckle(ring, (1, 2)))
    shifted = ew.despeckle(decibels - 70).frames + 70
    np.testing.assert_allclose(shifted, ew.despeckle(decibels).frames, atol=0.02)


def test_strength_sets_the_smoothing(screen, distance):
    outer = (distance > 55) & (distance < 62)
    roughness = [
        ew.despeckle(screen[0], strength=strength).frames[0][outer].std()
        for strength in (0.1, 0.3, 1)
    ]
    assert screen[0][outer].std() > roughness[0] > roughness[1] > roughness[2]


def test_smoothed_speckle_does_not_thicken_a_leaflet():
    rng = np.random.default_rng(0)
    noise = ndimage.gaussian_filter(rng.normal(size=(200, 250)), (1, 2))
    truth = np.full(noise.shape, 60.0) + np.linspace(0, 60, 250)
    truth[98:102] += 90
    result = ew.despeckle(truth + 12 * noise / noise.std()).frames[0]
    profile = (result - truth[0]).mean(axis=1)
    assert profile[98:102].mean() > 2 / 3 * 90
    assert (profile > 45).sum() == 4
    assert profile.min() > -5


def test_neighbours_calm_flicker_and_leave_a_moving_wall_sharp(speckle, distance):
    truth = np.array([np.where(distance < 50 - 3 * n, 10.0, 100.0) for n in range(5)])
    loop = speckle(truth, (0.8, 1.2))
    alone, pooled = (ew.despeckle(loop, temporal=on).frames for on in (False, True))
    still, swept = distance > 65, truth[1] != truth[3]
    flicker = [error(f[2][still], f[1][still]) for f in (alone, pooled)]
    smear = [error(f[2][swept], truth[2][swept]) for f in (alone, pooled)]
    assert flicker[1] < 0.75 * flicker[0]
    assert smear[1] < 1.1 * smear[0]


def test_every_route_gives_the_same_frames(screen):
    frames = ew.despeckle(screen, workers=1).frames
    assert np.array_equal(ew.despeckle(screen, workers=3).frames, frames)
    assert np.array_equal(ew.despeckle(screen, lazy=True).frames, frames)
    filtered = frame_filter(screen)
    for index in 4, 0, 4, 5:
        assert np.array_equal(filtered(index), frames[index])


def test_the_result_keeps_what_trackers_need(screen):
    cine = ew.Cine(screen, (0.4, 0.3), np.arange(6) / 50)
    result = ew.despeckle(cine)
    assert result.spacing == cine.spacing
    assert np.array_equal(result.times, cine.times)
    assert np.array_equal(result.tissue, cine.tissue)


def test_a_long_loop_is_filtered_on_demand_in_little_memory(screen):
    long = np.broadcast_to(screen[0], (8000, *screen[0].shape))
    expected = ew.despeckle(long[:8], lazy=True).read(4)
    tracemalloc.start()
    frame = ew.despeckle(long).read(7000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.1 * long.size
    assert np.array_equal(frame, expected)


def test_progress_rises_and_can_cancel(screen):
    seen = []
    ew.despeckle(screen, progress=seen.append)
    assert seen == sorted(seen)
    assert seen[-1] == 1

    def cancel(fraction):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ew.despeckle(screen, progress=cancel)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("dtype", ["f2", "f8", "i2", ">u2"])
def test_tiny_odd_images_of_any_type(speckle, method, dtype):
    loop = speckle(np.full((2, 9, 31), 500.0)).astype(dtype)
    result = ew.despeckle(loop, method).frames
    assert result.dtype == loop.dtype
    assert result.std(dtype=float) < 0.5 * loop.std(dtype=float)


def test_blank_frames_and_images_without_speckle_are_unchanged(screen, ring):
    assert np.array_equal(ew.despeckle(ring).frames[0], ring)
    loop = screen.copy()
    loop[2] = 0
    assert not ew.despeckle(loop).frames[2].any()


@pytest.mark.parametrize(
    "keywords, cause",
    [
        ({"method": "lee"}, "One of tv-aws"),
        ({"strength": 0}, "strength cannot be"),
        ({"frame": 6}, "not in the loop"),
        ({"workers": 0}, "workers"),
    ],
)
def test_refusals_name_the_cause(screen, keywords, cause):
    with pytest.raises(ew.EchowallError, match=cause):
        ew.despeckle(screen, **keywords)
