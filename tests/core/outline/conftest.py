import pytest

from napari_echowall.core.contours.raster import to_mask


@pytest.fixture(scope="session")
def dice():
    """The overlap of the regions inside two contours."""

    def overlap(first, second):
        first, second = to_mask(first, (400, 400)), to_mask(second, (400, 400))
        return 2 * (first & second).sum() / (first.sum() + second.sum())

    return overlap
