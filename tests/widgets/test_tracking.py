"""From an open loop to contours and scores, by mouse."""

import itertools
import threading

import dask.array as da
import numpy as np
import pandas as pd
from qtpy.QtCore import QPoint, Qt
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QLabel, QPushButton
from user import pause

import napari_echowall as ew
from napari_echowall import io
from napari_echowall.core.contours.geometry import project
from napari_echowall.core.settings.spdaf import SpdafSettings
from napari_echowall.widgets.demo import show_demo
from napari_echowall.widgets.panels.initialise import InitialisePanel
from napari_echowall.widgets.panels.metrics import MetricsPanel
from napari_echowall.widgets.panels.track import TrackPanel


def dice(track, simulation):
    scores = ew.compare(track, simulation.truth.to_labels())
    return scores.groupby("wall").dice.mean()


def test_the_single_docks_go_from_points_to_scores(user, apical, tmp_path):
    user.close_dock()
    io.save_cine(apical.cine, tmp_path / "loop.tif")
    io.save_labels(apical.truth, tmp_path / "truth.tif")
    user.open_dock("Initialise")
    user.open_loop(tmp_path / "loop.tif")
    user.press("Long axis")
    user.click(*apical.points[[5, 0, 10, 2, 8, 4, 6]])
    user.open_dock("Track")
    user.press("Track")
    panel = user.open_dock("Metrics").panels[MetricsPanel]
    user.choose_file("Open…", tmp_path / "truth.tif")
    user.choose_file("Save scores…", tmp_path / "scores")
    scores = pd.read_csv(tmp_path / "scores.csv")
    assert len(scores) == 2 * len(apical.cine)
    assert scores.dice.min() > 0.85
    assert set(scores.unit) == {"mm"}
    inner = scores[(scores.wall == "endo") & ~scores.key_frame].dice.mean()
    assert user.results.table.table["Inner wall"][0].startswith(f"{inner:.3f}")

    user.press("Compare filters")
    assert len(panel.filters) >= 6


def test_short_axis_takes_one_click_and_two_buttons(user, short_axis):
    user.add_loop(short_axis.cine, "ring")
    user.press("Short axis")
    user.click((100, 60), short_axis.seed)  # The second click moves the first.
    user.press("Track")
    assert user.session.track.method == "imdp"
    assert dice(user.session.track, short_axis).min() > 0.8
    assert user.dock.steps.value() == "Correct"
    user.press("What the tracker saw")
    assert len(user.viewer.layers["scan-lines"].data) == 32
    user.go_to("Export")
    assert "scan-lines" not in user.viewer.layers

    user.show_frame(7)
    user.go_to("Track")
    user.press("Inner wall")
    wall = user.session.track.endo[7]
    user.click(held := wall[20] + 0.15 * (wall[20] - wall.mean(axis=0)))
    user.press("Track again")
    assert project(held[None], user.session.track.endo[7], True)[0] < 1


def test_long_axis_takes_three_clicks_and_two_buttons(user, apical):
    user.add_loop(apical.cine, "heart")
    user.show_frame(3)
    user.press("Long axis")
    hinge, apex, other = apical.landmarks(3)
    user.click(hinge, apex + 8, other)
    user.drag(apex + 8, apex)
    preview = user.viewer.layers["walls"].data[:, 0]
    assert np.linalg.norm(preview - (3, *apex), axis=1).min() < 2
    user.press("Track")
    track = user.session.track
    assert (track.method, track.closed, track.key_frames) == ("spdaf", False, (3,))
    assert dice(track, apical).min() > 0.85
    user.press("What the tracker saw")
    searched = np.isfinite(track.diagnostics["gates"]).any(axis=(1, 2, 3)).argmax()
    user.show_frame(searched)
    assert set(user.viewer.layers["gates"].data[:, 0, 0]) == {searched}

    user.go_to("Track")
    user.press("Inner wall")
    assert user.session.canvas.frame == 3
    user.go_to("Correct")
    assert user.viewer.layers.selection.active.name == "contours"


def test_any_image_and_any_points_layer_will_do(user, apical):
    colour = da.from_array(np.repeat(apical.cine.frames[..., None], 3, -1))
    scale, shift = np.array([0.04, 0.5, 0.5]), np.array([2, 10, -20])
    user.viewer.add_image(colour, rgb=True, scale=scale, translate=shift)
    shuffled = np.random.default_rng(0).permutation(apical.points)
    user.viewer.add_points(np.insert(shuffled, 0, 0, axis=1) * scale + shift)
    user.press("Track")
    track = user.session.track
    assert track.unit == "px"
    assert dice(track, apical).min() > 0.88
    user.show_frame(9)
    handle = user.handles()[3]
    user.drag(handle, handle + 4)
    assert user.session.track.key_frames == (0, 9)


def test_a_single_image_is_tracked_and_corrected(user, short_axis):
    user.viewer.add_image(short_axis.cine.frames[0])
    user.press("Short axis")
    user.press("Inner wall")
    user.click(*short_axis.points[::2])
    user.press("Track")
    handle = user.handles()[0]
    user.drag(handle, handle + 3)
    assert user.session.track.closed
    assert project(handle[None] + 3, user.session.track.endo[0], True)[0] < 0.5
    assert user.viewer.dims.ndim == 2


def test_points_from_a_file_and_settings_from_the_form(user, apical, tmp_path):
    user.add_loop(apical.cine, "heart")
    pd.DataFrame(apical.points, columns=["y", "x"]).to_csv(
        tmp_path / "p.csv", index=False
    )
    user.press("Points that you have already")
    user.choose_file("Load points…", tmp_path / "p.csv")
    user.press("Find the outer wall too")
    form = user.dock.panels[TrackPanel].forms["spdaf"]
    form.preset.value = "paper"
    form.set_values({"normals": 20})
    user.press("Track")
    assert user.session.track.epi is None
    wanted = SpdafSettings.resolve("paper", normals=20).as_dict()
    assert wanted.items() <= user.session.track.settings.items()


def test_track_needs_no_clicks_unless_the_network_is_switched_off(user, apical):
    user.add_loop(apical.cine, "heart")
    user.press("Settings")
    network = user.panel("TrackPanel").weights.box.native
    QTest.keyClick(network, Qt.Key.Key_Down)
    user.press("Track")
    assert "nothing to start from" in user.message
    QTest.keyClick(network, Qt.Key.Key_Up)
    user.press("Track")
    np.testing.assert_allclose(user.session.track.endo, ew.track_auto(apical.cine).endo)


def test_tracings_become_contours(user, apical):
    user.add_loop(apical.cine, "heart")
    user.viewer.add_labels(**user.over_loop(apical.truth.to_labels()))
    user.press("Tracings made elsewhere")
    user.press("Take contours from these labels")
    assert dice(user.session.track, apical).min() > 0.97


def test_mistakes_get_a_sentence(user, apical, tmp_path):
    (tmp_path / "empty.dcm").touch()
    user.open_loop(tmp_path / "empty.dcm")
    assert "empty.dcm" in user.message
    user.add_loop(apical.cine, "heart")
    user.press("Long axis")
    user.click(apical.points[0])
    assert "apex" in user.dock.panels[InitialisePanel].advice.text()
    user.press("Track")
    assert "3" in user.message
    user.show_frame(4)
    user.click(apical.points[5])
    assert "frame 0 and on frame 4" in user.message
    user.press("Clear")
    assert not user.message
    user.click((3, 3), (3, 20), (20, 3))
    assert "outside the sector" in user.message
    assert user.session.track is None


def test_every_step_fits_a_small_screen_in_both_themes(tracked):
    tracked.viewer.window.resize(1366, 768)
    # The window remembers the width of any wider dock that it had.
    width, across = tracked.dock.sizeHint().width(), Qt.Orientation.Horizontal
    tracked.window.resizeDocks([tracked.dock.parentWidget()], [width], across)
    for theme, step in itertools.product(["dark", "light"], tracked.dock.steps.buttons):
        tracked.viewer.theme = theme
        tracked.go_to(step)
        assert (tracked.window.width(), tracked.window.height()) == (1366, 768)
        assert tracked.dock.width() < 400
        assert not tracked.cut_off(), step


def test_buttons_stay_put_as_messages_and_jobs_come_and_go(tracked):
    def places():
        pause(0.05)
        buttons = tracked.dock.findChildren(QPushButton)
        return {b: b.mapTo(tracked.window, QPoint()) for b in buttons if b.isVisible()}

    before, done = places(), threading.Event()
    tracked.session.jobs.run("Waiting", lambda _: done.wait(), lambda _: None)
    tracked.session.messages.refuse("A long sentence. " * 30)
    during = places()
    done.set()
    assert before.items() < during.items()


def test_no_setting_shows_under_its_raw_name(tracked):
    tracked.go_to("Measure")
    shown = {label.text() for label in tracked.dock.findChildren(QLabel)}
    assert {"RV insertion", "ED frames", "Long axis (mm)"} < shown


def test_a_tracing_is_made_blind_in_a_layer_of_the_loops_shape(tracked, apical):
    tracked.viewer.add_points([[40, 400, 400]], name="far away")
    tracked.go_to("Score")
    tracked.press("Hide our contours")
    tracked.press("New labels")
    layer = tracked.viewer.layers.selection.active
    assert layer.data.shape == apical.cine.frames.shape
    assert not tracked.viewer.layers["walls"].visible
    assert not tracked.results.headline.values[0].text()
    tracked.drag(apical.seed - 9, apical.seed + 9)
    assert layer.data[6, *apical.seed.round().astype(int)] == 1
    tracked.press("Hide our contours")
    assert tracked.viewer.layers["walls"].visible
    assert list(tracked.panel("MetricsPanel").scores.frame) == [6]


def test_the_demo_tracks_a_real_loop_with_no_clicks(user, monkeypatch):
    monkeypatch.setattr("napari.Viewer", lambda title: user.viewer)
    monkeypatch.setattr(type(user.viewer.window), "resize", lambda *_: None)
    show_demo(block=False)
    user.wait()
    track = user.session.track
    assert (track.view, track.image_shape) == ("a4c", (240, 320))
    assert 55 < ew.measure(track).means["ef_discs_pct"] < 75
    assert "no whole contraction" in user.message
