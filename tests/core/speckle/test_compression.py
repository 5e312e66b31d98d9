import numpy as np
import pytest

import napari_echowall as ew
from napari_echowall.core.simulate import paper_phantom
from napari_echowall.core.speckle import estimate_compression
from napari_echowall.core.speckle.compression import measure_speckle

SPREADS = [None, (1.2, 2.5)]


@pytest.mark.parametrize("spread", SPREADS)
def test_linear_data_are_recognised(speckle, ring, spread):
    amplitude = speckle(ring, spread)
    assert estimate_compression(ew.Cine(amplitude)).linear
    assert estimate_compression(ew.Cine(amplitude.clip(0, 255).astype("u1"))).linear


@pytest.mark.parametrize("spread", SPREADS)
@pytest.mark.parametrize("decibels", [55, 80])
def test_the_dynamic_range_is_estimated(speckle, display, ring, spread, decibels):
    grey = display(speckle(ring, spread), decibels)
    scale = estimate_compression(ew.Cine(grey)).scale
    assert 255 * 8.686 / scale == pytest.approx(decibels, rel=0.1)


def test_a_given_dynamic_range_recovers_the_amplitudes(speckle, display, ring):
    amplitude = speckle(ring).clip(1, 500)
    grey = display(amplitude)
    ratio = estimate_compression(ew.Cine(grey), dynamic_range=60).undo(grey) / amplitude
    np.testing.assert_allclose(ratio, ratio.mean(), rtol=0.015)


@pytest.mark.parametrize("kind", ["linear", "log"])
def test_redo_inverts_undo(screen, kind):
    compression = estimate_compression(ew.Cine(screen), kind)
    assert compression.linear == (kind == "linear")
    np.testing.assert_allclose(
        compression.redo(compression.undo(screen)), screen, atol=0.01
    )


@pytest.mark.parametrize("spread", [(1.2, 2.5), (2.5, 1.2), (0.8, 0.8)])
def test_the_speckle_size_is_measured_on_each_axis(speckle, ring, spread):
    _, texture = measure_speckle(ew.Cine(speckle(ring, spread)))
    assert texture.size == pytest.approx(np.sqrt(2 * np.pi) * np.array(spread), rel=0.2)
    assert texture.contrast == pytest.approx(1, rel=0.1)


def test_contradictions_are_refused(speckle, ring):
    with pytest.raises(ew.EchowallError, match="Leave one of the two out"):
        estimate_compression(ew.Cine(speckle(ring)), "linear", 60)
    with pytest.raises(ew.EchowallError, match="amplitudes are positive"):
        estimate_compression(ew.Cine(speckle(ring) - 50), "linear")


def test_real_loops_are_log_compressed(data):
    for name in "one_beat.tif", "mitral_level.gif", "raw_speckle.avi":
        assert not estimate_compression(ew.read_cine(data / "short_axis" / name)).linear


@pytest.mark.parametrize("figure", [5, 7, 8])
def test_small_phantoms_with_strong_edges_are_linear(figure):
    phantoms = (paper_phantom(figure, seed=seed) for seed in range(20))
    assert all(estimate_compression(phantom.cine).linear for phantom in phantoms)
