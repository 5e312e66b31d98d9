import numpy as np
import pytest

from napari_echowall.core.evidence.sampling import worth_a_look
from napari_echowall.core.imdp.scanlines import directions


def beating(frames_a_beat, beats=3, excursion=0.3):
    phase = np.arange(beats * frames_a_beat) / frames_a_beat
    radii = 40 * (1 - excursion * np.sin(np.pi * phase) ** 2)
    return np.multiply.outer(radii, directions(64)), radii


@pytest.mark.parametrize("frames_a_beat", [20, 200])
def test_looks_catch_every_turn_whatever_the_frame_rate(frames_a_beat):
    wall, radii = beating(frames_a_beat)
    looks = worth_a_look(wall, 0.16)
    assert set(range(0, len(wall), frames_a_beat // 2)) <= set(looks)
    assert np.abs(np.diff(radii[looks])).max() < 0.2 * 40
    assert len(looks) == 13


def test_a_still_wall_is_looked_at_at_both_ends():
    assert worth_a_look(beating(20, excursion=0)[0], 0.16).tolist() == [0, 59]
