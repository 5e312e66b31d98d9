import av
import nibabel
import numpy as np
import pandas as pd
import pytest
import SimpleITK as sitk

import napari_echowall as ew
from napari_echowall import io
from napari_echowall.core.calibration import PLAYBACK


@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz", "a.tif", "a.seg.nrrd"])
def test_labels_read_back_here_and_in_itk(tmp_path, track, name):
    io.save_labels(track, tmp_path / name)
    np.testing.assert_array_equal(ew.read_labels(tmp_path / name), track.to_labels())
    assert ew.read_cine(tmp_path / name).spacing == track.spacing
    if name != "a.tif":
        image = sitk.ReadImage(tmp_path / name)
        np.testing.assert_array_equal(sitk.GetArrayFromImage(image), track.to_labels())
        assert image.TransformIndexToPhysicalPoint((4, 4, 4)) == (1, 2, 4)


@pytest.mark.parametrize("name", ["a.nii.gz", "a.seg.nrrd"])
def test_labels_lie_over_the_loop_that_they_came_from(tmp_path, track, loop, name):
    source = sitk.GetImageFromArray(loop)
    source.SetSpacing((0.25, 0.5, 1.5))
    source.SetOrigin((7, -3, 2))
    source.SetDirection((0, 1, 0, -1, 0, 0, 0, 0, 1))
    sitk.WriteImage(source, tmp_path / "loop.nii")
    io.save_labels(track, tmp_path / name, like=tmp_path / "loop.nii")
    labels = sitk.ReadImage(tmp_path / name)
    assert labels.TransformIndexToPhysicalPoint((9, 5, 3)) == pytest.approx(
        source.TransformIndexToPhysicalPoint((9, 5, 3))
    )


@pytest.mark.parametrize("name", ["a.nii.gz", "a.seg.nrrd"])
@pytest.mark.parametrize("source", ["loop.nii", "loop.nrrd", "components.nrrd"])
def test_labels_keep_a_4d_loops_axes(tmp_path, track, loop, name, source):
    like, listed = tmp_path / source, source == "components.nrrd"
    voxels = np.moveaxis(loop, 0, -1)[None] if listed else loop[:, None]
    image = sitk.GetImageFromArray(voxels, isVector=listed)
    image.SetSpacing((0.25, 0.5, 2, 0.04)[: image.GetDimension()])
    sitk.WriteImage(image, like)
    io.save_labels(track, tmp_path / name, like=like)
    labels = sitk.ReadImage(tmp_path / name)
    if name == "a.nii.gz":
        assert nibabel.load(tmp_path / name).shape == (64, 48, 1, 6)
    if name != "a.nii.gz" or not listed:
        assert labels.GetSize() == image.GetSize()
        assert labels.GetSpacing() == pytest.approx(image.GetSpacing())
    for grid in None, like:
        again = ew.read_labels(tmp_path / name, like=grid)
        np.testing.assert_array_equal(again, track.to_labels())


@pytest.mark.parametrize("name", ["a.nii.gz", "a.seg.nrrd"])
def test_a_placeholder_is_never_exported_as_millimetres(
    tmp_path, track, loop, nrrd, name
):
    for spacing in track.spacing, None:
        io.save_labels(
            track.replace(spacing=spacing), tmp_path / name, True, like=nrrd(loop)
        )
        assert ew.read_cine(tmp_path / name).spacing is None
    microns = nrrd(loop, np.diag([250, 500, 1, 1]), space_units='"um" "um" "um"')
    io.save_labels(track, tmp_path / name, True, like=microns)
    assert ew.read_cine(tmp_path / name).spacing == pytest.approx(track.spacing)


def test_a_trimmed_tracks_labels_lie_on_their_own_frames(tmp_path, track, loop, nrrd):
    part = ew.Track.of(
        ew.Cine(loop).trimmed(2, 5),
        endo=track.endo[2:5],
        confidence=track.confidence[2:5],
        closed=True,
    )
    io.save_labels(part, tmp_path / "a.nii", like=nrrd(loop))
    labels = ew.read_labels(tmp_path / "a.nii")
    assert labels.any(axis=(1, 2)).tolist() == [False, False, True, True, True, False]
    np.testing.assert_array_equal(labels[2:5], part.to_labels())


def test_segmentation_names_its_segments(tmp_path, track):
    io.save_labels(track, tmp_path / "a.seg.nrrd")
    field = sitk.ReadImage(tmp_path / "a.seg.nrrd").GetMetaData
    assert (field("Segment1_Name"), field("Segment1_LabelValue")) == ("Myocardium", "2")


@pytest.mark.parametrize("name", ["a.tif", "a.nii.gz"])
@pytest.mark.parametrize(
    "facts",
    [
        {},
        {"aspect": 1.5},
        {"spacing": (1, 1)},
        {"spacing": (0.308, 0.154), "times": np.arange(6) / 55},
        {"times": np.arange(6) / 30, "timing_source": PLAYBACK},
    ],
)
def test_a_saved_loop_keeps_its_calibration_and_gains_none(tmp_path, loop, name, facts):
    cine = ew.Cine(loop / 2, **facts)
    io.save_cine(cine, tmp_path / name)
    again = ew.read_cine(tmp_path / name)
    np.testing.assert_array_equal(again.frames, cine.frames)
    for fact in ("spacing", "aspect", "times", "true_times"):
        assert getattr(again, fact) == pytest.approx(getattr(cine, fact))


def test_tiff_keeps_uneven_times(tmp_path, loop, track):
    io.save_cine(ew.Cine(loop, times=track.times), tmp_path / "a.tif")
    assert ew.read_cine(tmp_path / "a.tif").true_times == pytest.approx(track.times)


def test_contours(tmp_path, track):
    io.save_contours(track, tmp_path / "a.csv")
    table = pd.read_csv(tmp_path / "a.csv").query("frame == 2 and wall == 'epi'")
    np.testing.assert_allclose(table[["row_px", "col_px"]], track.epi[2], atol=1e-3)
    np.testing.assert_allclose(table["col_mm"], track.epi[2, :, 1] / 4, atol=1e-3)
    assert set(table["time_s"]) == {0.05}

    io.save_contours(
        track.replace(spacing=None, timing_source=PLAYBACK), tmp_path / "b"
    )
    assert pd.read_csv(tmp_path / "b")[["row_mm", "time_s"]].isna().all(axis=None)


@pytest.mark.parametrize("confirmed", [False, True])
def test_contours_have_no_mm_that_no_heart_has(tmp_path, track, confirmed):
    huge = track.replace(spacing=(30, 30), analysis={"scale_confirmed": confirmed})
    io.save_contours(huge, tmp_path / "a.csv")
    assert pd.read_csv(tmp_path / "a.csv")["row_mm"].notna().any() == confirmed


@pytest.mark.parametrize("name", ["a.mp4", "a.gif"])
def test_film_shows_the_walls_in_square_pixels(tmp_path, track, loop, name):
    io.save_film(track, ew.Cine(loop), tmp_path / name)
    with av.open(str(tmp_path / name)) as film:
        frames = np.array([f.to_ndarray(format="rgb24") for f in film.decode(video=0)])
    assert frames.shape == (6, 480, 320, 3)
    warmth = frames[..., 0].astype(int) - frames[..., 2]
    for wall, sign in (track.endo, 1), (track.epi, -1):
        rows, cols = ((wall[5] + 0.5) * (10, 5)).astype(int).T
        assert np.median(sign * warmth[5, rows, cols]) > 80
    assert abs(frames[5, 245, 152, 1] - float(loop[5, 24, 30])) < 8


def test_a_film_waits_where_frames_were_dropped(tmp_path, track, loop):
    times = np.array([0, 1, 2, 6, 7, 8]) / 25
    io.save_film(track.replace(times=times), ew.Cine(loop), tmp_path / "a.mp4")
    assert ew.read_cine(tmp_path / "a.mp4").times == pytest.approx(times)


def test_wrong_suffix_and_wrong_loop_are_refused(tmp_path, track, loop):
    with pytest.raises(ew.EchowallError, match=r"\.nii\.gz"):
        io.save_labels(track, tmp_path / "a.png")
    with pytest.raises(ew.EchowallError, match="loop that was tracked"):
        io.save_film(track, ew.Cine(loop[:3]), tmp_path / "a.gif")
    assert not list(tmp_path.iterdir())
