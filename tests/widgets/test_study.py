"""The Study dock, by mouse and keyboard."""

import gc
import subprocess
import sys
import threading
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from qtpy.QtCore import Qt
from qtpy.QtTest import QTest
from user import pause

import napari_echowall as ew
from napari_echowall import io
from napari_echowall.batch import run_study
from napari_echowall.batch.worklist import Worklist
from napari_echowall.core.simulate import apical_loop, short_axis_loop
from napari_echowall.recipe import Recipe
from napari_echowall.widgets.study import track_all
from napari_echowall.widgets.study.reviewing import Reviewing

Key = Qt.Key
OWN_LAYERS = {"walls", "contours", "tracked labels"}


@pytest.fixture
def reader(user, monkeypatch):
    """The user at the Study dock. Reports only name their case, to save time."""

    def write_report(path, *data, details, **options):
        path.parent.mkdir(exist_ok=True)
        path.write_text(str(details))

    picture = mock.Mock(savefig=lambda path, **_: path.write_text("picture"))
    monkeypatch.setattr(ew, "write_report", write_report)
    monkeypatch.setattr(
        "napari_echowall.report.overlay.overlay_figure", lambda *_: picture
    )
    user.close_dock()
    user.open_dock("Study")
    user.study = user.session.service(Reviewing)
    yield user
    user.study.close()
    user.study.set_blind(False)


@pytest.fixture
def table(tmp_path, apical):
    """Loops a and b, of other lengths and with and without a scale, with points."""
    io.save_cine(apical.cine, tmp_path / "a.tif")
    np.save(tmp_path / "b.npy", np.roll(apical.cine.frames, 3, axis=0)[:14])
    np.savetxt(
        tmp_path / "a.csv", apical.points, "%.2f", ",", header="row,col", comments=""
    )
    rows = "p1,a.tif,a.csv,,0.5\np2,b.npy,a.csv,3,"
    (tmp_path / "study.csv").write_text(f"subject,file,points,frame,spacing\n{rows}")
    return tmp_path / "study.csv"


def open_tracked(reader, table, name="a"):
    reader.choose_file("Open table…", table)
    reader.press("Track all")
    go_to(reader, name)


def go_to(reader, name):
    loops, listed = reader.dock.loops, [entry.name for entry in reader.study.listed]
    cell = loops.visualRect(loops.model().index(listed.index(name), 0))
    reader.tap(loops.viewport(), cell.center())
    reader.wait()
    assert reader.session.case.name == name


def correct(reader):
    reader.key(Key.Key_S)
    reader.wait(0.3)
    handle = reader.handles()[3]
    reader.drag(handle, handle + np.array([0, 6]))
    return reader.session.track


def results(reader):
    reader.study.upkeep.update_now()
    reader.wait()
    return pd.read_csv(reader.study.work.places.results / "results.csv")


def test_thirteen_loops_reach_an_accepted_table_in_forty_actions(reader, tmp_path):
    kinds = [apical_loop, short_axis_loop]
    hearts = [kind(shape=(150, 180), frame_rate=12, seed=3) for kind in kinds]
    for number in range(13):
        cine = hearts[number % 2].cine
        frames = np.roll(cine.frames, number // 2, axis=2)
        io.save_cine(cine.replace(frames=frames), tmp_path / f"IM{number}.tif")
    (tmp_path / "notes.txt").write_text("no loop")
    with (
        mock.patch.object(QTest, "mouseClick", wraps=QTest.mouseClick) as clicks,
        mock.patch.object(QTest, "keyClick", wraps=QTest.keyClick) as keys,
    ):
        assert reader.choose_file("Open folder…", tmp_path) == 1
        reader.press("Track all")
        trust = [entry.result.facts["confidence"] for entry in reader.study.listed]
        assert trust == sorted(trust)
        for entry in reader.study.listed:
            session, (beat, *_) = reader.session, entry.result.beats
            assert {a.name for a in reader.viewer.layers} == {entry.name, *OWN_LAYERS}
            assert session.canvas.frame == beat["ed_frame"]
            reader.key(Key.Key_S)
            assert session.canvas.frame == beat["es_frame"]
            reader.key(Key.Key_A)
    menus = 3  # Plugins > Echowall > Study
    assert menus + clicks.call_count + keys.call_count <= 40
    table = pd.read_csv(tmp_path / "echowall-results/results.csv")
    assert table["review"].tolist() == ["accepted"] * 13
    assert table["fac_pct"].between(20, 60).all()
    assert "Skipped" in reader.dock.loops.model().index(13, 1).data()
    assert run_study(tmp_path, workers=1).skipped == 13


def test_corrections_and_verdicts_are_on_disk_at_once(reader, table):
    open_tracked(reader, table)
    track = correct(reader)
    saved = ew.load_track(table.with_name("study-results") / "tracks/a.echowall")
    np.testing.assert_array_equal(saved.endo, track.endo)
    reader.key(Key.Key_A)
    assert reader.session.case.name == "b"
    assert reader.viewer.dims.nsteps[0] == 14
    assert reader.session.canvas.frame == 3
    assert reader.results.headline.names[0].text().startswith("EF")
    reader.key(Key.Key_R)
    reader.key(Key.Key_2)
    reviews = [str(entry.review) for entry in Worklist(table).entries]
    assert reviews == ["accepted", "rejected: Foreshortened"]

    reader.key(Key.Key_P)
    assert reader.viewer.dims.nsteps[0] == 16
    reader.press("Scale")
    reader.type(reader.panel("LoopPanel").width_field, "0.6")
    row = results(reader).iloc[0]
    assert (row["review"], row["corrected"]) == ("unreviewed", True)
    assert row["edv_discs_ml"] == pytest.approx(
        ew.measure(track).means["edv_discs_ml"] * 1.2**3
    )


def test_a_refused_loop_waits_for_clicks(reader, table, apical):
    table.write_text("file,weights\na.tif,none\nabsent.tif,")
    open_tracked(reader, table)
    assert reader.dock.loops.model().index(0, 4).data() == "needs clicks"
    reader.key(Key.Key_A)
    assert "no contours yet" in reader.message
    reader.press("Long axis")
    reader.click(*apical.landmarks())
    reader.press("Track")
    reader.key(Key.Key_A)
    reader.key(Key.Key_N)
    assert reader.session.case is None and "absent.tif" in reader.message
    assert results(reader)["review"].tolist() == ["accepted", "unreviewed"]


def test_track_all_is_cancelled_and_goes_on_later(reader, table, monkeypatch):
    go_on, track = threading.Event(), Recipe.track

    def waiting(recipe, cine, workers, progress, like):
        while like.stem == "b" and not go_on.wait(0.005):
            progress(0.5)
        return track(recipe, cine, workers, progress, like)

    monkeypatch.setattr(Recipe, "track", waiting)
    reader.choose_file("Open table…", table)
    reader.press("Track all", wait=False)
    while reader.dock.header.progress.value() != 75:
        pause(0.05)
    reader.press("Cancel")
    assert results(reader)["status"].tolist() == ["ok", "waiting"]
    go_on.set()
    assert run_study(table, workers=1).skipped == 1


def test_a_second_reader_traces_blind_and_is_compared(reader, table, apical, answers):
    open_tracked(reader, table)
    reader.type(reader.dock.header.reader.lineEdit(), "Ann")
    go_to(reader, "a")
    anns = correct(reader)
    answers.append(True)
    reader.type(reader.dock.header.reader.lineEdit(), "Bob")
    results(reader)
    reader.key(Key.Key_H)
    go_to(reader, "a-2")
    reader.press("Long axis")
    reader.click(*apical.landmarks())
    reader.press("Track")
    reader.press("Readers")
    table = reader.results.table.table.set_index("Quantity")
    ef = [ew.measure(t).means["ef_discs_pct"] for t in (reader.session.track, anns)]
    assert table.loc["EF, discs (%)"].astype(float).tolist() == pytest.approx(
        ef, abs=0.06
    )
    assert len(reader.viewer.layers["other readers"].data)
    assert results(reader)["reader"].tolist() == ["Ann", "Ann", "Bob", "Bob"]
    sides = pd.read_csv(reader.study.work.places.results / "readers.csv")
    assert sides["ef_discs_pct_1"].tolist() == pytest.approx(ef[1:])

    reader.study.read_as("Ann")
    reader.wait()
    go_to(reader, "b")
    assert not reader.viewer.layers["walls"].visible
    reader.key(Key.Key_A)
    assert "Show the contours" in reader.message


def test_a_subject_is_typed_into_the_list(reader, table):
    open_tracked(reader, table)
    model = reader.dock.loops.model()
    model.setData(model.index(reader.dock.loops.currentIndex().row(), 1), "=p9")
    assert results(reader)["subject"].tolist() == ["'=p9", "p2"]
    assert "=p9" in reader.study.entry.files.report.read_text()


def test_a_track_from_the_results_finds_its_loop(reader, table):
    (far := table.parent / "far" / "away").mkdir(parents=True)
    run_study(table, far / "results", workers=1)
    reader.open_dock("Echowall")
    reader.open_loop(far / "results/tracks/b.echowall")
    assert reader.session.case.path.name == "b.npy"


def test_only_two_loops_are_ever_in_memory(reader, table):
    def alive():
        gc.collect()
        return sum(type(each) in (ew.Cine, ew.Track) for each in gc.get_objects())

    open_tracked(reader, table)
    counts = []
    for _ in range(3):
        reader.key(Key.Key_N)
        reader.key(Key.Key_N)
        counts.append(alive())
    assert counts[1:] == counts[:-1]


def test_a_long_study_opens_without_reading_its_loops(reader, table, monkeypatch):
    for number in range(2000):
        (table.parent / f"{number}.tif").hardlink_to(table.with_name("a.tif"))
    table.write_text("\n".join(["file", *(f"{n}.tif" for n in range(2000))]))
    monkeypatch.setattr("napari_echowall.widgets.study.upkeep._REST_MS", 10**6)
    with mock.patch.object(ew, "read_cine", wraps=ew.read_cine) as read:
        reader.choose_file("Open table…", table)
    assert (reader.dock.loops.model().rowCount(), read.call_count) == (2000, 2)
    assert reader.session.case.name == "0"


def test_the_study_dock_fits_a_small_screen(reader, table):
    reader.viewer.window.resize(1366, 768)
    open_tracked(reader, table)
    for step in ("Clicks", "Correct"):
        reader.press(step)
        assert not reader.cut_off(), step
    assert (reader.window.width(), reader.window.height()) == (1366, 768)


def test_a_killed_viewer_loses_nothing(table):
    script = f"""
import os, sys
sys.path.insert(0, {str(Path(__file__).parent)!r})
import napari
from qtpy.QtCore import Qt
from user import User
user = User(napari.Viewer(), "Study", size=(1200, 720))
user.choose_file("Open table…", {str(table)!r})
user.key(Qt.Key.Key_A)
user.key(Qt.Key.Key_S)
user.wait(0.3)
user.drag(user.handles()[3], user.handles()[3] + 5)
print(user.session.case.name, user.session.canvas.frame, flush=True)
os.kill(os.getpid(), 9)
"""
    run_study(table, workers=1)
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert run.returncode and run.stdout, run.stderr
    name, frame = run.stdout.split()[-2:]
    after = run_study(table, workers=1).results.set_index("case")
    assert after["review"].drop(name).tolist() == ["accepted"]
    track = ew.load_track(table.with_name("study-results") / f"tracks/{name}.echowall")
    assert after["corrected"][name] and int(frame) in track.key_frames


def test_tracking_from_clicks_keeps_the_rows_own_cells(reader, table, apical):
    header = "file,species,height_cm,weight_kg,drift_correction,leave_out_frames"
    table.write_text(text := f"{header}\na.tif,human,170,65,yes,15")
    reader.choose_file("Open table…", table)
    reader.press("Long axis")
    reader.click(*apical.landmarks())
    reader.press("Track")
    assert reader.session.track.analysis["weight_kg"] == 65
    assert table.read_text() == text


def test_track_all_takes_no_work_away_when_it_ends(reader, table, apical):
    reader.choose_file("Open table…", table)
    other = reader.add_loop(apical.cine, "elsewhere")
    reader.session.tracks.edit(apical.truth)
    reader.press("Track all")
    assert reader.session.case is other and other.unsaved


def test_another_chamber_does_not_replace_a_rows_track(reader, table):
    open_tracked(reader, table)
    reader.open_dock("Echowall")
    reader.go_to("Track")
    reader.press("Left atrium")
    assert reader.session.case.chamber == "lv"
    assert "a row for each chamber" in reader.message


def test_track_all_gives_many_rows_to_workers(reader, table, monkeypatch):
    monkeypatch.setattr("napari_echowall.batch.scheduling.CPU_COUNT", 2)
    monkeypatch.setattr(track_all, "_FEWEST_FOR_PROCESSES", 2)
    monkeypatch.setattr(Recipe, "track", None)  # Only in this process.
    open_tracked(reader, table)
    assert reader.session.track is not None
    assert results(reader)["tracked_by"].tolist() == ["spdaf", "spdaf"]


def test_a_correction_is_kept_though_the_table_cannot_follow(reader, table):
    open_tracked(reader, table)
    table.write_text(table.read_text().replace("p2", "p3"))
    reader.press("Scale")
    reader.type(reader.panel("LoopPanel").width_field, "0.6")
    reader.press("Correct")
    track = correct(reader)
    assert "changed elsewhere" in reader.message and reader.session.case.unsaved
    saved = ew.load_track(reader.study.entry.files.track)
    np.testing.assert_array_equal(saved.endo, track.endo)
