"""The commands, and how a run ends.

A command's module imports what is slow to load inside its function, so that the others and
``--help`` do not pay for it.
"""

import atexit
import gc
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from io import TextIOWrapper
from typing import Annotated, Any

import typer

from lindisc import __version__
from lindisc.cli.compare import compare
from lindisc.cli.fit import fit
from lindisc.cli.predict import predict
from lindisc.cli.separable import separable
from lindisc.cli.stats import merge, stats
from lindisc.cli.terminal import tell
from lindisc.errors import InputError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

for _command in (fit, predict, separable, compare, stats, merge):
    app.command()(_command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"lindisc {__version__}")
        raise typer.Exit


@app.callback()
def _lindisc(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True),
    ] = False,
) -> None:
    """Fit linear discriminants to tables, and classify new rows."""


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command and exit: with 1 for bad input, 2 for bad usage and 130 when interrupted."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    if arguments is None:
        _own_the_process()
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            app(arguments, prog_name="lindisc", windows_expand_args=False)
    except Exception as error:
        if os.environ.get("LINDISC_TRACEBACK"):
            raise
        tell(f"Error: {_explain(error)}")
        sys.exit(1)


def _own_the_process() -> None:
    # Being told to stop tidies up as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Searching the imported libraries for garbage takes a tenth of a short run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


def _explain(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError):
        return "The memory ran out."
    if isinstance(error, OSError):
        where = f"{error.filename}: " if error.filename else ""
        return f"{where}{error.strerror or error}."
    return (
        f"{type(error).__name__}: {error} This is a fault in lindisc; "
        "set LINDISC_TRACEBACK=1 to see where."
    )


def _show_warning(message: Warning | str, *where: Any, **more: Any) -> None:
    tell(f"Warning: {message}")
