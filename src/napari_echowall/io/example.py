"""A real loop that every installation has, since it lies in pydicom's wheel."""

import dataclasses

from ..core.cine import Cine
from .loops import read_cine

# The loop was halved without a change to its header, which says 0.5105 mm.
_SPACING = 1.021
_NOTE = "This loop is one second long, and holds no whole contraction."


def read_example() -> Cine:
    """Return pydicom's four-chamber loop with its true scale."""
    from pydicom.data import get_testdata_file

    path = get_testdata_file("examples_ybr_color.dcm", download=False)
    cine = read_cine(str(path), spacing=_SPACING)
    source = "the full-size original"
    return dataclasses.replace(cine, spacing_source=source, notes=(_NOTE,))
