import numpy as np
import pytest

import napari_echowall as ew
from napari_echowall.core.speckle import gate_histogram, window_sizes


def circle(radius):
    angles = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    return (110, 125) + radius * np.column_stack([np.sin(angles), np.cos(angles)])


def test_sizes_follow_equation_14(speckle, ring):
    image = speckle(ring)
    sizes = window_sizes(ew.Cine(image))
    for row, col in np.random.default_rng(0).integers(0, 200, (40, 2)):
        windows = [
            image[max(row - n, 0) : row + n + 1, max(col - n, 0) : col + n + 1]
            for n in range(1, 11)
        ]
        misses = [abs(w.mean() / w.std() - 1.91306) for w in windows]
        assert sizes[row, col] == 3 + 2 * np.argmin(misses)


def test_windows_shrink_at_walls_and_are_absent_outside(screen, distance):
    cine = ew.Cine(screen)
    sizes = window_sizes(cine, 2)
    assert sizes[abs(distance - 30) < 3].mean() < 0.7 * sizes[distance < 18].mean()
    assert np.array_equal(sizes > 0, cine.tissue)


def test_the_gate_picks_a_smaller_window_than_the_whole_image(speckle, ring):
    cine = ew.Cine(speckle(ring))
    sizes, counts, on_wall = gate_histogram(cine, circle(30))
    assert on_wall == sizes[counts.argmax()] <= 7
    assert counts.sum() == 64
    _, counts, everywhere = gate_histogram(cine)
    assert everywhere == 21
    assert counts.sum() == ring.size


def test_the_outline_may_be_in_any_order(speckle, ring):
    cine = ew.Cine(speckle(ring))
    shuffled = np.random.default_rng(0).permutation(circle(30))
    assert gate_histogram(cine, shuffled)[2] == gate_histogram(cine, circle(30))[2]


@pytest.mark.parametrize(
    "outline", [[(100, 120), (110, 130)], [(60, 5), (70, 20), (80, 5)], circle(300)]
)
def test_a_useless_outline_is_refused(screen, outline):
    with pytest.raises(ew.EchowallError, match="outline"):
        ew.despeckle(screen, outline=outline)
