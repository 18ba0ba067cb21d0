"""The commands that look into a model: info and explain."""

from pathlib import Path

from click import argument, command, option

import oddwatch
from oddwatch.cli import options
from oddwatch.cli.terminal import say, say_json
from oddwatch.wording import parse_duration


@command()
@argument("model", type=options.PATH)
@option(
    "--draw", type=options.PATH, metavar="PICTURE", help="Draw where and how things normally move."
)
@options.detector
@options.json
def info(model: Path, draw: Path | None, detector: str | None, json: bool) -> None:
    """Say what a model learned from."""
    from oddwatch.cli.describing import describe_model, say_model
    from oddwatch.jobs.pictures import draw_model

    loaded = oddwatch.load_model(model, trusted=detector)
    if draw:
        draw_model(loaded, draw)
    if json:
        say_json(describe_model(loaded))
        return
    say(str(model))
    say_model(loaded)
    if draw:
        say(f"Drew {draw}")


@command(short_help="Draw a network's workings on one moment.")
@argument("footage", type=options.PATH)
@option("--model", "-m", type=options.PATH, required=True, help="A network's model.")
@option("--at", metavar="TIME", required=True, help="The moment, in seconds or h:mm:ss.")
@option("--output", "-o", type=options.PATH, required=True, help="The picture to write.")
@options.fps
def explain(footage: Path, model: Path, at: str, output: Path, fps: float | None) -> None:
    """Draw a network's input, reconstruction and error, with its attention and memory use.

    FOOTAGE is one video file or folder of frames.
    """
    from oddwatch.jobs import pictures

    if (at_s := parse_duration(at)) is None:
        raise oddwatch.UsageError(f"--at takes seconds or h:mm:ss, not {at!r}.")
    pictures.explain(oddwatch.load_model(model), footage, at_s, output, fps=fps)
    say(f"Drew {output}")
