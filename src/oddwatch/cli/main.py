"""The oddwatch command, and its exit codes."""

import os
import signal
import sys
from typing import Annotated

import typer

from oddwatch import __version__
from oddwatch.cli import footage_commands, live_commands, other_commands
from oddwatch.cli.terminal import say
from oddwatch.errors import OddwatchError, UsageError

FAILURE, BAD_USAGE = 1, 2

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Exit codes: 0 success, 1 failure, 2 bad usage, 3 finished with gaps, 130 interrupted.",
)
for command in (
    footage_commands.learn,
    footage_commands.scan,
    other_commands.info,
    other_commands.demo,
    live_commands.watch,
    live_commands.review,
    other_commands.summary,
    footage_commands.evaluate,
    other_commands.explain,
):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        say(f"oddwatch {__version__}")
        raise typer.Exit


@app.callback()
def _oddwatch(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Learn what is normal for a fixed camera, and see the moments that are not."""


def main() -> None:
    # Nothing here is matrix work, and idle BLAS threads cost start-up time and memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.path.append("")  # so that --detector module:Class finds a module in the current folder
    try:
        app(prog_name="oddwatch")
    except OddwatchError as error:
        say(f"oddwatch: {error}", error=True)
        sys.exit(BAD_USAGE if isinstance(error, UsageError) else FAILURE)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        say(f"oddwatch: {where}{error.strerror or error}.", error=True)
        sys.exit(FAILURE)
    except MemoryError:
        say("oddwatch: out of memory. Try a lower --jobs.", error=True)
        sys.exit(FAILURE)
