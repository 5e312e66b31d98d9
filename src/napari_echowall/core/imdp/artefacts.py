"""Bright islands in the cavity: chordae, leaflets and papillary muscles."""

import numpy as np
from scipy import ndimage

_WINDOW = 7
_ENTER, _LEAVE = 2.5, 1.3


def find_artefacts(
    amplitude: np.ndarray, blood: float, reach: np.ndarray
) -> np.ndarray:
    """Mark pulses that rise from blood and fall back to it, with hysteresis.

    Parameters
    ----------
    amplitude : (M, K) array
        Samples along each scan-line.
    blood : float
        The reflectivity of blood.
    reach : (M,) array
        The sample before which a pulse must have ended. What goes on is wall.

    Returns
    -------
    artefact : (M, K) array of bool
    """
    power = ndimage.uniform_filter1d(amplitude.astype(float) ** 2 / 2, _WINDOW)
    along_lines = [[0, 0, 0], [1, 1, 1], [0, 0, 0]]
    pulses, count = ndimage.label(power > (_LEAVE * blood) ** 2, along_lines)
    artefact = np.zeros(count + 1, bool)
    artefact[pulses[power > (_ENTER * blood) ** 2]] = True
    artefact[pulses[np.arange(power.shape[1]) >= reach[:, np.newaxis]]] = False
    return artefact[pulses]
