"""Corrections by mouse and keyboard."""

import numpy as np
from qtpy.QtCore import QPoint, Qt
from user import pause

import napari_echowall as ew
from napari_echowall.core.contours.geometry import centroid, project
from napari_echowall.widgets.panels.metrics import MetricsPanel

CONTROL = Qt.KeyboardModifier.ControlModifier
YELLOW, RED = (255, 200, 0), (255, 59, 107)


def distance(point, track, frame=6):
    return project(np.array([point]), track.endo[frame], track.closed)[0][0]


def test_a_dragged_handle_corrects_the_loop_and_all_follows(tracked, apical):
    session, before = tracked.session, tracked.session.track
    tracked.viewer.add_labels(**tracked.over_loop(apical.truth.to_labels()))
    tracked.press("Drag")
    tracked.go_to("Score")
    panel = tracked.dock.panels[MetricsPanel]
    dice = panel.scores.set_index(["frame", "wall"]).dice
    start = tracked.handles()[3]
    end = start + np.array([0, 7])

    tracked.drag(start, end, release=False)
    drawn = tracked.viewer.layers["walls"].data[:, 0, 1:]
    assert np.linalg.norm(drawn - end, axis=1).min() < 0.5
    assert session.track is before
    tracked.release(end)
    tracked.wait()

    after = session.track
    assert after.key_frames == (0, 6)
    assert distance(end, after) < 0.5
    assert np.abs(after.endo[7] - before.endo[7]).max() > 3
    np.testing.assert_array_equal(after.endo[0], before.endo[0])
    labels = tracked.viewer.layers["tracked labels"].data
    np.testing.assert_array_equal(labels[7], after.to_labels(7))
    assert panel.scores.set_index(["frame", "wall"]).dice[7, "endo"] < dice[7, "endo"]

    tracked.key(Qt.Key.Key_Z, CONTROL)
    assert session.track is before
    np.testing.assert_allclose(tracked.handles()[3], start, atol=0.01)
    tracked.key(Qt.Key.Key_Z, CONTROL | Qt.KeyboardModifier.ShiftModifier)
    assert session.track is after
    tracked.go_to("Correct")
    tracked.press("Remove key frame")
    np.testing.assert_allclose(session.track.endo, before.endo, atol=0.01)


def test_moving_a_contour_and_adding_and_removing_handles(tracked):
    session, before = tracked.session, tracked.session.track
    tracked.press("Move")
    grip = tracked.handles()[3:5].mean(axis=0)
    tracked.drag(grip, grip + np.array([3, 0]))
    moved = session.track.endo[6] - before.endo[6]
    np.testing.assert_allclose(moved, np.tile([3, 0], (64, 1)), atol=0.5)

    tracked.press("Add")
    spot = tracked.handles()[8:10].mean(axis=0) - (0, 4)
    tracked.click(spot)
    assert len(tracked.handles()) == 14
    assert distance(spot, session.track) < 0.5
    tracked.press("Remove")
    tracked.click(spot)
    assert len(tracked.handles()) == 13
    assert distance(spot, session.track) > 2
    tracked.press("Undo")
    assert len(tracked.handles()) == 14


def test_a_deleted_contour_returns_and_a_drawn_one_is_taken(tracked, apical):
    layer, before = tracked.viewer.layers["contours"], tracked.session.track
    layer.remove_selected()
    assert "cannot be without" in tracked.message
    assert tracked.session.track is before
    assert len(layer.data) == 2 * len(before)

    drawn = apical.truth.endo[6, ::9] * 0.97 + 0.03 * centroid(apical.truth.endo[6])
    layer.add_paths(np.insert(drawn, 0, 6, axis=1))
    assert max(distance(point, tracked.session.track) for point in drawn) < 0.5
    assert len(layer.data) == 2 * len(before)


def test_a_repainted_frame_is_adopted(tracked):
    session = tracked.session
    tracked.press("Paint")
    wall = session.track.endo[6]
    tracked.drag(wall[42], wall[52])
    painted = np.array(tracked.viewer.layers["tracked labels"].data[6]) == 1
    tracked_cavity = session.track.to_labels(6) == 1
    assert session.case.unsaved
    tracked.press("Adopt painting")
    adopted = session.track.to_labels(6) == 1
    assert session.track.key_frames == (0, 6)
    assert (adopted ^ painted).sum() < (tracked_cavity ^ painted).sum() / 5


def test_weak_stretches_show_and_one_key_finds_them(tracked):
    confidence = np.full(tracked.session.track.confidence.shape, 0.9)
    confidence[11, :30], confidence[3, :10] = 0.1, 0.1
    tracked.session.tracks.put(tracked.session.track.replace(confidence=confidence))

    def count(colour):
        picture = tracked.viewer.screenshot(flash=False)[..., :3].astype(int)
        return (np.abs(picture - colour).max(axis=-1) < 8).sum()

    assert count(RED) == 0 < count(YELLOW)
    tracked.key(Qt.Key.Key_U)
    assert tracked.session.canvas.frame == 11
    assert count(RED) > count(YELLOW) / 2 > 0
    tracked.key(Qt.Key.Key_U)
    assert tracked.session.canvas.frame == 3

    strip = tracked.results.timeline
    step = strip.width() / len(confidence)
    picture, low = strip.grab().toImage(), strip.height() - 1
    bars = [picture.pixelColor(int((n + 0.2) * step), low) for n in range(16)]
    assert [n for n, bar in enumerate(bars) if bar.red() > 200] == [3, 11]
    tracked.tap(strip, QPoint(int(8.5 * step), low))
    assert tracked.session.canvas.frame == 8


def test_play_follows_the_loops_own_clock(tracked, monkeypatch):
    now = [0.0]
    clock = type("Clock", (), {"perf_counter": lambda: now[0]})
    monkeypatch.setattr("napari_echowall.widgets.parts.playback.time", clock)
    tracked.press("Play")
    for now[0], frame in (0.26, 10), (0.76, 2):  # At 16 a second, from frame 6.
        pause(0.05)
        assert tracked.session.canvas.frame == frame
    tracked.press("Stop")


def test_a_long_loop_has_handles_on_any_frame_and_labels_on_demand(user, apical):
    order = np.arange(3000) % len(apical.cine)
    user.viewer.add_image(np.broadcast_to(apical.cine.frames[0], (3000, 150, 180)))
    walls = {name: wall[order] for name, wall in apical.truth.walls.items()}
    sure = np.ones((3000, 64))
    track = ew.Track.of(user.session.cine, **walls, closed=False, confidence=sure)
    user.session.tracks.put(track)
    user.session.tracks.arrived.emit()
    user.session.canvas.zoom_to_ventricle()
    user.show_frame(2900)
    handle = user.handles()[6]
    user.drag(handle, handle + 3)
    assert user.session.track.key_frames == (2900,)
    assert not isinstance(user.viewer.layers["tracked labels"].data, np.ndarray)
