"""oddwatch learn."""

import sys
import warnings
from pathlib import Path
from typing import Any

from click import command, option

import oddwatch
from oddwatch.cli import options
from oddwatch.cli.progress import progress
from oddwatch.cli.terminal import FINISHED_WITH_GAPS, say, say_json


@command(short_help="Learn what is normal for one camera.")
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
