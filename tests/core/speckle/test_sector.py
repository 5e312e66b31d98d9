import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial import ConvexHull

import napari_echowall as ew
from napari_echowall.core.contours import geometry
from napari_echowall.core.sector import find_sector, outline


def assert_matches(found, fan):
    assert (found & fan).sum() > 0.985 * fan.sum()
    assert not (found & ~ndimage.binary_dilation(fan, iterations=2)).any()


@pytest.mark.parametrize("count", [1, 6])
@pytest.mark.parametrize("turns", range(4))
def test_text_bar_and_ecg_are_left_out_at_any_angle(screen, fan, count, turns):
    found = find_sector(np.rot90(screen[:count], turns, (1, 2)))
    assert_matches(found, np.rot90(fan, turns))


@pytest.mark.parametrize(
    "convert",
    [
        lambda frames: frames / 255,
        lambda frames: frames.astype(np.uint16) * 200 + 3000,
        lambda frames: (frames.astype(int) * 250 - 32000).astype(np.int16),
    ],
)
def test_the_pixel_type_does_not_matter(screen, fan, convert):
    assert_matches(find_sector(convert(screen)), fan)


def test_a_grey_surround_is_left_out(screen, fan):
    assert_matches(find_sector(np.where(screen == 0, np.uint8(90), screen)), fan)


def test_a_dithered_surround_is_left_out(screen, fan):
    dither = np.random.default_rng(0).random(screen.shape) < 0.15
    found = find_sector(np.where(dither & ~fan, np.uint8(8), screen))
    assert_matches(found, fan)


@pytest.mark.parametrize("count", [1, 6])
def test_a_black_cavity_and_a_dropout_across_the_sector_are_inside(
    screen, fan, distance, count
):
    frames = screen[:count].copy()
    frames[:, distance < 30] = 0
    frames[:, 35:60, 60:190] = 0
    assert_matches(find_sector(frames), fan)


@pytest.mark.parametrize("blank_frames", [0, 1])
def test_a_line_drawn_over_the_tissue_is_cut_out(screen, blank_frames):
    frames = screen.copy()
    frames[:, 110, 105:145] = 255
    frames[:blank_frames] = 0
    found = find_sector(frames)
    assert not found[110, 105:145].any()
    assert found[114, 105:145].all()


def test_saturated_tissue_is_not_taken_for_text(screen):
    frames = screen.copy()
    frames[:, 130:160, 100:150] = 255
    assert find_sector(frames)[130:160, 100:150].all()


def test_a_frame_with_no_surround_is_all_tissue(speckle, ring):
    image = speckle(ring)
    assert find_sector(image[np.newaxis]).all()
    image[120:, :60] = image[120:, -60:] = 0
    assert find_sector(image[np.newaxis]).all()


def test_a_dark_linear_image_with_streaky_skin_is_all_tissue():
    image = np.zeros((200, 200), np.uint8)
    echoes = np.random.default_rng(0).integers(20, 200, image.shape)
    for part in np.s_[2:24:4], np.s_[30:70, 20:180], np.s_[0:70, 80:120]:
        image[part] = echoes[part]
    assert find_sector(image[np.newaxis]).all()


def test_a_far_wall_beyond_a_black_cavity_is_inside():
    image = np.zeros((200, 200), np.uint8)
    echoes = np.random.default_rng(0).integers(20, 200, image.shape)
    near, far, footer = (
        np.s_[30:90, 50:150],
        np.s_[140:155, 80:120],
        np.s_[185:, 80:120],
    )
    for part in near, far, footer:
        image[part] = echoes[part]
    found = find_sector(image[np.newaxis])
    assert found[90:153, 100].all()
    assert not found[footer].any()


def test_the_region_is_respected(screen, fan):
    region = np.ones_like(fan)
    region[140:] = region[80:100, 110:130] = False
    found = find_sector(screen, region)
    assert not found[~region].any()
    assert_matches(found, fan & region)


def test_real_sectors(data, real_files):
    # CAMUS has nothing but the sector on an exactly black ground.
    for path in real_files("camus/*/*4CH_half_sequence.nii.gz")[:3]:
        cine = ew.read_cine(path)
        assert_matches(cine.tissue, np.max(cine.frames, axis=0) > 0)
    tissue = ew.read_cine(data / "short_axis/akinetic.mp4").tissue
    assert tissue[250, 300]
    assert not tissue[490:].any()
    assert not tissue[:150, 680:].any()


@pytest.mark.parametrize("seed", range(8))
def test_the_outline_is_the_convex_hull_of_the_pixels(seed):
    mask = np.random.default_rng(seed).random((1 + 4 * seed, 30)) < 0.06
    mask[0, 7] = True
    corners = np.argwhere(mask)[:, None] + np.argwhere(np.ones((2, 2))) - 0.5
    hull = ConvexHull(corners.reshape(-1, 2))
    assert geometry.area(outline(mask)) == pytest.approx(hull.volume)
