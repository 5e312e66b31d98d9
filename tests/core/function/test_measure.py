import itertools
import re
from fnmatch import fnmatch
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import napari_echowall as ew
from napari_echowall.core.function import volumes
from napari_echowall.core.simulate import apical_loop, short_axis_loop

HALF_ELLIPSOID_ML = 2 / 3 * np.pi * 24**2 * 80 / 1000
EF = 100 * (1 - 0.75**3)


def near(value):
    return pytest.approx(value, rel=0.01)


@pytest.mark.parametrize("spacing", [(0.5, 0.5), (1.0, 0.4)])
def test_a_ring_matches_its_closed_forms(heart, spacing):
    result = ew.measure(heart(spacing=spacing), species="human", long_axis_mm=80)
    beat = result.beats.iloc[1]
    assert (beat.ed_frame, beat.es_frame) == (20, 28)
    assert beat.heart_rate_bpm == near(75)
    assert beat.fac_pct == near(43.75) and beat.ef_ellipsoid_pct == near(43.75)
    assert beat.fractional_shortening_pct == near(25)
    assert beat.circumferential_strain_pct == near(-25)
    assert beat.circumferential_strain_rate_per_s == near(-0.25 * 3 * 25 / 20)
    assert beat.radial_strain_pct == near(50) and beat.thickening_pct == near(50)
    assert beat.ed_wall_area_mm2 == near(np.pi * (32**2 - 24**2))
    assert beat.edv_ellipsoid_ml == near(np.pi / 6 * 4.8**2 * 8)
    assert beat.edv_teichholz_ml == near(7 * 4.8**3 / 7.2)
    assert beat.output_ellipsoid_ml_per_min == near(beat.edv_ellipsoid_ml * 0.4375 * 75)
    assert beat.mass_linear_g == near(0.832 * (6.4**3 - 4.8**3) + 0.6)
    assert beat.mass_area_length_g == near(0.875 * np.pi * (3.2**2 * 8.8 - 2.4**2 * 8))
    assert result.frames.epi_volume_ellipsoid_ml[0] == near(np.pi / 6 * 6.4**2 * 8)


def test_an_oval_ring_has_two_diameters(heart):
    frame = ew.measure(heart(width=15)).frames.iloc[0]
    assert [frame.minor_diameter_mm, frame.major_diameter_mm] == near([30, 48])


def test_a_rodent_has_its_own_formulas(heart):
    mouse = heart().calibrated(spacing=0.5 / 12)
    beat = ew.measure(mouse, species="Mouse").beats.iloc[0]
    assert beat.edv_teichholz_ml == near(7 * 4**3 / 6.4 / 1000)
    assert beat.mass_linear_g == near(0.832 * ((4 + 4 / 3) ** 3 - 4**3) / 1000)


def test_nothing_is_assumed(heart):
    beats = ew.measure(heart()).beats
    assert beats.filter(regex="ellipsoid|teichholz|mass|septum").isna().all(axis=None)

    bare = heart().replace(spacing=None, timing_source="video playback")
    result = ew.measure(bare, species="human", long_axis_mm=80)
    for table in (result.frames, result.beats, result.segments, result.segment_frames):
        assert table.filter(regex="_mm|_ml|_g$").columns.empty
        assert table.filter(regex="_s$|bpm|teichholz").isna().all(axis=None)
    assert result.beats.ed_diameter_px[0] == near(96)
    assert result.beats.fac_pct[0] == near(43.75)
    assert "true frame rate" in " ".join(result.notes)


@pytest.mark.parametrize("degrees", [0, 37, 90, 180])
@pytest.mark.parametrize("step", [1, -1])
def test_half_an_ellipsoid_has_its_volume_at_any_angle(heart, degrees, step):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    track = heart(closed=False)
    walls = {
        k: w[:, ::step] @ [[cos, sin], [-sin, cos]] for k, w in track.walls.items()
    }
    beat = ew.measure(track.replace(**walls)).beats.iloc[0]
    assert [beat.edv_discs_ml, beat.edv_area_length_ml] == near([HALF_ELLIPSOID_ML] * 2)
    assert [beat.ef_discs_pct, beat.ef_area_length_pct] == near([EF, EF])
    assert beat.longitudinal_strain_pct == near(-25)
    outer = 2 / 3 * np.pi * 3.2**2 * 8.8
    assert beat.mass_discs_g == near(1.05 * (outer - HALF_ELLIPSOID_ML))


def test_a_slanted_valve_loses_no_volume():
    angles = np.linspace(0, np.pi, 31)
    dome = np.stack([-60 - 20 * np.sin(angles), -20 * np.cos(angles)], axis=1)
    bullet = np.concatenate([[[5, -20]], dome, [[-5, 20]]])  # 14 degrees
    exact = np.pi * 20**2 * 60 + 2 / 3 * np.pi * 20**3
    assert volumes.discs(bullet[None]).volume()[0] == near(exact)


def test_two_views_give_an_ellipsoid_of_three_axes(heart):
    wide, narrow = heart(closed=False), heart(False, 9, (0.3, 0.6), width=18)
    beat = ew.measure_biplane(wide, narrow).beats.iloc[0]
    assert beat.edv_biplane_ml == near(HALF_ELLIPSOID_ML * 18 / 24)
    assert beat.edv_biplane_area_length_ml == near(HALF_ELLIPSOID_ML * 18 / 24)
    assert beat.ef_biplane_pct == near(EF)
    assert beat.output_biplane_ml_per_min == near(75 * beat.stroke_volume_biplane_ml)

    result = ew.measure_biplane(wide.replace(spacing=None), narrow)
    assert result.beats.ef_biplane_pct[0] == near(EF)
    assert set(result.summary.unit) == {"%", "beats/min"}
    with pytest.raises(ew.EchowallError, match="ring"):
        ew.measure_biplane(wide, heart())


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [
        ({"view": "a2c"}, {"view": "4CH"}, None),
        ({}, {"view": "a2c"}, None),
        ({"view": "a4c"}, {"view": "a4c", "analysis": {"view": "a2c"}}, None),
        ({"view": "a4c"}, {"view": "a4c"}, "not a4c with a4c"),
        ({"view": "plax"}, {}, "not plax"),
        ({"view": "a4c", "chamber": "la"}, {"view": "a2c"}, "left atrium"),
    ],
)
def test_biplane_needs_a_four_and_a_two_chamber_view(heart, first, second, cause):
    tracks = heart(False, 21, **first), heart(False, 21, **second)
    if cause is None:
        assert ew.measure_biplane(*tracks).beats.ef_biplane_pct[0] == near(EF)
    else:
        with pytest.raises(ew.EchowallError, match=cause):
            ew.measure_biplane(*tracks)


def test_beats_left_out_stay_in_the_table_but_not_in_the_means(heart):
    track = heart(frames=61)
    endo = track.endo.copy()
    endo[20:40] = (endo[20:40] + endo[0]) / 2
    track = track.replace(endo=endo, analysis={"leave_out_frames": [25]})
    result = ew.measure(track)
    assert list(result.beats.included) == [True, False, True]
    fac = result.summary.set_index("quantity").loc["fac_pct"]
    assert (fac["mean"], fac["beats"]) == (near(43.75), 2)
    assert list(result.segment_summary.beats) == [2] * 6
    assert ew.measure(track, leave_out_frames=None).beats.included.all()
    by_number = ew.measure(track, leave_out_frames=None, leave_out_beats=2)
    pd.testing.assert_frame_equal(by_number.beats, result.beats)


def test_drift_correction_tilts_the_strain_to_end_at_zero(heart):
    track = heart()
    growth = 0.002 * np.arange(41)[:, None, None] * (track.endo[0] - 200)
    track = track.replace(endo=track.endo + growth)
    plain, tilted = (
        ew.measure(track, drift_correction=on).beats.circumferential_strain_pct[0]
        for on in (False, True)
    )
    assert (plain, tilted) == (near(-23.4), near(-25))


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(
    ("settings", "name", "number"),
    [
        ({}, "lower left", pd.NA),
        ({"rv_insertion": (145, 168)}, "inferoseptal", pd.NA),
        ({"rv_insertion": "200, 136", "view": "sax-mid"}, "mid anteroseptal", 8),
        ({"rv_insertion": (200, 136), "mirrored": True}, "anterior", pd.NA),
        ({"rv_insertion": (145, 168), "view": "sax-apical"}, "apical septal", 14),
    ],
)
def test_the_rv_insertion_names_the_weak_segment(heart, settings, name, number, step):
    track = heart()
    endo = track.endo.copy()
    endo[:, 17:26] = endo[0, 17:26]
    track = track.replace(endo=endo[:, ::step], epi=track.epi[:, ::step])
    segments = ew.measure(track, **settings).segment_summary
    worst = segments.loc[segments.fac_pct.idxmin()]
    assert worst["name"] == name and str(worst.aha) == str(number)


@pytest.mark.parametrize(
    ("simulate", "place", "view", "name"),
    [
        (short_axis_loop, 0.25, None, "top"),
        (apical_loop, 1 / 12, "4CH", "basal inferoseptal"),
        (apical_loop, 0.75, "a2c", "mid anterior"),
    ],
)
def test_an_akinetic_segment_is_the_worst(simulate, place, view, name):
    truth = simulate(shape=(48, 48), frame_rate=10, akinetic=place).truth
    for step in (1, -1):
        track = truth.replace(endo=truth.endo[:, ::step], epi=truth.epi[:, ::step])
        segments = ew.measure(track, view=view).segments.set_index("name")
        assert segments.filter(like="strain_pct").iloc[:, 0].idxmax() == name
        assert segments.thickening_pct.idxmin() == name


def test_global_strain_is_withheld_beyond_two_bad_segments(heart):
    confidence = np.ones((41, 64))
    confidence[:20, 6:26] = confidence[20:, 6:37] = 0.1
    result = ew.measure(heart(confidence=confidence))
    assert list(result.beats.reliable_segments) == [4, 3]
    assert list(result.beats.reliable) == [True, False]
    assert list(result.beats.circumferential_strain_pct.isna()) == [False, True]
    assert result.segments.circumferential_strain_pct.notna().all()
    assert (~result.segments.reliable).sum() == 5
    summary = result.summary.set_index("quantity")
    assert summary.beats["circumferential_strain_pct"] == 1
    assert (summary.beats["fac_pct"], summary.doubtful_beats["fac_pct"]) == (1, 0)


def test_labels_give_only_what_they_show(heart):
    truth = heart(closed=False)
    cine = ew.Cine(np.zeros((41, 400, 400), np.uint8), 0.5, truth.times)
    labels = {frame: truth.to_labels(frame) for frame in (0, 8, 40)}
    result = ew.measure(ew.track_from_labels(labels, cine))
    beat = result.beats.iloc[0]
    assert beat.ef_discs_pct == near(EF) and beat.reliable
    assert beat.longitudinal_strain_pct == pytest.approx(-25, abs=0.7)
    assert np.isnan([beat.heart_rate_bpm, beat.longitudinal_strain_rate_per_s]).all()
    assert list(result.frames.dropna(subset="cavity_area_mm2").frame) == [0, 8, 40]
    assert result.segments.longitudinal_strain_pct.isna().all()
    assert result.segments.thickening_pct.notna().all()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"view": "a4c"}, "is a ring"),
        ({"rv_insertion": (200, 200)}, "not near the wall"),
        ({"rv_insertion": 5}, "a row and a col"),
        ({"species": "cat"}, "human, rodent"),
    ],
)
def test_impossible_choices_are_refused(heart, settings, cause):
    with pytest.raises(ew.EchowallError, match=cause):
        ew.measure(heart(), **settings)


def test_degenerate_walls_give_numbers_or_a_refusal(heart):
    ring = heart()
    line = np.concatenate([ring.endo[:, :63], ring.endo[:, :1]], axis=1)
    beat = ew.measure(ring.replace(endo=line, epi=line, closed=False)).beats.iloc[0]
    assert beat.edv_discs_ml == near(4 / 3 * np.pi * 2.4**3)
    assert beat.ed_thickness_mm == 0 and np.isnan(beat.thickening_pct)
    with pytest.raises(ew.EchowallError, match="encloses nothing"):
        ew.measure(ring.replace(endo=0 * ring.endo))


def test_the_manual_explains_every_column(heart):
    pages = (Path(__file__).parents[3] / f"docs/{p}.md" for p in ("measuring", "exam"))
    manual = "".join(page.read_text("utf-8") for page in pages)
    patterns = re.findall(r"`([\w*]+)`", manual)
    line = heart(closed=False)
    for result in (
        ew.measure(heart()),
        ew.measure(line),
        ew.measure_biplane(line, line),
        ew.measure_line(heart(), height_cm=170, weight_kg=70),
        *(ew.measure(line.replace(chamber=chamber)) for chamber in ("la", "rv")),
    ):
        tables = result.frames, result.beats, result.segments, result.segment_frames
        for name in itertools.chain(*tables):
            assert any(fnmatch(name, pattern) for pattern in patterns), name


@pytest.mark.parametrize(("follows", "count"), [(True, 12), (False, 0)])
def test_segmental_strain_needs_measured_motion(heart, follows, count):
    result = ew.measure(heart(follows_tissue=follows))
    assert result.segments.circumferential_strain_pct.count() == count
    assert result.beats.circumferential_strain_pct[0] == near(-25)
