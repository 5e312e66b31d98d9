"""The Rayleigh MAP estimate that the Bayesian filters share.

With q the echo's power and f the logarithm of its expected value, the energy is

    sum of  w (f + q exp(-f))  +  alpha huber(|grad f|)

which is the paper's equation 12 with the likelihood corrected and the prior taken on
the logarithm. For a fixed alpha it is convex, and Chambolle and Pock's primal-dual
steps minimise it, from coarse pixels to fine. Between rounds of steps the prior
sets alpha anew from the estimate's gradients.
"""

from typing import Protocol

import numpy as np

from ..work import kernel
from .pyramid import box, double, halve, smooth

# The rounds on each coarse grid and on the finest: their steps, and a step's size.
# Short steps first let the dual field take up a new grid's speckle.
_COARSE_ROUNDS, _FINE_ROUNDS = [(12, 0.35)], [(4, 0.07), (6, 0.28)]
# A penalty with a sharp corner at zero takes this many times longer to settle.
_PATIENCE = 4
_START = box(3)


class Prior(Protocol):
    """What the solver asks of a prior. Gradients are per pixel of the image."""

    @property
    def huber_threshold(self) -> float:
        """The gradient below which the penalty is quadratic."""

    def weights(
        self, gradient: np.ndarray, inside: np.ndarray, pixel: int
    ) -> np.ndarray:
        """Return alpha on a grid whose pixels are `pixel` image pixels wide."""


def solve(
    power: np.ndarray, data_weight: np.ndarray, prior: Prior, cell: float, levels: range
) -> tuple[np.ndarray, np.ndarray]:
    """Return f, the logarithm of the expected power, and ``w q exp(-f)``.

    Parameters
    ----------
    power : (rows, cols) array of float32
        ``w q`` on the finest grid.
    data_weight : (rows, cols) array of float32
        w, the weight of each pixel's data: 0 outside the tissue.
    prior : Prior
    cell : float
        The speckle's size in image pixels.
    levels : range
        How often the image is halved for each grid, finest first.
    """
    grids = [(power, data_weight)]
    for _ in levels[1:]:
        grids.append((halve(grids[-1][0]), halve(grids[-1][1])))

    power, data_weight = grids[-1]
    estimate = np.log(
        (smooth(power, _START) + 1e-20) / (smooth(data_weight, _START) + 1e-20)
    )
    down, right = np.zeros_like(estimate), np.zeros_like(estimate)
    alpha = None
    for level in reversed(levels):
        (power, data_weight), pixel = grids.pop(), 2**level
        ratio = np.negative(estimate)
        np.exp(ratio, out=ratio)
        ratio *= power
        ahead = estimate.copy()
        for steps, step in _COARSE_ROUNDS if grids else _FINE_ROUNDS:
            if alpha is None:
                alpha = _weights(prior, estimate, data_weight, pixel)
            _descend(
                estimate,
                ahead,
                ratio,
                data_weight,
                alpha,
                down,
                right,
                np.zeros(estimate.shape[1], np.float32),
                np.float32(pixel),
                np.float32(prior.huber_threshold * pixel),
                np.float32(step * np.sqrt(pixel / cell)),
                steps if prior.huber_threshold else _PATIENCE * steps,
            )
            alpha = None
        if grids:
            alpha = double(_weights(prior, estimate, data_weight, pixel))
            estimate, down, right = map(double, (estimate, 2 * down, 2 * right))
            down[-1] = 0
    return estimate, ratio


def _weights(
    prior: Prior, estimate: np.ndarray, data_weight: np.ndarray, pixel: int
) -> np.ndarray:
    gradient = np.empty_like(estimate)
    _gradient(estimate, data_weight, np.float32(1 / pixel), gradient)
    return prior.weights(gradient, data_weight, pixel)


@kernel
def _gradient(
    estimate: np.ndarray, data_weight: np.ndarray, scale: float, gradient: np.ndarray
) -> None:
    """Equation 5, with no difference taken across the tissue's border."""
    rows, cols = estimate.shape
    zero = np.float32(0)
    for row in range(rows):
        following = min(row + 1, rows - 1)
        here, below, out = estimate[row], estimate[following], gradient[row]
        known, known_below = data_weight[row], data_weight[following]
        for col in range(cols - 1):
            down, right = below[col] - here[col], here[col + 1] - here[col]
            inside = known[col] * known[col + 1] * known_below[col] > zero
            out[col] = (scale if inside else zero) * np.sqrt(
                down * down + right * right
            )
        out[cols - 1] = zero


@kernel
def _descend(
    estimate: np.ndarray,
    ahead: np.ndarray,
    ratio: np.ndarray,
    data_weight: np.ndarray,
    alpha: np.ndarray,
    down: np.ndarray,
    right: np.ndarray,
    nothing: np.ndarray,
    pixel: float,
    huber_threshold: float,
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
    damping, shrink, inertia = (
        dual_step * huber_threshold + tiny,
        one / pixel,
        one / step,
    )
    # Each step follows one row behind the last, so the rows in use stay in cache.
    for lead in range(rows + steps - 1):
        for row in range(min(lead, rows - 1), max(lead - steps, -1), -1):
            here, below = ahead[row], ahead[min(row + 1, rows - 1)]
            limits, known = alpha[row], data_weight[row]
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
            # `here` is free until the end of this step, and holds the net force.
            here[0] = downs[0] - ups[0] + rights[0] - known[0]
            for col in range(cols - 1):
                flow = downs[col + 1] - ups[col + 1] + rights[col + 1] - rights[col]
                here[col + 1] = flow - known[col + 1]
            for col in range(cols):
                newton = (here[col] + ratios[col]) / (inertia + ratios[col])
                change = min(max(newton, -one), one)
                series = np.float32(0.5) - change * np.float32(1 / 7)
                ratios[col] *= one - change + change * change * series
                value = values[col] + change
                values[col], here[col] = value, value + change
