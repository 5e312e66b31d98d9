"""Gradient descent on batches of examples."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..core.work import Progress
from .batches import Batch, draw
from .examples import Example
from .unet import UNet

BATCH_SIZE = 24
Source = tuple[Sequence[Example], float]
"""Examples, and their share of every batch."""

_WARM_UP = 0.02
# The atrium matters less than the ventricle's walls.
_REGION_WEIGHTS = torch.tensor([1.0, 0.8, 0.4])
_TRAIT_WEIGHT = 0.06


def fit(
    model: UNet,
    sources: Sequence[Source],
    closed: bool,
    steps: int,
    rate: float,
    progress: Progress,
) -> None:
    """Train `model` in place, with a rate that falls from `rate` to zero."""
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    model.train().to(memory_format=torch.channels_last)
    # Muon (Jordan et al., 2024) needs about half of Adam's steps, but takes only
    # matrices, so it is given flat views of the filters.
    filters = [p for p in model.parameters() if p.ndim == 4 and len(p) >= 32]
    matrices = [nn.Parameter(_flat(p.data)) for p in filters]
    rest = [p for p in model.parameters() if not any(p is f for f in filters)]
    optimisers = [
        torch.optim.Muon(matrices, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(rest, weight_decay=0.0, fused=True),
    ]
    half_precision = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    for step in range(steps):
        done = (step + 0.5) / steps
        batch = next_batch(sources, closed, rng)
        with torch.autocast("cpu", enabled=half_precision):
            regions, traits = model(batch.windows)
        model.zero_grad()
        _loss(regions.float(), traits.float(), batch).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        for matrix, weights in zip(matrices, filters, strict=True):
            matrix.grad = None if weights.grad is None else _flat(weights.grad)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * min(done / _WARM_UP, 1 - done)
            optimiser.step()
        progress((step + 1) / steps)
    model.eval()


def next_batch(
    sources: Sequence[Source], closed: bool, rng: np.random.Generator
) -> Batch:
    """Draw examples from each source by its share."""
    shares = np.array([share for _, share in sources])
    picks = rng.choice(len(sources), BATCH_SIZE, p=shares / shares.sum())
    examples = [sources[n][0][rng.integers(len(sources[n][0]))] for n in picks]
    return draw(examples, closed, rng)


def _flat(filters: Tensor) -> Tensor:
    return filters.permute(0, 2, 3, 1).view(len(filters), -1)


def _loss(regions: Tensor, traits: Tensor, batch: Batch) -> Tensor:
    """Cross-entropy plus soft Dice of the regions, and cross-entropy of the traits."""
    entropy = functional.binary_cross_entropy_with_logits
    truth, found = batch.regions, regions.sigmoid()
    overlap, sizes = (found * truth).sum((2, 3)), (found + truth).sum((2, 3))
    dice = (1 - 2 * overlap / (sizes + 1)) * (truth.sum((2, 3)) > 0)
    pixels = entropy(regions, truth, reduction="none").mean((2, 3))
    walls = ((2 * pixels + 0.5 * dice) * batch.region_weights * _REGION_WEIGHTS).mean()
    return walls + _TRAIT_WEIGHT * entropy(traits, batch.traits, batch.trait_weights)
