"""watch and review."""

import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from oddwatch.cli import options as o


def watch(
    source: Annotated[
        str,
        Argument(
            help="An RTSP or HTTP URL, a device, a file to replay, or a .toml file of cameras."
        ),
    ],
    output: Annotated[
        Path, Option("--output", "-o", help="The folder for events, clips and models.")
    ],
    model: Annotated[
        Path | None, Option("--model", "-m", help="Start from this model. Default: learn first.")
    ] = None,
    learn_minutes: Annotated[
        float | None,
        Option(help="How long a camera with no model learns before it alerts. Default: 10."),
    ] = None,
    sensitivity: o.Sensitivity = None,
    detector: o.DetectorName = None,
    port: o.Port = None,
    host: o.Host = None,
) -> None:
    """Watch live cameras, send alerts, and serve the review page."""
    from oddwatch.live import watch

    _log_to_terminal()
    watch.watch(
        source, output, model=model, learn_minutes=learn_minutes, sensitivity=sensitivity,
        detector=detector, port=port, host=host,
    )  # fmt: skip


def review(
    results: Annotated[Path, Argument(help="A results folder.")],
    port: o.Port = None,
    host: o.Host = None,
) -> None:
    """Serve the review page over a finished scan."""
    from oddwatch.server.serving import review

    _log_to_terminal()
    review(results, host=host or "127.0.0.1", port=port)


def _log_to_terminal() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    logging.getLogger("oddwatch").addHandler(handler)
    logging.getLogger("oddwatch").setLevel(logging.INFO)
