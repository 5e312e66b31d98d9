import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from napari_echowall import Cine
from napari_echowall.core.grid import Grid

CORNERS = np.array([(20.3, 25.0), (38.0, 52.6)])
NOISE = np.random.default_rng(0).integers(1, 255, (2, 60, 80), np.uint8)


def centres(grid):
    return grid.to_image(np.moveaxis(np.indices(grid.shape), 0, -1))


@given(st.floats(0.3, 3), st.floats(0.7, 2))
def test_square_pixels_cover_the_points_and_read_a_ramp_in_place(pixel, aspect):
    rows, cols = np.indices((60, 80))
    cine = Cine(2.0 * rows + cols, aspect=aspect)
    grid = Grid.around(cine, CORNERS, margin=4, pixel=pixel)
    np.testing.assert_allclose(grid.step * cine.pixel_size, pixel)
    inside = grid.to_grid(CORNERS)
    assert (inside[0] * pixel > 4 - 1e-9).all()
    assert ((np.array(grid.shape) - 1 - inside[1]) * pixel > 4 - 1e-9).all()
    np.testing.assert_allclose(grid.to_image(inside), CORNERS)
    np.testing.assert_allclose(grid.read(0), centres(grid) @ (2, 1), atol=0.3)


@pytest.mark.parametrize("dtype", ["u1", ">u2", "i2", "f4", "f8"])
def test_a_coarse_pixel_is_the_mean_of_its_block(dtype):
    cine = Cine(NOISE.astype(dtype))
    grid = Grid(cine, np.array([1.0, 1.5]), np.array([3.0, 4.0]), (20, 20))
    blocks = NOISE[1].reshape(20, 3, 20, 4).mean(axis=(1, 3))
    np.testing.assert_allclose(grid.read(1), blocks, rtol=1e-5)


def test_beyond_the_image_the_border_extends_and_is_not_tissue():
    grid = Grid(Cine(NOISE), np.full(2, -5.0), np.ones(2), (70, 90))
    np.testing.assert_allclose(grid.read(0), np.pad(NOISE[0], 5, mode="edge"))
    assert np.array_equal(grid.tissue, np.pad(grid.cine.tissue, 5))
    assert grid.tissue[15:-15, 15:-15].all()


def test_a_pixel_partly_off_the_tissue_is_not_tissue():
    cine = Cine(NOISE, region=np.indices((60, 80))[1] < 42)
    grid = Grid(cine, np.full(2, 1.5), np.full(2, 4.0), (15, 20))
    assert grid.tissue[7, 3:10].all()
    assert not grid.tissue[:, 10:].any()


@pytest.mark.parametrize("every_row", [1, 3])
def test_a_stack_is_read_as_its_frames_are(every_row):
    ramps = np.arange(3)[:, None, None] + np.indices((90, 80)).sum(axis=0)
    cine = Cine(ramps.astype(np.uint8))
    grid = Grid(cine, np.array([12.0, 9.5]), np.array([6.0, 6.0]), (7, 9), every_row)
    places = grid.to_image(np.moveaxis(np.indices(grid.shape), 0, -1))
    expected = np.array([2, 0, 1])[:, None, None] + places.sum(axis=-1)
    np.testing.assert_allclose(grid.read_stack([2, 0, 1]), expected, atol=1e-3)
