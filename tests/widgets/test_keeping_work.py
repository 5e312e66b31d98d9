"""Nothing is lost or stale, whatever the user does to layers, docks and jobs."""

import dataclasses
import threading

import numpy as np
import pytest
from qtpy.QtCore import Qt
from qtpy.QtGui import QCloseEvent, QOpenGLContext
from qtpy.QtWidgets import QApplication
from user import pause

import napari_echowall as ew
from napari_echowall import io
from napari_echowall.core import tracking
from napari_echowall.widgets.model.case import Case


@pytest.fixture
def corrected(tracked):
    handle = tracked.handles()[3]
    tracked.drag(handle, handle + 4)
    assert tracked.session.case.unsaved
    return tracked


@pytest.fixture
def held(monkeypatch):
    """Makes tracking wait, reporting progress, until the event is set."""
    go_on, track = threading.Event(), tracking.track

    def waiting(*arguments, progress, **keywords):
        while not go_on.wait(0.005):
            progress(0.5)
        return track(*arguments, **keywords)

    monkeypatch.setattr(tracking, "track", waiting)
    return go_on


def test_layers_can_be_renamed_reordered_and_deleted(corrected):
    layers, session = corrected.viewer.layers, corrected.session
    layers["heart"].name, layers["walls"].name = "case 7", "lines"
    layers.move(layers.index("lines"), 1)
    assert corrected.dock.header.loops.currentText() == "case 7"
    corrected.show_frame(9)
    assert set(layers["lines"].data[:, 0, 0]) == {9}

    track = session.track
    layers.remove("contours")
    session.tracks.undo()
    session.tracks.redo()
    assert "contours" not in layers
    layers.select_all()
    layers.remove_selected()
    assert not layers
    corrected.press("Restore layers")
    assert session.track is track
    assert {"case 7", "contours", "walls", "tracked labels"} == {a.name for a in layers}
    corrected.show_frame(6)
    np.testing.assert_allclose(corrected.handles()[0], track.endo[6, 0], atol=0.01)


def test_a_second_loop_has_its_own_clicks_labels_and_track(
    corrected, apical, short_axis
):
    truth = corrected.viewer.add_labels(**corrected.over_loop(apical.truth.to_labels()))
    corrected.go_to("Score")
    labels = corrected.panel("MetricsPanel").labels
    session, first = corrected.session, corrected.session.track
    walls = corrected.viewer.layers["walls"]
    corrected.viewer.add_image(
        **corrected.over_loop(short_axis.cine.frames), name="ring"
    )
    corrected.show_frame(0)
    assert (session.track, labels.layer()) == (None, None)
    assert not (walls.visible or truth.visible)
    corrected.press("Short axis")
    corrected.click(short_axis.seed)
    corrected.press("Track")
    assert session.track.closed

    corrected.dock.header.loops.activated.emit(0)
    assert session.track is first
    assert labels.layer() is truth
    assert walls.visible
    assert not corrected.viewer.layers["ring"].visible
    corrected.go_to("Correct")
    corrected.show_frame(8)
    corrected.press("Drag")
    corrected.drag(corrected.handles()[5], corrected.handles()[5] + 3)
    assert session.track.key_frames == (0, 6, 8)


def test_other_pixels_in_the_layer_do_not_get_the_old_contours(corrected, short_axis):
    track = corrected.session.track
    corrected.viewer.layers["heart"].data = short_axis.cine.frames[:9]
    assert (corrected.session.track, len(corrected.session.cine)) == (None, 9)
    corrected.dock.header.loops.activated.emit(0)
    corrected.press("Restore layers")
    assert corrected.session.track is track
    assert len(corrected.viewer.layers["heart (before)"].data) == len(track)


def test_corrections_are_not_discarded_without_asking(corrected, answers, tmp_path):
    session, track = corrected.session, corrected.session.track
    answers.extend([False] * 4)
    corrected.go_to("Track")
    corrected.press("Track again")
    corrected.dock.header.close_loop()
    corrected.go_to("Open")
    corrected.press("Trim to a range of frames")
    corrected.type(corrected.panel("LoopPanel").last, "9")
    corrected.press("Trim")
    corrected.close_dock()
    QApplication.sendEvent(corrected.window, closing := QCloseEvent())
    assert not closing.isAccepted()
    assert session.track is track
    assert [("not saved" in question) for question in answers.asked] == [True] * 4

    corrected.open_dock("Echowall")
    corrected.go_to("Track")
    answers.append(True)
    corrected.press("Track again")
    assert session.track.key_frames == (0,)
    corrected.press("Undo")
    assert session.track is track
    corrected.go_to("Export")
    corrected.choose_file("Save track…", tmp_path / "kept")
    corrected.dock.header.close_loop()
    assert (session.case, len(answers.asked)) == (None, 5)
    np.testing.assert_allclose(
        ew.load_track(tmp_path / "kept.echowall").endo, track.endo, atol=1e-3
    )


def test_cancel_leaves_everything_as_it_was(tracked, held):
    before = tracked.session.track
    tracked.go_to("Track")
    tracked.press("Track again", wait=False)
    pause(0.15)
    assert tracked.dock.status.progress.value() == 50
    tracked.press("Track again", wait=False)
    assert "under way" in tracked.message
    tracked.press("Cancel")  # This returns only once the worker has stopped.
    assert tracked.session.track is before
    assert tracked.session.jobs.current is None


def test_a_result_reaches_its_own_loop_with_the_dock_closed(
    user, apical, short_axis, held
):
    case = user.add_loop(apical.cine, "heart")
    user.viewer.add_points(**user.over_loop(apical.points, 0))
    user.press("Track", wait=False)
    user.close_dock()
    user.viewer.add_image(**user.over_loop(short_axis.cine.frames))
    held.set()
    user.wait()
    assert user.session.track is None
    assert not user.viewer.layers["walls"].visible
    user.viewer.layers.selection.active = user.session.layers.image(case)
    assert not user.session.track.closed
    assert user.viewer.layers["walls"].visible
    assert user.open_dock("Echowall").steps.value() == "Correct"


@pytest.mark.parametrize("track_first", [False, True])
def test_a_saved_track_opens_to_be_corrected(user, apical, tmp_path, track_first):
    track = ew.track_spdaf(apical.cine, apical.points)
    ew.save_track(track, tmp_path / "case.echowall")
    tmp_path = tmp_path.joinpath("far", "away")
    tmp_path.mkdir(parents=True)
    np.save(tmp_path / "loop.npy", apical.cine.frames)
    user.close_dock()
    if not track_first:
        user.viewer.open(tmp_path / "loop.npy")
    user.viewer.open(tmp_path.parents[1] / "case.echowall", plugin="napari-echowall")
    user.wait(0.1)
    user.dock = user.viewer.window.dock_widgets["Echowall (napari-echowall)"]
    if track_first:
        user.open_loop(tmp_path / "loop.npy")
    assert {a.name for a in user.viewer.layers} == {
        "loop",
        "contours",
        "walls",
        "tracked labels",
    }
    assert user.session.cine.spacing == pytest.approx(track.spacing)
    assert user.session.cine.frame_rate == pytest.approx(16)
    assert not user.session.case.unsaved
    user.show_frame(6)
    user.drag(user.handles()[3], user.handles()[3] + 4)
    assert user.session.track.key_frames == (0, 6)


def test_a_saved_track_finds_its_loop_and_saves_back(
    user, apical, short_axis, tmp_path
):
    io.save_cine(short_axis.cine, tmp_path / "case.tif")
    io.save_cine(apical.cine, tmp_path / "loops" / "IM7.tif")
    path = tmp_path / "case.echowall"
    ew.save_track(ew.track_spdaf(apical.cine, apical.points), path)
    user.open_loop(path)
    assert user.session.case.name == "IM7"
    user.show_frame(6)
    user.drag(user.handles()[3], user.handles()[3] + 4)
    user.key(Qt.Key.Key_S, Qt.KeyboardModifier.ControlModifier)
    assert ew.load_track(path).key_frames == (0, 6)
    assert not user.session.case.unsaved


@pytest.mark.parametrize("track_first", [False, True])
def test_another_loop_gets_a_track_only_at_the_users_word(
    user, apical, answers, tmp_path, track_first
):
    ew.save_track(ew.track_spdaf(apical.cine, apical.points), tmp_path / "a.echowall")
    exported = apical.cine.replace(frames=apical.cine.frames // 2)
    for is_track in (track_first, not track_first):
        if is_track:
            user.open_loop(tmp_path / "a.echowall")
        else:
            case = user.add_loop(exported, "again")
    assert case.track is None
    assert "pixels differ" in user.message
    answers.append(True)
    user.press("Re-attach…")
    assert list(user.session.cases) == [case]
    assert case.track.find_in(exported) == 0
    assert case.unsaved


def test_a_case_is_frozen_and_needs_no_layer_until_it_is_shown(user, apical):
    case = user.session.cases.add(Case("heart", apical.cine))
    user.session.tracks.put(apical.truth, case)
    assert not user.viewer.layers
    with pytest.raises(dataclasses.FrozenInstanceError):
        case.closed = True
    user.session.cases.activate(case)
    assert {"heart", "walls"} < {layer.name for layer in user.viewer.layers}


def test_loops_with_and_without_a_scale_keep_their_units_comparable(user, apical):
    layers, scaled = user.viewer.layers, user.add_loop(apical.cine, "scaled")
    user.viewer.add_points(ndim=3)
    assert layers.extent.units[-1] == "millimeter"
    unscaled = user.add_loop(ew.Cine(apical.cine.frames), "unscaled")
    assert layers.extent.units[-1] == "pixel"
    layers["scaled"].translate = (0, 1, 1)
    assert scaled.cine.spacing == pytest.approx(apical.cine.spacing)
    assert unscaled.cine.spacing is None
    user.session.cases.close(unscaled)
    assert layers.extent.units[-1] == "millimeter"


def test_a_layer_is_freed_in_the_canvas_own_opengl_context(user, apical, monkeypatch):
    user.add_loop(apical.cine, "heart")
    contexts = []
    # napari collects garbage just before it frees the layer's OpenGL objects.
    monkeypatch.setattr(
        "gc.collect", lambda: contexts.append(QOpenGLContext.currentContext())
    )
    user.canvas.doneCurrent()
    user.viewer.layers.remove("heart")
    assert contexts[0] == user.canvas.context()


def test_tracking_again_keeps_what_the_user_said_of_the_loop(tracked, answers):
    said = {"view": "a2c", "mirrored": True, "species": "human"}
    tracks = tracked.session.tracks
    tracks.edit(tracked.session.track.replace(analysis=said | {"es_frames": "7"}))
    answers.append(True)
    tracked.go_to("Track")
    tracked.press("Track again")
    assert tracked.session.track.analysis == said


def test_ctrl_s_writes_a_file_that_has_gone(tracked, tmp_path):
    tracked.go_to("Export")
    tracked.choose_file("Save track…", path := tmp_path / "heart.echowall")
    path.unlink()
    tracked.key(Qt.Key.Key_S, Qt.KeyboardModifier.ControlModifier)
    assert len(ew.load_track(path)) == len(tracked.session.track)


def test_a_track_with_no_loop_joins_a_study_without_one(user, apical, tmp_path):
    ew.save_track(apical.truth, tmp_path / "alone.echowall")
    user.open_loop(tmp_path / "alone.echowall")
    user.go_to("Export")
    user.press("Study table")
    user.choose_file("Add to a study table…", tmp_path / "study.csv")
    assert (tmp_path / "study.csv").read_text("utf-8-sig").split() == [
        "track",
        "alone.echowall",
    ]
