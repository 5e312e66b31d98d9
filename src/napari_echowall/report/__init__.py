"""Pictures and pages for people: overlays, charts and the HTML report.

Figures are made without pyplot, so they need no display and are safe in threads.
"""

from .overlay import draw_overlay, overlay_figure
from .page import write_report

__all__ = ["draw_overlay", "overlay_figure", "write_report"]
