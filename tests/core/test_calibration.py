import numpy as np
import pytest

from napari_echowall import Cine, EchowallError
from napari_echowall.core.calibration import PLAYBACK

FRAMES = np.zeros((4, 10, 10), np.uint8)


def test_without_a_scale_lengths_are_column_widths():
    cine = Cine(FRAMES, aspect=4 / 3)
    assert (cine.unit, cine.pixel_size.tolist()) == ("px", [4 / 3, 1])


def test_spacing_gives_millimetres_and_overrides_the_aspect():
    cine = Cine(FRAMES, np.array([0.6, 0.3]), aspect=5)
    assert (cine.unit, cine.spacing, cine.aspect) == ("mm", (0.6, 0.3), 2)


@pytest.mark.parametrize("width", [0.25, np.float32(0.25), np.array(0.25)])
def test_one_number_of_any_type_keeps_the_pixels_shape(width):
    assert Cine(FRAMES, aspect=2).calibrated(width).spacing == (0.5, 0.25)


def test_frame_rate_is_the_mean_of_uneven_times():
    assert Cine(FRAMES, times=[1, 1.1, 1.18, 1.3]).frame_rate == pytest.approx(10)
    assert Cine(FRAMES[:1], times=[0]).frame_rate is None


def test_playback_time_is_not_true_until_the_user_gives_a_rate():
    video = Cine(FRAMES, times=range(4), timing_source=PLAYBACK)
    assert video.true_times is None
    assert video.calibrated(spacing=0.5).true_times is None
    timed = video.calibrated(frame_rate=50)
    np.testing.assert_allclose(timed.true_times, (0, 0.02, 0.04, 0.06))


@pytest.mark.parametrize("stamp", [1e-9, 0.001, 0.01], ids=["exact", "MKV", "GIF"])
@pytest.mark.parametrize(
    "kept",
    [
        np.arange(76),
        np.delete(np.arange(76), np.s_[3::5]),
        np.delete(np.arange(76), np.s_[28:36]),
        np.flatnonzero(np.random.default_rng(0).random(76) < 0.5),
    ],
    ids=["all", "every fifth dropped", "a burst", "half at random"],
)
def test_giving_or_confirming_a_rate_keeps_the_gaps_in_a_clock(kept, stamp):
    stamps = np.rint(kept / 30 / stamp) * stamp
    video = Cine(np.zeros((len(kept), 8, 8)), times=stamps, timing_source=PLAYBACK)
    assert video.frame_rate == pytest.approx(30, rel=0.01)
    for rate in (video.frame_rate, 200):
        timed = video.calibrated(frame_rate=rate)
        assert timed.true_times * rate == pytest.approx(kept - kept[0])
        assert timed.frame_rate == pytest.approx(rate)


def test_a_confirmed_clock_keeps_a_change_of_pace():
    stamps = np.cumsum([0] + [0.02] * 30 + [0.03] * 30)
    video = Cine(np.zeros((61, 8, 8)), times=stamps, timing_source=PLAYBACK)
    assert video.calibrated(frame_rate=video.frame_rate).times == pytest.approx(stamps)


def test_the_users_spacing_replaces_the_files_and_its_source():
    cine = Cine(FRAMES, 0.3, spacing_source="header")
    assert cine.calibrated(frame_rate=20).spacing_source == "header"
    changed = cine.calibrated(0.5)
    assert (changed.spacing, changed.spacing_source) == ((0.5, 0.5), "given")


def test_times_are_a_private_copy():
    times = np.arange(4.0)
    cine = Cine(FRAMES, times=times)
    times[0] = -1
    assert cine.times[0] == 0
    assert not cine.times.flags.writeable


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("spacing", bad) for bad in (0, -1, (1, np.nan), np.inf, (1, 1, 1), "mm")],
        *[("times", bad) for bad in ([0, 1], [0, 1, 1, 2], [0, 1, 2, np.inf], "fast")],
        *[("aspect", bad) for bad in (0, np.nan)],
    ],
    ids=str,
)
def test_impossible_calibration_is_refused_by_name(name, value):
    with pytest.raises(EchowallError, match=name):
        Cine(FRAMES, **{name: value})


@pytest.mark.parametrize("rate", [0, -30, np.nan, np.inf])
def test_an_impossible_frame_rate_is_refused(rate):
    with pytest.raises(EchowallError, match="frame rate"):
        Cine(FRAMES).calibrated(frame_rate=rate)
