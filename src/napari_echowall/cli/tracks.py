"""Commands that start from a saved track."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

import napari_echowall as ew

from .. import io
from ..core.errors import EchowallError
from ..core.settings.measure import MeasureSettings
from ..io.formats import FILM_SUFFIXES, LABEL_SUFFIXES
from ..recipe import parse_label_values, parse_settings
from . import options
from .console import save_table, show_result, show_table, working
from .files import check_output, on_loop, open_track

Reattach = Annotated[
    bool,
    Option("--reattach", help="Accept --loop as another export of the tracked loop."),
]


def compare(
    track: options.TrackFile,
    labels: options.LabelsFile,
    out: options.TableOut = None,
    frame: Annotated[
        int | None,
        Option(metavar="N", help="The frame that a single label image is of."),
    ] = None,
    loop: Annotated[
        Path | None,
        Option(metavar="FILE", help="The loop, to place cropped or flipped labels on."),
    ] = None,
    reattach: Reattach = False,
    cavity: options.Cavity = None,
    myocardium: options.Myocardium = None,
    spacing: options.Spacing = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Score a track against labels, or against another .echowall track.

    It prints the means, less key frames. The saved table has every labelled frame.
    """
    check_output(out, overwrite, track, labels, loop)
    values: dict[str, Any] = parse_label_values(cavity=cavity, myocardium=myocardium)
    tracked, _ = on_loop(open_track(track, spacing, None), loop, reattach)
    is_track = labels.suffix.lower() == ".echowall"
    truth: Any = (
        io.load_track(labels) if is_track else io.read_labels(labels, loop, lazy=True)
    )
    if frame is not None and (is_track or len(truth) > 1):
        raise EchowallError(f"{labels} has {len(truth)} frames. Leave out --frame.")
    truth = truth if frame is None else {frame: truth[0]}
    with working("Scoring") as progress:
        table = ew.compare(tracked, truth, progress=progress, **values)
    show_table(ew.summarise(table).filter(regex="(?<!_sd)$"))
    save_table(table, out, overwrite)


@options.with_settings(measure=MeasureSettings)
def measure(
    track: options.TrackFile,
    second: Annotated[
        Path | None, Argument(help="The other apical view, for biplane volumes.")
    ] = None,
    out: options.TableOut = None,
    table: Annotated[
        Literal["beats", "frames", "segments", "summary", "calipers"],
        Option(help="Which table to save."),
    ] = "beats",
    spacing: options.Spacing = None,
    frame_rate: options.FrameRate = None,
    overwrite: options.Overwrite = False,
    **settings: Any,
) -> None:
    """Measure areas, volumes, EF and strain."""
    check_output(out, overwrite, track, second)
    chosen = parse_settings(MeasureSettings, settings)
    if second is not None and (chosen or table not in ("beats", "summary")):
        raise EchowallError(
            "Two views give only the tables beats and summary, from the choices saved "
            "in each track. Leave out the other options."
        )
    first = open_track(track, spacing, frame_rate)
    with working("Measuring"):
        if second is None:
            result = ew.measure(first, **chosen)
        else:
            result = ew.measure_biplane(first, open_track(second, spacing, frame_rate))
    show_result(result)
    if "m_mode_line" in chosen:
        print("Along the line:")
        show_result(ew.measure_line(first, **chosen))
    if len(result.calipers):
        show_table(result.readable(result.calipers))
    save_table(getattr(result, table), out, overwrite)


@options.with_settings(measure=MeasureSettings)
def line(
    track: options.TrackFile,
    out: Annotated[
        Path | None,
        Option("--out", "-o", metavar="FILE", help="A .csv table, or a .png M-mode."),
    ] = None,
    table: Annotated[
        Literal["beats", "frames", "summary"], Option(help="Which table to save.")
    ] = "beats",
    loop: options.TrackedLoop = None,
    reattach: Reattach = False,
    spacing: options.Spacing = None,
    frame_rate: options.FrameRate = None,
    overwrite: options.Overwrite = False,
    **settings: Any,
) -> None:
    """Measure septum, cavity and posterior wall along a line.

    Give its ends as --m-mode-line "row,col row,col", or take the standard line of a
    parasternal view.
    """
    check_output(out, overwrite, track, loop, suffixes=(".csv", ".png"))
    chosen = parse_settings(MeasureSettings, settings)
    tracked, cine = on_loop(open_track(track, spacing, frame_rate), loop, reattach)
    pictured = out is not None and out.suffix.lower() == ".png"
    if pictured and cine is None:
        raise EchowallError("An M-mode picture needs the loop. Give it with --loop.")
    with working("Measuring"):
        result = ew.measure_line(tracked, **chosen)
    show_result(result)
    if out is None or not pictured:
        save_table(getattr(result, table), out, overwrite)
        return
    from ..report import m_mode_figure

    with io.atomic.writing(out, overwrite) as partial:
        m_mode_figure(tracked, result, cine).savefig(partial, format="png", dpi=130)
    print(f"Wrote {out}")


@options.with_settings(measure=MeasureSettings)
def report(
    track: options.TrackFile,
    out: options.Out,
    loop: options.TrackedLoop = None,
    reattach: Reattach = False,
    labels: Annotated[
        Path | None, Option(metavar="FILE", help="Labels to score against.")
    ] = None,
    cavity: options.Cavity = None,
    myocardium: options.Myocardium = None,
    spacing: options.Spacing = None,
    frame_rate: options.FrameRate = None,
    overwrite: options.Overwrite = False,
    **settings: Any,
) -> None:
    """Write overlays, curves and tables as one HTML page."""
    check_output(out, overwrite, suffixes=(".html", ".htm"))
    chosen = parse_settings(MeasureSettings, settings)
    chosen |= parse_label_values(cavity=cavity, myocardium=myocardium)
    tracked, cine = on_loop(open_track(track, spacing, frame_rate), loop, reattach)
    truth = None if labels is None else io.read_labels(labels, loop, lazy=True)
    with working("Writing the report"):
        ew.write_report(out, tracked, cine, truth, overwrite, **chosen)
    print(f"Wrote {out}")


def export(
    track: options.TrackFile,
    out: options.Out,
    loop: options.TrackedLoop = None,
    reattach: Reattach = False,
    spacing: options.Spacing = None,
    frame_rate: options.FrameRate = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Write a track as labels, contours or a film.

    The name decides: .nii, .nii.gz, .tif or .seg.nrrd for labels; .csv for contours;
    .mp4 or .gif for a film, which needs --loop.
    """
    suffixes = (*LABEL_SUFFIXES, ".csv", *FILM_SUFFIXES)
    check_output(out, overwrite, loop, suffixes=suffixes)
    tracked, cine = on_loop(open_track(track, spacing, frame_rate), loop, reattach)
    suffix = out.suffix.lower()
    with working("Exporting") as progress:
        if suffix == ".csv":
            io.save_contours(tracked, out, overwrite)
        elif suffix not in FILM_SUFFIXES:
            io.save_labels(tracked, out, overwrite, like=loop)
        elif cine is not None:
            io.save_film(tracked, cine, out, overwrite, progress=progress)
        else:
            raise EchowallError("A film needs the loop. Give it with --loop.")
    print(f"Wrote {out}")
