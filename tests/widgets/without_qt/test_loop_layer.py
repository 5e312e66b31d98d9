import dask.array as da
import numpy as np
import pytest
from napari.layers import Image, Points

import napari_echowall as ew
from napari_echowall.core.calibration import PLAYBACK
from napari_echowall.widgets.model.loop_layer import describe, read_layer, to_pixels

FRAMES = np.random.default_rng(0).integers(0, 255, (3, 20, 30), np.uint8)


def test_a_described_loop_comes_back_whole():
    cine = ew.Cine(
        FRAMES,
        (0.3, 0.2),
        [0, 0.02, 0.05],
        region=FRAMES[0] > 9,
        spacing_source="a header",
        timing_source=PLAYBACK,
    )
    back = read_layer(Image(FRAMES, **describe(cine)))
    assert back.frames is FRAMES
    assert (back.spacing, back.spacing_source) == ((0.3, 0.2), "a header")
    assert back.true_times is None
    np.testing.assert_array_equal(back.times, cine.times)
    np.testing.assert_array_equal(back.region, cine.region)


def test_units_are_converted():
    cine = read_layer(Image(FRAMES, scale=(20, 0.03, 200), units=("ms", "cm", "um")))
    assert cine.spacing == pytest.approx((0.3, 0.2))
    assert cine.frame_rate == pytest.approx(50)


def test_a_scale_without_units_is_a_shape_and_no_millimetres():
    cine = read_layer(Image(FRAMES, scale=(0.02, 0.6, 0.3), rotate=30))
    assert (cine.spacing, cine.times) == (None, None)
    assert cine.aspect == pytest.approx(2)


@pytest.mark.parametrize("channels", [3, 4])
def test_lazy_colour_becomes_grey(channels):
    colour = da.from_array(np.repeat(FRAMES[..., None], channels, -1), (1, -1, -1, -1))
    cine = read_layer(Image(colour, rgb=True))
    np.testing.assert_array_equal(cine.trimmed(1, 3).read(1), FRAMES[2])


def test_a_still_is_one_frame_and_four_dimensions_are_refused():
    assert len(read_layer(Image(FRAMES[0]))) == 1
    with pytest.raises(ew.EchowallError, match="4 dimensions"):
        read_layer(Image(np.stack([FRAMES, FRAMES])))


def test_points_count_where_they_are_shown():
    units = ("s", "mm", "mm")
    loop = Image(FRAMES, scale=(0.02, 0.3, 0.5), translate=(0, 10, 20), units=units)
    points = Points([[40, 1.3, 2.5]], units=("ms", "cm", "cm"))
    np.testing.assert_allclose(to_pixels(points.data, points, loop), [[2, 10, 10]])
