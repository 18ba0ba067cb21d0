"""The oddwatch command. Its subcommands import their jobs when they run, to keep --help quick."""

import gc
import os
import sys

import click

from oddwatch import __version__
from oddwatch.cli.evaluate import evaluate
from oddwatch.cli.models import explain, info, learn
from oddwatch.cli.progress import catch_interrupts
from oddwatch.cli.scan import demo, scan
from oddwatch.cli.searching import find, summary
from oddwatch.cli.serving import review, watch
from oddwatch.cli.terminal import BAD_USAGE, FAILURE, INTERRUPTED, say
from oddwatch.errors import OddwatchError, UsageError, cause_of


@click.group(
    commands=[learn, scan, find, info, demo, watch, review, summary, evaluate, explain],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Exit codes: 0 success, 1 failure, 2 bad usage, 3 finished with gaps, 130 interrupted.",
)
@click.version_option(__version__, message="oddwatch %(version)s")
def oddwatch() -> None:
    """Learn what is normal for a fixed camera, and see the moments that are not."""


def main() -> None:
    # Nothing here is matrix work, and idle BLAS threads cost start-up time and memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    catch_interrupts()
    sys.path.append("")  # so that --detector module:Class finds a module in the current folder
    try:
        oddwatch(prog_name="oddwatch", standalone_mode=False)
    except click.Abort:
        sys.exit(INTERRUPTED)
    except click.ClickException as error:
        error.show()
        sys.exit(BAD_USAGE)
    except OddwatchError as error:
        say(f"oddwatch: {error}", error=True)
        sys.exit(BAD_USAGE if isinstance(error, UsageError) else FAILURE)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        say(f"oddwatch: {where}{cause_of(error)}.", error=True)
        sys.exit(FAILURE)
    except MemoryError:
        say("oddwatch: out of memory. Try a lower --jobs.", error=True)
        sys.exit(FAILURE)
    finally:
        # Or Python walks every imported object several times on its way out. Triton, which PyTorch
        # imports, needs that walk: it reports whatever was not collected as leaked.
        if "triton" not in sys.modules:
            gc.freeze()
