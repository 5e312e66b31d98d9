import dataclasses
import pickle

import numpy as np
import pytest

from napari_echowall import Cine, EchowallError, Track
from napari_echowall.core.calibration import PLAYBACK

# From the left hinge, over the top, to the right hinge.
ENDO = np.array([(14.5, 5.5), (5.5, 5.5), (5.5, 11.5), (14.5, 11.5)])
EPI = np.array([(16.5, 3.5), (3.5, 3.5), (3.5, 13.5), (16.5, 13.5)])


def make(**changes):
    fields = {
        "endo": np.stack([ENDO, ENDO + 1]),
        "epi": np.stack([EPI, EPI + 1]),
        "closed": True,
        "confidence": np.ones((2, 4)),
        "image_shape": (20, 18),
    }
    return Track(**fields | changes)


def test_labels_of_a_ring():
    expected = np.zeros((20, 18), np.uint8)
    expected[4:17, 4:14] = 2
    expected[6:15, 6:12] = 1
    moved = np.roll(expected, 1, axis=(0, 1))
    assert np.array_equal(make().to_labels(), [expected, moved])
    assert np.array_equal(make().to_labels([1, 0]), [moved, expected])
    assert np.array_equal(make().to_labels(1), moved)
    assert np.array_equal(make(epi=None).to_labels(0), expected == 1)


def test_an_open_contour_leaves_no_muscle_across_the_valve():
    labels = make(closed=False).to_labels(0)
    assert (labels[6:15, 6:12] == 1).all()
    assert (labels[4:15, 4:6] == 2).all()
    assert not labels[15:, 6:12].any()


def test_labels_of_a_missing_frame_are_refused():
    with pytest.raises(EchowallError, match="Frame 2"):
        make().to_labels(2)


def test_a_track_cannot_be_changed_from_outside():
    endo = np.stack([ENDO, ENDO])
    view = endo.view()
    view.flags.writeable = False
    tracks = make(endo=endo), make(endo=view)
    endo += 1
    for track in tracks:
        assert np.array_equal(track.endo[0], ENDO)
    with pytest.raises(ValueError, match="read-only"):
        track.confidence[0] = 0
    with pytest.raises(dataclasses.FrozenInstanceError):
        track.closed = False


def test_replacing_shares_the_arrays_and_leaves_the_original():
    track = make()
    changed = track.replace(key_frames=[1, 0, 1])
    assert (track.key_frames, changed.key_frames) == ((), (0, 1))
    assert changed.endo is track.endo


def test_a_track_takes_its_loops_calibration_until_the_user_changes_it():
    cine = Cine(np.ones((2, 20, 18)), None, [0, 1], aspect=2, timing_source=PLAYBACK)
    track = Track.of(cine, endo=[ENDO] * 2, closed=True, confidence=np.ones((2, 4)))
    assert (track.image_shape, track.aspect, track.true_times) == ((20, 18), 2, None)
    track = track.calibrated(0.5, frame_rate=10)
    assert (track.unit, track.aspect, track.true_times.tolist()) == ("mm", 2, [0, 0.1])


@pytest.mark.parametrize(
    "changes",
    [
        {"endo": ENDO},
        {"epi": np.ones((2, 5, 2))},
        {"epi": np.full((2, 4, 2), np.nan)},
        {"confidence": np.ones(2)},
        {"key_frames": [2]},
        {"times": [0, 1, 2]},
    ],
    ids=lambda changes: next(iter(changes)),
)
def test_inconsistent_parts_are_refused(changes):
    with pytest.raises(EchowallError):
        make(**changes)


def test_settings_cannot_be_changed_and_survive_pickling():
    cine = Cine(np.ones((1, 20, 18)))
    fields = {"endo": [ENDO], "closed": True, "confidence": np.ones((1, 4))}
    track = pickle.loads(pickle.dumps(Track.of(cine, settings={"gate": 3}, **fields)))
    assert track.settings == {"gate": 3}
    with pytest.raises(TypeError, match="replace"):
        track.settings["gate"] = 4
