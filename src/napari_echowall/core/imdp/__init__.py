"""IMDP: both walls of a short-axis loop by dynamic programming on scan-lines.

Dias and Leitao, "Wall position and thickness estimation from sequences of
echocardiographic images", IEEE Trans. Med. Imaging 15(1), 1996. Equation numbers
in this package are that paper's.
"""

from .inspection import Inspection, inspect_frame
from .tracker import track_imdp

__all__ = ["Inspection", "inspect_frame", "track_imdp"]
