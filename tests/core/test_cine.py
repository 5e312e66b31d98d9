import dask.array as da
import numpy as np
import pytest

from napari_echowall import Cine, EchowallError
from napari_echowall.core.cine import as_points, check_frame
from napari_echowall.core.simulate import short_axis_loop

FRAMES = np.random.default_rng(0).integers(1, 255, (5, 20, 30), np.uint8)


def test_frames_are_kept_as_stored_and_nothing_is_guessed():
    cine = Cine(FRAMES)
    assert cine.frames is FRAMES
    assert (len(cine), cine.image_shape) == (5, (20, 30))
    assert cine.spacing is cine.times is cine.spacing_source is None


def test_an_image_is_a_loop_of_one_frame():
    assert Cine(FRAMES[0].tolist()).frames.shape == (1, 20, 30)


def test_a_lazy_array_is_read_only_where_asked():
    read = []

    def note(block, block_id=None):
        read.append(block_id[0])
        return block

    lazy = da.from_array(FRAMES, (1, 20, 30)).map_blocks(note, meta=FRAMES[:0])
    part = Cine(lazy).read(3, slice(2, 6), slice(4, 9))
    assert np.array_equal(part, FRAMES[3, 2:6, 4:9])
    assert read == [3]


@pytest.mark.parametrize(
    ("frames", "message"),
    [
        (np.ones((4, 20, 30, 3)), "convert colour"),
        (np.ones((20, 30, 3)), "convert colour"),
        (np.ones((0, 20, 30)), "shape"),
        (np.ones(30), "shape"),
        (FRAMES > 0, "type bool"),
        (FRAMES * 1j, "type complex"),
    ],
)
def test_what_is_not_a_grey_loop_is_refused(frames, message):
    with pytest.raises(EchowallError, match=message):
        Cine(frames)


def test_a_region_must_fit_the_frame():
    with pytest.raises(EchowallError, match="region"):
        Cine(FRAMES, region=np.ones((30, 20), bool))


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_pixel_that_is_not_finite_is_refused_with_its_frame(value):
    frames = FRAMES.astype(float)
    frames[2, 5, 5] = value
    assert np.array_equal(Cine(frames).read(1), FRAMES[1])
    with pytest.raises(EchowallError, match="Frame 2"):
        Cine(frames).read(2)


def test_a_blank_loop_has_no_tissue():
    with pytest.raises(EchowallError, match="same value"):
        Cine(np.zeros((3, 20, 30))).is_tissue(np.zeros(2))


def test_tissue_is_the_sector():
    cine = short_axis_loop(frame_count=2).cine
    points = np.array([(120, 160), (5, 5), (-3, 160), (400, 160)])
    assert cine.is_tissue(points).tolist() == [True, False, False, False]


def test_trimming_keeps_each_frame_with_its_time():
    cine = Cine(FRAMES, 0.5, [0, 1, 3, 4, 6])
    part = cine.trimmed(1, 4)
    assert np.array_equal(part.frames, FRAMES[1:4])
    assert (part.times.tolist(), part.spacing) == ([1, 3, 4], (0.5, 0.5))
    for start, stop in [(2, 2), (-1, 3), (0, 6)]:
        with pytest.raises(EchowallError, match="not a range"):
            cine.trimmed(start, stop)


def test_clicks_may_reach_the_outer_edge_of_the_last_pixel():
    cine = Cine(FRAMES)
    assert cine.check_points([(-0.5, 0), (19.5, 29.5)]).shape == (2, 2)
    with pytest.raises(EchowallError, match=r"\(25, 10\) of the seed"):
        cine.check_points((25, 10), "seed")


@pytest.mark.parametrize(
    "points", [None, "text", [], [(1, 2, 3)], [(1, 2), (3,)], [(1, np.inf)]], ids=str
)
def test_points_must_be_finite_pairs(points):
    with pytest.raises(EchowallError, match="pairs"):
        as_points(points)


def test_a_frame_is_a_whole_number_in_the_loop():
    assert [check_frame(frame, 5) for frame in (0, np.uint8(4), 2.0)] == [0, 4, 2]
    for frame in (-1, 5, 1.5, np.nan, "1", None):
        with pytest.raises(EchowallError, match="from 0 to 4"):
            check_frame(frame, 5)
