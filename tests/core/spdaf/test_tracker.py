import dask.array
import numpy as np
import pytest

import napari_echowall as ew
from napari_echowall.core import simulate, spdaf
from napari_echowall.core.contours import geometry
from napari_echowall.core.spdaf import association, inspect_frame, kalman


@pytest.fixture(scope="module")
def loop():
    return simulate.sample("apical")


@pytest.fixture(scope="module")
def track(loop):
    return ew.track_spdaf(loop.cine, loop.points, epi_points=loop.epi_points)


def dice(track, loop, wall="endo"):
    table = ew.compare(track, loop.truth.to_labels())
    return table[table.wall == wall].dice


def test_tracks_both_walls_of_an_apical_loop(track, loop):
    assert not track.closed
    assert track.key_frames == (0,)
    assert min(dice(track, loop).min(), dice(track, loop, "epi").min()) > 0.95
    outward = geometry.normals(track.endo, False)
    assert (((track.epi - track.endo) * outward).sum(axis=-1) > 0).all()


def test_hinges_follow_the_ring(track, loop):
    truth = loop.truth.endo[:, [0, -1]]
    travel = np.linalg.norm(truth - truth[0], axis=-1).max()
    assert np.linalg.norm(track.endo[:, [0, -1]] - truth, axis=-1).max() < 0.25 * travel


def test_tracks_a_ring_both_ways_from_shuffled_points():
    loop = simulate.short_axis_loop()
    clicks = np.random.default_rng(0).permutation(loop.truth.endo[7, ::8])
    track = ew.track_spdaf(loop.cine, clicks, frame=7)
    assert track.closed
    assert track.epi is None
    assert dice(track, loop).min() > 0.95


def test_three_clicks_and_a_found_epicardium(loop):
    track = ew.track_spdaf(loop.cine, loop.landmarks(0), epi_points="auto")
    assert min(dice(track, loop).min(), dice(track, loop, "epi").min()) > 0.9


def test_three_points_on_a_ring_give_their_circle(loop):
    clicks = [(70, 160), (100, 130), (100, 190)]
    ring = ew.track_spdaf(loop.cine.trimmed(0, 1), clicks, closed=True).endo[0]
    np.testing.assert_allclose(np.linalg.norm(ring - (100, 160), axis=1), 30)


def test_a_sideways_mouse_needs_no_settings_and_no_network():
    loop = simulate.apical_loop(**simulate.MOUSE, angle=-90, outflow=True)
    track = ew.track_spdaf(loop.cine.frames, loop.points, 0, False)
    assert track.weights is None
    assert dice(track, loop).min() > 0.98


def test_a_contour_that_the_network_disagrees_with_is_left_to_motion(loop):
    middle = loop.points.mean(axis=0)
    inner = middle + 0.6 * (loop.points - middle)
    short = loop.cine.trimmed(0, 8)
    track, alone = (ew.track_spdaf(short, inner, weights=w) for w in (None, "none"))
    np.testing.assert_array_equal(track.endo, alone.endo)


def test_a_tracers_own_offset_is_kept_on_every_return(loop):
    outward = geometry.normals(loop.truth.endo, False)
    drawn = loop.truth.endo + 2.5 * outward
    track = ew.track_spdaf(loop.cine, drawn[0, ::3])
    again = loop.ed_frames[1]
    assert track.weights is not None
    assert geometry.project(track.endo[again], drawn[again], False)[0].mean() < 0.8


def test_tall_pixels_give_the_same_contours(track, loop):
    cine = ew.Cine(loop.cine.frames[:, ::2], aspect=2.0)
    squashed = ew.track_spdaf(cine, loop.points / (2, 1))
    assert np.linalg.norm(squashed.endo * (2, 1) - track.endo, axis=-1).mean() < 1


def test_result_is_the_same_for_any_workers_and_lazy_frames(track, loop):
    lazy = ew.Cine(dask.array.from_array(loop.cine.frames), loop.cine.spacing)
    for cine, workers in ((loop.cine, 1), (lazy, 3)):
        again = ew.track_spdaf(
            cine, loop.points, 0, None, loop.epi_points, workers=workers
        )
        np.testing.assert_array_equal(again.endo, track.endo)


def test_with_no_network_grey_profiles_improve_on_motion_alone(loop):
    track = ew.track_spdaf(loop.cine, loop.points, weights="none")
    without = ew.track_spdaf(loop.cine, loop.points, strokes=False)
    assert dice(track, loop).min() > dice(without, loop).min() + 0.005


def test_progress_rises_to_one_and_cancels_by_raising(loop):
    fractions = []
    ew.track_spdaf(loop.cine, loop.truth.endo[9, ::7], 9, progress=fractions.append)
    assert np.diff(fractions).min() > -1e-9
    assert fractions[-1] == 1
    with pytest.raises(ZeroDivisionError):
        ew.track_spdaf(loop.cine, loop.points, progress=lambda fraction: 1 / 0)


def inspect(track, loop, frame):
    return inspect_frame(track, loop.cine, frame)


def test_inspection_shows_probable_strokes_on_the_wall(track, loop):
    searched = [t for t in range(len(track)) if len(inspect(track, loop, t).gates)]
    assert searched == spdaf.searched_frames(track).tolist()
    # Each end-systole is searched, and the key frame is not.
    assert 0 not in searched
    assert all(np.abs(np.subtract(searched, es)).min() <= 1 for es in loop.es_frames)
    seen = inspect(track, loop, frame := searched[1])
    likeliest = seen.strokes[seen.probabilities.argmax()]
    assert seen.probabilities.max() > 0.8
    assert geometry.project(likeliest, loop.truth.endo[frame], True)[0].mean() < 2


def test_inspection_shows_no_strokes_where_none_were_sought(loop):
    track = ew.track_spdaf(loop.cine.trimmed(0, 6), loop.points, strokes=False)
    seen = inspect(track, loop, 5)
    assert not (len(seen.gates) or seen.strokes)


def test_holds_the_wall_through_clutter_where_the_nearest_edge_loses_it(monkeypatch):
    rows, cols = np.indices((160, 160)) - 80
    radius, angle = np.hypot(rows, cols), np.arctan2(rows, cols)
    noise = np.random.default_rng(0).normal(0, 3, (30, 160, 160))
    frames = 100 + noise + 60 * (radius > 45)
    # The wall fades on one side, and bright arcs peel off it towards the middle.
    side = np.abs(angle) < 0.7
    for index in range(3, 30):
        frames[index][side & (radius > 45)] -= 60
        arc = np.abs(angle) < 0.45
        frames[index][arc & (np.abs(radius - 48 + index * 0.7) < 3)] += 60
    turn = np.linspace(0, 2 * np.pi, 8, endpoint=False)
    clicks = 80 + 45 * np.stack([np.sin(turn), np.cos(turn)], axis=1)

    def error():
        track = ew.track_spdaf(frames, clicks, preset="paper", despeckle="none")
        return np.abs(np.linalg.norm(track.endo[-1] - 80, axis=1) - 45).max()

    def nearest_edge(covariance, observation, offset, noise, strokes, gates):
        sites = np.flatnonzero(np.isfinite(offset).any(axis=1))
        slots = np.nanargmin(np.abs(offset[sites]), axis=1)
        rows = observation[sites]
        innovation = rows @ covariance @ rows.T + np.diag(noise[sites, slots])
        gain = covariance @ rows.T @ np.linalg.inv(innovation)
        return association.Update(
            gain @ offset[sites, slots],
            covariance - gain @ rows @ covariance,
            np.ones(strokes.max() + 1),
        )

    assert error() < 5
    monkeypatch.setattr(kalman, "associate", nearest_edge)
    assert error() > 12


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"points": [(50, 150), (90, 160)]}, "at least 3"),
        ({"points": [(90, 150)] * 5}, "at least 3"),
        ({"points": [(60, 150), (80, 150), (100, 150), (120, 150)]}, "straight line"),
        ({"points": [(60, 150), (80, 900), (100, 150)]}, "outside the image"),
        ({"points": [(2, 2), (2, 30), (30, 30), (30, 2)]}, "outside the sector"),
        ({"points": [(90, 150), (90, 152), (92, 152), (92, 150)]}, "few pixels"),
        ({"frame": 400}, "not in the loop"),
        ({"epi_points": "yes"}, "auto"),
        ({"epi_points": [(110, 140), (80, 145), (80, 155), (110, 160)]}, "enclose"),
        ({"gate": 0}, "gate"),
        ({"preset": "best"}, "preset"),
    ],
)
def test_refusals_name_the_cause(loop, change, cause):
    with pytest.raises(ew.EchowallError, match=cause):
        ew.track_spdaf(loop.cine, **{"points": loop.points, **change})


def test_real_sequences_agree_with_the_expert_at_end_systole(real_files):
    for path in real_files("camus/*/*4CH_half_sequence.nii.gz"):
        cine = ew.read_cine(path)
        labels = ew.read_labels(str(path).replace(".nii", "_gt.nii"))
        drawn = ew.track_from_labels(labels[:1], cine.trimmed(0, 1)).endo[0, ::7]
        table = ew.compare(ew.track_spdaf(cine, drawn), {len(cine) - 1: labels[-1]})
        assert table.dice.iloc[0] > 0.9, path.name
