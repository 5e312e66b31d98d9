import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage.measure import grid_points_in_poly

from napari_echowall.core.contours import boundary, raster

seeds = st.integers(0, 10_000)


@given(seeds)
def test_any_polygon_fills_as_in_scikit_image_even_off_the_image(seed):
    polygon = np.random.default_rng(seed).uniform(-15, 45, (9, 2))
    expected = grid_points_in_poly((25, 30), polygon)
    assert np.array_equal(raster.to_mask(polygon, (25, 30)), expected)


def test_polygons_that_share_an_edge_share_no_pixel_and_leave_no_gap():
    first = raster.to_mask(np.array([(2, 2), (2, 8), (8, 2)]), (10, 10))
    second = raster.to_mask(np.array([(8, 8), (2, 8), (8, 2)]), (10, 10))
    assert not (first & second).any()
    assert (first | second).sum() == 36


@pytest.mark.parametrize("shift", [(-50, 0), (50, 0), (0, -50), (0, 50)])
def test_a_polygon_wholly_outside_fills_nothing(shift):
    polygon = np.array([(2, 2), (2, 8), (8, 2)]) + np.array(shift)
    assert not raster.to_mask(polygon, (10, 10)).any()


def test_an_outline_fills_back_to_the_largest_region_without_its_holes():
    body = np.hypot(*(np.indices((30, 40)) - np.array([[[8]], [[14]]]))) < 11
    mask = body.copy()
    mask[8, 14], mask[25:28, 33:36] = False, True
    assert np.array_equal(
        raster.to_mask(boundary.outer_boundary(mask), mask.shape), body
    )


@given(seeds)
def test_sampling_is_bilinear_with_an_extended_border(seed):
    rng = np.random.default_rng(seed)
    image, points = rng.random((9, 12)), rng.uniform(-3, 15, (4, 5, 2))
    expected = ndimage.map_coordinates(image, points.T, order=1, mode="nearest").T
    np.testing.assert_allclose(raster.sample(image, points), expected, atol=1e-5)
