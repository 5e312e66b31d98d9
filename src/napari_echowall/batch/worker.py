"""The start of a local worker process, which must come before numpy is imported."""

import gc
import os
import signal
import sys
import threading
from multiprocessing.connection import wait
from multiprocessing.context import SpawnContext, SpawnProcess
from types import ModuleType
from typing import Any


class _Worker(SpawnProcess):
    def start(self) -> None:
        # A new process first runs its parent's script, which may start another study or
        # open a viewer. Our tasks need nothing from it, so it is kept out of sight.
        script, sys.modules["__main__"] = (
            sys.modules["__main__"],
            ModuleType("__main__"),
        )
        try:
            super().start()
        finally:
            sys.modules["__main__"] = script


class WorkerContext(SpawnContext):
    """Starts processes that import only what their tasks need."""

    Process = _Worker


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
