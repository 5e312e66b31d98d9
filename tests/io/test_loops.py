import gzip
import subprocess
import sys
import tracemalloc
from fractions import Fraction

import imagecodecs
import nibabel
import numpy as np
import pytest
import SimpleITK as sitk
import tifffile
from PIL import Image
from pydicom import uid

import napari_echowall as ew
from napari_echowall import io

VIDEOS = ["a.mp4", "a.mov", "a.avi", "a.webm", "a.gif"]
VOLUMES = ["a.nii", "a.nii.gz", "a.mha", "a.mhd", "a.nrrd"]


def write_volume(frames, path, spacing=(0.25, 0.5, 1), compress=False):
    image = sitk.GetImageFromArray(frames, isVector=False)
    image.SetSpacing(spacing)
    sitk.WriteImage(image, path, compress)
    return path


@pytest.mark.parametrize("name", VIDEOS)
def test_video_is_decoded_to_the_end_in_playback_time(video, loop, name):
    cine = ew.read_cine(video(loop, name, stamps=[0, 1, 2, 4, 5, 6]))
    assert np.abs(cine.frames - loop.astype(float)).mean(axis=(1, 2)).max() < 2.5
    assert cine.times == pytest.approx([0, 0.02, 0.04, 0.08, 0.1, 0.12])
    assert cine.true_times is None
    assert cine.spacing is None


def test_a_given_rate_is_true_and_wide_video_pixels_keep_their_shape(video, loop):
    cine = ew.read_cine(video(loop, sample_aspect=Fraction(4, 3)), frame_rate=200)
    assert cine.true_times[1] == pytest.approx(0.005)
    assert cine.aspect == pytest.approx(0.75)


@pytest.mark.parametrize("name", ["a.tif", "a.nii", "a.npy"])
@pytest.mark.parametrize("dtype", ["u1", "<i2", ">i2"])
def test_a_large_plain_file_is_mapped(tmp_path, loop, monkeypatch, name, dtype):
    monkeypatch.setattr("napari_echowall.io.stack.MAPPED_BYTES", 99)
    monkeypatch.setattr("napari_echowall.io.readers.npy.MAPPED_BYTES", 99)
    stored, path = loop.astype(dtype), tmp_path / name
    header = nibabel.Nifti1Header(endianness=">" if ">" in dtype else "<")
    header.set_data_dtype(dtype)
    {
        "a.tif": lambda: tifffile.imwrite(path, stored),
        "a.nii": lambda: nibabel.Nifti1Image(stored.T, None, header).to_filename(path),
        "a.npy": lambda: np.save(path, stored),
    }[name]()
    frames = ew.read_cine(path).frames
    np.testing.assert_array_equal(frames, loop)
    assert frames.dtype.isnative
    assert isinstance(frames, np.memmap) == stored.dtype.isnative


def test_a_large_inverted_tiff_is_still_turned_over(tmp_path, loop, monkeypatch):
    monkeypatch.setattr("napari_echowall.io.stack.MAPPED_BYTES", 99)
    tifffile.imwrite(tmp_path / "a.tif", ~loop, photometric="miniswhite")
    np.testing.assert_array_equal(ew.read_cine(tmp_path / "a.tif").frames, loop)


def test_lazy_labels_are_the_same_in_little_memory(tmp_path):
    labels = np.zeros((60, 200, 300), np.uint8)
    labels[np.arange(60), np.arange(60), :9] = 2
    tifffile.imwrite(tmp_path / "a.tif", labels, compression="zlib")
    np.testing.assert_array_equal(ew.read_labels(tmp_path / "a.tif", lazy=True), labels)
    tracemalloc.start()
    ew.read_labels(tmp_path / "a.tif", lazy=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < labels.nbytes / 4


TINTS = {"grey": (1, 1, 1), "sepia": (1.3, 0.9, 0.3), "blue": (0.3, 0.8, 1.4)}


@pytest.mark.parametrize("tint", TINTS)
@pytest.mark.parametrize("flow", [None, (220, 40, 0), (0, 60, 230)])
def test_flow_is_told_from_a_tint(video, loop, tint, flow):
    frames = (loop.repeat(2, 1).repeat(2, 2)[..., None] * TINTS[tint]).clip(0, 255)
    frames[:, 90] = (0, 255, 0)  # an ECG
    frames[:, :12, -12:] = (255, 0, 255)  # a logo
    if flow:
        frames[2:4, 40:64, 50:80] = flow
    cine = ew.read_cine(video(frames.astype(np.uint8)))
    if flow is None:
        assert (cine.region, cine.notes) == (None, ())
    else:
        assert not cine.region[40:64, 50:80].any()
        assert cine.region.mean() > 0.88
        assert "Colour Doppler" in cine.notes[0]


@pytest.mark.parametrize("name", VOLUMES)
@pytest.mark.parametrize("count", [3, 6])
def test_volumes_are_upright_and_untimed(tmp_path, loop, name, count):
    path = write_volume(loop[:count], tmp_path / name)
    cine = ew.read_cine(path)
    np.testing.assert_array_equal(cine.frames, loop[:count], strict=True)
    assert (cine.spacing, cine.times) == ((0.5, 0.25), None)
    np.testing.assert_array_equal(ew.read_labels(path), loop[:count])
    assert ew.read_cine(write_volume(loop, path, (1, 1, 1))).spacing is None


def test_nifti_units_scaling_byte_order_and_time_axis(tmp_path, loop):
    header = nibabel.Nifti1Header(endianness=">")
    header.set_data_dtype("i2")
    image = nibabel.Nifti1Image(loop.T[:, :, None].astype(">i2"), None, header)
    image.header.set_zooms((50, 100, 1, 4))
    image.header.set_xyzt_units("micron", "msec")
    image.header.set_slope_inter(2, 1)
    nibabel.save(image, tmp_path / "a.nii")
    cine = ew.read_cine(tmp_path / "a.nii")
    np.testing.assert_array_equal(cine.frames, 2.0 * loop + 1)
    assert cine.spacing == pytest.approx((0.1, 0.05))
    assert cine.true_times[1] == pytest.approx(0.004)


def test_a_volume_over_time_is_refused(tmp_path, loop):
    path = write_volume(np.stack([loop, loop]), tmp_path / "a.nii", (1, 1, 1, 1))
    with pytest.raises(ew.EchowallError, match="not one 2-D loop"):
        ew.read_cine(path)


@pytest.mark.parametrize(
    ("options", "spacing", "interval"),
    [
        ({"resolution": (300, 300), "resolutionunit": "inch"}, None, None),
        ({"compression": "lzw", "byteorder": ">"}, None, None),
        ({"imagej": True, "metadata": {"fps": 7}}, None, None),
        (
            {
                "imagej": True,
                "resolution": (1 / 250, 1 / 500),
                "metadata": {"unit": "micron", "finterval": 20, "tunit": "ms"},
            },
            (0.5, 0.25),
            0.02,
        ),
        (
            {
                "ome": True,
                "metadata": {
                    "axes": "TYX",
                    "PhysicalSizeX": 250,
                    "PhysicalSizeY": 0.5,
                    "PhysicalSizeYUnit": "mm",
                    "TimeIncrement": 0.02,
                },
            },
            (0.5, 0.25),
            0.02,
        ),
        (
            {
                "ome": True,
                "metadata": {"axes": "TYX", "Plane": {"DeltaT": [1, 1.5, 3, 4, 5, 6]}},
            },
            None,
            0.5,
        ),
    ],
)
def test_tiff_calibration(tmp_path, loop, options, spacing, interval):
    tifffile.imwrite(tmp_path / "a.tif", loop, **options)
    cine = ew.read_cine(tmp_path / "a.tif")
    np.testing.assert_array_equal(cine.frames, loop)
    assert cine.spacing == (spacing and pytest.approx(spacing))
    times = cine.true_times
    assert times is None if interval is None else times[1] == pytest.approx(interval)


def test_tiff_layouts(tmp_path, loop):
    def read(pixels, **options):
        tifffile.imwrite(tmp_path / "a.tif", pixels, **options)
        return ew.read_cine(tmp_path / "a.tif").frames

    same = np.testing.assert_array_equal
    rgb = np.stack([loop] * 3, axis=-1)
    same(read(loop[:3], photometric="rgb", planarconfig="separate"), loop[:3])
    same(read(loop[:3], imagej=True), loop[:3])
    same(read(loop, imagej=True, truncate=True), loop)
    same(read(rgb), loop)
    same(read(rgb[0]), loop[:1])
    same(read(np.moveaxis(rgb, -1, 1), imagej=True, metadata={"axes": "TCYX"}), loop)
    same(read(~loop, photometric="miniswhite"), loop)
    colours = np.tile(np.arange(256, dtype="u2")[::-1] * 257, (3, 1))
    same(read(~loop, photometric="palette", colormap=colours), loop)
    for frame in loop:
        tifffile.imwrite(tmp_path / "pages.tif", frame, append=True)
    same(ew.read_cine(tmp_path / "pages.tif").frames, loop)


def test_npy_layouts(tmp_path, loop):
    rgb = np.stack([loop] * 3, axis=-1)
    for stored, grey in [
        (loop[:3], loop[:3]),
        (rgb, loop),
        (rgb[0], loop[:1]),
        (loop[0], loop[:1]),
        (np.asfortranarray(loop.astype(">f4")), loop),
    ]:
        np.save(tmp_path / "a.npy", stored)
        np.testing.assert_array_equal(ew.read_cine(tmp_path / "a.npy").frames, grey)


@pytest.mark.parametrize("suffix", ["png", "JPG"])
def test_folder_in_natural_order(tmp_path, loop, suffix):
    for number, frame in zip([1, 2, 9, 10, 11, 100], loop, strict=True):
        Image.fromarray(frame).save(tmp_path / f"f{number}.{suffix}", quality=100)
    (tmp_path / f"._f1.{suffix}").write_bytes(b"left by macOS")
    assert io.looks_like_loop(tmp_path)
    np.testing.assert_allclose(ew.read_cine(tmp_path).frames, loop.astype(int), atol=2)

    Image.fromarray(loop[0, :40]).save(tmp_path / f"f3.{suffix}")
    with pytest.raises(ew.EchowallError, match="one size"):
        ew.read_cine(tmp_path)
    (tmp_path / f"f3.{suffix}").write_bytes(b"")
    with pytest.raises(ew.EchowallError, match="f3"):
        ew.read_cine(tmp_path)


def test_labels_from_pictures(tmp_path, track):
    labels, path = track.to_labels(0), tmp_path / "a.png"
    indexed = Image.fromarray(labels)
    indexed.putpalette([0, 0, 0, 255, 0, 0, 0, 255, 0])
    indexed.save(path)
    np.testing.assert_array_equal(ew.read_labels(path), [labels])
    indexed.convert("RGB").save(path)
    with pytest.raises(ew.EchowallError, match="colours"):
        ew.read_labels(path)
    Image.fromarray(labels == 1).save(path)
    np.testing.assert_array_equal(ew.read_labels(path) > 0, [labels == 1])
    tifffile.imwrite(tmp_path / "a.tif", labels / 3)
    with pytest.raises(ew.EchowallError, match="whole numbers"):
        ew.read_labels(tmp_path / "a.tif")


@pytest.fixture
def every_format(tmp_path, loop, dicom, video):
    paths = [video(loop, name) for name in VIDEOS]
    paths += [video(loop, "index_first.mp4", movflags="faststart")]
    for name in ("a.nii", "a.nii.gz", "a.mha", "a.nrrd"):
        paths.append(write_volume(loop, tmp_path / name))
    for name in ("zipped.mha", "zipped.nrrd"):
        paths.append(write_volume(loop, tmp_path / name, compress=True))
    jpeg = {"syntax": uid.JPEGBaseline8Bit, "encode": imagecodecs.jpeg8_encode}
    paths += [dicom(loop), dicom(loop, "jpeg.dcm", **jpeg)]
    tifffile.imwrite(tmp_path / "a.tif", loop, imagej=True)
    tifffile.imwrite(tmp_path / "zipped.tif", loop, compression="zlib", metadata=None)
    np.save(tmp_path / "a.npy", loop)
    Image.fromarray(loop[0]).save(tmp_path / "a.png")
    Image.fromarray(loop[0]).save(tmp_path / "a.jpg")
    names = ["a.tif", "zipped.tif", "a.npy", "a.png", "a.jpg"]
    return paths + [tmp_path / name for name in names]


def test_content_decides_and_not_the_name(every_format, tmp_path):
    for path in every_format:
        expected = ew.read_cine(path).frames
        for name in ("bare", "wrong.dcm"):
            (tmp_path / name).write_bytes(path.read_bytes())
            assert io.looks_like_loop(tmp_path / name)
            np.testing.assert_array_equal(
                ew.read_cine(tmp_path / name).frames, expected
            )


def test_a_cut_off_file_is_refused_in_one_quiet_line(every_format, capfd):
    for path in every_format:
        whole = path.read_bytes()
        for length in np.linspace(0, 0.97 * len(whole), 23).astype(int):
            path.write_bytes(whole[:length])
            with pytest.raises(ew.EchowallError, match=path.name) as refusal:
                ew.read_cine(path)
            assert "does not understand" not in str(refusal.value), length
            assert "\n" not in str(refusal.value)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", ["a.mha", "a.nrrd", "a.nii.gz"])
def test_damage_inside_a_compressed_volume_is_refused(tmp_path, loop, name):
    path = write_volume(loop, tmp_path / name, compress=True)
    whole = path.read_bytes()
    path.write_bytes(whole[:5000] + whole[4000:4400] + whole[5400:])
    with pytest.raises(ew.EchowallError, match="damaged"):
        ew.read_cine(path)


def test_bad_input_is_refused_by_its_cause(tmp_path, loop):
    holed = loop.astype(np.float32)
    holed[4, 5, 6] = np.nan
    write_volume(holed, tmp_path / "holed.nii")
    np.save(tmp_path / "flat.npy", np.ones_like(loop))
    np.save(tmp_path / "pickle.npy", np.array([{}]))
    (tmp_path / "text.dcm").write_text("Access denied")
    (tmp_path / "text.nii.gz").write_bytes(gzip.compress(b"Access denied"))
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "folder").mkdir()
    for name, cause in {
        "holed.nii": "Frame 4 has NaN",
        "flat.npy": "same value",
        "pickle.npy": "object",
        "text.dcm": "content is not",
        "text.nii.gz": "content is not",
        "empty.mp4": "is empty",
        "absent.avi": "no such file",
        "folder": "has no DICOM",
    }.items():
        with pytest.raises(ew.EchowallError, match=cause):
            ew.read_cine(tmp_path / name)
        assert io.looks_like_loop(tmp_path / name) == name.endswith((".nii", ".npy"))


@pytest.mark.skipif(sys.platform != "linux", reason="needs a memory cap")
def test_huge_claims_are_refused_under_a_memory_cap(tmp_path, loop, dicom):
    dicom(loop, "huge.dcm", NumberOfFrames=900_000, Rows=8000, Columns=8000)
    header = nibabel.Nifti1Header()
    for name, count in [("huge.nii", 30_000), ("large.nii", 140)]:
        header.set_data_shape((8000, 8000, count))
        (tmp_path / name).write_bytes(header.binaryblock + bytes(100))
    with (tmp_path / "huge.npy").open("wb") as file:
        fields = {"descr": "u1", "fortran_order": False, "shape": (10**6, 600, 800)}
        np.lib.format.write_array_header_1_0(file, fields)
    (tmp_path / "huge.mha").write_text(
        "NDims = 3\nDimSize = 8000 8000 8000\nElementType = MET_UCHAR\n"
        "ElementDataFile = LOCAL\n"
    )
    tifffile.imwrite(tmp_path / "huge.tif", loop[0], metadata=None)
    with tifffile.TiffFile(tmp_path / "huge.tif", mode="r+") as tiff:
        tiff.pages[0].tags["ImageWidth"].overwrite(2**30)
    script = """
import resource, sys, napari_echowall as ew
resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
for path in sys.argv[1:]:
    try:
        ew.read_cine(path)
    except ew.EchowallError as error:
        print(error)
"""
    paths = sorted(tmp_path.iterdir())
    run = subprocess.run([sys.executable, "-c", script, *paths], capture_output=True)
    *huge, large = run.stdout.decode().splitlines()
    assert ["The limit is" in line for line in huge] == [True] * 5
    assert "cut off" in large


def test_a_colour_loop_needs_little_more_than_its_grey(dicom, video, loop):
    colour = np.tile(loop[..., None] * TINTS["sepia"], (34, 6, 6, 1)).astype(np.uint8)
    colour[::2, 100:150, 100:150] = (0, 0, 255)
    jpeg = {"syntax": uid.JPEGBaseline8Bit, "encode": imagecodecs.jpeg8_encode}
    ew.read_cine(video(colour[:2]))  # imports
    for path in dicom(colour, **jpeg), video(colour, "a.avi"):
        tracemalloc.start()
        cine = ew.read_cine(path)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        allowed = path.stat().st_size if path.suffix != ".avi" else 0
        assert peak - allowed < 1.5 * cine.frames.nbytes


def test_real_loops_are_whole_and_none_is_taken_for_flow(real_files):
    counts = {"repeated_beat.mp4": 150, "low_frame_rate.gif": 100, "one_beat.tif": 36}
    for path in [*real_files("apical/*"), *real_files("short_axis/*.[agmt]*")]:
        cine = ew.read_cine(path)
        assert (cine.notes, cine.true_times, cine.spacing) == ((), None, None)
        assert len(cine) == counts.get(path.name, len(cine))
