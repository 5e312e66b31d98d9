import numpy as np
import pytest

from napari_echowall import EchowallError
from napari_echowall.widgets.views.handles import even_positions, reshape


def wall_of(closed, ripple=0.0):
    turn = np.linspace(0, np.pi * (1 + closed), 64, endpoint=not closed)
    radius = 50 + ripple * np.sin(turn * 14)
    wall = radius[:, None] * np.column_stack([np.sin(turn), np.cos(turn)])
    positions = even_positions(64, closed)
    return wall, positions, wall[positions]


@pytest.mark.parametrize("closed", [True, False])
@pytest.mark.parametrize("index", [0, 5, 11])
def test_a_dragged_handle_bends_the_wall_smoothly_and_only_nearby(closed, index):
    wall, positions, handles = wall_of(closed)
    handles[index] *= 1.1
    bent, _ = reshape(wall, closed, positions, handles)
    np.testing.assert_allclose(bent[positions], handles, atol=1e-9)
    moved = np.linalg.norm(bent, axis=1) - 50
    assert 5 <= np.count_nonzero(np.abs(moved) > 1e-9) <= 22
    assert np.abs(np.diff(moved, 2)).max() < 0.2 * moved.max()


def test_dragging_irons_out_ripples_between_the_neighbours():
    wall, positions, handles = wall_of(True, ripple=2)
    handles[3] += 0.1
    bent, _ = reshape(wall, True, positions, handles)
    near = slice(positions[2], positions[4] + 1)
    before, after = (np.abs(np.diff(w[near], 3, axis=0)).max() for w in (wall, bent))
    assert after < before / 4


def test_moving_all_handles_keeps_the_shape():
    wall, positions, handles = wall_of(True, ripple=2)
    np.testing.assert_allclose(reshape(wall, True, positions, handles + 3)[0], wall + 3)


@pytest.mark.parametrize("closed", [True, False])
def test_a_handle_added_pulls_the_wall_and_removed_lets_it_back(closed):
    wall, positions, handles = wall_of(closed)
    vertex = 1.1 * wall[18]
    more = np.insert(handles, 4, vertex, axis=0)
    bent, added = reshape(wall, closed, positions, more)
    np.testing.assert_allclose(bent[18], vertex)
    back, kept = reshape(bent, closed, added, handles)
    np.testing.assert_array_equal(kept, positions)
    assert np.abs(back - wall).max() < 0.5


def test_a_hinge_cannot_be_removed_but_can_be_placed_farther():
    wall, positions, handles = wall_of(False)
    with pytest.raises(EchowallError, match="hinge"):
        reshape(wall, False, positions, handles[1:])
    longer, kept = reshape(wall, False, positions, np.vstack([handles, [-5, -50]]))
    np.testing.assert_allclose(longer[-1], [-5, -50])
    assert len(kept) == len(positions)


def test_other_vertices_are_not_taken_for_handles():
    wall, positions, _ = wall_of(True)
    assert reshape(wall, True, positions, wall[::9]) is None
