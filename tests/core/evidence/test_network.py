import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

import napari_echowall as ew
from napari_echowall.core import simulate
from napari_echowall.core.evidence.network import PACKAGED, network_for


@pytest.fixture(scope="module")
def ring():
    return simulate.short_axis_loop(frame_count=4, seed=31)


def test_packaged_weights_are_small_and_carry_their_terms():
    assert max(path.stat().st_size for path in PACKAGED.values()) <= 2_000_000
    assert network_for(None, closed=True).terms == "BSD-3-Clause"
    assert "CC BY-NC-SA 4.0" in network_for(None, closed=False).name
    assert not any(b"site-packages" in path.read_bytes() for path in PACKAGED.values())


def test_a_track_names_the_weights_that_made_it(ring, tmp_path):
    own = shutil.copy(PACKAGED[True], tmp_path / "My Weights.onnx")
    packaged, given = (
        ew.track_imdp(ring.cine, ring.seed, weights=w) for w in (None, own)
    )
    assert packaged.weights == given.weights == network_for(None, True).name
    np.testing.assert_array_equal(given.endo, packaged.endo)
    ew.save_track(given, tmp_path / "case.echowall")
    assert ew.load_track(tmp_path / "case.echowall").weights == given.weights


def test_with_no_network_one_click_uses_the_papers_likelihood(ring):
    plain = ew.track_imdp(ring.cine, ring.seed, weights="none")
    paper = ew.track_imdp(ring.cine, ring.seed, preset="paper")
    assert plain.weights is None
    np.testing.assert_array_equal(plain.endo, paper.endo)
    with pytest.raises(ew.EchowallError, match="only a network"):
        ew.track_auto(ring.cine, weights="none")


@pytest.mark.parametrize(
    "content", [b"", b"not weights", PACKAGED[True].read_bytes()[:999]], ids=len
)
def test_a_file_that_holds_no_weights_is_refused(ring, tmp_path, content):
    (tmp_path / "bad.onnx").write_bytes(content)
    with pytest.raises(ew.EchowallError, match="holds no Echowall weights"):
        ew.track_imdp(ring.cine, ring.seed, weights=tmp_path / "bad.onnx")


def test_missing_weights_and_those_of_the_other_view_are_refused(ring):
    with pytest.raises(ew.EchowallError, match="no weights file"):
        ew.track_imdp(ring.cine, ring.seed, weights="absent.onnx")
    with pytest.raises(ew.EchowallError, match="for a long axis"):
        ew.track_imdp(ring.cine, ring.seed, weights=PACKAGED[False])


def test_a_network_leaves_no_telemetry(tmp_path):
    # ONNX Runtime would keep its device id and its queue under the home folder.
    bare = {k: v for k, v in os.environ.items() if k in ("PYTHONPATH", "SYSTEMROOT")}
    script = f"import {network_for.__module__} as n; n.network_for(None, True)"
    home = dict.fromkeys(["HOME", "USERPROFILE", "LOCALAPPDATA"], str(tmp_path))
    subprocess.run([sys.executable, "-c", script], env=bare | home, check=True)
    assert not list(tmp_path.rglob("*onnxruntime*"))
