"""What a picture says for or against a trial ring.

No single scan-line of a modern image shows where the walls are: muscle may be as
black as blood, and the side walls missing. So weak cues are summed round the ring.
"""

import dataclasses

import numpy as np
from scipy import ndimage

from ..work import kernel
from .ring import radii
from .scanlines import directions, stretched

_LINES = 24
# In epicardial radii: the blur, and the distance from a wall to the samples beside it.
_BLUR, _BESIDE = 0.04, 0.06
# Added to brightness before the logarithm, so that black is not infinitely dark.
_BLACK = 0.05
# A dark grey map hides the muscle, so a gamma lifts the heart's mean towards this.
_MEAN_GREY, _LEAST_GAMMA = 0.3, 0.5
# Log-odds for a unit of each cue, in the order of `_sum_cues`.
_WEIGHTS = {
    "the pericardium is bright behind the far wall": 13.0,
    "muscle is brighter than the cavity": 3.0,
    "most of all in the near wall": 2.0,
    "trabeculae make the cavity's rim brighter than its blood": 5.5,
    "muscle is not the brightest tissue": -10.0,
    "the grain of the echoes follows the walls": 37.0,
    "and does not cross the cavity or lie over the near wall": -8.0,
    "a clear edge runs all round the endocardium": 2.5,
}
_LONGEST_ARC = 1.25


@dataclasses.dataclass(frozen=True, eq=False)
class Picture:
    """An image blurred and scaled for rings of about one size.

    Attributes
    ----------
    layers : (5, rows, cols) array
        Brightness from 0 to about 1, its logarithm, the grain's two components,
        and 1 on tissue.
    radius : float
        The size that it was made for, in its pixels.
    """

    layers: np.ndarray
    radius: float

    @classmethod
    def of(
        cls, image: np.ndarray, tissue: np.ndarray, centre: np.ndarray, radius: float
    ) -> "Picture":
        """Prepare `image` for a ventricle of about `radius` near `centre`."""
        rows, cols = np.ogrid[: image.shape[0], : image.shape[1]]
        near = (rows - centre[0]) ** 2 + (cols - centre[1]) ** 2 < (1.5 * radius) ** 2
        near = near & tissue if (near & tissue).any() else tissue
        image = stretched(image, image[near])
        gamma = np.log(_MEAN_GREY) / np.log(np.clip(image[near].mean(), 0.01, 0.9))
        image **= float(np.clip(gamma, _LEAST_GAMMA, 1))
        # Blurring only the tissue leaves no false edge at the sector's border.
        both = np.stack([image * tissue, tissue], dtype=np.float32)
        total, share = _blurred(both, _BLUR * radius)
        level = image[tissue].mean()
        blurred = (total + 1e-3 * level) / (share + 1e-3)
        bright = np.minimum(stretched(blurred, blurred[near]), 1.2)
        grain = _grain(np.log(bright + 4 * _BLACK), tissue, near, radius)
        layers = [bright, np.log(bright + _BLACK), *grain, tissue]
        return cls(np.stack(layers, dtype=np.float32), radius)

    def weigh(self, rings: np.ndarray, beam: np.ndarray) -> tuple[np.ndarray, ...]:
        """Return the log-odds of (R, 6) rings, and how much of each is on tissue.

        `beam` is the direction in which the sound travels.
        """
        lines = directions(_LINES)
        cues = np.empty((len(rings), len(_WEIGHTS) + 1))
        inputs = rings[:, :2], *radii(rings, _LINES), lines, lines @ beam
        _sum_cues(
            self.layers.shape[1:],
            *self.layers.reshape(len(self.layers), -1),
            *(np.ascontiguousarray(array, np.float32) for array in inputs),
            cues,
        )
        # A long arc of aligned echoes is less likely to be chance than a short one.
        cues[:, 5] *= np.minimum(np.exp(rings[:, 2]) / self.radius, _LONGEST_ARC)
        return cues[:, :-1] @ list(_WEIGHTS.values()), cues[:, -1]


def _blurred(images: np.ndarray, sigma: float) -> np.ndarray:
    return ndimage.gaussian_filter(images, sigma, axes=(1, 2), truncate=2.5)


def _grain(
    image: np.ndarray, tissue: np.ndarray, near: np.ndarray, radius: float
) -> np.ndarray:
    """Return the structure tensor's direction, as a doubled angle of length 0 to 1."""
    down, right = np.gradient(image) * tissue
    tensor = np.stack([down**2 - right**2, 2 * down * right, down**2 + right**2])
    tensor = _blurred(tensor, 1.25 * _BLUR * radius)
    return tensor[:2] / (tensor[2] + tensor[2, near].mean() + 1e-30)


@kernel
def _sum_cues(
    shape: tuple[int, int],
    bright: np.ndarray,
    log: np.ndarray,
    level: np.ndarray,
    slant: np.ndarray,
    tissue: np.ndarray,
    centres: np.ndarray,
    inner: np.ndarray,
    outer: np.ndarray,
    lines: np.ndarray,
    depth: np.ndarray,
    cues: np.ndarray,
) -> None:
    rows, cols = shape

    def at(ring: int, line: int, radius: float) -> np.uint64:
        row = int(centres[ring, 0] + radius * lines[line, 0] + np.float32(0.5))
        col = int(centres[ring, 1] + radius * lines[line, 1] + np.float32(0.5))
        return np.uint64(min(max(row, 0), rows - 1) * cols + min(max(col, 0), cols - 1))

    count = len(lines)
    for ring in range(len(centres)):
        pericardium = contrast = near_contrast = lining = glare = 0.0
        grain = stray_grain = endo_edge = seen = 0.0
        for line in range(count):
            endo, epi = inner[ring, line], outer[ring, line]
            beside = np.float32(_BESIDE) * epi
            down, right = lines[line, 0], lines[line, 1]
            cosine, sine = down * down - right * right, 2 * down * right
            core = at(ring, line, np.float32(0.25) * endo)
            cavity = at(ring, line, np.float32(0.6) * endo)
            inside = at(ring, line, endo - beside)
            first = at(ring, line, endo + beside)
            middle = at(ring, line, np.float32(0.5) * (endo + epi))
            last = at(ring, line, epi - beside)
            outside = at(ring, line, epi + beside)
            beyond = at(ring, line, epi + np.float32(3) * beside)
            on_endo, on_epi = at(ring, line, endo), at(ring, line, epi)

            rise = log[first] + log[middle] + log[last]
            rise -= log[core] + log[cavity] + log[inside]
            contrast += rise
            lining += max(log[inside] - log[cavity], 0.0)
            glare += bright[middle]
            seen += tissue[middle]
            endo_edge += log[first] - log[inside]
            grain += cosine * (
                level[on_endo] + level[middle] + level[on_epi] + level[beyond]
            )
            grain += sine * (
                slant[on_endo] + slant[middle] + slant[on_epi] + slant[beyond]
            )
            facing = depth[line] * depth[line]
            stray_grain += (1 - facing) * (
                cosine * level[cavity] + sine * slant[cavity]
            )
            if depth[line] > 0:
                pericardium += facing * (bright[outside] + bright[beyond])
            else:
                near_contrast += facing * rise
                stray_grain += facing * (cosine * level[beyond] + sine * slant[beyond])
        cues[ring, 0] = 2 * pericardium / count
        cues[ring, 1] = contrast / (3 * count)
        cues[ring, 2] = 4 * near_contrast / (3 * count)
        cues[ring, 3] = lining / count
        cues[ring, 4] = glare / count
        cues[ring, 5] = grain / (4 * count)
        cues[ring, 6] = 2 * stray_grain / count
        cues[ring, 7] = (max(endo_edge, 0.0) / count) ** 2
        cues[ring, 8] = seen / count
