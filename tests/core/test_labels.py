import numpy as np
import pytest
from PIL import Image

import napari_echowall as ew
from napari_echowall.core.contours import geometry
from napari_echowall.core.labels import walls_from_labels

CENTRE = np.array([130.0, 130.0])


def apical_labels(degrees=0.0, depth=90, width=30, aspect=1):
    """Half an ellipse with a wall 10 thick, and its two hinges."""
    turn = np.radians(degrees)
    up = np.array([-np.cos(turn), np.sin(turn)])
    side = np.array([np.sin(turn), np.cos(turn)])
    scale = np.array([aspect, 1])
    offset = np.moveaxis(np.indices((260 // aspect, 260)), 0, -1) * scale - CENTRE
    along, across = offset @ up, offset @ side
    inner, outer = (
        (np.hypot(along / (depth + wall), across / (width + wall)) < 1) & (along > 0)
        for wall in (0, 10)
    )
    return 2 * outer - inner, (CENTRE + np.outer([1, -1], side) * width) / scale


def ring_labels(radius, squash=1.0):
    rows, cols = np.indices((260, 260)) - CENTRE[:, None, None]
    reach = np.hypot(rows * squash, cols)
    return 2 * (reach < radius + 10) - (reach < radius)


@pytest.mark.parametrize("degrees", [0, 25, 90, 200])
@pytest.mark.parametrize("aspect", [1, 2])
@pytest.mark.parametrize("muscle", [True, False])
def test_hinges_are_found_at_any_angle(degrees, aspect, muscle):
    labels, hinges = apical_labels(degrees, aspect=aspect)
    walls = walls_from_labels(labels if muscle else labels == 1, aspect=aspect)
    assert not walls.closed
    assert np.abs(walls.endo[[0, -1]] - hinges).max() < 2.5
    if muscle:
        across = np.hypot(*((walls.epi - walls.endo) * (aspect, 1)).T)
        assert across == pytest.approx(10, abs=2.5)
    else:
        assert walls.epi is None


@pytest.mark.parametrize("squash", [1.0, 1.4])
@pytest.mark.parametrize("muscle", [True, False])
def test_a_ring_keeps_its_area(squash, muscle):
    labels = ring_labels(40, squash)
    walls = walls_from_labels(labels if muscle else labels == 1)
    assert walls.closed
    assert geometry.area(walls.endo) == pytest.approx((labels == 1).sum(), rel=0.005)


def test_a_repainted_frame_keeps_the_order_of_its_points():
    angles = 1 - np.linspace(0, 2 * np.pi, 40, endpoint=False)
    old = CENTRE + 40 * np.stack([np.cos(angles), np.sin(angles)], axis=1)
    assert np.abs(walls_from_labels(ring_labels(40), like=old).endo - old).max() < 1.5
    labels, _ = apical_labels()
    backwards = walls_from_labels(labels).endo[::-1]
    assert np.allclose(walls_from_labels(labels, like=backwards).endo, backwards)


def test_frames_without_labels_are_marked():
    cine = ew.Cine(np.zeros((7, 260, 260), np.uint8), spacing=0.5)
    labels = {1: ring_labels(50), 5: ring_labels(30)}
    track = ew.track_from_labels(labels, cine)
    assert track.key_frames == (1, 5) and track.spacing == (0.5, 0.5)
    assert list(track.confidence.mean(axis=1)) == [0, 1, 0, 0, 0, 1, 0]
    expected = [50, 50, 45, 40, 35, 30, 30]
    assert geometry.radius(track.endo) == pytest.approx(expected, abs=0.2)
    assert ew.compare(track, labels).dice.min() > 0.99


def test_an_epicardium_is_never_made_up():
    cine = ew.Cine(np.zeros((2, 260, 260), np.uint8))
    labels = np.stack([ring_labels(50), ring_labels(30) == 1])
    assert ew.track_from_labels(labels, cine).epi is None


def test_a_speck_is_refused():
    with pytest.raises(ew.EchowallError, match="speck"):
        walls_from_labels(ring_labels(1))


def test_real_tracings_survive_the_round_trip(data):
    apical = sorted(data.glob("camus_stills/*/*_gt.nii.gz"))[:20]
    rings = sorted(data.glob("short_axis_stills/*_gt.png"))
    cases = [(ew.read_labels(path), False) for path in apical]
    cases += [(np.array(Image.open(path)), True) for path in rings]
    assert len(cases) == 30
    for labels, closed in cases:
        track = ew.track_from_labels(labels, ew.Cine(labels))
        assert track.closed == closed
        assert ew.compare(track, labels).dice.min() > 0.98
