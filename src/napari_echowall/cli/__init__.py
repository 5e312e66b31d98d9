"""The `echowall` command. Nothing heavy is imported until a command runs."""

import atexit
import gc
import logging
import sys
from collections.abc import Sequence

import typer

from .. import __version__
from ..core.errors import EchowallError, lacks_memory
from . import demo, exam, loops, study, tracks, training

_NO_MEMORY = (
    "There is not enough memory. Close other programs, give a shorter loop, or use "
    "fewer --workers."
)

app = typer.Typer(
    help=f"Track and measure the left ventricle in ultrasound loops ({__version__}).",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # They may print a patient's tags.
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _command in (
    demo.demo,
    loops.info,
    loops.despeckle,
    loops.track,
    loops.compare_filters,
    tracks.compare,
    tracks.measure,
    tracks.line,
    exam.exam,
    tracks.report,
    tracks.export,
    study.batch,
    training.train,
):
    app.command()(_command)

# It logs each fault of a damaged file, which the refusal sums up in one line.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command and exit. A refusal is one line, and status 1."""
    if arguments is None:
        # The process is ours. Its libraries' objects are no garbage, and searching
        # them as they load, and again at exit, would take a third of a short command.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
    try:
        app(arguments, prog_name="echowall")
    except Exception as error:
        if lacks_memory(error):
            message = _NO_MEMORY
        elif isinstance(error, EchowallError | OSError):
            message = str(error)
        else:
            raise
        print("Error:", *message.split(), file=sys.stderr)
        sys.exit(1)
