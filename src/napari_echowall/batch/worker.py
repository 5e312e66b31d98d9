"""The start of a local worker process. It must run before numpy is imported."""

import gc
import os
import signal
import threading
from multiprocessing.connection import wait
from typing import Any


def start_worker(lifeline: Any, compiling_lock: Any) -> None:
    """Keep to one core, and leave as soon as the batch does."""
    for library in ("OMP", "OPENBLAS", "MKL"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def leave_with_parent() -> None:
        wait([lifeline])
        os._exit(0)

    threading.Thread(target=leave_with_parent, daemon=True).start()

    # Nothing that the imports make is garbage, and searching it takes a fifth as long.
    gc.disable()
    from numba.core import event

    from ..compiling import Announcer
    from ..core import tracking  # noqa: F401
    from . import outputs  # noqa: F401

    gc.freeze()
    gc.enable()
    event.register(Announcer.EVENT, Announcer(compiling_lock))
