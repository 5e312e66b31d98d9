"""Pool a frame's power with its neighbours', except at edges and where it changed."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from ..series import quantile
from ..work import kernel
from .pyramid import box, double, halve, smooth

# A neighbour counts in full up to the first mismatch and not at all from the second,
# in units of the mismatch that speckle alone gives.
_SAME, _MOVED = 0.8, 1.7
# The same for the frame's own variance: a wall may move by less than a block.
_FLAT, _EDGE = 1.5, 3.0
_PATCH = box(3)
_NOTHING = 1e-20


@dataclasses.dataclass(frozen=True, eq=False)
class FramePower:
    """A frame's power, 0 outside the tissue, and the log of its means in blocks."""

    power: np.ndarray
    blocks: np.ndarray

    @classmethod
    def of(cls, power: np.ndarray, levels: int) -> "FramePower":
        """Summarise `power` in blocks ``2 ** levels`` pixels wide."""
        return cls(power, np.log(halve(power, levels) + _NOTHING))


def pool(
    current: FramePower,
    neighbours: Sequence[FramePower],
    tissue: np.ndarray,
    variance: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the pooled power times its weight, and that weight.

    `variance` is what speckle gives to one of ``current.blocks``.
    """
    blocks = current.blocks
    inside = blocks[::2, ::2] > np.log(2 * _NOTHING)
    roughness = smooth(blocks**2, _PATCH) - smooth(blocks, _PATCH) ** 2
    flat = _ramp(roughness / variance, _FLAT, _EDGE)
    shares, decorrelation = [], 0.0
    for neighbour in neighbours:
        mismatch = smooth((neighbour.blocks - blocks) ** 2, _PATCH) / (2 * variance)
        # Speckle that persists differs less than fresh speckle, and so must the rest.
        seen = mismatch[::2, ::2][inside]
        usual = min(max(quantile(seen, 0.5), 0.05), 1.0) if len(seen) else 1.0
        share = flat * _ramp(mismatch / usual, _SAME, _MOVED)
        shares.append(double(share, round(np.log2(len(tissue) / len(share)))))
        decorrelation += usual / len(neighbours)
    if len(neighbours) == 1:
        shares.append(np.zeros_like(tissue))
    power, data_weight = np.empty_like(tissue), np.empty_like(tissue)
    before, after = neighbours[0].power, neighbours[-1].power
    _pool(
        current.power,
        before,
        after,
        *shares,
        np.float32(decorrelation),
        tissue,
        power,
        data_weight,
    )
    return power, data_weight


def _ramp(values: np.ndarray, full: float, none: float) -> np.ndarray:
    return ((none - values) / (none - full)).clip(0, 1)


@kernel
def _pool(
    own: np.ndarray,
    before: np.ndarray,
    after: np.ndarray,
    share_before: np.ndarray,
    share_after: np.ndarray,
    decorrelation: float,
    tissue: np.ndarray,
    power: np.ndarray,
    data_weight: np.ndarray,
) -> None:
    one = np.float32(1)
    for row in range(own.shape[0]):
        for col in range(own.shape[1]):
            first, second = share_before[row, col], share_after[row, col]
            total = own[row, col] + first * before[row, col] + second * after[row, col]
            # Smoothing falls with the noise: as the root of the independent looks.
            weight = np.sqrt(one + decorrelation * (first + second))
            power[row, col] = weight * total / (one + first + second)
            data_weight[row, col] = weight * tissue[row, col]
