"""The recipes of the packaged weights.

python -m napari_echowall.training.packaged short
python -m napari_echowall.training.packaged long --camus FOLDER
"""

import dataclasses
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import torch
import typer
from rich.progress import Progress

from ..core.evidence.network import PACKAGED
from . import camus, scenes
from .fitting import Source, fit
from .unet import UNet
from .weights_file import save_weights

OWN_TERMS = "BSD-3-Clause"
CAMUS_TERMS = "CC BY-NC-SA 4.0; fitted to CAMUS, Leclerc et al., IEEE TMI 38(9), 2019"
RATE = 3e-3

# How many stills of each kind, and their share of every batch.
_SIMULATED = {
    False: {
        scenes.apical: (4000, 0.11),
        scenes.beating_apical: (800, 0.04),
        scenes.short_axis: (2500, 0.05),
        scenes.no_heart: (1500, 0.03),
    },
    True: {
        scenes.short_axis: (36000, 0.78),
        scenes.plain_ring: (3000, 0.04),
        scenes.apical: (2000, 0.04),
        scenes.sideways: (2500, 0.05),
        scenes.no_heart: (5000, 0.09),
    },
}
_STEPS = {False: 20000, True: 22000}


def simulated_sources(closed: bool, fraction: float = 1.0) -> list[Source]:
    """Return the simulator's part of a network's training set, or a fraction of it."""
    rng = np.random.default_rng(0)
    return [
        ([scene(rng) for _ in range(max(round(count * fraction), 1))], share)
        for scene, (count, share) in _SIMULATED[closed].items()
    ]


def _camus_sources(folder: Path) -> list[Source]:
    rng, stills = np.random.default_rng(1), list(camus.read_camus(folder))
    open_valves = [
        dataclasses.replace(still, image=camus.with_open_valve(still, endo, rng))
        for still, endo in 2 * stills
    ]
    effusions = [
        dataclasses.replace(still, image=camus.with_effusion(still, rng))
        for still, _ in stills
    ]
    plain = [still for still, _ in stills]
    return [(plain, 0.59), (open_valves, 0.13), (effusions, 0.05)]


def remake(
    axis: Literal["long", "short"],
    camus: Annotated[Path | None, typer.Option(help="The camus_224 folder.")] = None,
) -> None:
    """Train one of the packaged networks from scratch, and replace its file."""
    closed = axis == "short"
    if closed == (camus is not None):
        raise typer.BadParameter("The long axis needs --camus; the short takes none.")
    torch.manual_seed(0)
    sources = simulated_sources(closed) + (_camus_sources(camus) if camus else [])
    model = UNet()
    with Progress() as bar:
        task = bar.add_task("Training", total=1)
        steps = _STEPS[closed]
        fit(
            model, sources, closed, steps, RATE, lambda f: bar.update(task, completed=f)
        )
    terms = OWN_TERMS if closed else CAMUS_TERMS
    save_weights(model, PACKAGED[closed], sources, closed, terms)


if __name__ == "__main__":
    typer.run(remake)
