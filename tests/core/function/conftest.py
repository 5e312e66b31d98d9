import numpy as np
import pytest

import napari_echowall as ew


def _squeeze(phase):
    return np.interp(phase % 1, [0, 0.2, 0.4, 0.6, 0.85, 1], [0, 0.6, 1, 0.22, 0.17, 0])


@pytest.fixture
def squeeze():
    """How far a heart has contracted at each phase, with diastasis and atrial kick."""
    return _squeeze


@pytest.fixture
def heart():
    """Make an exact track, in mm, of beats of 20 frames whose lengths shrink by 25 %.

    The ring has a radius of 24 and a wall of 8, which thickens to 12. The open line
    is half an ellipse, 24 by 80, that points up.
    """

    def make(closed=True, frames=41, spacing=(0.5, 0.5), width=24, **fields):
        contracted = _squeeze(np.arange(frames) / 20)[:, None, None]
        angles = np.linspace(0, 2 * np.pi, 64, endpoint=False)
        if not closed:
            angles = np.linspace(np.pi / 2, -np.pi / 2, 64)
        spokes = -np.stack([np.cos(angles), np.sin(angles)], axis=1)
        endo = spokes * (24 if closed else 80, width) * (1 - 0.25 * contracted)
        epi = endo + spokes * (8 + 4 * contracted)
        defaults = {
            "endo": (endo + 100) / spacing,
            "epi": (epi + 100) / spacing,
            "confidence": np.ones((frames, 64)),
            "times": np.arange(frames) / 25,
        }
        return ew.Track(
            closed=closed, spacing=spacing, image_shape=(400, 400), **defaults | fields
        )

    return make
