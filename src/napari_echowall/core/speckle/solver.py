"""The Rayleigh MAP estimate that the Bayesian filters share.

With q the echo's power and f the logarithm of its expected value, the energy is

    sum of  w (f + q exp(-f))  +  alpha huber(|grad f|)

which is the paper's equation 12 with the likelihood mended and the prior taken on
the logarithm. For a fixed alpha it is convex, and Chambolle and Pock's primal-dual
steps minimise it, from coarse pixels to fine. Between rounds of steps the prior
sets alpha anew from the estimate's gradients.
"""

from typing import Protocol

import numpy as np

from ..work import kernel
from .pyramid import box, double, halve, smooth

# Steps in each round, on the coarse grids and on the image's own.
_COARSE_ROUNDS, _FINE_ROUNDS = (14,), (9, 9)
_STEP = 0.17
_START = box(3)


class Prior(Protocol):
    """What the solver asks of a prior. Gradients are per pixel of the image."""

    @property
    def rounding(self) -> float:
        """The gradient below which the penalty is quadratic."""

    def weights(
        self, gradient: np.ndarray, inside: np.ndarray, pixel: int
    ) -> np.ndarray:
        """Return alpha on a grid whose pixels are `pixel` image pixels wide."""


def count_levels(cell: float) -> int:
    """Return how often to halve an image for a pixel to hold a few speckles."""
    return 1 + round(np.log2(cell))


def solve(
    power: np.ndarray, trust: np.ndarray, prior: Prior, cell: float
) -> np.ndarray:
    """Return the logarithm of the expected power.

    Parameters
    ----------
    power : (rows, cols) array of float32
        ``w q``. Its sides must be multiples of ``2 ** count_levels(cell)``.
    trust : (rows, cols) array of float32
        w, the weight of each pixel's data: 0 outside the tissue.
    prior : Prior
    cell : float
        The speckle's size in pixels.
    """
    grids = [(power, trust)]
    for _ in range(count_levels(cell)):
        grids.append((halve(grids[-1][0]), halve(grids[-1][1])))

    power, trust = grids[-1]
    estimate = np.log((smooth(power, _START) + 1e-20) / (smooth(trust, _START) + 1e-20))
    down, right = np.zeros_like(estimate), np.zeros_like(estimate)
    for level, (power, trust) in reversed(list(enumerate(grids))):
        pixel = 2**level
        if estimate.shape != power.shape:
            estimate, down, right = (
                double(estimate),
                double(2 * down),
                double(2 * right),
            )
            down[-1] = 0
        ratio = np.negative(estimate)
        np.exp(ratio, out=ratio)
        ratio *= power
        ahead, gradient = estimate.copy(), np.empty_like(estimate)
        for steps in _COARSE_ROUNDS if level else _FINE_ROUNDS:
            _gradient(estimate, trust, np.float32(1 / pixel), gradient)
            _descend(
                estimate,
                ahead,
                ratio,
                trust,
                prior.weights(gradient, trust, pixel),
                down,
                right,
                np.zeros(estimate.shape[1], np.float32),
                np.float32(pixel),
                np.float32(prior.rounding * pixel),
                np.float32(_STEP * np.sqrt(pixel / cell)),
                steps,
            )
    return estimate


@kernel
def _gradient(
    estimate: np.ndarray, trust: np.ndarray, scale: float, gradient: np.ndarray
) -> None:
    """Equation 5, with no difference taken across the tissue's border."""
    rows, cols = estimate.shape
    zero = np.float32(0)
    for row in range(rows):
        following = min(row + 1, rows - 1)
        here, below, out = estimate[row], estimate[following], gradient[row]
        known, known_below = trust[row], trust[following]
        for col in range(cols - 1):
            down, right = below[col] - here[col], here[col + 1] - here[col]
            inside = min(known[col], known[col + 1], known_below[col]) > zero
            out[col] = (scale if inside else zero) * np.sqrt(
                down * down + right * right
            )
        out[cols - 1] = zero


@kernel
def _descend(
    estimate: np.ndarray,
    ahead: np.ndarray,
    ratio: np.ndarray,
    trust: np.ndarray,
    alpha: np.ndarray,
    down: np.ndarray,
    right: np.ndarray,
    nothing: np.ndarray,
    pixel: float,
    rounding: float,
    step: float,
    steps: int,
) -> None:
    """Take primal-dual steps in place.

    `down` and `right` are the dual field, `ahead` the extrapolated estimate, and
    `ratio` is ``w q exp(-f)``, kept up to date by a series so as to avoid exp.
    """
    rows, cols = estimate.shape
    zero, one, tiny = np.float32(0), np.float32(1), np.float32(1e-12)
    dual_step = one / (np.float32(8) * step)
    damping, shrink = dual_step * rounding + tiny, one / pixel
    # Each step follows one row behind the last, so the rows in use stay in cache.
    for lead in range(rows + steps - 1):
        for row in range(min(lead, rows - 1), max(lead - steps, -1), -1):
            here, below = ahead[row], ahead[min(row + 1, rows - 1)]
            limits, known = alpha[row], trust[row]
            downs, rights = down[row], right[row]
            for col in range(cols - 1):
                y = downs[col] + dual_step * (below[col] - here[col])
                x = rights[col] + dual_step * (here[col + 1] - here[col])
                limit = limits[col] * (shrink if known[col] > zero else zero)
                keep = limit / max(limit + damping, np.sqrt(x * x + y * y))
                downs[col], rights[col] = keep * y, keep * x
            last = cols - 1
            y = downs[last] + dual_step * (below[last] - here[last])
            limit = limits[last] * (shrink if known[last] > zero else zero)
            downs[last], rights[last] = y * limit / max(limit + damping, abs(y)), zero

            ups = down[row - 1] if row else nothing
            values, ratios = estimate[row], ratio[row]
            # `here` is free until the end of this step, and holds the divergence.
            here[0] = downs[0] - ups[0] + rights[0]
            for col in range(cols - 1):
                flow = downs[col + 1] - ups[col + 1]
                here[col + 1] = flow + rights[col + 1] - rights[col]
            for col in range(cols):
                pull = here[col] + ratios[col] - known[col]
                change = min(max(step * pull / (one + step * ratios[col]), -one), one)
                series = np.float32(1 / 6) - change * np.float32(1 / 30)
                ratios[col] *= one - change * (
                    one - change * (np.float32(0.5) - change * series)
                )
                value = values[col] + change
                values[col], here[col] = value, value + change
