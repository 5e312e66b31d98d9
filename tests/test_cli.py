import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import napari_echowall as ew
from napari_echowall import cli, compiling, io
from napari_echowall.core.settings.despeckle import DespeckleSettings
from napari_echowall.core.settings.imdp import ImdpSettings
from napari_echowall.core.settings.measure import MeasureSettings
from napari_echowall.core.settings.spdaf import SpdafSettings
from napari_echowall.core.simulate import apical_loop

SAMPLES = Path(__file__).parents[1] / "sample_data"


@pytest.fixture
def echowall(capfd, tmp_path, monkeypatch):
    """Run a command in an empty folder; return what it printed, and its errors."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as exit:
            cli.main([str(argument) for argument in arguments])
        out, err = capfd.readouterr()
        assert exit.value.code == status, err
        return out, err.replace(f"{compiling.NOTICE}\n", "")

    return run


@pytest.fixture(scope="module")
def simulation():
    return apical_loop(shape=(120, 160), frame_count=14, area_change=0.4)


@pytest.fixture
def files(echowall, simulation):
    io.save_cine(simulation.cine, "loop.tif")
    io.save_labels(simulation.truth, "labels.tif")
    io.save_track(simulation.truth, "true.echowall")
    io.save_table(pd.DataFrame(simulation.points, columns=["y", "x"]), "points.csv")


def inline(points):
    return " ".join(f"{row},{col}" for row, col in np.atleast_2d(points))


def test_help_imports_no_numpy():
    script = """
import atexit, sys
from napari_echowall.cli import main
atexit.register(lambda: print(sorted({"numpy", "rich"} & set(sys.modules))))
main(["track", "--help"])
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "--seed" in run.stdout
    assert run.stdout.endswith("[]\n")


@pytest.mark.parametrize(
    ("words", "needless"),
    [
        (["info", "loop.tif"], {"numba", "scipy", "pandas"}),
        (["measure", "true.echowall"], {"scipy.interpolate", "matplotlib", "rich"}),
    ],
)
def test_a_command_imports_only_what_it_uses(files, words, needless):
    script = """
import atexit, sys
from napari_echowall.cli import main
atexit.register(lambda: print(*sys.modules))
main()
"""
    line = [sys.executable, "-c", script, *words]
    run = subprocess.run(line, capture_output=True, text=True, check=True)
    loaded = set(run.stdout.splitlines()[-1].split())
    assert "numpy" in loaded and not loaded & needless


@pytest.mark.parametrize(
    ("command", "settings"),
    [
        ("track", SpdafSettings),
        ("track", ImdpSettings),
        ("despeckle", DespeckleSettings),
        ("measure", MeasureSettings),
        ("report", MeasureSettings),
    ],
)
def test_every_setting_is_an_option(echowall, command, settings):
    words = echowall(command, "--help")[0].split()
    assert {f"--{s.name.replace('_', '-')}" for s in settings.describe()} <= set(words)


def test_from_points_to_scores_and_numbers(echowall, files, simulation):
    echowall("track", "loop.tif", "--points", "points.csv", "-o", "a.echowall")
    expected = ew.track_spdaf(ew.read_cine("loop.tif"), simulation.points)
    np.testing.assert_allclose(ew.load_track("a.echowall").endo, expected.endo)

    assert "dice" in echowall("compare", "a.echowall", "labels.tif", "-o", "s.csv")[0]
    assert pd.read_csv("s.csv")["dice"].min() > 0.9
    np.save("one.npy", simulation.truth.to_labels(5))
    echowall("compare", "a.echowall", "one.npy", "--frame", 5, "-o", "one.csv")
    assert pd.read_csv("one.csv")["dice"][0] == pd.read_csv("s.csv")["dice"][5]
    assert "EF, discs" in echowall("measure", "a.echowall", "-o", "m.csv")[0]
    assert pd.read_csv("m.csv")["fac_pct"][0] == pytest.approx(40, abs=5)
    assert "biplane" in echowall("measure", "a.echowall", "true.echowall")[0]
    echowall(
        "report", "a.echowall", "--loop", "loop.tif", "--view", "A4C", "-o", "r.html"
    )
    assert "a4c" in Path("r.html").read_text(encoding="utf-8")


def test_options_reach_the_tracker_on_top_of_the_preset(echowall, files, simulation):
    echowall(
        *(
            "track",
            "loop.tif",
            "-o",
            "a.echowall",
            "--points",
            inline(simulation.points),
        ),
        *("--preset", "paper", "--smooth", "--gate", "2,5", "--despeckle", "none"),
        *("--spacing", "0.5x0.4", "--frame-rate", 100, "--frame", 1),
    )
    track = ew.load_track("a.echowall")
    chosen = [track.settings[name] for name in ("motion", "smooth", "gate")]
    assert chosen == [False, True, 2.5]
    assert (track.spacing, track.key_frames) == ((0.5, 0.4), (1,))
    assert track.frame_rate == pytest.approx(100)


def test_despeckle_and_compare_filters(echowall, files):
    echowall("despeckle", "loop.tif", "-o", "clean.nii.gz", "--strength", 2)
    expected = ew.despeckle(ew.read_cine("loop.tif"), strength=2)
    np.testing.assert_array_equal(ew.read_cine("clean.nii.gz").frames, expected.frames)
    out, _ = echowall(
        "compare-filters", "loop.tif", "labels.tif", "--points", "points.csv"
    )
    assert "benford" in out


def test_info_and_exports(echowall, files, simulation):
    assert "14 of 120 x 160" in echowall("info", "loop.tif")[0]
    for name in ("a.seg.nrrd", "a.csv", "a.gif"):
        echowall("export", "true.echowall", "--loop", "loop.tif", "-o", name)
    assert (ew.read_labels("a.seg.nrrd") == simulation.truth.to_labels()).all()
    assert len(pd.read_csv("a.csv")) == 14 * 2 * 64
    assert len(ew.read_cine("a.gif")) == 14
    echowall("track", "loop.tif", "--labels", "a.seg.nrrd", "-o", "b.echowall")
    assert ew.load_track("b.echowall").method == "labels"


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("info absent.dcm", "no such file"),
        ("info points.csv", "content is not"),
        ("info cut.tif", "cut off"),
        ("track absent.dcm -o true.echowall --seed 1,2", "add --overwrite"),
        ("track loop.tif -o a.csv --seed 1,2", ".echowall"),
        ("track loop.tif -o a.echowall --weights none", "nothing to start from"),
        ("track loop.tif -o a.echowall --seed 500,2", "outside the image"),
        ("track loop.tif -o a.echowall --seed 1,2", "outside the"),
        ("track loop.tif -o a.echowall --seed 60", "pairs"),
        ("track loop.tif -o a.echowall --seed 60,80 --frame 14", "Frame 14"),
        ("track loop.tif -o a.echowall --seed 60,80 --spacing 0", "spacing"),
        ("track loop.tif -o a.echowall --seed 60,80 --gate 2", "not a setting of imdp"),
        ("track loop.tif -o a.echowall --points points.csv --gate 99", "From 1 to"),
        ("track loop.tif -o a.echowall --points 60,80,60,80,60,80", "points"),
        ("despeckle loop.tif -o loop.tif --overwrite", "also an input"),
        ("compare true.echowall other.tif", "shape"),
        ("measure loop.tif", "not a saved track"),
        ("export true.echowall -o a.mp4", "--loop"),
        ("batch points.csv --out results", "no header"),
    ],
)
def test_a_refusal_is_one_line_and_writes_nothing(echowall, files, command, cause):
    Path("cut.tif").write_bytes(Path("loop.tif").read_bytes()[:9000])
    io.save_cine(ew.Cine(np.eye(20)), "other.tif")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    out, err = echowall(*command.split(), status=1)
    assert (out, err.count("\n")) == ("", 1)
    assert cause in err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_compiling_is_announced_once_and_only_when_it_happens(capfd):
    import numba

    from napari_echowall.cli.console import working

    first, second = numba.njit(lambda: 1), numba.njit(lambda: 2)
    for expected in (1, 0):
        with working("Testing"):
            assert first() + second() == 3
        assert capfd.readouterr().err.count(compiling.NOTICE) == expected


def test_demo_writes_files_and_keeps_the_last_run(echowall):
    Path("echowall-demo").mkdir()
    Path("echowall-demo/scores.csv").write_text("mine")
    out, _ = echowall("demo", "--no-viewer")
    assert str(Path("echowall-demo-2").resolve()) in out
    assert 55 < float(re.search(r"EF, discs +(\S+)", out)[1]) < 75
    assert "long axis" in Path("echowall-demo-2/report.html").read_text("utf-8")
    assert pd.read_csv("echowall-demo-2/scores.csv")["dice"].mean() > 0.9
    assert Path("echowall-demo-2/overlay.png").read_bytes().startswith(b"\x89PNG")
    assert Path("echowall-demo/scores.csv").read_text() == "mine"


def test_batch_runs_the_sample_study(echowall):
    out, _ = echowall("batch", SAMPLES / "study.csv", "--out", "out", "--workers", 1)
    assert "2 done" in out
    assert pd.read_csv("out/results.csv")["endo_dice"].min() > 0.8

    Path("bad.csv").write_text("file,seed\nabsent.dcm,1 2\n")
    _, err = echowall("batch", "bad.csv", "--out", "bad", "--workers", 1, status=1)
    assert "1 of 1 rows failed" in err


def test_every_real_loop_runs_to_the_end(echowall, data):
    clips = json.loads((data / "short_axis/clips.json").read_text())
    starts = {data / "short_axis" / n: ("--seed", c["seed"]) for n, c in clips.items()}
    for path in data.glob("camus/*/*_half_sequence.nii.gz"):
        labels = ew.read_labels(str(path).replace(".nii", "_gt.nii"))[:1]
        traced = ew.track_from_labels(labels, ew.Cine(labels), closed=False)
        starts[path] = ("--points", traced.endo[0, ::7])
    assert len(starts) > len(clips) > 0
    for index, (path, (option, points)) in enumerate(starts.items()):
        saved = f"{index}.echowall"
        echowall("track", path, option, inline(points), "-o", saved)
        assert "Fractional area change" in echowall("measure", saved)[0], path


def test_line_gives_dimensions_and_the_m_mode_picture(echowall, files, simulation):
    row = simulation.truth.endo[0, :, 0].mean()
    drawn = ["line", "true.echowall", "--m-mode-line", inline([(row, 40), (row, 120)])]
    out, _ = echowall(*drawn, "--species", "mouse", "--spacing", 0.1, "-o", "line.csv")
    assert "µL" in out and "mg" in out
    width = simulation.truth.to_labels(0)[round(row)].tolist().count(1)
    assert pd.read_csv("line.csv")["lvid_d_mm"][0] == pytest.approx(width / 10, abs=0.1)
    assert "--loop" in echowall(*drawn, "-o", "m.png", status=1)[1]
    echowall(*drawn, "-o", "m.png", "--loop", "loop.tif")
    assert Path("m.png").read_bytes().startswith(b"\x89PNG")


def test_exam_puts_biplane_volumes_in_one_report(echowall, files, simulation):
    both = ["exam", "true.echowall", "true.echowall"]
    assert "no view" in echowall(*both, status=1)[1]
    both += ["--view", "4CH", "--view", "2CH", "--height-cm", 180, "--weight-kg", 80]
    echowall(*both, "-o", "exam.csv")
    means = pd.read_csv("exam.csv", index_col="quantity")["mean"]
    single = ew.measure(simulation.truth).means["edv_discs_ml"]
    assert means["edv_biplane_index_ml_per_m2"] == pytest.approx(single / 2)
    out, err = echowall(*both, "-o", "exam.html", "--loop", "loop.tif")
    assert "Global longitudinal strain" in out and "without a3c" in err
    page = Path("exam.html").read_text("utf-8")
    assert f"EF, biplane discs</td><td><b>{means['ef_biplane_pct']:.1f}" in page
