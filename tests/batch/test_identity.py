"""A correction stays with its own loop, whatever becomes of names and tables."""

import shutil

import numpy as np
import pytest
import SimpleITK as sitk
import tifffile

import napari_echowall as ew
from napari_echowall import io
from napari_echowall.batch import run_study
from napari_echowall.batch.records import Records
from napari_echowall.batch.worklist import Worklist

pytestmark = pytest.mark.usefixtures("quick")
HEADER = "file,points"


def corrected(study):
    return study.results["corrected"].tolist()


def test_two_tables_that_name_one_file_do_not_share_its_correction(folder):
    for name, loop in (("one", "a"), ("two", "b")):
        (folder.path / name).mkdir()
        shutil.copy(folder.path / f"{loop}.tif", folder.path / name / "IM0001")
        (folder.path / name / "t.csv").write_text(f"{HEADER}\nIM0001,../{loop}.csv")

    def run(name):
        return run_study(folder.path / name / "t.csv", folder.out, workers=1)

    run("one")
    folder.correct("IM0001")
    mine = run("one").results["fac_pct"][0]
    other = run("two")
    assert corrected(other) == [False]
    assert other.results["fac_pct"][0] == pytest.approx(30, abs=6) != mine
    assert run("one").results["fac_pct"][0] == mine


def test_a_replaced_loop_gets_the_correction_only_at_the_users_word(folder, hearts):
    folder.run(HEADER, "a.tif,a.csv")
    folder.correct("a")
    darker = hearts[0].cine.replace(frames=hearts[0].cine.frames // 2)
    io.save_cine(darker, folder.path / "a.tif", overwrite=True)
    study = folder.run()
    assert corrected(study) == [False]
    assert "reattach" in study.results["remarks"][0]
    assert corrected(folder.run(f"{HEADER},reattach", "a.tif,a.csv,yes")) == [True]
    assert corrected(folder.run(HEADER, "a.tif,a.csv")) == [True]


def test_a_rows_own_track_of_another_loop_is_refused(folder, hearts):
    ew.save_track(ew.track_spdaf(hearts[0].cine, hearts[0].points), folder.path / "t")
    results = folder.run("file,track,reattach", "b.tif,t,", "b.tif,t,yes").results
    assert results["status"][0] == "failed" != results["status"][1]
    assert "another loop" in results["problem"][0]


@pytest.mark.parametrize("retagged", [False, True])
def test_pseudonymising_keeps_corrections_and_leaves_no_name(folder, hearts, retagged):
    path = folder.path
    for name, loop in (("Smith", "a"), ("Jones", "b")):
        (path / f"{loop}.tif").rename(path / f"{name}.tif")
    (path / "Brown.tif").write_text("no loop")
    lines = [
        f"{name}.tif,{loop}.csv,{name}"
        for name, loop in (("Smith", "a"), ("Jones", "b"), ("Brown", "a"))
    ]
    folder.run("file,points,subject", *lines)
    saved = folder.correct("Smith")
    shutil.copy(path / "Jones.tif", path / "x.tif")
    (path / "theirs.csv").write_text("file,points,reader\nx.tif,b.csv,Ann")
    run_study(path / "theirs.csv", folder.out, workers=1)
    theirs = folder.correct("x")

    (path / "moved").mkdir()
    for number, name in enumerate(["Smith", "Jones", "Brown"]):
        new = (path / f"{name}.tif").rename(path / f"moved/p{number}.tif")
        if retagged and name != "Brown":
            tifffile.imwrite(new, hearts[number].cine.frames)
    folder.table = path / "anonymous.csv"
    lines = [f"moved/p{n}.tif,{loop}.csv,p{n}" for n, loop in enumerate("aba")]
    study = folder.run("file,points,subject", *lines)
    assert corrected(study)[:2] == [True, False]
    assert (folder.out / "tracks/p0.echowall").read_bytes() == saved
    assert (folder.out / "tracks/x.echowall").read_bytes() == theirs
    for name in ("Smith", "Jones", "Brown"):
        assert not folder.mentions(name)


def test_a_kill_in_mid_renaming_loses_no_track(folder, monkeypatch):
    folder.run(HEADER, "a.tif,a.csv")
    saved = folder.correct("a")
    (folder.path / "a.tif").rename(folder.path / "c.tif")
    with monkeypatch.context() as patch:
        patch.setattr(Records, "_finish_renaming", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            folder.run(HEADER, "c.tif,a.csv")
    assert corrected(folder.run()) == [True]
    assert [path.read_bytes() for path in folder.out.glob("tracks/*")] == [saved]


def test_another_reader_or_chamber_is_another_case(folder):
    header = f"{HEADER},reader,chamber"
    folder.run(header, "a.tif,a.csv,Ann,")
    folder.correct("a")
    others = folder.run(header, "a.tif,a.csv,Bob,", "a.tif,a.csv,Ann,la")
    assert not any(others.results["corrected"].dropna())
    assert corrected(folder.run(header, "a.tif,a.csv,ann,LV")) == [True]


def test_rows_that_tie_keep_their_own_tracks(folder):
    folder.run(f"{HEADER},gate", "a.tif,a.csv,2", "a.tif,a.csv,3")
    folder.correct("a-2")
    (folder.path / "a.tif").rename(folder.path / "c.tif")
    study = folder.run(f"{HEADER},gate", *(f"c.tif,a.csv,{n}" for n in (4, 3, 2)))
    assert corrected(study) == [False, True, False]


@pytest.mark.parametrize(
    ("column", "wrong", "result"),
    [
        ("spacing", "0.4", "ed_cavity_area_mm2"),
        ("spacing", "0.4x0.5", "ed_cavity_area_mm2"),
        ("frame_rate", "20", "longitudinal_strain_rate_per_s"),
        ("leave_out_beats", "1", "fac_pct"),
    ],
)
def test_clearing_a_cell_after_a_correction_undoes_it(
    folder, hearts, column, wrong, result
):
    folder.run(f"{HEADER},{column}", f"a.tif,a.csv,{wrong}")
    folder.correct("a")
    track, cine = ew.load_track(folder.out / "tracks/a.echowall"), hearts[0].cine
    right = ew.measure(
        track.replace(spacing=cine.spacing, times=cine.times, analysis={})
    )
    assert folder.run().results.get(result, [0])[0] != pytest.approx(
        right.means[result]
    )
    cleared = folder.run(f"{HEADER},{column}", "a.tif,a.csv,").results
    assert cleared[result][0] == pytest.approx(right.means[result], rel=1e-4)


def test_replaced_pixels_behind_a_header_are_noticed(folder, hearts):
    sitk.WriteImage(
        sitk.GetImageFromArray(hearts[0].cine.frames), folder.path / "h.mhd"
    )
    header = (folder.path / "h.mhd").read_text().replace("h.raw", "pixels.raw")
    (folder.path / "h.mhd").write_text(header)
    raw = (folder.path / "h.raw").rename(folder.path / "pixels.raw")
    before = folder.run(HEADER, "h.mhd,a.csv").results["fac_pct"][0]
    raw.write_bytes(np.ascontiguousarray(hearts[1].cine.frames).tobytes())
    assert folder.run().results["fac_pct"][0] < before - 4


def test_any_state_file_may_be_emptied(folder):
    folder.run(f"{HEADER},reader", "a.tif,a.csv,Ann", "a.tif,a.csv,Bob")
    folder.correct("a-2")
    expected = folder.run().results
    for path in [p for p in (folder.out / ".echowall").rglob("*") if p.is_file()]:
        path.write_bytes(b"")
        assert folder.run().results.equals(expected), path.name


def test_a_table_sorted_elsewhere_is_not_written_to(folder):
    lines = ["file,reader", "b.tif,Ann", "a.tif,Ann", "a.tif,Bob"]
    folder.write(*lines)
    work = Worklist(folder.table, folder.out)
    folder.write(*lines[:2], *lines[:1:-1])
    with pytest.raises(ew.EchowallError, match="changed elsewhere"):
        work.set_cells(work.entries[:1], subject="p1")
    with pytest.raises(ew.EchowallError, match="changed elsewhere"):
        work.add_reader("Cy")
