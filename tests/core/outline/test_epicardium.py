import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage.measure import points_in_poly

from napari_echowall import Cine, EchowallError
from napari_echowall.core.contours import geometry
from napari_echowall.core.outline import find_epicardium
from napari_echowall.core.simulate import MOUSE, apical_loop, short_axis_loop

NOISE = Cine(np.random.default_rng(0).rayleigh(40, (200, 200)))


def crossings(starts, stops):
    """Count the pairs of segments that properly cross."""
    along, offset = (stops - starts) @ (1, 1j), starts @ (1, 1j)
    offset = offset - offset[:, np.newaxis]
    sides = [(along[:, None].conj() * end).imag for end in (offset, offset + along)]
    straddles = sides[0] * sides[1] < -1e-9
    return (straddles & straddles.T).sum() // 2


@pytest.mark.parametrize("make", [short_axis_loop, apical_loop])
@pytest.mark.parametrize(
    "controls",
    [{}, {**MOUSE, "angle": 80}, {"spacing": (1.0, 0.5), "shape": (160, 360)}],
    ids=str,
)
def test_finds_thin_and_thick_walls_point_for_point(make, controls, dice):
    loop = make(**controls, beats=0.45, area_change=0.55)
    truth, size = loop.truth, loop.cine.pixel_size
    for frame in (0, loop.es_frames[0]):
        epi = find_epicardium(loop.cine, truth.endo[frame], truth.closed, frame)
        assert dice(epi, truth.epi[frame]) > 0.96
        error = np.hypot(*((epi - truth.epi[frame]) * size).T).mean()
        assert error < 0.08 * geometry.radius(truth.endo[0] * size)


def test_any_number_of_points_in_either_direction():
    loop = short_axis_loop(frame_count=1)
    chosen = [60, 50, 44, 30, 22, 15, 8, 2]
    epi = find_epicardium(loop.cine, loop.truth.endo[0, chosen], True)
    assert np.hypot(*(epi - loop.truth.epi[0, chosen]).T).max() < 5


@settings(max_examples=150)
@given(st.floats(0, 0.3), st.integers(2, 5), st.floats(0, 6), st.booleans())
def test_never_crosses_itself_or_a_dented_endocardium(depth, lobes, phase, closed):
    turn = np.linspace(0, 2 * np.pi if closed else 4.5, 64, endpoint=False)[:, None]
    reach = 35 * (1 + depth * np.cos(lobes * turn + phase))
    endo = 100 + reach * np.hstack([np.sin(turn), np.cos(turn)])
    epi = find_epicardium(NOISE, endo, closed)
    assert not points_in_poly(epi, endo).any()
    assert crossings(epi[:-1], epi[1:]) == 0
    assert crossings(endo, epi) == 0


@pytest.mark.parametrize("endo", [[(50, 50)] * 5, [(50, 50), (60, 60), (70, 70)]])
def test_refuses_a_contour_with_no_cavity(endo):
    with pytest.raises(EchowallError, match="encloses no cavity"):
        find_epicardium(NOISE, endo, True)
