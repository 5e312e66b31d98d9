"""Pool a frame's power with its neighbours', except where something has moved."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from ..work import kernel
from .pyramid import box, double, halve, smooth

# A neighbour counts in full up to the first mismatch and not at all from the second,
# in units of the mismatch that speckle alone gives.
_SAME, _MOVED = 0.8, 1.7
_PATCH = box(3)
_NOTHING = 1e-20


@dataclasses.dataclass(frozen=True, eq=False)
class Echo:
    """A frame's power, 0 outside the tissue, and the log of its means in blocks."""

    power: np.ndarray
    blocks: np.ndarray

    @classmethod
    def of(cls, power: np.ndarray, levels: int) -> "Echo":
        """Summarise `power` in blocks ``2 ** levels`` pixels wide."""
        return cls(power, np.log(halve(power, levels) + _NOTHING))


def pool(
    echo: Echo, neighbours: Sequence[Echo], tissue: np.ndarray, variance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the pooled power times its weight, and that weight.

    `variance` is what speckle gives to one of ``echo.blocks``.
    """
    shares, tissue_blocks = [], echo.blocks > np.log(2 * _NOTHING)
    for neighbour in neighbours:
        mismatch = smooth((neighbour.blocks - echo.blocks) ** 2, _PATCH)
        # Speckle that persists differs less than fresh speckle, and so must the rest.
        seen = np.sort(mismatch[::2, ::2][tissue_blocks[::2, ::2]])
        usual = float(seen[len(seen) // 2]) if len(seen) else 0.0
        mismatch /= min(max(usual, 0.1 * variance), 2 * variance)
        share = ((_MOVED - mismatch) / (_MOVED - _SAME)).clip(0, 1)
        shares.append(double(share, round(np.log2(len(tissue) / len(share)))))
    if len(neighbours) == 1:
        shares.append(np.zeros_like(tissue))
    power, trust = np.empty_like(tissue), np.empty_like(tissue)
    before, after = neighbours[0].power, neighbours[-1].power
    _pool(echo.power, before, after, shares[0], shares[1], tissue, power, trust)
    return power, trust


@kernel
def _pool(
    own: np.ndarray,
    before: np.ndarray,
    after: np.ndarray,
    share_before: np.ndarray,
    share_after: np.ndarray,
    tissue: np.ndarray,
    power: np.ndarray,
    trust: np.ndarray,
) -> None:
    for row in range(own.shape[0]):
        for col in range(own.shape[1]):
            first, second = share_before[row, col], share_after[row, col]
            total = own[row, col] + first * before[row, col] + second * after[row, col]
            # Speckle partly persists, so n frames are worth fewer than n looks.
            worth = np.sqrt(np.float32(1) + first + second)
            power[row, col], trust[row, col] = total / worth, tissue[row, col] * worth
