import subprocess
import sys

import numpy as np
import pytest

import napari_echowall as ew
from napari_echowall.core.simulate import sample
from napari_echowall.core.tracking import Start, track
from napari_echowall.recipe import Recipe


@pytest.fixture(scope="module")
def ring():
    loop = sample("short_axis")
    return loop.cine.trimmed(0, 6), loop.seed, loop.points


@pytest.fixture(scope="module")
def apical():
    loop = sample("apical")
    return loop.cine.trimmed(0, 6), loop.points


def assert_same_walls(first, second):
    assert first.walls.keys() == second.walls.keys()
    for name, wall in first.walls.items():
        np.testing.assert_array_equal(wall, second.walls[name])


@pytest.mark.parametrize("epi", [None, [], "auto"])
def test_points_give_the_same_walls_by_every_way_in(apical, epi):
    cine, points = apical
    found = track(cine, Start(endo_points=points, epi_points=epi))
    assert found.method == "spdaf"
    assert (found.epi is not None) == (epi == "auto")
    assert_same_walls(found, ew.track_spdaf(cine, points, epi_points=epi))
    assert_same_walls(found, Recipe(points=points, epi_points=epi).track(cine))


@pytest.mark.parametrize("epi", [None, "auto"])
def test_a_seed_gives_both_walls_by_every_way_in(ring, epi):
    cine, seed, _ = ring
    found = track(cine, Start(seed=seed, epi_points=epi))
    assert (found.method, list(found.walls)) == ("imdp", ["endo", "epi"])
    assert_same_walls(found, ew.track_imdp(cine, seed, epi_points=epi))
    assert_same_walls(found, Recipe(points=[seed], epi_points=epi).track(cine))


def test_imdp_takes_the_middle_of_a_ring_of_points_for_its_seed(ring):
    cine, _, points = ring
    found = track(cine, Start(endo_points=points), "imdp")
    assert_same_walls(found, ew.track_imdp(cine, points.mean(axis=0), 0, points))


def test_the_track_says_what_it_is(ring, apical):
    found = ew.track_spdaf(*apical, view="4CH", chamber="RV")
    assert (found.view, found.chamber, found.follows_tissue) == ("a4c", "rv", True)
    assert not ew.track_spdaf(*apical, motion=False).follows_tissue
    found = ew.track_imdp(*ring[:2], view="sax-mid", preset="paper")
    assert (found.view, found.chamber, found.follows_tissue) == ("sax-mid", "lv", False)


def test_the_view_tells_whether_the_wall_is_closed(ring):
    cine, _, points = ring
    three = points[:: len(points) // 3][:3]
    assert ew.track_spdaf(cine, three, view="sax").closed
    assert not Start(view="plax").closed


@pytest.mark.parametrize(
    ("start", "method", "cause"),
    [
        ({"chamber": "rv"}, None, "nothing to start from"),
        ({"view": "a4c"}, None, "No left ventricle"),
        ({"seed": (90, 90)}, "spdaf", "3 points"),
        ({"seed": (90, 90)}, "snake", "no tracker"),
        ({"seed": (90, 90), "view": "a4c"}, None, "short axis"),
        ({"seed": (90, 90), "chamber": "rv"}, None, "left ventricle"),
        ({"seed": (90, 90), "epi_points": "yes"}, None, "auto"),
        ({"seed": (90, 90), "frame": 6}, None, "not in the loop"),
        ({"view": "sax", "closed": False}, None, "a ring"),
        ({"view": "apical"}, None, "a4c, a2c"),
        ({"chamber": "ra"}, None, "lv, la, rv"),
    ],
)
def test_a_start_that_cannot_work_is_refused(ring, start, method, cause):
    with pytest.raises(ew.EchowallError, match=cause):
        track(ring[0], Start(**start), method)


def test_the_methods_load_without_the_pipeline_and_still_name_their_trackers():
    script = """
import sys
from napari_echowall.core import imdp, spdaf
assert "napari_echowall.core.tracking" not in sys.modules
from napari_echowall.core.imdp import track_imdp
from napari_echowall.core.spdaf import track_spdaf
from napari_echowall.core import tracking
assert (track_imdp, track_spdaf) == (tracking.track_imdp, tracking.track_spdaf)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_points_within_a_pixel_are_refused_at_once():
    loop = sample("apical")
    points = 120 + (loop.points - loop.points.mean(axis=0)) / 10_000
    with pytest.raises(ew.EchowallError, match="only a few pixels"):
        ew.track_spdaf(loop.cine, points, closed=False)
