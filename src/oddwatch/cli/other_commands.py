"""info, explain, summary and demo."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import oddwatch
from oddwatch.cli import options as o
from oddwatch.cli.terminal import progress, say, say_json
from oddwatch.times import format_position, parse_duration


def info(
    model: Path,
    draw: Annotated[
        Path | None, Option(metavar="PICTURE", help="Draw where and how things normally move.")
    ] = None,
    detector: o.DetectorName = None,
    json: o.Json = False,
) -> None:
    """Say what a model learned from."""
    from oddwatch.cli.reports import describe_model, say_model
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


def explain(
    footage: Annotated[Path, Argument(help="One video file or folder of frames.")],
    model: Annotated[Path, Option("--model", "-m", help="A network's model.")],
    at: Annotated[str, Option(metavar="TIME", help="The moment, in seconds or h:mm:ss.")],
    output: Annotated[Path, Option("--output", "-o", help="The picture to write.")],
    fps: o.Fps = None,
) -> None:
    """Draw a network's input, reconstruction and error, with its attention and memory use."""
    from oddwatch.jobs import pictures

    if (at_s := parse_duration(at)) is None:
        raise oddwatch.UsageError(f"--at takes seconds or h:mm:ss, not {at!r}.")
    pictures.explain(oddwatch.load_model(model), footage, at_s, output, fps=fps)
    say(f"Drew {output}")


def summary(
    results: Annotated[Path, Argument(help="A results folder.")],
    output: Annotated[
        Path | None, Option("--output", "-o", help="Default: summary.mp4 in that folder.")
    ] = None,
    top: Annotated[int, Option(help="How many events to show.")] = 10,
) -> None:
    """Cut the top events into one time-stamped highlight video."""
    with progress() as on_progress:
        path = oddwatch.summary(results, output, top=top, on_progress=on_progress)
    say(f"Saved {path}")


def demo(
    output: Annotated[Path, Option("--output", "-o", help="Where to put it all.")] = Path(
        "oddwatch-demo"
    ),
    seed: Annotated[int, Option(help="Another seed gives other passers-by.", min=0)] = 1,
) -> None:
    """Draw a street scene, learn it, and find the anomalies planted in it."""
    from oddwatch.cli.reports import say_results
    from oddwatch.jobs import demo

    with progress() as on_progress:
        results = demo.demo(output, seed=seed, on_progress=on_progress)
    say("Planted in later.mp4, among ordinary walkers:")
    for start_s, what, _ in demo.PLANTED:
        say(f"  from {format_position(start_s)}, {what}")
    say()
    say_results(results)
