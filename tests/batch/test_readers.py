import numpy as np
import pandas as pd
import pytest

import napari_echowall as ew
from napari_echowall.batch import agreement
from napari_echowall.batch.review import ACCEPTED, write_review
from napari_echowall.batch.worklist import Worklist


def test_icc_and_variation_against_the_analysis_of_variance():
    values = np.array([[9, 2], [6, 1], [8, 4], [7, 1], [10, 5], [6, 2]], float)
    cases = pd.DataFrame(
        {"average": values.mean(1), "difference": -np.diff(values)[:, 0]}
    )
    count, spread = len(values), values - values.mean()
    subjects = 2 * (spread.mean(1) ** 2).sum() / (count - 1)
    readers = count * (spread.mean(0) ** 2).sum()
    error = ((spread**2).sum() - (count - 1) * subjects - readers) / (count - 1)
    icc = (subjects - error) / (subjects + error + 2 * (readers - error) / count)
    assert agreement.intraclass_correlation(cases) == pytest.approx(icc)
    within = np.sqrt(values.var(axis=1, ddof=1).mean())
    cv = 100 * within / values.mean()
    assert agreement.coefficient_of_variation(cases) == pytest.approx(cv)


def test_two_readers_sit_side_by_side_and_are_compared(folder, quick):
    rows = [
        f"{loop}.tif,{loop}.csv,{reader}" for reader in ("Bob", "$Ann") for loop in "ab"
    ]
    folder.run("file,points,reader", *rows)
    folder.correct("a", 0.7), folder.correct("b", 0.6)
    area = folder.run().results["fac_pct"].to_numpy()
    sides = folder.read("readers.csv")
    assert sides[["loop", "reader_1", "reader_2"]].iloc[1].tolist() == [
        "b.tif",
        "$Ann",
        "Bob",
    ]
    assert sides["fac_pct_2"].tolist() == pytest.approx(area[:2])
    found = folder.read("reader_agreement.csv").set_index("quantity").loc["fac_pct"]
    assert found["cases"] == 2
    assert found["bias"] == pytest.approx((area[2:] - area[:2]).mean())
    assert found["bias"] < -3
    assert (folder.out / "readers.png").exists()


def test_automatic_tracks_count_only_once_they_are_read(
    folder, quick, hearts, monkeypatch
):
    truth = hearts[0].truth.attached(ew.read_cine(folder.path / "a.tif"))
    monkeypatch.setattr("napari_echowall.recipe.Recipe.track", lambda *_: truth)
    folder.write("file,Model,ed_frames", "a.tif,E95,0")
    work = Worklist(folder.table, folder.out)
    work.add_reader("Ann"), work.add_reader("Bob")
    assert folder.table.read_text().split()[1:] == ["a.tif,E95,0,Ann", "a.tif,E95,,Bob"]
    folder.run()
    assert not (folder.out / "readers.csv").exists()
    for entry in Worklist(folder.table).entries:
        write_review(entry.files, ACCEPTED)
    folder.run()
    assert len(folder.read("readers.csv")) == 1


def test_a_new_reader_is_not_given_the_labels_as_their_reading(
    folder, quick, hearts, monkeypatch
):
    truth = hearts[0].truth.attached(ew.read_cine(folder.path / "a.tif"))
    monkeypatch.setattr("napari_echowall.core.tracking.track", lambda *_, **k: truth)
    folder.write("file,labels,reader", "a.tif,a_labels.tif,Ann")
    Worklist(folder.table, folder.out).add_reader("Bob")
    results = folder.run().results
    assert (results["tracked_by"] == "labels").tolist() == [True, False]
    assert results["endo_dice"][1] > 0.9
    assert not (folder.out / "readers.csv").exists()
