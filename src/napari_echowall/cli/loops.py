"""Commands that start from a loop."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import napari_echowall as ew

from .. import io
from ..core.settings.despeckle import DespeckleSettings
from ..core.settings.imdp import ImdpSettings
from ..core.settings.spdaf import SpdafSettings
from ..io.formats import LOOP_SUFFIXES
from ..recipe import (
    Recipe,
    load_points,
    parse_epi_points,
    parse_label_values,
    parse_points,
    parse_settings,
)
from . import options
from .console import save_table, show_table, working
from .files import check_output, open_loop


def info(loop: options.LoopFile) -> None:
    """Show a loop's size, scale and timing, and their sources."""
    cine = open_loop(loop)
    scale, timing = f"unknown; pixel height over width is {cine.aspect:.4g}", "unknown"
    if cine.spacing:
        row, col = cine.spacing
        scale = f"{row:.5g} x {col:.5g} mm a pixel ({cine.spacing_source})"
    if cine.frame_rate:
        timing = f"{cine.frame_rate:.5g} frames a second ({cine.timing_source})"
    print("Frames: {} of {} x {},".format(*cine.frames.shape), cine.frames.dtype)
    print(f"Scale:  {scale}\nTiming: {timing}")


@options.with_settings(despeckle=DespeckleSettings)
def despeckle(
    loop: options.LoopFile,
    out: options.Out,
    points: options.Points = None,
    frame: options.Frame = None,
    spacing: options.Spacing = None,
    frame_rate: options.FrameRate = None,
    preset: options.Preset = "default",
    workers: options.Workers = None,
    overwrite: options.Overwrite = False,
    **settings: Any,
) -> None:
    """Remove the speckle from a loop; write TIFF or NIfTI."""
    check_output(out, overwrite, loop, suffixes=LOOP_SUFFIXES)
    chosen = parse_settings(DespeckleSettings, settings)
    (outline,), frame = load_points(
        {"endo": points and parse_points(points)}, frame, loop
    )
    cine = open_loop(loop, spacing, frame_rate)
    with working("Despeckling") as progress:
        clean = ew.despeckle(
            cine,
            outline=outline,
            frame=frame,
            preset=preset,
            workers=workers,
            progress=progress,
            **chosen,
        )
        io.save_cine(clean, out, overwrite, workers=workers, progress=progress)
    print(f"Wrote {out}")


@options.with_settings(spdaf=SpdafSettings, imdp=ImdpSettings)
def track(
    loop: options.LoopFile,
    out: options.Out,
    seed: options.Seed = None,
    points: options.Points = None,
    epi_points: options.EpiPoints = None,
    frame: options.Frame = None,
    closed: options.Closed = None,
    view: options.View = None,
    chamber: options.Chamber = "lv",
    tracker: Annotated[
        str | None,
        Option(metavar="NAME", help="imdp, spdaf or auto. By default the clicks tell."),
    ] = None,
    labels: Annotated[
        Path | None,
        Option(metavar="FILE", help="With no clicks, make the track from these."),
    ] = None,
    cavity: options.Cavity = None,
    myocardium: options.Myocardium = None,
    spacing: options.Spacing = None,
    frame_rate: options.FrameRate = None,
    preset: options.Preset = "default",
    workers: options.Workers = None,
    overwrite: options.Overwrite = False,
    **settings: Any,
) -> None:
    """Track the walls with no clicks, or from a seed or points; write .echowall."""
    check_output(out, overwrite, loop, suffixes=(".echowall",))
    recipe = Recipe(
        tracker=tracker,
        seed=parse_points(seed) if seed else None,
        points=parse_points(points) if points else None,
        epi_points=parse_epi_points(epi_points) if epi_points else None,
        labels=labels,
        frame=frame,
        closed=closed,
        view=view,
        chamber=chamber,
        preset=preset,
        settings=settings,
        label_values=parse_label_values(cavity=cavity, myocardium=myocardium),
    )
    cine = open_loop(loop, spacing, frame_rate)
    with working("Tracking") as progress:
        result = recipe.track(cine, workers, progress, loop)
    io.save_track(result, out, overwrite)
    print(
        f"Wrote {out}: {' and '.join(result.walls)} on {len(result)} frames by "
        f"{result.method}, mean confidence {result.confidence.mean():.2f}"
    )


def compare_filters(
    loop: options.LoopFile,
    labels: options.LabelsFile,
    points: options.Points,
    frame: options.Frame = None,
    closed: options.Closed = None,
    out: options.TableOut = None,
    spacing: options.Spacing = None,
    preset: options.Preset = "default",
    workers: options.Workers = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Score the tracker after each despeckling filter."""
    check_output(out, overwrite, loop, labels, points)
    (clicks,), frame = load_points({"endo": parse_points(points or "")}, frame, loop)
    cine, truth = open_loop(loop, spacing), io.read_labels(labels, loop, lazy=True)
    with working("Comparing filters") as progress:
        table = ew.compare_filters(
            cine,
            clicks,
            truth,
            frame,
            closed,
            preset=preset,
            workers=workers,
            progress=progress,
        )
    show_table(table)
    save_table(table, out, overwrite)
