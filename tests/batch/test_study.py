import gc
import shutil

import numpy as np
import pytest

import napari_echowall as ew
from napari_echowall import io
from napari_echowall.batch import agreement
from napari_echowall.batch.review import ACCEPTED, REJECTED, write_review
from napari_echowall.batch.worklist import Worklist
from napari_echowall.recipe import Recipe


def test_a_study_with_labels_a_pair_and_a_bad_file(folder, hearts):
    (folder.path / "cut.tif").write_bytes((folder.path / "a.tif").read_bytes()[:5000])
    study = folder.run(
        "Subject,visit,status,file,points,labels,view",
        "007,1,=1+1,a.tif,a.csv,a_labels.tif,4CH",
        "008,1,,cut.tif,a.csv,,",
        "007,1,<script>,b.tif,b.csv,b_labels.tif,a2c",
    )
    assert study.failed == 1
    assert (folder.out / "results.csv").read_text().count("\n007,1,'=1+1,") == 1
    results = folder.read()
    assert results["echowall_status"].tolist() == ["ok", "failed", "ok"]
    assert "cut off" in results["problem"][1]
    assert results["fac_pct"][[0, 2]].tolist() == pytest.approx([40, 30], abs=5)
    assert results["endo_dice"].min() > 0.9
    assert folder.read("beats.csv")["case"].tolist() == ["a", "b"]

    true = ew.measure_biplane(*(heart.truth for heart in hearts)).beats[
        "ef_biplane_pct"
    ]
    (pair,) = folder.read("biplane.csv").itertuples()
    assert pair.ef_biplane_pct == pytest.approx(true[0], abs=5)
    assert pair.labels_ef_biplane_pct == pytest.approx(true[0], abs=2)
    assert results["ef_biplane_pct"][[0, 2]].tolist() == [pair.ef_biplane_pct] * 2
    bias = folder.read("agreement.csv").set_index("quantity")["bias"]["fac_pct"]
    assert bias == pytest.approx(
        (results["fac_pct"] - results["labels_fac_pct"]).mean()
    )

    sheet = (folder.out / "index.html").read_text(encoding="utf-8")
    assert "<script>" not in sheet
    report = (folder.out / "reports/a.html").read_text(encoding="utf-8")
    assert all(word in report for word in ("a.tif", "007", "unreviewed"))
    assert "&lt;script&gt;" in sheet
    for name in ("reports/a.html", "pictures/b.jpg", "bland-altman.png"):
        assert name in sheet
        assert (folder.out / name).exists()


def test_limits_of_agreement():
    cases = [({"fac_pct": 50 + gap}, {"fac_pct": 50}) for gap in (1, 3, 5)]
    (row,) = agreement.agreement(agreement.differences(cases)).itertuples()
    assert (row.cases, row.bias, row.sd) == (3, 3, 2)
    assert (row.lower_limit, row.upper_limit) == pytest.approx((-0.92, 6.92))


def test_saved_tracks_are_sorted_by_confidence_and_unnamed_views_not_paired(
    folder, hearts
):
    for name, heart, trust in zip(("sure", "unsure"), hearts, (0.9, 0.6), strict=True):
        track = heart.truth.replace(confidence=heart.truth.confidence * trust)
        io.save_track(track.replace(spacing=None), folder.path / f"{name}.echowall")
    folder.run("subject,track,spacing", "1,sure.echowall,0.5", "1,unsure.echowall,")
    sheet = (folder.out / "index.html").read_text(encoding="utf-8")
    assert sheet.index("reports/unsure") < sheet.index("reports/sure")
    results = folder.read()
    assert results["edv_discs_ml"].notna().tolist() == [True, False]
    assert "No biplane" in results["remarks"][0]
    assert not (folder.out / "biplane.csv").exists()


def test_a_rerun_does_only_what_changed(folder, quick):
    lines = ["file,points,gate,note", "a.tif,a.csv,,x", "b.tif,b.csv,,y"]
    folder.run(*lines)
    first = (folder.out / "results.csv").read_bytes()
    (folder.path / "a.tif").touch()
    assert folder.run().skipped == 2
    assert (folder.out / "results.csv").read_bytes() == first

    assert folder.run(lines[0], "b.tif,b.csv,,z", "a.tif,a.csv,2,x").skipped == 1
    assert ew.load_track(folder.out / "tracks/a.echowall").settings["gate"] == 2
    assert folder.read()["note"].tolist() == ["z", "x"]
    shutil.copy(folder.path / "a.tif", folder.path / "b.tif")
    assert folder.run().skipped == 1


def test_a_corrected_track_is_measured_and_never_replaced(folder, quick, hearts):
    folder.run("file,points,gate", "a.tif,a.csv,")
    path = folder.out / "tracks/a.echowall"
    track = ew.load_track(path)
    corrected = ew.correct(track, hearts[0].cine, 11, hearts[1].truth.endo[7])
    ew.save_track(corrected, path, overwrite=True)
    saved = path.read_bytes()
    for row in ("a.tif,a.csv,", "a.tif,b.csv,2"):
        results = folder.run("file,points,gate", row).results
        assert path.read_bytes() == saved
        assert results["corrected"][0]
        expected = ew.measure(corrected).beats["fac_pct"].mean()
        assert results["fac_pct"][0] == pytest.approx(expected)


def test_a_correction_saved_while_tracking_wins(folder, quick, hearts, monkeypatch):
    mine = hearts[1].truth.attached(hearts[0].cine)

    def track_slowly(*_, **__):
        ew.save_track(mine, folder.out / "tracks/a.echowall")
        return hearts[0].truth

    monkeypatch.setattr(Recipe, "track", track_slowly)
    assert folder.run("file,points", "a.tif,a.csv").results["corrected"][0]
    kept = ew.load_track(folder.out / "tracks/a.echowall")
    np.testing.assert_array_equal(kept.endo, hearts[1].truth.endo)


def test_files_that_no_batch_wrote_are_not_replaced(folder):
    folder.out.mkdir()
    (folder.out / "results.csv").write_text("mine")
    with pytest.raises(ew.EchowallError, match="no batch wrote it"):
        folder.run("file,points", "a.tif,a.csv")
    assert [path.read_text() for path in folder.out.iterdir()] == ["mine"]


def test_no_loop_stays_in_memory_after_its_row(folder):
    def count(_):
        gc.collect()
        alive.append(
            sum(type(each) in (ew.Cine, ew.Track) for each in gc.get_objects())
        )

    alive = []
    folder.run("file,points", *["a.tif,a.csv"] * 3, progress=count)
    assert alive == [alive[0]] * 3


def test_a_setting_that_is_gone_is_passed_over_with_a_remark(folder, quick):
    (row,) = folder.run("file,points,features", "a.tif,a.csv,profile").results.iloc
    assert row["status"] == "ok"
    assert "features = profile no longer exists" in row["remarks"]


def test_a_row_with_no_reliable_beat_is_doubtful_and_no_failure(folder, hearts, quick):
    truth = hearts[0].truth
    io.save_track(truth.replace(confidence=truth.confidence / 9), folder.path / "t")
    study = folder.run("track", "t")
    assert (study.failed, study.results["status"][0]) == (0, "doubtful")


def test_a_review_holds_for_the_track_that_was_judged(folder, quick):
    lines = ["file,points,gate", "a.tif,a.csv,", "b.tif,b.csv,"]
    folder.run(*lines)
    first, second = Worklist(folder.table).entries
    write_review(first.files, ACCEPTED)
    write_review(second.files, REJECTED, "Foreshortened")
    accepted = first.files.track.read_bytes()
    results = folder.run(lines[0], "a.tif,a.csv,2", lines[2]).results
    assert first.files.track.read_bytes() == accepted
    assert results["review"].tolist() == ["accepted", "rejected"]
    assert results["fac_pct"].notna().tolist() == [True, False]
    assert "Foreshortened" in second.files.report.read_text()
    folder.correct("a")
    assert folder.run().results["review"][0] == "unreviewed"


def test_a_track_saved_while_the_loop_is_refused_is_measured(
    folder, quick, hearts, monkeypatch
):
    def refuse_slowly(*_):
        ew.save_track(hearts[0].truth, folder.out / "tracks/a.echowall")
        raise ew.EchowallError("No ventricle was found.")

    monkeypatch.setattr(Recipe, "track", refuse_slowly)
    results = folder.run("file", "a.tif").results
    assert (results["problem"][0], results["corrected"][0]) == ("", True)
