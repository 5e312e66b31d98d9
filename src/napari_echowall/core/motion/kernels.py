"""The hot loops of speckle matching.

A patch is stored flat, with the row pitch of the square window that it slides
over and zero weight in the padding. Each trial shift is then one contiguous
weighted sum, which the compiler vectorises. Unsigned indices spare it the check
for negative ones. A whole match is one call, because threads that take the GIL
back between many short calls spend their time waiting for it.
"""

import numpy as np

from ..work import kernel, subroutine

# A sampled surface hides the variance within one pixel.
_PIXEL_VARIANCE = 0.05
# Part of every cost is noise that a better match would not remove.
_COST_FLOOR = 0.06
# The log likelihood may fall by this much over the pixel next to its peak.
_STEEPEST = 1.5


LevelState = tuple[
    tuple[int, int, tuple[float, ...]],
    tuple[np.ndarray, ...],
    np.ndarray,
    tuple[np.ndarray, ...],
]
"""A level's constants, patches, memory and scratch space, as `Matcher` lays out."""


@kernel
def remember(
    levels: tuple[LevelState, ...],
    first: int,
    images: tuple[np.ndarray, ...],
    frame: int,
    pose: np.ndarray,
    rate: float,
) -> None:
    """Blend a frame's patches at `pose` into the templates, from the `first` level."""
    for index in range(first, len(levels)):
        (scale, _, _), (rest, basis, taper, tissue), memory, _ = levels[index]
        for part in range(2):
            image = tissue[0] if part else images[index][frame]
            _cut_windows(image, rest, basis, pose, scale, rate, memory[part])
        # A pixel counts by how central it is, and how surely tissue.
        for site in range(len(rest)):
            for k in range(len(taper)):
                memory[2, site, k] = memory[1, site, k] * memory[1, site, k] * taper[k]


@kernel
def find(
    levels: tuple[LevelState, ...],
    first: int,
    images: tuple[np.ndarray, ...],
    frame: int,
    pose: np.ndarray,
    prior: tuple[np.ndarray, np.ndarray],
    factor: np.ndarray,
    shift: np.ndarray,
    mismatch: np.ndarray,
) -> None:
    """Refine `shift` from `pose`, on each level from the `first`.

    `factor` is as in `_fit_shifts`.
    """
    centre = factor[-1]
    for index in range(first, len(levels)):
        (scale, power, search_sds), (rest, basis, _, _), memory, scratch = levels[index]
        costs, gains, gaussian = scratch
        for k in range(len(shift)):
            centre[k] = pose[k] + shift[k]
        image = images[index][frame]
        _cut_windows(image, rest, basis, centre, scale, np.float64(1), memory[3])
        for k in range(len(shift)):
            centre[k] = shift[k]
        compare_patches(memory[0], memory[3], memory[2], np.int64(1), costs)
        _to_likelihood(costs, power, mismatch, gains)
        for sd in search_sds:
            _fit_shifts(
                costs, gains, scale, basis, centre, prior, sd, shift, factor, gaussian
            )


@subroutine
def _cut_windows(
    image: np.ndarray,
    rest: np.ndarray,
    basis: np.ndarray,
    pose: np.ndarray,
    scale: int,
    rate: float,
    windows: np.ndarray,
) -> None:
    """Blend the square round each site in a `pose` into (S, side * side) `windows`."""
    (rows, cols), controls = image.shape, basis.shape[1]
    side = int(np.sqrt(windows.shape[1]))
    keep = np.float32(1 - rate)
    for site in range(len(rest)):
        top = left = 0.0
        for k in range(controls):
            top += basis[site, k] * pose[k]
            left += basis[site, k] * pose[controls + k]
        top, left = rest[site, 0] + top / scale, rest[site, 1] + left / scale
        top = min(max(top - (side - 1) / 2, 0.0), rows - side - 0.001)
        left = min(max(left - (side - 1) / 2, 0.0), cols - side - 0.001)
        row, col = int(top), int(left)
        down, right = top - row, left - col
        upper_left = np.float32(rate * (1 - down) * (1 - right))
        upper_right = np.float32(rate * (1 - down) * right)
        lower_left = np.float32(rate * down * (1 - right))
        lower_right = np.float32(rate * down * right)
        for line in range(side):
            start = np.uint64(line * side)
            above, below = np.uint64(row + line), np.uint64(row + line + 1)
            for step in range(np.uint64(side)):
                here = np.uint64(col) + step
                beside = here + np.uint64(1)
                windows[site, start + step] = (
                    keep * windows[site, start + step]
                    + upper_left * image[above, here]
                    + upper_right * image[above, beside]
                    + lower_left * image[below, here]
                    + lower_right * image[below, beside]
                )


@kernel
def compare_patches(
    templates: np.ndarray,
    windows: np.ndarray,
    weights: np.ndarray,
    split: int,
    costs: np.ndarray,
) -> None:
    """Fill (S, D, D) `costs` with the weighted squared difference at each shift.

    With `split` 1, template and window each take half of the shift. A patch's
    surface against itself is then exactly symmetric, so still tissue stays still.
    """
    side, reach = int(np.sqrt(windows.shape[1])), costs.shape[1] // 2
    first = (reach - split * (reach // 2)) * (side + 1)
    start, length = np.uint64(first), np.uint64(side * side - 2 * first)
    for site in range(len(costs)):
        for down in range(-reach, reach + 1):
            for right in range(-reach, reach + 1):
                back = first - split * (down // 2 * side + right // 2)
                here, there = np.uint64(back), np.uint64(back + down * side + right)
                total = np.float32(0)
                for k in range(length):
                    difference = templates[site, here + k] - windows[site, there + k]
                    total += weights[site, start + k] * difference * difference
                costs[site, down + reach, right + reach] = total


@subroutine
def _to_likelihood(
    costs: np.ndarray, power: int, mismatch: np.ndarray, gains: np.ndarray
) -> None:
    """Turn costs into likelihoods in place, with the noise level integrated out.

    `power` is half the number of independent speckles in a patch. A peak narrower
    than a pixel would lock to the pixel grid, so it is widened by a lower power,
    and `gains` gets the factor that gives it its weight back. `mismatch` gets each
    site's least cost over its mean one: 1 where no shift stands out.
    """
    count, size, _ = costs.shape
    flat = costs.reshape(count, size * size)
    total = 1e-20
    for site in range(count):
        for k in range(size * size):
            total += flat[site, k]
    floor = np.float32(_COST_FLOOR * total / costs.size)
    for site in range(count):
        best, summed = 0, np.float32(0)
        for k in range(size * size):
            flat[site, k] += floor
            summed += flat[site, k]
            best = k if flat[site, k] < flat[site, best] else best
        least = flat[site, best]
        mismatch[site] = least * size * size / summed
        row, col = (
            min(max(best // size, 1), size - 2),
            min(max(best % size, 1), size - 2),
        )
        beside = max(
            costs[site, row - 1, col] + costs[site, row + 1, col],
            costs[site, row, col - 1] + costs[site, row, col + 1],
        )
        steepness = np.log(beside / (2 * least)) + 1e-6
        tempered = int(min(max(_STEEPEST / steepness, 1), power))
        gains[site] = power / tempered
        for k in range(size * size):
            flat[site, k] = (least / flat[site, k]) ** tempered


@subroutine
def _fit_shifts(
    likelihood: np.ndarray,
    gains: np.ndarray,
    scale: int,
    basis: np.ndarray,
    centre: np.ndarray,
    prior: tuple[np.ndarray, np.ndarray],
    search_sd: float,
    shift: np.ndarray,
    factor: np.ndarray,
    gaussian: np.ndarray,
) -> None:
    """Refit the control points' `shift` to every site's likelihood surface.

    Shifts are (2K,): rows, then columns. The surfaces were taken round the shift
    `centre`, on pixels `scale` times as large. `factor` gets the Cholesky factor
    of the posterior precision; `gaussian` is scratch.
    """
    controls = basis.shape[1]
    size, (prior_mean, prior_precision) = 2 * controls, prior
    for i in range(size):
        factor[size, i] = 0
        for j in range(size):
            factor[i, j] = prior_precision[i, j]
            factor[size, i] += prior_precision[i, j] * (prior_mean[j] - centre[j])
    for site in range(len(basis)):
        row = col = 0.0
        for k in range(controls):
            row += basis[site, k] * (shift[k] - centre[k])
            col += basis[site, k] * (shift[controls + k] - centre[controls + k])
        rr, rc, cc, row, col = _as_gaussian(
            likelihood[site], row / scale, col / scale, search_sd, gaussian
        )
        for i in range(controls):
            weight = gains[site] * basis[site, i] / scale
            if weight > 0:
                factor[size, i] += weight * row
                factor[size, controls + i] += weight * col
                for j in range(controls):
                    both = weight * basis[site, j] / scale
                    factor[i, j] += both * rr
                    factor[controls + i, j] += both * rc
                    factor[controls + i, controls + j] += both * cc
    # The right-hand side rides along as a last row, and is forward-substituted.
    for i in range(size + 1):
        for j in range(min(i + 1, size)):
            total = factor[i, j]
            for k in range(j):
                total -= factor[i, k] * factor[j, k]
            factor[i, j] = np.sqrt(total) if i == j else total / factor[j, j]
    for i in range(size - 1, -1, -1):
        for k in range(i + 1, size):
            factor[size, i] -= factor[k, i] * factor[size, k]
        factor[size, i] /= factor[i, i]
        shift[i] = centre[i] + factor[size, i]


@kernel
def describe(
    factor: np.ndarray,
    basis: np.ndarray,
    windows: np.ndarray,
    solved: np.ndarray,
    variance: np.ndarray,
    grey: np.ndarray,
) -> None:
    """After `find`, add up each point's variance and each window's middle grey.

    The variance is the mean of both axes. `basis` is (2K, 2N), and `solved` scratch.
    """
    for i in range(len(basis)):
        for n in range(basis.shape[1]):
            solved[i, n] = basis[i, n] / factor[i, i]
        for k in range(i):
            share = factor[i, k] / factor[i, i]
            for n in range(basis.shape[1]):
                solved[i, n] -= share * solved[k, n]
        for n in range(len(variance)):
            variance[n] += (solved[i, n] ** 2 + solved[i, len(variance) + n] ** 2) / 2
    side = int(np.sqrt(windows.shape[1]))
    for site in range(len(grey)):
        total = np.float32(0)
        for row in range(side // 2 - 3, side // 2 + 4):
            for col in range(7):
                total += windows[site, np.uint64(row * side + side // 2 - 3 + col)]
        grey[site] = total


@subroutine
def _as_gaussian(
    surface: np.ndarray,
    near_row: float,
    near_col: float,
    search_sd: float,
    gaussian: np.ndarray,
) -> tuple[float, float, float, float, float]:
    """Reduce a likelihood surface to the Gaussian that it resembles near a shift.

    The surface is multiplied by a Gaussian round that shift, which is then divided
    out of the product's moments: one step of expectation propagation (Minka, 2001).
    Returns the precision (row-row, row-col, col-col) and the information vector.
    """
    reach = len(surface) // 2
    mean_row, row_sd = _sample_gaussian(near_row, search_sd, reach, gaussian[0])
    mean_col, col_sd = _sample_gaussian(near_col, search_sd, reach, gaussian[1])
    mass = row = col = rr = rc = cc = 1e-300
    for down in range(len(surface)):
        line = first = second = 0.0
        for right in range(len(surface)):
            value = surface[down, right] * gaussian[1, right]
            line += value
            first += value * (right - reach)
            second += value * (right - reach) ** 2
        value = gaussian[0, down]
        mass += value * line
        row += value * line * (down - reach)
        rr += value * line * (down - reach) ** 2
        col += value * first
        rc += value * first * (down - reach)
        cc += value * second
    row, col = row / mass, col / mass
    # From here on in the Gaussian's units, so its precision is then the identity.
    rr = (rr / mass - row * row + _PIXEL_VARIANCE) / (row_sd * row_sd)
    cc = (cc / mass - col * col + _PIXEL_VARIANCE) / (col_sd * col_sd)
    rc = (rc / mass - row * col) / (row_sd * col_sd)
    row, col = (row - mean_row) / row_sd, (col - mean_col) / col_sd
    eigengap = np.sqrt((rr - cc) ** 2 + 4 * rc * rc) + 1e-12
    # A direction in which the surface has no peak gets no precision.
    weak, strong = (
        1 / min((rr + cc + eigengap) / 2, 1.0),
        1 / min((rr + cc - eigengap) / 2, 1.0),
    )
    mean, excess = (weak + strong) / 2, (weak - strong) / eigengap
    anisotropy = excess * (rr - cc) / 2
    rr, rc, cc = mean + anisotropy, excess * rc, mean - anisotropy
    row, col = (rr * row + rc * col) / row_sd, (rc * row + cc * col) / col_sd
    rr, rc, cc = (
        (rr - 1) / (row_sd * row_sd),
        rc / (row_sd * col_sd),
        (cc - 1) / (col_sd * col_sd),
    )
    row, col = row + rr * mean_row + rc * mean_col, col + rc * mean_row + cc * mean_col
    return rr, rc, cc, row, col


@subroutine
def _sample_gaussian(
    centre: float, search_sd: float, reach: int, gaussian: np.ndarray
) -> tuple[float, float]:
    """Fill `gaussian`; return its sampled mean and SD, so flat means unknown."""
    centre = min(max(centre, -reach), reach)
    mass = first = second = 0.0
    # Successive ratios are geometric, which spares all but two exponentials.
    precision = 1 / (search_sd * search_sd)
    value, ratio = 1.0, np.exp((centre + reach - 0.5) * precision)
    decay = np.exp(-precision)
    for k in range(-reach, reach + 1):
        gaussian[k + reach] = value
        mass, first, second = mass + value, first + value * k, second + value * k * k
        value, ratio = value * ratio, ratio * decay
    mean = first / mass
    return mean, np.sqrt(second / mass - mean * mean + _PIXEL_VARIANCE)
