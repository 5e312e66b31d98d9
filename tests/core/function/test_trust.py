import numpy as np
import pytest

import napari_echowall as ew


def beating(heart, squeeze, lengths, strengths=1.0, closed=False, **fields):
    """An exact track at 50 frames a second, with beats of these seconds."""
    starts = 50 * np.cumsum([0, *lengths])
    phase = np.interp(np.arange(round(starts[-1])), starts, range(len(starts)))
    strength = np.resize(strengths, len(lengths))[phase.astype(int)]
    scale = np.sqrt(1 - 0.4 * strength * squeeze(phase))[:, None, None]
    endo = 200 + (heart(closed).endo[0] - 200) * scale
    timing = {"times": np.arange(len(endo)) / 50, "epi": None}
    return heart(closed, len(endo), endo=endo, **timing | fields)


def means(result):
    return result.summary.set_index("quantity")["mean"]


def test_rate_and_output_are_totals_over_time(heart, squeeze):
    result = ew.measure(beating(heart, squeeze, (0.9, 0.5, 1.2), (1, 0.5, 1.1)))
    beats = result.beats
    assert list(60 / beats.heart_rate_bpm) == pytest.approx([0.9, 0.5, 1.2], rel=0.04)
    assert beats.reliable.all() and "irregular" in " ".join(result.notes)
    assert means(result).heart_rate_bpm == pytest.approx(69.2, rel=0.015)
    pumped = beats.stroke_volume_discs_ml.sum() * 60 / 2.6
    assert means(result).output_discs_ml_per_min == pytest.approx(pumped, rel=0.015)


@pytest.mark.parametrize("frames", [12, 15, 17])
def test_less_than_a_cycle_gives_no_rate(heart, frames):
    assert ew.measure(heart(frames=frames)).beats.heart_rate_bpm.isna().all()


def test_a_contraction_cut_by_either_end_is_no_beat(heart):
    track = heart(frames=67)
    cut = track.replace(
        **{
            name: getattr(track, name)[1:]
            for name in ("endo", "epi", "confidence", "times")
        }
    )
    assert list(ew.measure(cut).beats.ed_frame) == [19, 39]
    assert ew.measure(cut, leave_out_frames=7).beats.included.all()
    assert list(ew.measure(heart(frames=4)).beats.doubt) == ["cut short"]


def part_of(track, frames):
    return track.replace(
        endo=track.endo[frames],
        confidence=track.confidence[frames],
        times=track.times[: len(frames)],
    )


def test_a_cut_that_only_the_contours_show_makes_no_reliable_beat(heart, squeeze):
    track = beating(heart, squeeze, (1, 1, 1, 1))
    half_ejected = np.r_[38:60, 100:110, 138:160]
    assert not ew.measure(part_of(track, half_ejected)).beats.reliable.any()
    assert ew.measure(part_of(track, np.arange(38, 160))).beats.reliable.all()


def test_doubtful_beats_count_only_when_there_are_no_others(heart, squeeze):
    track = beating(heart, squeeze, [0.8] * 3, (1, 1, 0.9))
    confidence = np.where(np.arange(120) < 80, 1, 0.2)[:, None] * np.ones(64)
    result = ew.measure(track.replace(confidence=confidence))
    assert means(result).fac_pct == pytest.approx(40) and not result.doubtful
    assert result.beats.included.all() and list(result.segment_summary.beats) == [2] * 6
    left = ew.measure(track.replace(confidence=confidence), leave_out_beats=[1, 2])
    assert means(left).fac_pct == pytest.approx(36) and left.doubtful
    assert left.notes[0].startswith("No beat is reliable")
    weak = track.replace(confidence=0.2 * confidence)
    assert ew.measure_biplane(track, weak).doubtful


@pytest.mark.parametrize(
    ("changes", "reliable"),
    [
        ([17, 49, 3], []),
        ([3, 17, 49], []),
        ([49, 3, 49, 3], []),
        ([20, 45], []),
        ([44, 22, 46], [1, 3]),
        ([38, 45, 41], [1, 2, 3]),
    ],
)
def test_beats_of_a_regular_rhythm_must_agree(heart, squeeze, changes, reliable):
    track = beating(heart, squeeze, [0.8] * len(changes), np.divide(changes, 40))
    beats = ew.measure(track).beats
    assert list(beats.beat[beats.reliable]) == reliable


def test_drift_correction_reaches_the_strain_rate(heart):
    track = heart()
    growth = 0.004 * np.arange(41)[:, None, None] * (track.endo[0] - 200)
    rates = [
        ew.measure(each, drift_correction=on).beats.filter(like="rate_per_s").iat[0, 0]
        for each, on in [
            (track, False),
            (track.replace(endo=track.endo + growth), True),
        ]
    ]
    assert rates[1] == pytest.approx(rates[0], rel=0.01)


def test_an_impossible_scale_is_unknown_until_confirmed(heart):
    huge = heart(closed=False).calibrated(spacing=500)
    result = ew.measure(huge)
    assert result.beats.filter(regex="_mm|_ml|_g$").columns.empty
    assert list(result.unconfirmed) == ["scale_confirmed"]
    assert set(ew.compare(huge, {0: huge.to_labels(0)}).unit) == {"px"}
    assert "edv_biplane_ml" not in ew.measure_biplane(huge, huge).beats
    confirmed = huge.replace(analysis={"scale_confirmed": True})
    assert ew.measure(confirmed).beats.edv_discs_ml[0] > 1e10
    assert ew.measure(confirmed.calibrated(spacing=600)).unconfirmed


@pytest.mark.parametrize(
    ("width_mm", "rate", "frames", "believed"),
    [
        (0.5, 200, 41, True),
        (4, 696, 41, True),
        (120, 25, 41, True),
        (48, 696, 41, False),
        (48, 696, 9, False),
        (48, 5, 41, False),
    ],
)
def test_a_rate_must_suit_the_size(heart, width_mm, rate, frames, believed):
    track = heart(frames=frames).calibrated(width_mm / 96, frame_rate=rate / 3)
    track = track.replace(analysis={"ed_frames": 0, "es_frames": 8})
    rates = ew.measure(track).beats.filter(regex="bpm|per_s")
    assert rates.notna().any(axis=None) == believed
    confirmed = ew.measure(track, timing_confirmed=True).beats
    assert confirmed.circumferential_strain_rate_per_s.notna().all()


def test_timing_that_contradicts_the_header_waits_for_the_user(heart):
    track = heart(timing_source="DICOM FrameTime", header_heart_rate=150)
    result = ew.measure(track)
    assert (
        result.beats.heart_rate_bpm.isna().all() and result.frames.time_s.isna().all()
    )
    assert "header says 150" in result.unconfirmed["timing_confirmed"]
    for believed in (
        track.calibrated(frame_rate=25),
        track.replace(header_heart_rate=68),
    ):
        assert ew.measure(believed).beats.heart_rate_bpm[0] == pytest.approx(75)
