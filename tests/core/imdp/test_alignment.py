import numpy as np

from napari_echowall.core.contours.geometry import project
from napari_echowall.core.imdp.alignment import align
from napari_echowall.core.imdp.matching import match_profiles
from napari_echowall.core.imdp.scanlines import ScanLines


def test_drift_is_reduced_and_the_start_frame_stays(beating):
    # The simulator's rings start on the right; IMDP's start at the top.
    truth = np.roll(np.stack([beating.truth.endo, beating.truth.epi], 1), -16, axis=2)
    frames = np.arange(len(truth))
    drifted = truth + np.outer(frames / len(frames), (5, -6))[:, None, None]
    lines = ScanLines.across(truth[0], 32)
    profiles = lines.read(beating.cine, frames, drifted, 2)
    halved = (profiles[..., ::2] + profiles[..., 1::2]) / 2
    aligned = align(drifted, match_profiles(halved, lines, 0), 0)

    def error(walls):
        return project(walls[-1, 0], truth[-1, 0], True)[0].mean()

    assert error(aligned) < 0.6 * error(drifted)
    np.testing.assert_allclose(aligned[0], truth[0], atol=1e-3)
