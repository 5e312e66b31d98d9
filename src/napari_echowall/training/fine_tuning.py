"""Adapting weights to a lab's own tracings, and showing what that gained."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from ..core.cine import Cine
from ..core.contours.raster import dice, to_mask
from ..core.errors import EchowallError
from ..core.evidence.locate import closer_look
from ..core.evidence.maps import ENDO, EPI
from ..core.evidence.network import AXES, Network, load_network, network_for
from ..core.evidence.recognition import recognise
from ..core.evidence.walls import outline
from ..core.evidence.window import Window
from ..core.track import CAVITY
from ..core.work import Progress, stage
from .fitting import fit
from .packaged import OWN_TERMS, RATE, simulated_sources
from .study import LabelledFrame
from .unet import UNet
from .weights_file import load_weights, save_weights

# Steps from a parent's weights, and from scratch.
_STEPS, _STEPS_FROM_SCRATCH = 2000, 8000
_GENTLER = 0.25
_HELD_OUT = 0.2
# Simulated stills keep the network from forgetting what is not a ventricle: their
# share of each batch, and the fraction of the packaged recipe that is made.
_SIMULATED_SHARE, _SIMULATED_FRACTION = 0.35, 0.06


def fine_tune(
    tracings: Sequence[LabelledFrame],
    out: Path,
    weights: str | None = None,
    steps: int | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Train on most subjects' tracings, write `out`, and score on the others.

    Parameters
    ----------
    tracings : sequence of LabelledFrame
        Of one axis, and at least two subjects.
    out : Path
    weights : str, optional
        The parent: the packaged network by default, a file, or "none" to start from
        scratch. The result inherits its terms.
    steps : int, optional
    progress : callable, optional

    Returns
    -------
    scores : DataFrame
        A row for before, if there is a parent, and one for after: the network's mean
        Dice on the held-out frames, given the ventricle's place and with no click.
    """
    closed = _axis_of(tracings)
    parent = network_for(weights, closed)
    trained, held = _split(tracings)
    torch.manual_seed(0)
    model = load_weights(parent.path) if parent else UNet()
    simulated = simulated_sources(closed, _SIMULATED_FRACTION)
    scale = _SIMULATED_SHARE / sum(share for _, share in simulated)
    sources = [(stills, scale * share) for stills, share in simulated]
    sources.append(([each.example for each in trained], 1 - _SIMULATED_SHARE))
    steps = steps or (_STEPS if parent else _STEPS_FROM_SCRATCH)
    rate = RATE * (_GENTLER if parent else 1)
    fit(model, sources, closed, steps, rate, stage(progress, 0.05, 0.97))
    save_weights(model, out, sources, closed, parent.terms if parent else OWN_TERMS)
    counts = {"subjects": len({each.subject for each in held}), "frames": len(held)}
    return pd.DataFrame(
        {"weights": name, **counts, **pd.DataFrame(score(network, held)).mean()}
        for name, network in (("before", parent), ("after", load_network(out)))
        if network is not None
    )


def score(
    network: Network, tracings: Sequence[LabelledFrame]
) -> Iterator[dict[str, float]]:
    """Yield the Dice of a network's own walls on each tracing. A refusal scores 0."""
    for tracing in tracings:
        example = tracing.example
        cine = Cine(example.image, tuple(example.pixel_size))
        cavity, heart = example.labels == CAVITY, example.labels > 0
        endo, epi = _dice(network, cine, example.window, [cavity, heart])
        try:
            found = recognise(cine, [network], None).sighting.window
            unaided = _dice(network, cine, found, [cavity])[0]
        except EchowallError:
            unaided = 0.0
        epi = epi if tracing.has_epicardium else np.nan
        yield {"endo_dice": endo, "epi_dice": epi, "no_click_endo_dice": unaided}


def _dice(
    network: Network, cine: Cine, window: Window, truths: list[np.ndarray]
) -> list[float]:
    evidence, scores = closer_look(network, cine, 0, window), []
    for region, truth in zip((ENDO, EPI), truths, strict=False):
        wall = outline(evidence, region)
        mask = (
            truth & False
            if wall is None
            else to_mask(wall / cine.pixel_size, truth.shape)
        )
        scores.append(dice(mask, truth))
    return scores


def _axis_of(tracings: Sequence[LabelledFrame]) -> bool:
    rings = sum(bool(each.example.closed) for each in tracings)
    if 0 < rings < len(tracings):
        raise EchowallError(
            f"{rings} frames show a {AXES[True]} and {len(tracings) - rings} a "
            f"{AXES[False]}, and one network learns one. Choose with --axis."
        )
    return bool(rings)


def _split(
    tracings: Sequence[LabelledFrame],
) -> tuple[list[LabelledFrame], list[LabelledFrame]]:
    """Hold a fifth of the subjects out, the same ones whatever the table's order."""
    subjects = sorted({each.subject for each in tracings})
    if len(subjects) < 2:
        raise EchowallError(
            "All the tracings are of one subject, so none can be held out to check "
            "the result. Give at least two subjects."
        )
    count = max(round(_HELD_OUT * len(subjects)), 1)
    held = set(np.random.default_rng(0).permutation(subjects)[:count])
    return (
        [each for each in tracings if each.subject not in held],
        [each for each in tracings if each.subject in held],
    )
