"""The commands that make a model or look into one: learn, info and explain."""

import sys
import warnings
from pathlib import Path
from typing import Any

from click import argument, command, option

import oddwatch
from oddwatch.cli import options
from oddwatch.cli.progress import progress
from oddwatch.cli.terminal import FINISHED_WITH_GAPS, say, say_json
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
    from oddwatch.export.pictures import draw_model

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
    from oddwatch.export import pictures

    if (at_s := parse_duration(at)) is None:
        raise oddwatch.UsageError(f"--at takes seconds or h:mm:ss, not {at!r}.")
    pictures.explain(oddwatch.load_model(model), footage, at_s, output, fps=fps)
    say(f"Drew {output}")


@command(cls=options.Sectioned, short_help="Learn what is normal for one camera.")
@option("--output", "-o", type=options.PATH, metavar="MODEL", help="The model file to write.")
@option("--update", type=options.PATH, metavar="MODEL", help="Add the footage to this model.")
@options.footage
@options.sensitivity
@options.false_alarms
@options.zones
@options.detector
@options.settings
@options.jobs
@options.ray
@options.json
def learn(output: Path | None, update: Path | None, json: bool, **others: Any) -> None:
    """Learn what is normal for one camera from ordinary footage.

    FOOTAGE is video files, folders of numbered frames, or folders of either.
    """
    from oddwatch.cli.describing import describe_model, say_model

    if (output := output or update) is None:
        raise oddwatch.UsageError("Say where to save the model, like -o lobby.model.")
    with progress(quiet=json) as on_progress, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", oddwatch.FootageWarning)
        model = oddwatch.learn(output=output, update=update, on_progress=on_progress, **others)
    problems = [w.message for w in caught if isinstance(w.message, oddwatch.FootageWarning)]
    gaps = [problem for problem in problems if isinstance(problem, oddwatch.GapWarning)]
    if json:
        texts = list(map(str, problems))
        say_json({"model": str(output), **describe_model(model), "warnings": texts})
    else:
        say(f"Saved {output}")
        say_model(model)
        for problem in problems:
            say(f"Not learned: {problem}" if problem in gaps else str(problem), error=True)
    if gaps:
        sys.exit(FINISHED_WITH_GAPS)
