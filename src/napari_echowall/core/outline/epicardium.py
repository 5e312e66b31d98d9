"""The outer wall, found from the inner one."""

import dataclasses
from typing import Any

import numpy as np
from scipy import ndimage
from scipy.optimize import isotonic_regression

from ..cine import Cine, as_points, check_cine, check_frame
from ..contours import geometry, spline
from ..errors import EchowallError
from ..evidence.maps import EPI, Evidence
from ..evidence.network import network_for
from ..evidence.opinion import consult
from ..evidence.walls import borders
from .posterior import expected_offsets, probabilities
from .profiles import SITES, edge_response, read_profiles, tissue_likeness

# Lengths are in fortieths of the radius of a circle with the cavity's area.
_UNITS_A_RADIUS = 40
_THINNEST, _THICKEST, _MARGIN = 5, 64, 12
_THICKNESSES = np.arange(_THINNEST, _THICKEST + 1)
_EDGE_WIDTH = 2.0
# Echoes spill this far from the septum into the right ventricle's blood.
_SPILL = 2
# The thickness varies round the wall by this fraction, over this part of its length.
_UNEVENNESS, _SPAN = 0.09, 0.08
_SMALLEST_PIXELS = 2
# The points of an even line that lie at each end of an open wall.
_END = 3


@dataclasses.dataclass(frozen=True)
class _WallPrior:
    """What to expect of the wall, and which of its borders to trust."""

    usual_thickness: float
    log_spread: float
    pericardium_weight: float
    septum_weight: float


# A long axis is scanned along its walls, which blurs the pericardium.
_LONG_AXIS = _WallPrior(18, 0.25, pericardium_weight=1.5, septum_weight=4.0)
_SHORT_AXIS = _WallPrior(28, 0.4, pericardium_weight=6.0, septum_weight=1.5)


def find_epicardium(
    cine: Cine, endo: Any, closed: bool, frame: int = 0, *, weights: str | None = None
) -> np.ndarray:
    """Find the epicardium outside a known endocardium.

    A network draws it, if it agrees about the endocardium. Otherwise the wall ends
    where the bright pericardium begins, or where muscle gives way to the right
    ventricle's blood; and where neither shows, it keeps its thickness.

    Parameters
    ----------
    cine : Cine
    endo : (N, 2) array
        The endocardium in order, as (row, col) in pixels.
    closed : bool
        True for a ring, and False for a line from hinge to hinge.
    frame : int
        The frame that `endo` belongs to.
    weights : str, optional
        A file from ``echowall train``, or "none" for no network.

    Returns
    -------
    epi : (N, 2) array
        Point n lies across the wall from point n of `endo`.
    """
    cine = check_cine(cine)
    frame = check_frame(frame, len(cine))
    inner = as_points(endo, "endocardium") * cine.pixel_size
    if geometry.radius(inner) < _SMALLEST_PIXELS * cine.pixel_size.min():
        raise EchowallError(
            "The endocardium encloses no cavity. Give at least 3 points, in order "
            "round the cavity and not on one line."
        )
    if network := network_for(weights, closed):
        opinion = consult(network, cine, frame, inner)
        if opinion and opinion.trust > 0.5:
            return epicardium_in(opinion.evidence, inner, closed) / cine.pixel_size
    line = spline.resample(inner, closed, 3 * SITES)
    thickness = _thickness_in_grey(cine, frame, line, closed)
    return _paired(inner, line, thickness, closed) / cine.pixel_size


def epicardium_in(evidence: Evidence, endo: np.ndarray, closed: bool) -> np.ndarray:
    """Return the network's epicardium, paired with an endocardium on square pixels."""
    line = spline.resample(endo, closed, 3 * SITES)
    unit = float(geometry.radius(endo)) / _UNITS_A_RADIUS
    steps = unit * np.linspace(0, 2 * _THICKEST, 65)
    logits = evidence.along(EPI, line, _directions(line, closed), steps)
    thickness = borders(logits, steps)[0][:, 0]
    if not closed:  # A line along the valve's plane only grazes the wall's end.
        thickness[:_END] = thickness[-_END:] = np.nan
    known = np.flatnonzero(np.isfinite(thickness))
    usual = unit * (_SHORT_AXIS if closed else _LONG_AXIS).usual_thickness
    if len(known):
        usual = np.interp(np.arange(len(line)), known, thickness[known])
    return _paired(
        endo, line, np.maximum(usual, np.full(len(line), unit * _THINNEST)), closed
    )


def _thickness_in_grey(
    cine: Cine, frame: int, line: np.ndarray, closed: bool
) -> np.ndarray:
    unit = float(geometry.radius(line)) / _UNITS_A_RADIUS
    steps = np.arange(_THINNEST - _MARGIN, _THICKEST + _MARGIN + 1)
    greys = read_profiles(cine, frame, line[np.newaxis], closed, steps, unit)
    prior = _SHORT_AXIS if closed else _LONG_AXIS
    scores = _border_scores(greys, prior)[..., _MARGIN:-_MARGIN]
    overall = _overall_thickness(scores[0], prior)
    covariance = (_UNEVENNESS * overall) ** 2 * spline.correlation(SITES, closed, _SPAN)
    offsets, _ = expected_offsets(scores, _THICKNESSES - overall, covariance)
    return unit * np.maximum(overall + np.repeat(offsets[0], 3), _THINNEST)


def _border_scores(greys: np.ndarray, prior: _WallPrior) -> np.ndarray:
    """The log likelihood of the epicardium at each step of each profile."""
    tissue = tissue_likeness(greys)
    # Less its tissue-like part, a profile rises mostly from muscle to pericardium.
    brightening = edge_response(greys - tissue / 2, _EDGE_WIDTH).clip(min=0)
    ending = np.roll(edge_response(-tissue, _EDGE_WIDTH).clip(min=0), -_SPILL, axis=-1)
    return prior.pericardium_weight * brightening + prior.septum_weight * ending


def _overall_thickness(scores: np.ndarray, prior: _WallPrior) -> float:
    """The expected thickness of an even wall, from (SITES, K) scores."""
    ratio = np.log(_THICKNESSES[:, np.newaxis] / _THICKNESSES)
    nearby = np.exp(-((ratio / _UNEVENNESS) ** 2) / 2)
    evidence = np.log(np.exp(scores) @ (nearby / nearby.sum(axis=0))).sum(axis=0)
    unusual = np.log(_THICKNESSES / prior.usual_thickness) / prior.log_spread
    log_prior = -(unusual**2) / 2 - np.log(_THICKNESSES)
    return float(_THICKNESSES @ probabilities(evidence, log_prior))


def _paired(
    endo: np.ndarray, line: np.ndarray, thickness: np.ndarray, closed: bool
) -> np.ndarray:
    """The epicardium across from `endo`, given the thickness along its even `line`."""
    mode = "wrap" if closed else "nearest"
    thickness = ndimage.gaussian_filter1d(thickness, 2, mode=mode)
    across = thickness[:, np.newaxis] * _directions(line, closed)
    arc = spline.arc_lengths(endo, closed)
    positions = arc[: len(endo)] / arc[-1] * (len(line) - (not closed))
    return endo + spline.at_positions(across, positions, closed)


def _directions(line: np.ndarray, closed: bool) -> np.ndarray:
    """Unit steps from an even endocardium towards the epicardium, which never cross."""
    directions = geometry.normals(line, closed)
    if closed:
        directions = np.tile(directions, (3, 1))
    else:
        # The wall ends level with the valve, and does not curl round its hinges.
        directions[:_END], directions[-_END:] = line[0] - line[-1], line[-1] - line[0]
    sense = np.sign(geometry.signed_area(line))
    turn = sense * np.unwrap(np.arctan2(directions[:, 1], directions[:, 0]))
    # Normals converge outside a dent, so the turn is made to rise all the way.
    turn = isotonic_regression(turn).x
    turn = sense * ndimage.gaussian_filter1d(turn, 4, mode="nearest")
    steps = np.stack([np.cos(turn), np.sin(turn)], axis=1)
    return steps[len(line) : -len(line)] if closed else steps
