import numpy as np
import pytest

from napari_echowall import EchowallError
from napari_echowall.core.simulate import paper_phantom


@pytest.mark.parametrize(
    ("figure", "expected"),
    [(5, (10, 30, 100, 100)), (7, (10, 20, 40, 10)), (8, (10, 15, 22.5, 22.5))],
)
def test_regions_are_rayleigh_with_the_papers_reflectivities(figure, expected):
    phantom = paper_phantom(figure)
    image, labels = phantom.cine.frames[0], phantom.truth.to_labels(0)
    assert image.shape == (185, 260)
    left = np.arange(260) < 130
    regions = labels == 1, labels == 2, (labels == 0) & left, (labels == 0) & ~left
    for region, sigma in zip(regions, expected, strict=True):
        pixels = image[region]
        assert np.sqrt(np.mean(pixels**2) / 2) == pytest.approx(sigma, rel=0.03)
        assert pixels.mean() / pixels.std() == pytest.approx(1.91, rel=0.04)


def test_only_the_papers_figures_exist():
    with pytest.raises(EchowallError, match="5, 7 or 8"):
        paper_phantom(6)
