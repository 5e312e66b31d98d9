import zlib

import numpy as np
import pytest
from typer.testing import CliRunner

import napari_echowall as ew
from napari_echowall.cli import app
from napari_echowall.core.errors import OtherLoopError
from napari_echowall.core.lazy import LazyFrames
from napari_echowall.core.simulate import apical_loop


@pytest.fixture(scope="module")
def loop():
    return apical_loop(shape=(96, 112), frame_rate=16, beats=1.5)


@pytest.fixture(scope="module")
def trimmed(loop):
    return ew.track_spdaf(loop.cine.trimmed(4, 20), loop.truth.endo[4, ::7])


@pytest.fixture(scope="module")
def other(loop):
    frames = loop.cine.frames.copy()
    frames[12, 50, 50] ^= 1
    return ew.Cine(frames)


def test_a_track_finds_its_frames_in_any_form_of_its_loop(loop, trimmed):
    cine = loop.cine
    assert (trimmed.frame_range, trimmed.loop_length) == ((4, 20), 24)
    for same, start in [
        (cine.calibrated(0.2, 99), 4),
        (cine.trimmed(2, 22).trimmed(1, 19), 1),
        (ew.despeckle(cine, method="median", lazy=True), 4),
        (ew.Cine(cine.frames[3:].astype(">f8")), 1),
    ]:
        assert trimmed.find_in(same) == start
    assert trimmed.find_in(cine.trimmed(5, 21)) is None
    assert trimmed.find_in(cine.replace(frames=cine.frames[:, :, ::-1])) is None


@pytest.mark.parametrize("dtype", ["u1", "i2", ">u2", "i8", "f2", ">f4", "f4", "f8"])
def test_a_fingerprint_is_the_crc_that_saved_tracks_hold(dtype):
    whole = np.arange(256).reshape(16, 16).T
    others = {"u": [256], "i": [256, -1], "f": [256, -1, 0.5, np.nan, np.inf]}
    odd = [] if dtype == "u1" else others[np.dtype(dtype).kind]
    frames = np.array([whole, *(np.where(whole == 9, n, whole) for n in odd)], dtype)
    stored = [whole.astype("u1"), *frames[1:].astype("<f4")]
    expected = [zlib.crc32(frame.tobytes()) for frame in stored]
    assert ew.Cine(frames).fingerprint.tolist() == expected


def test_a_trimmed_track_works_with_its_whole_loop(loop, trimmed, tmp_path):
    labels = loop.truth.to_labels()
    scores = ew.compare(trimmed, labels)
    assert len(scores) == 16 and scores.dice.min() > 0.9
    assert ew.correct(trimmed, loop.cine, 3, trimmed.endo[3] + 1).key_frames == (0, 3)
    page = tmp_path / "a.html"
    ew.write_report(page, trimmed, loop.cine, labels, details={"Reader": "<A>"})
    assert "from frame 4 of 24" in page.read_text() and "&lt;A&gt;" in page.read_text()


def test_one_other_pixel_is_another_loop_until_re_attached(trimmed, other, tmp_path):
    for join in (
        lambda: ew.correct(trimmed, other, 3, trimmed.endo[3]),
        lambda: ew.write_report(tmp_path / "a.html", trimmed, other),
        lambda: ew.io.save_film(trimmed, other, tmp_path / "a.gif"),
    ):
        with pytest.raises(OtherLoopError, match="re-attach"):
            join()
    moved = trimmed.attached(other)
    assert moved.find_in(other) == 4 and moved.spacing == trimmed.spacing
    with pytest.raises(ew.EchowallError, match="has 9 frames"):
        trimmed.attached(other.trimmed(0, 9))


def test_the_command_re_attaches_only_when_told(trimmed, other, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ew.save_track(trimmed, "a.echowall")
    np.save("b.npy", other.frames)
    words = ["export", "a.echowall", "--loop", "b.npy", "-o", "a.gif"]
    assert "--reattach" in str(CliRunner().invoke(app, words).exception)
    assert CliRunner().invoke(app, [*words, "--reattach"]).exit_code == 0


def test_a_lazy_loop_is_read_once_and_only_where_the_track_is(loop, trimmed):
    asked = []

    def make(frame):
        asked.append(frame)
        return loop.cine.frames[frame]

    lazy = ew.Cine(LazyFrames(make, loop.cine.frames.shape, np.uint8))
    assert trimmed.find_in(lazy) == trimmed.find_in(lazy.calibrated(0.3)) == 4
    assert asked == list(range(4, 20))
