"""The long axes that the packaged network was never shown."""

import numpy as np

from ..cine import Cine
from .network import PACKAGED, Network
from .window import Window

# An apical view's long axis lies within this angle of the middle beam.
_STEEPEST = np.radians(55)
# How much more symmetric a fan is about its middle beam than across it.
_LOPSIDED = 0.1


def lies_across_the_beam(network: Network, cine: Cine, window: Window) -> bool:
    """Tell a parasternal or subcostal long axis, as a mouse's is, from an apical one.

    Turned apex up it can pass for apical, but its walls echo otherwise and the packaged
    network misplaces them. A lab's own weights may know it.
    """
    if abs(np.cos(window.angle)) > np.cos(_STEEPEST):
        return False
    if network.path != PACKAGED[False].resolve():
        return False
    # It is apical after all if the whole picture has been turned on its side.
    fan = cine.tissue[cine.tissue_box]
    sideways, upright = (np.count_nonzero(fan & np.flip(fan, axis)) for axis in (0, 1))
    return bool(sideways - upright < _LOPSIDED * np.count_nonzero(fan))
