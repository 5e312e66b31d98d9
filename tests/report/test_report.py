import base64
import io
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from PIL import Image

import napari_echowall as ew
from napari_echowall.core.colours import WALL_COLOURS
from napari_echowall.core.simulate import apical_loop, short_axis_loop
from napari_echowall.report import overlay_figure


@pytest.fixture(scope="module")
def loop():
    return short_axis_loop(shape=(60, 120), spacing=(2, 1), frame_rate=10, beats=2)


def words(path):
    page = path.read_text(encoding="utf-8")
    return " ".join(re.sub("<style>.*</style>|<[^>]*>", " ", page, flags=re.S).split())


def embedded(path, kind):
    found = re.findall(rf'{re.escape(kind)};base64,([^"]*)', path.read_text("utf-8"))
    return list(map(base64.b64decode, found))


def test_the_page_holds_its_pictures_figures_and_settings(loop, tmp_path):
    path, title = tmp_path / "report.html", "<i>Smith</i> & Müller"
    labels = {4: loop.truth.to_labels(4)}
    ew.write_report(path, loop.truth, loop.cine, labels, title=title, species="human")
    page = path.read_text(encoding="utf-8")
    assert "&lt;i&gt;Smith&lt;/i&gt; &amp; Müller" in page and "<i>" not in page
    sources = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert len(sources) == 4 and len(embedded(path, "svg+xml")) == 2
    overlay, m_mode = (Image.open(io.BytesIO(each)) for each in embedded(path, "jpeg"))
    assert np.asarray(overlay).std() > 10 and np.asarray(m_mode).std() > 10
    fac = ew.measure(loop.truth).beats.fac_pct.mean()
    for text in (f"area change {fac:.1f}", "Heart rate 60.0", "endo 1 0 1.00"):
        assert text in words(path)
    assert "species human" in words(path) and ew.__version__ in words(path)
    with pytest.raises(ew.EchowallError, match="exists"):
        ew.write_report(path, loop.truth)


def test_a_curve_reads_its_values_against_its_ticks(loop, tmp_path):
    labels = {n: loop.truth.to_labels(n) for n in (0, 4)}
    ew.write_report(tmp_path / "a.html", loop.truth, None, labels, leave_out_beats=2)
    chart = ElementTree.fromstring(embedded(tmp_path / "a.html", "svg+xml")[0])
    ticks = [
        (float(text.get("y")) - 4, float(text.text))
        for text in chart.findall("{*}text[@text-anchor='end']")[:2]
    ]

    def read(stroke):
        paths = chart.findall(f"{{*}}g[@fill='none']/{{*}}path{stroke}")
        heights = np.array(re.findall(r",([\d.]+)", paths[0].get("d")), float)
        return np.polyval(np.polyfit(*np.transpose(ticks), 1), heights)

    areas = ew.measure(loop.truth).frames.cavity_area_mm2.to_numpy()
    assert read("[@stroke='black']") == pytest.approx(areas, rel=0.003)
    assert read("[@stroke='#c2188f']") == pytest.approx(areas[[0, 4]], rel=0.03)
    assert {"Cavity area (mm²)", "labels", "left out"} <= set(chart.itertext())


def test_no_scale_and_no_timing_show_no_such_units(loop, tmp_path):
    bare = loop.truth.replace(spacing=None, times=None, epi=None)
    ew.write_report(tmp_path / "bare.html", bare)
    results = words(tmp_path / "bare.html").split("Results")[1]
    assert "px²" in results and not re.search(r"\b(mm|mL|1/s)\b|/min", results)


def test_a_still_has_sizes_and_threads_agree(loop, tmp_path):
    cine = loop.cine.trimmed(0, 1)
    still = ew.track_from_labels(loop.truth.to_labels(0), cine)
    paths = [tmp_path / f"{number}.html" for number in range(3)]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda path: ew.write_report(path, still, cine), paths))
    assert len({path.read_bytes() for path in paths}) == 1
    assert re.search(r"Diameter \(mm\) 4[78]\.\d", words(paths[0]))


def test_a_round_wall_on_oblong_pixels_is_drawn_round(loop):
    canvas = FigureCanvasAgg(overlay_figure(loop.truth, loop.cine, [0]))
    canvas.draw()
    pixels = np.asarray(canvas.buffer_rgba())[..., :3] / 255
    drawn = np.argwhere(
        np.abs(pixels - to_rgb(WALL_COLOURS["endo"])).max(axis=-1) < 0.1
    )
    height, width = np.ptp(loop.truth.endo[0] * loop.truth.pixel_size, axis=0)
    assert np.divide(*np.ptp(drawn, axis=0)) == pytest.approx(height / width, rel=0.03)


@pytest.mark.parametrize("known", [True, False], ids=["own sector", "loop's sector"])
def test_text_burned_in_beside_the_sector_is_in_no_picture(tmp_path, known):
    scan = apical_loop(shape=(120, 160), frame_count=6)
    named = scan.cine.frames.copy()
    named[:, 8:14, 38:58:3] = 255

    def pictures(frames, name):
        cine = scan.cine.replace(frames=frames)
        track = scan.truth.attached(cine).replace(sector=cine.sector if known else None)
        ew.write_report(tmp_path / f"{name}.html", track, cine)
        ew.io.save_film(track, cine, tmp_path / f"{name}.gif")
        film = (tmp_path / f"{name}.gif").read_bytes()
        return embedded(tmp_path / f"{name}.html", "jpeg"), film

    assert pictures(named, "named") == pictures(scan.cine.frames, "plain")


def test_another_loop_is_refused(loop):
    with pytest.raises(ew.EchowallError, match="loop that was tracked"):
        overlay_figure(loop.truth, loop.cine.trimmed(0, 3))


def test_reports_need_no_pyplot_or_qt():
    code = "import sys, napari_echowall.report; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "matplotlib.figure" in loaded
    assert not {"matplotlib.pyplot", "qtpy", "napari"} & set(loaded)


def test_a_mouses_page_has_its_line_and_calipers_in_its_units(loop, tmp_path):
    mouse = loop.truth.calibrated((0.2, 0.1), 100)
    choices = {"species": "mouse", "calipers": [7, 10, 20, 25, 60]}
    ew.write_report(tmp_path / "mouse.html", mouse, loop.cine, **choices)
    page, line = words(tmp_path / "mouse.html"), ew.measure_line(mouse, **choices).means
    assert f"LVIDd {line['lvid_d_mm']:.2f}" in page
    assert f"EDV, Teichholz {1000 * line['edv_teichholz_ml']:.0f}" in page
    assert "Caliper Frame Length (mm) 1 7 5.00" in page
    assert not re.search(r" (mL|g) \d", page)


def test_an_exams_page_refuses_a_loop_that_is_not_of_it(loop, tmp_path):
    exam, other = ew.measure_exam([loop.truth]), ew.Cine(loop.cine.frames[::-1])
    with pytest.raises(ew.EchowallError, match="Loop 2 is none"):
        ew.write_report(tmp_path / "exam.html", exam, [loop.cine, other])
    assert not list(tmp_path.iterdir())
