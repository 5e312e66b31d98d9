"""The course of the beats and of breathing in time."""

import dataclasses

import numpy as np
from scipy.interpolate import PchipInterpolator

from ..calibration import regular_times
from .controls import Controls

_END_SYSTOLE = 0.36
_BEATS_A_BREATH = 4.3
# Ejection, rapid filling, diastasis and the atrial kick, over one beat.
_EJECTED = PchipInterpolator(
    [-0.1, 0, 0.18, _END_SYSTOLE, 0.44, 0.62, 0.84, 1, 1.1],
    [0.1, 0, 0.55, 1, 0.93, 0.28, 0.17, 0, 0.1],
)
_VALVE_OPENING = PchipInterpolator(
    [0, 0.42, 0.53, 0.72, 0.88, 1], [0, 0, 1, 0.4, 0.75, 0]
)


@dataclasses.dataclass(frozen=True, eq=False)
class Rhythm:
    """The heart's state on each frame.

    Attributes
    ----------
    times : (T,) array
        In seconds.
    age : (T,) array
        The same in beats of nominal length.
    squeeze : (T,) array
        0 at end-diastole, and 1 at the end-systole of a normal beat.
    opening : (T,) array
        The mitral valve, from shut (0) to wide open (1).
    shift : (T, 2) array
        Breathing and drift, in cavity radii.
    ed_frames, es_frames : tuple of int
    """

    times: np.ndarray
    age: np.ndarray
    squeeze: np.ndarray
    opening: np.ndarray
    shift: np.ndarray
    ed_frames: tuple[int, ...]
    es_frames: tuple[int, ...]

    @classmethod
    def of(cls, controls: Controls) -> "Rhythm":
        """Lay the beats that `controls` asks for over the frames."""
        frames_a_beat = controls.frame_rate * 60 / controls.heart_rate
        enough = controls.beats
        if controls.frame_count:
            enough = controls.frame_count / frames_a_beat / min(controls.beat_lengths)
        beats = np.arange(int(enough) + 2)
        lengths = np.resize(controls.beat_lengths, len(beats) - 1)
        starts = np.concatenate([[0], np.cumsum(lengths)]) * frames_a_beat
        count = controls.frame_count or max(round(np.interp(enough, beats, starts)), 1)

        def frames_at(phase: float) -> tuple[int, ...]:
            frames = np.rint(starts[:-1] + phase * np.diff(starts)).astype(int)
            return tuple(frames[frames < count].tolist())

        beat, phase = np.divmod(np.interp(np.arange(count), starts, beats), 1)
        strength = np.take(controls.contraction, beat.astype(int), mode="wrap")
        age = np.arange(count) / frames_a_beat
        breath = controls.breathing * np.sin(np.pi * age / _BEATS_A_BREATH) ** 2
        slide = np.outer(np.linspace(0, 1, count), controls.drift)
        return cls(
            times=regular_times(count, controls.frame_rate),
            age=age,
            squeeze=strength * _EJECTED(phase),
            opening=_VALVE_OPENING(phase),
            shift=2 * (np.outer(breath, (0.8, 0.6)) + slide),
            ed_frames=frames_at(0),
            es_frames=frames_at(_END_SYSTOLE),
        )
