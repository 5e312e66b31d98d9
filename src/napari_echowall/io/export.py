"""Labels, contours and loops in formats that other programs open."""

from pathlib import Path

import numpy as np

from ..core.cine import Cine
from ..core.track import Track
from ..core.work import Progress, map_in_order
from .atomic import writing
from .formats import LABEL_SUFFIXES, LOOP_SUFFIXES, TIFF_SUFFIXES, check_suffix
from .tables import save_table
from .writers import Volume, write_nifti, write_segmentation, write_tiff


def save_labels(
    track: Track,
    path: str | Path,
    overwrite: bool = False,
    *,
    like: str | Path | None = None,
) -> None:
    """Save a track as labels: 1 is cavity and 2 is myocardium.

    Parameters
    ----------
    track : Track
    path : str or Path
        Ending in .nii, .nii.gz, .tif or .nrrd. The last is a 3D Slicer
        segmentation, best named ``.seg.nrrd``.
    overwrite : bool
        Whether an existing file may be replaced.
    like : str or Path, optional
        The loop's own file, so that the labels lie over it in other programs. They
        take the origin and axes of NIfTI, MetaImage or NRRD, and a trimmed track
        gets empty frames round it.
    """
    suffix = check_suffix(path, LABEL_SUFFIXES)
    frames = map(track.to_labels, range(len(track)))
    volume = Volume(frames, (len(track), *track.image_shape), np.dtype("u1"), track)
    if like is not None:
        volume.place_like(like, track.frame_range[0], track.loop_length)
    with writing(path, overwrite) as partial:
        if suffix == ".nrrd":
            write_segmentation(partial, volume, has_myocardium=track.epi is not None)
        elif suffix in TIFF_SUFFIXES:
            write_tiff(partial, volume, compress=True)
        else:
            write_nifti(partial, volume)


def save_cine(
    cine: Cine,
    path: str | Path,
    overwrite: bool = False,
    *,
    workers: int | None = 1,
    progress: Progress | None = None,
) -> None:
    """Save a loop with its scale and timing.

    Parameters
    ----------
    cine : Cine
    path : str or Path
        Ending in .tif, .nii or .nii.gz.
    overwrite : bool
        Whether an existing file may be replaced.
    workers : int, optional
        Threads, which help when frames are computed on demand; None is all cores.
    progress : callable, optional
        Called with the fraction done. It cancels by raising.
    """
    write = (
        write_tiff
        if check_suffix(path, LOOP_SUFFIXES) in TIFF_SUFFIXES
        else write_nifti
    )
    dtype = np.dtype(cine.frames.dtype)
    if dtype.name not in ("uint8", "uint16", "int16"):  # All that ImageJ opens.
        dtype = np.dtype("float32")
    frames = map_in_order(
        lambda index: cine.read(index).astype(dtype),
        range(len(cine)),
        workers,
        progress,
    )
    with writing(path, overwrite) as partial:
        write(partial, Volume(frames, (len(cine), *cine.image_shape), dtype, cine))


def save_contours(track: Track, path: str | Path, overwrite: bool = False) -> None:
    """Save a track's points as CSV, with a row for each frame, wall and point.

    Parameters
    ----------
    track : Track
    path : str or Path
    overwrite : bool
        Whether an existing file may be replaced.
    """
    import pandas as pd

    from ..core.function.plausible import believed_scale

    walls = np.stack(list(track.walls.values()), axis=1)
    frame, wall, point = np.indices(walls.shape[:-1]).reshape(3, -1)
    pixels = walls.reshape(-1, 2)
    millimetres = pixels * (believed_scale(track).spacing or np.nan)
    times = track.true_times
    table = pd.DataFrame(
        {
            "frame": frame,
            "time_s": np.nan if times is None else times[frame].round(6),
            "wall": np.array(list(track.walls))[wall],
            "point": point,
            "row_px": pixels[:, 0].round(3),
            "col_px": pixels[:, 1].round(3),
            "row_mm": millimetres[:, 0].round(5),
            "col_mm": millimetres[:, 1].round(5),
            "confidence": track.confidence[frame, point].round(3),
            "key_frame": np.isin(frame, track.key_frames),
        }
    )
    save_table(table, path, overwrite)
