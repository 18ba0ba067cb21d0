"""oddwatch evaluate."""

from pathlib import Path
from typing import Any

from click import argument, command, option

import oddwatch
from oddwatch.cli import options
from oddwatch.cli.progress import progress
from oddwatch.cli.terminal import say, say_json, say_table
from oddwatch.wording import counted


@command(short_help="Measure detectors on labelled footage.")
@argument("dataset", type=options.PATH)
@option("--output", "-o", type=options.PATH, help="A folder for the report.")
@option(
    "--detector",
    multiple=True,
    metavar="NAME",
    help="A detector or module:Class. Repeat it to compare.",
)
@option("--model", "-m", type=options.PATH, help="Use this model instead of learning one.")
@option(
    "--scores", type=options.PATH, multiple=True, help="Measure a file of clip,frame,score instead."
)
@option(
    "--camera",
    default="each",
    help="ShanghaiTech: each (a model for each camera; the default), all, or a camera's number.",
)
@options.fps
@options.settings
@options.jobs
@options.json
def evaluate(output: Path | None, detector: tuple[str, ...], json: bool, **others: Any) -> None:
    """Measure detectors on labelled footage.

    DATASET is UCSD, Avenue, ShanghaiTech, or a folder of train/, test/ and labels.csv.
    """
    names = [name for listed in detector for name in listed.split(",")]
    with progress(quiet=json) as on_progress:
        evaluation = oddwatch.evaluate(
            output=output, detector=names, on_progress=on_progress, **others
        )
    summary = evaluation.summary()
    if json:
        say_json(summary)
        return
    clips, frames = counted(summary["clips"], "test clip"), counted(summary["frames"], "frame")
    say(f"{summary['dataset']}: {clips}, {frames}")
    say()
    say_table(evaluation.table())
    say()
    for line in (*evaluation.conclusions(), *evaluation.notes):
        say(line)
    if output:
        say(f"Report: {output / 'report.html'}")
    else:
        say("Add -o FOLDER for a report with curves and pictures.")
