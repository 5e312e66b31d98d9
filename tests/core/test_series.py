import numpy as np
import pytest

from napari_echowall.core.series import prominent_minima, quantile


@pytest.mark.parametrize("count", [1, 2, 7, 100])
@pytest.mark.parametrize("share", [0, 0.25, 0.5, 0.95, 1])
def test_quantiles_are_numpys(count, share):
    values = np.append(np.random.default_rng(count).normal(size=count), np.nan)
    assert quantile(values, share) == pytest.approx(np.nanquantile(values, share))


def test_no_number_has_no_quantile():
    assert np.isnan(quantile(np.array([np.nan]), 0.5))


def test_ripples_are_not_minima():
    curve = np.array([5, 3, 3.5, 0, 4, 3.5, 5, 1])
    assert prominent_minima(curve, 1) == [3, 7]
