import dataclasses
import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

import napari_echowall as ew
from napari_echowall.io import atomic, track_file

VERSIONS = range(1, track_file.VERSION + 1)


def assert_same(first, second):
    np.testing.assert_equal(dataclasses.asdict(first), dataclasses.asdict(second))


def rewrite(path, name, change):
    with zipfile.ZipFile(path) as archive:
        entries = {entry: archive.read(entry) for entry in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for entry, content in entries.items():
            archive.writestr(entry, change(content) if entry == name else content)


def test_every_field_survives(tmp_path, track):
    bare = track.replace(epi=None, motion=None, times=None, spacing=None, closed=False)
    for original in track, bare:
        ew.save_track(original, tmp_path / "a.echowall", overwrite=True)
        assert_same(ew.load_track(tmp_path / "a.echowall"), original)


@pytest.mark.parametrize("version", VERSIONS)
def test_each_format_version_still_opens(track, version):
    saved = ew.load_track(Path(__file__).with_name(f"version{version}.echowall"))
    np.testing.assert_allclose(saved.epi, track.epi)
    np.testing.assert_allclose(saved.motion.walls, track.motion.walls)
    assert (saved.key_frames, saved.spacing) == (track.key_frames, track.spacing)
    assert (saved.settings, saved.analysis) == (track.settings, track.analysis)


def save_as_version_1(track, path, **diagnostics):
    """Write the entries that version 1 had, with its hidden ones in `diagnostics`."""
    names = "closed key_frames image_shape spacing aspect method settings analysis"
    fields = {name: getattr(track, name) for name in names.split()}
    arrays = {"endo": track.endo, "confidence": track.confidence}
    arrays |= {f"diagnostics/{name}": array for name, array in diagnostics.items()}
    with zipfile.ZipFile(path, "w") as archive:
        document = {"format": "echowall", "version": 1, "track": fields}
        archive.writestr("track.json", json.dumps(document))
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as entry:
                np.save(entry, array)
    return path


def test_version_1_keeps_its_trim_view_and_first_confidence(tmp_path, track):
    old = track.replace(analysis={"view": "sax-mid"}, settings={"motion": False})
    before = np.full((6, 16), 0.3)
    path = save_as_version_1(old, tmp_path / "a", trim=[3, 20], confidence=before)
    opened = ew.load_track(path)
    assert (opened.frame_range, opened.loop_length) == ((3, 9), 20)
    assert (opened.view, opened.follows_tissue) == ("sax-mid", False)
    assert not opened.diagnostics
    np.testing.assert_array_equal(opened.uncorrected_confidence, before)
    for count, start in (20, 3), (6, 0), (12, None):
        assert opened.find_in(ew.Cine(np.zeros((count, 48, 64)))) == start


def test_version_1_leaves_out_the_same_contraction(tmp_path, track):
    # It counted the first, which starts a tenth of the way down.
    phase = (np.arange(62) + 0.8) / 20 % 1
    scale = np.sqrt(1 - np.interp(phase, [0, 0.4, 1], [0, 0.4, 0]))[:, None, None]
    old = track.replace(
        endo=24 + (track.endo[0] - 24) * scale,
        confidence=np.ones((62, 16)),
        epi=None,
        times=None,
        analysis={"leave_out_beats": "2"},
    )
    beats = ew.measure(ew.load_track(save_as_version_1(old, tmp_path / "a"))).beats
    assert list(beats.es_frame) == [27, 47] and list(beats.included) == [False, True]


def test_a_field_from_a_later_release_is_not_dropped(tmp_path, track):
    path = tmp_path / "a.echowall"
    ew.save_track(track, path)
    rewrite(path, "track.json", lambda text: text.replace(b'"weights"', b'"torsion"'))
    with pytest.raises(ew.EchowallError, match=r"torsion.*Upgrade"):
        ew.load_track(path)


def test_bad_files_are_refused(tmp_path, track):
    path = tmp_path / "a.echowall"
    ew.save_track(track, path)
    whole, pickled = path.read_bytes(), io.BytesIO()
    np.save(pickled, track.endo.astype(object))

    rewrite(path, "endo.npy", lambda _: pickled.getvalue())
    with pytest.raises(ew.EchowallError, match="damaged"):
        ew.load_track(path)
    rewrite(path, "track.json", lambda t: t.replace(b'"version": 2', b'"version": 99'))
    with pytest.raises(ew.EchowallError, match=r"version 99.*Upgrade"):
        ew.load_track(path)
    flipped = whole[:1500] + bytes([whole[1500] ^ 1]) + whole[1501:]
    for content, cause in [(whole[:-99], "cut"), (flipped, "damaged"), (b"x", "not a")]:
        path.write_bytes(content)
        with pytest.raises(ew.EchowallError, match=cause):
            ew.load_track(path)


def test_a_fault_of_ours_is_not_blamed_on_the_file(monkeypatch):
    monkeypatch.setattr(track_file.version_1, "with_choices_kept", lambda: None)
    place = r"TypeError at track_file.py line \d+.*report"
    with pytest.raises(ew.EchowallError, match=place):
        ew.load_track(Path(__file__).with_name("version1.echowall"))


def test_a_write_is_whole_or_absent_and_replaces_nothing_unasked(tmp_path):
    path = tmp_path / "new" / "a.txt"
    with pytest.raises(ew.EchowallError, match="exists"), atomic.writing(path) as ours:
        ours.write_text("ours")
        path.write_text("written meanwhile")
    with pytest.raises(KeyboardInterrupt), atomic.writing(path, True) as ours:
        ours.write_text("half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in path.parent.iterdir()] == ["written meanwhile"]
    with (
        pytest.raises(ew.EchowallError, match="Cannot write"),
        atomic.writing(path / "b"),
    ):
        pass
