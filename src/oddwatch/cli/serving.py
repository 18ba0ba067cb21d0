"""The commands that run until they are stopped: watch and review."""

from pathlib import Path
from typing import Any

from click import argument, command, option

import oddwatch
from oddwatch.cli import options
from oddwatch.cli.terminal import show_log


@command(short_help="Watch live cameras and send alerts.")
@argument("source")
@option(
    "--output",
    "-o",
    type=options.PATH,
    required=True,
    help="The folder for events, clips and models.",
)
@option("--model", "-m", type=options.PATH, help="Start from this model. Default: learn first.")
@option(
    "--learn-minutes",
    type=float,
    help="How long a camera with no model learns before it alerts. Default: 10.",
)
@option(
    "--objects",
    is_flag=True,
    default=None,
    help="Name the things in events. It needs the extra `objects`.",
)
@options.sensitivity
@options.detector
@option(
    "--ca-file",
    type=options.PATH,
    metavar="PEM",
    help="Trust this certificate: the camera's own, or that of whoever signed it.",
)
@options.port
@options.host
def watch(**given: Any) -> None:
    """Watch live cameras, send alerts, and serve the review page.

    SOURCE is an RTSP or HTTP URL, a device, a file to replay, or a .toml file of cameras.
    """
    show_log()
    oddwatch.watch(**given)


@command(short_help="Serve the review page over a scan.")
@argument("results", type=options.PATH)
@options.port
@options.host
def review(results: Path, port: int | None, host: str | None) -> None:
    """Serve the review page over RESULTS, the folder of a finished scan."""
    from oddwatch.web.serving import review

    show_log()
    review(results, host=host or "127.0.0.1", port=port)
