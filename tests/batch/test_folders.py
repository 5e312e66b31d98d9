"""A folder of loops as a study."""

from unittest import mock

import numpy as np
import pydicom
import pytest
from PIL import Image

from napari_echowall import io
from napari_echowall.batch import run_study, table
from napari_echowall.batch.worklist import Worklist
from napari_echowall.core.simulate import sample


def write_dicom(path, frames, study):
    data = pydicom.Dataset()
    data.SOPClassUID = pydicom.uid.UltrasoundMultiFrameImageStorage
    data.PatientName, data.StudyInstanceUID, data.FrameTime = "Smith", study, 40
    data.set_pixel_data(frames, "MONOCHROME2", 8)
    path.parent.mkdir(parents=True, exist_ok=True)
    data.save_as(path, enforce_file_format=True)


@pytest.fixture
def disc(tmp_path, hearts):
    root, frames = tmp_path / "disc", hearts[0].cine.frames
    for number, study in enumerate(["1.2.777.1", "1.2.777.2", "1.2.777.1"]):
        write_dicom(root / f"DICOM/S{number}/IM1", frames // (number + 1), study)
    write_dicom(root / "DICOM/S0/IM2", frames[0], "1.2.777.1")
    (root / "frames").mkdir()
    for number, frame in enumerate(frames):
        Image.fromarray(frame).save(root / f"frames/{number}.png")
    io.save_labels(hearts[0].truth, root / "labels.tif")
    (root / "README.txt").write_text("A viewer is on this disc.")
    return root


def listed(work):
    return {e.row.typed["file"][3:]: e.row.typed["subject"] for e in work.entries}


def test_a_disc_is_listed_by_study_with_no_tag_copied(disc):
    work = Worklist(disc)
    work.identify()
    assert listed(work) == {
        "DICOM/S0/IM1": "study 1",
        "DICOM/S1/IM1": "study 2",
        "DICOM/S2/IM1": "study 1",
        "frames": "",
    }
    assert set(work.skipped) == {"README.txt", "labels.tif", "DICOM/S0/IM2"}
    assert "single picture" in work.skipped["DICOM/S0/IM2"]
    kept = b"".join(
        p.read_bytes() for p in work.places.results.rglob("*.*") if p.is_file()
    )
    assert b"Smith" not in kept and b"1.2.777" not in kept


def test_new_and_renamed_loops_join_the_table(disc, hearts):
    work = Worklist(disc)
    work.identify()
    work.set_cells(work.entries[1:2], subject="p7")
    (disc / "DICOM/S1/IM1").rename(disc / "DICOM/S1/moved")
    write_dicom(disc / "late", hearts[1].cine.frames, "1.2.777.2")
    again = listed(Worklist(disc))
    assert (len(again), again["DICOM/S1/moved"], again["late"]) == (5, "p7", "p7")


def test_a_read_only_disc_keeps_its_results_at_home(disc, tmp_path, monkeypatch):
    monkeypatch.setattr("os.access", lambda path, mode: path != disc)
    monkeypatch.setattr("pathlib.Path.home", lambda: tmp_path / "home")
    results = Worklist(disc).places.results
    assert results.is_relative_to(tmp_path / "home")
    assert Worklist(disc).places.results == results
    (disc / "README.txt").write_text("Another disc in the same drive.")
    assert Worklist(disc).places.results != results


def test_a_folder_is_tracked_with_no_clicks(tmp_path, quick):
    io.save_cine(sample("apical").cine, tmp_path / "heart.tif")
    noise = np.random.default_rng(0).integers(20, 255, (9, 99, 99), np.uint8)
    np.save(tmp_path / "noise.npy", noise)
    study = run_study(tmp_path, workers=1)
    assert study.results["ef_discs_pct"][0] == pytest.approx(57, abs=8)
    _, refused = Worklist(study.folder).entries
    assert refused.outcome.needs_clicks


def test_a_folder_that_is_anonymised_and_renamed_keeps_its_work(
    tmp_path, quick, hearts, monkeypatch
):
    root, frames = tmp_path / "disc", hearts[0].cine.frames
    write_dicom(root / "Smith/IM1", frames, "1.2.777.1")
    truth = hearts[0].truth.attached(io.read_cine(root / "Smith/IM1"))
    monkeypatch.setattr("napari_echowall.recipe.Recipe.track", lambda *_: truth)
    out = run_study(root, workers=1).folder
    io.save_track(truth.replace(key_frames=(5,)), out / "tracks/IM1.echowall", True)
    (root / "Smith/IM1").unlink()
    write_dicom(root / "p1/0001", frames, "1.2.888.1")
    results = run_study(root, workers=1).results
    assert results[["file", "corrected"]].to_numpy().tolist() == [["../p1/0001", True]]
    assert not any(b"Smith" in p.read_bytes() for p in out.rglob("*") if p.is_file())


def test_renaming_a_folder_of_many_loops_writes_the_table_twice_at_most(
    tmp_path, monkeypatch
):
    (tmp_path / "old").mkdir()
    for number in range(12):
        np.save(tmp_path / f"old/{number}.npy", np.full((2, 8, 8), 99 + number))
    Worklist(tmp_path).identify()
    (tmp_path / "old").rename(tmp_path / "new")
    write = mock.Mock(wraps=table.write_csv)
    monkeypatch.setattr(table, "write_csv", write)
    files = {entry.row.cells["file"] for entry in Worklist(tmp_path).entries}
    assert files == {f"../new/{number}.npy" for number in range(12)}
    assert write.call_count <= 2
