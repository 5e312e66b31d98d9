import numpy as np
import pytest
import tifffile
from scipy.special import expit

import napari_echowall as ew
from napari_echowall.cli import main
from napari_echowall.core import simulate
from napari_echowall.core.evidence.maps import Viewfinder
from napari_echowall.core.evidence.network import PACKAGED, load_network

torch = pytest.importorskip("torch")

from napari_echowall.training import batches, fine_tuning, scenes, study  # noqa: E402
from napari_echowall.training.weights_file import load_weights  # noqa: E402


def nothing(fraction):
    pass


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Three subjects whose pictures are negatives, which no packaged network knows."""
    folder = tmp_path_factory.mktemp("study")
    for seed in range(3):
        loop = simulate.short_axis_loop(
            shape=(120, 160), frame_rate=3, frame_count=2, sector=False, seed=seed
        )
        tifffile.imwrite(folder / f"{seed}.tif", 255 - loop.cine.frames)
        tifffile.imwrite(folder / f"{seed}_gt.tif", loop.truth.to_labels())
    return folder


def table(folder, *lines):
    (folder / "study.csv").write_text("\n".join(lines))
    return folder / "study.csv"


def test_the_file_and_the_model_give_the_same_answer():
    example = scenes.short_axis(np.random.default_rng(3))
    cine = ew.Cine(example.image, tuple(example.pixel_size))
    network = load_network(PACKAGED[True])
    picture = Viewfinder(network, cine, example.window).picture(0)
    with torch.no_grad():
        ours = load_weights(PACKAGED[True])(torch.tensor(picture)[None, None])
    # The file rounds each layer to 8 bits.
    for theirs, own in zip(network.run(picture), ours, strict=True):
        apart = np.abs(own[0].sigmoid().numpy() - expit(theirs))
        assert apart.max() < 0.2
        assert apart.mean() < 0.01


@pytest.mark.parametrize(
    ("scene", "closed"), [(scenes.short_axis, True), (scenes.apical, False)]
)
def test_labels_stay_on_their_pictures_through_augmentation(scene, closed):
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    examples = [scene(rng) for _ in range(12)]
    for example in examples:
        example.image[:] = np.where(example.labels == 1, 255, 1)
    batch = batches.draw(examples, closed, rng)
    bright = torch.nn.functional.avg_pool2d(batch.windows, 2)[:, 0] > 0.5
    cavity, present = batch.regions[:, 0] > 0.5, batch.traits[:, 0] > 0
    overlap = (bright & cavity).sum((1, 2)) / (bright | cavity).sum((1, 2))
    assert overlap[present].median() > 0.9
    assert not batches.draw(examples, not closed, rng).regions.any()


def test_training_learns_a_new_kind_and_its_weights_track(folder, capsys, monkeypatch):
    monkeypatch.setattr(fine_tuning, "_SIMULATED_FRACTION", 0.001)
    rows = [f"s{n},{n}.tif,{n}_gt.tif" for n in range(3)]
    path, out = table(folder, "subject,file,labels", *rows), folder / "Negatives.onnx"
    with pytest.raises(SystemExit, match="0"):
        main(["train", str(path), "-o", str(out), "--steps", "60"])
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    scores = {
        line[0]: float(line[3]) for line in lines if line[0] in ("before", "after")
    }
    assert 1 - scores["after"] < (1 - scores["before"]) / 2
    assert load_network(out).terms == "BSD-3-Clause"
    with pytest.raises(SystemExit, match="0"):
        main(
            [
                "track",
                str(folder / "0.tif"),
                "--weights",
                str(out),
                "-o",
                str(folder / "new.echowall"),
            ]
        )
    track = ew.load_track(folder / "new.echowall")
    assert track.weights == load_network(out).name
    assert ew.compare(track, ew.read_labels(folder / "0_gt.tif")).dice.min() > 0.85


def test_only_contours_that_a_reader_placed_are_learned(folder):
    loop = simulate.apical_loop(frame_count=4)
    ew.io.save_cine(loop.cine, folder / "apical.tif")
    track = ew.track_auto(loop.cine)
    ew.save_track(track, folder / "auto.echowall")
    corrected = ew.correct(track, loop.cine, 2, loop.truth.endo[2, ::7])
    ew.save_track(corrected, folder / "corrected.echowall")
    with pytest.raises(ew.EchowallError, match="nothing to learn"):
        study.read_tracings(
            table(folder, "file,track", "apical.tif,auto.echowall"), None, nothing
        )
    path = table(folder, "file,track", "apical.tif,corrected.echowall")
    (tracing,) = study.read_tracings(path, None, nothing)
    example = tracing.example
    area = (example.labels == 1).sum() * example.pixel_size.prod()
    truth = (loop.truth.to_labels(2) == 1).sum() * loop.cine.pixel_size.prod()
    assert area == pytest.approx(truth, rel=0.03)


def test_one_subject_is_refused(folder):
    path = table(folder, "subject,file,labels", "a,0.tif,0_gt.tif", "A,1.tif,1_gt.tif")
    with pytest.raises(ew.EchowallError, match="two subjects"):
        fine_tuning.fine_tune(
            study.read_tracings(path, None, nothing), folder / "x.onnx"
        )
