import os
from pathlib import Path

import pytest
from hypothesis import settings

# Neither read nor write the user's own napari preferences.
os.environ["NAPARI_CONFIG"] = ""

settings.register_profile("quick", max_examples=25, derandomize=True, deadline=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """The folder of real loops, which is not part of the project."""
    folder = os.environ.get("ECHOWALL_DATA")
    if not folder:
        pytest.skip("ECHOWALL_DATA does not name a folder of real loops")
    return Path(folder)


@pytest.fixture(scope="session")
def real_files(data):
    """List the real files that match a pattern; a test that finds none fails."""

    def find(pattern):
        paths = sorted(data.glob(pattern))
        assert paths, f"ECHOWALL_DATA has no {pattern}"
        return paths

    return find
