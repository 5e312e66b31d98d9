"""A whole study: a table of loops in, and tracks, reports and one table out."""

import lazy_loader

# A worker process must set its thread limits before numpy is imported.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
