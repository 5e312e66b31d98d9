"""Pictures and pages for people: overlays, charts and the HTML report.

Figures are made without pyplot, so they need no display and are safe in threads.
"""

from .lines import m_mode_figure
from .overlay import overlay_figure
from .page import write_report

__all__ = ["m_mode_figure", "overlay_figure", "write_report"]
