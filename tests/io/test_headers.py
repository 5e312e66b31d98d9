"""Scale, time and pixels as each format's standard and its writers mean them."""

import errno
import itertools
import re
import struct
from fractions import Fraction

import av
import imagecodecs
import nibabel
import numpy as np
import pytest
import SimpleITK as sitk
import tifffile
from PIL import Image

import napari_echowall as ew
from napari_echowall import io
from napari_echowall.io.formats import loop_files
from napari_echowall.io.readers import npy


def same(path, frames):
    np.testing.assert_array_equal(ew.read_cine(path).frames, frames)


@pytest.fixture
def scaled(tmp_path, loop, nrrd, dicom):
    """Write the loop with a step, in a unit, in each format that can state them."""

    def imagej(step, unit):
        options = {"resolution": (1 / step, 1 / step), "metadata": {"unit": unit}}
        tifffile.imwrite(tmp_path / "a.tif", loop, imagej=True, **options)
        return tmp_path / "a.tif"

    def ome(step, unit):
        sizes = {f"PhysicalSize{axis}": step for axis in "XY"}
        sizes |= {f"PhysicalSize{axis}Unit": unit for axis in "XY"}
        tifffile.imwrite(tmp_path / "a.ome.tif", loop, metadata={"axes": "TYX"} | sizes)
        return tmp_path / "a.ome.tif"

    def nifti(step, unit):
        image = nibabel.Nifti1Image(loop.T, np.diag([step, step, 1, 1]))
        image.header.set_xyzt_units({"um": "micron"}.get(unit, unit))
        nibabel.save(image, tmp_path / "a.nii")
        return tmp_path / "a.nii"

    def metaimage(step, unit):
        header = (
            f"NDims = 3\nDimSize = 64 48 6\nElementSpacing = {step} {step} 1\n"
            f"DistanceUnits = {unit}\nElementType = MET_UCHAR\n"
            "ElementDataFile = LOCAL\n"
        )
        (tmp_path / "a.mha").write_bytes(header.encode() + loop.tobytes())
        return tmp_path / "a.mha"

    def in_space(step, unit):
        return nrrd(loop, np.diag([step, step, 1, 1]), space_units=f'"{unit}" ' * 3)

    def by_axis(step, unit):
        return nrrd(loop, spacings=f"{step} {step} 1", units=f'"{unit}" "{unit}" ""')

    def in_dicom(step, unit):
        millimetres = step * {"mm": 1, "um": 1e-3}[unit]
        return dicom(loop, PixelSpacing=[f"{millimetres:.6g}"] * 2)

    return [imagej, ome, nifti, metaimage, in_space, by_axis, in_dicom]


@pytest.mark.parametrize(
    ("step", "unit", "spacing"),
    [
        (45, "um", 0.045),
        (0.3, "mm", 0.3),
        (1, "mm", None),
        (1000, "um", None),
        (25.4 / 72, "mm", None),
    ],
)
def test_units_and_placeholders_in_every_format(scaled, step, unit, spacing):
    for write in scaled:
        cine = ew.read_cine(write(step, unit))
        assert cine.spacing == (spacing and pytest.approx((spacing, spacing)))
        assert spacing or "no scale" in cine.notes[0]


@pytest.mark.parametrize(
    ("unit", "millimetres"),
    [
        *[(unit, 1) for unit in ("millimeter", "Millimetres", "MM", "mm.")],
        *[(unit, 1e-3) for unit in ("\\u00B5m", "microns", "micrometer")],
        ("centimeters", 10),
        ("inches", 25.4),
        *[(unit, None) for unit in ("pixels", "ms", "furlong")],
    ],
)
def test_imagej_takes_any_spelling_of_a_unit(scaled, unit, millimetres):
    spacing = ew.read_cine(scaled[0](0.02, unit)).spacing
    assert spacing == (millimetres and pytest.approx((0.02 * millimetres,) * 2))


@pytest.mark.parametrize(
    ("step", "unit", "rate"),
    [(20, "ms", 50), (0.02, "s", 50), (1, "s", None), (1, "ms", None)],
)
def test_frame_times_and_their_placeholders(tmp_path, loop, nrrd, step, unit, rate):
    imagej, ome = tmp_path / "a.tif", tmp_path / "a.ome.tif"
    spelled = {"ms": "milliseconds", "s": "Seconds"}[unit]
    fields = {"finterval": step, "tunit": spelled}
    tifffile.imwrite(imagej, loop, imagej=True, metadata=fields)
    fields = {"axes": "TYX", "TimeIncrement": step, "TimeIncrementUnit": unit}
    tifffile.imwrite(ome, loop, metadata=fields)
    timed = nrrd(loop, spacings=f"2 2 {step}", units=f'"mm" "mm" "{unit}"')
    for path in imagej, ome, timed:
        assert ew.read_cine(path).frame_rate == (rate and pytest.approx(rate))


def test_an_interval_changed_in_imagej_overrules_our_own_times(tmp_path, loop):
    io.save_cine(ew.Cine(loop, times=np.arange(6) * 0.5), tmp_path / "a.tif")
    stored = (tmp_path / "a.tif").read_bytes()
    (tmp_path / "a.tif").write_bytes(stored.replace(b"interval=0.5", b"interval=0.1"))
    assert ew.read_cine(tmp_path / "a.tif").frame_rate == pytest.approx(10)


def test_an_ome_stack_of_slices_is_3d(tmp_path, loop):
    sizes = {"axes": "ZYX", "PhysicalSizeX": 50, "PhysicalSizeY": 50}
    tifffile.imwrite(tmp_path / "a.ome.tif", loop, metadata=sizes)
    same(tmp_path / "a.ome.tif", loop)
    tifffile.imwrite(
        tmp_path / "a.ome.tif", loop, metadata=sizes | {"PhysicalSizeZ": 90}
    )
    with pytest.raises(ew.EchowallError, match="3-D"):
        ew.read_cine(tmp_path / "a.ome.tif")


@pytest.mark.parametrize("imagej", [True, False])
def test_a_tiff_table_is_the_brightness_but_not_the_label(tmp_path, loop, imagej):
    path, levels = tmp_path / "a.tif", np.arange(256)
    for brightness in np.random.default_rng(0).permutation(256), levels[::-1]:
        for gain in 256, 1:
            stored = np.argsort(brightness).astype("u1")[loop]
            table = np.tile(brightness * gain, (3, 1)).astype("u2")
            tifffile.imwrite(path, stored, imagej=imagej, colormap=table)
            same(path, loop)
            np.testing.assert_array_equal(ew.read_labels(path), stored)
    for top, dtype in (255, "u1"), (4095, "u2"):
        stored = top - loop.astype(dtype)
        tifffile.imwrite(path, stored, imagej=imagej)
        with tifffile.TiffFile(path, mode="r+") as tiff:
            for page in tiff.pages:
                page.aspage().tags["PhotometricInterpretation"].overwrite(0)
        same(path, loop)
        np.testing.assert_array_equal(ew.read_labels(path), stored)


def test_imagejs_pseudo_colour_is_only_for_display(tmp_path, loop):
    heat = (np.arange(256) * 3 - [[0], [255], [510]]).clip(0, 255).astype("u2") * 256
    tifffile.imwrite(tmp_path / "a.tif", loop, imagej=True, colormap=heat)
    same(tmp_path / "a.tif", loop)


def test_each_tiff_page_may_have_its_own_palette(tmp_path, loop):
    first, *rest = (Image.fromarray(frame).convert("RGB").quantize() for frame in loop)
    first.save(tmp_path / "a.tif", save_all=True, append_images=rest)
    same(tmp_path / "a.tif", loop)


def test_ybr_saved_as_rgb_in_any_format(tmp_path, loop, video):
    ybr = np.stack([loop, *[np.full_like(loop, 128)] * 2], axis=-1)
    tifffile.imwrite(tmp_path / "a.tif", ybr)
    for path in tmp_path / "a.tif", video(ybr):
        cine = ew.read_cine(path)
        assert np.abs(cine.frames - loop.astype(float)).mean() < 5
        assert cine.notes == ()


@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz", "a.nrrd", "a.mha", "bare.nrrd"])
def test_colour_volumes(tmp_path, loop, nrrd, name):
    colour = (loop[..., None] * (1.0, 0.8, 0.5)).astype(np.uint8)
    if name == "bare.nrrd":
        nrrd(colour, name=name)
    else:
        sitk.WriteImage(sitk.GetImageFromArray(colour, isVector=True), tmp_path / name)
    grey = ew.read_cine(tmp_path / name).frames
    np.testing.assert_allclose(grey, colour @ (0.299, 0.587, 0.114), atol=0.51)


@pytest.mark.parametrize(
    ("turned", "across", "down"), list(itertools.product([0, 1], [1, -1], [1, -1]))
)
def test_a_video_is_turned_and_flipped_as_a_player_shows_it(
    video, loop, turned, across, down
):
    path, box = video(loop), struct.Struct(">9i")
    matrix = np.diag([across, down])[:: -1 if turned else 1]
    (a, b), (c, d) = matrix * 65536
    upright = box.pack(65536, 0, 0, 0, 65536, 0, 0, 0, 2**30)
    stated = box.pack(a, b, 0, c, d, 0, 0, 0, 2**30)
    path.write_bytes(stated.join(path.read_bytes().rsplit(upright, 1)))
    rows, cols = np.indices(loop.shape[1:])
    shown = np.stack([cols, rows], axis=-1) @ matrix
    x, y = np.moveaxis(shown - shown.min(axis=(0, 1)), -1, 0)
    assert np.abs(ew.read_cine(path).frames[:, y, x] - loop.astype(float)).mean() < 2


def remux(source, target, change):
    """Copy a video's packets, as `change` returns them, without decoding."""
    with av.open(str(source)) as old, av.open(str(target), "w") as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        for packet in change([p for p in old.demux(video=0) if p.size]):
            packet.stream = stream
            new.mux(packet)
    return target


@pytest.mark.parametrize("start", [3, "key"])
@pytest.mark.parametrize("codec", ["h264", "mpeg4"])
def test_a_clip_cut_without_encoding_again_opens(tmp_path, loop, video, codec, start):
    frames = np.stack([np.roll(loop[2], step, axis=1) for step in range(30)])
    gop = {"g": "9", "bf": "2", "sc_threshold": "0" if codec == "h264" else "1000000"}
    gop |= {"x264-params": "open-gop=1:b-adapt=0:keyint=8"} if codec == "h264" else {}
    whole = video(frames, "a.mp4" if codec == "h264" else "a.mov", encoder=gop)

    def cut(packets):
        keys = [index for index, packet in enumerate(packets) if packet.is_keyframe]
        return packets[keys[1] if start == "key" else start :]

    cine = ew.read_cine(remux(whole, tmp_path / "cut.mkv", cut))
    assert 20 <= len(cine) <= 22
    assert np.abs(cine.frames - frames[-len(cine) :].astype(float)).mean() < 2.5


def test_an_uncoded_mpeg4_frame_is_a_gap_in_the_clock(tmp_path, loop, video):
    def drop_third(packets):
        # A P-VOP at time 2 of 50 with vop_coded = 0 (ISO/IEC 14496-2, 6.2.5).
        uncoded = av.Packet(b"\0\0\1\xb6" + bytes([0b01_0_1_0000, 0b10_1_0_0111]))
        uncoded.pts = uncoded.dts = packets[2].pts
        uncoded.time_base = packets[2].time_base
        return [*packets[:2], uncoded, *packets[3:]]

    source = video(loop, "a.mov", encoder={"g": "1"})
    cine = ew.read_cine(remux(source, tmp_path / "b.mov", drop_third), frame_rate=100)
    assert cine.times == pytest.approx([0, 0.01, 0.03, 0.04, 0.05])
    assert np.abs(cine.frames - loop[[0, 1, 3, 4, 5]].astype(float)).mean() < 2.5


@pytest.mark.parametrize("name", ["a.tif", "a.nii.gz"])
def test_gaps_in_a_clock_survive_saving(tmp_path, loop, video, name):
    stamps = [0, 1, 2, 5, 6, 7]
    io.save_cine(ew.read_cine(video(loop, "a.avi", stamps)), tmp_path / name)
    again = ew.read_cine(tmp_path / name)
    assert (again.true_times, again.frame_rate) == (None, pytest.approx(50))
    assert again.calibrated(frame_rate=Fraction(1)).times == pytest.approx(stamps)


def test_a_long_metaimage_header_and_its_files(tmp_path, loop):
    lines = [f"Seq_Frame{n:04}_Timestamp = {7 + n / 40}" for n in range(6)]
    lines += [f"Seq_Frame{n:04}_Transform = {'0.123456 ' * 16}" for n in range(7000)]
    lines = ["NDims = 3", "DimSize = 64 48 6", "ElementType = MET_UCHAR", *lines]
    header, pixels = tmp_path / "a.mhd", tmp_path / "other name.raw"
    header.write_text("\n".join([*lines, f"ElementDataFile = {pixels.name}\n"]))
    pixels.write_bytes(loop.tobytes())
    assert header.stat().st_size > 2**20
    same(header, loop)
    assert ew.read_cine(header).true_times == pytest.approx(np.arange(6) / 40)
    assert loop_files(header) == [header, pixels]


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (MemoryError(), "memory"),
        (OSError(errno.ENOMEM, "Cannot allocate"), "memory"),
        (RuntimeError("itk: Failed to allocate memory for image."), "memory"),
        (imagecodecs.Jpeg8Error("Insufficient memory (case 4)"), "memory"),
        (OSError(errno.EIO, "Input/output error"), "Input/output"),
        (ImportError("libx.so", name="av"), "Reinstall"),
        (NotImplementedError("Secret^Name"), "does not understand"),
    ],
)
def test_only_damage_is_called_damage(tmp_path, loop, monkeypatch, error, cause):
    def fail(*args, **kwargs):
        raise error

    np.save(tmp_path / "a.npy", loop)
    monkeypatch.setattr(npy.np, "load", fail)
    with pytest.raises(ew.EchowallError, match=cause) as refusal:
        ew.read_cine(tmp_path / "a.npy")
    assert not re.search(r"damaged\.|Secret", str(refusal.value))


def test_an_unknown_codec_is_not_damage(tmp_path, loop, video):
    path = video(loop, "a.avi")
    path.write_bytes(path.read_bytes().replace(b"MJPG", b"QQQQ"))
    tifffile.imwrite(tmp_path / "a.tif", loop[0], metadata=None)
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+") as tiff:
        tiff.pages[0].tags["Compression"].overwrite(32809)
    for each in path, tmp_path / "a.tif":
        with pytest.raises(ew.EchowallError, match="not supported"):
            ew.read_cine(each)
