"""oddwatch scan, and the demo of one."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from click import IntRange, command, option

import oddwatch
from oddwatch.cli import options
from oddwatch.cli.progress import progress
from oddwatch.cli.terminal import FINISHED_WITH_GAPS, say, say_json
from oddwatch.wording import format_position


@command(cls=options.Sectioned, short_help="Find the unusual events in footage.")
@option(
    "--output", "-o", required=True, metavar="FOLDER", help="The results folder, or an fsspec URL."
)
@option(
    "--model",
    "-m",
    type=options.PATH,
    help="A model, or a folder of them. Default: learn from the footage.",
)
@option("--clips/--no-clips", default=True, help="Cut a clip and a thumbnail for each event.")
@option("--evidence", is_flag=True, help="Also copy each event's original video, unaltered.")
@option("--scores-csv/--no-scores-csv", default=True, help="Export a score for each frame.")
@option("--quick", is_flag=True, help="Analyse only the likeliest tenth, found from key frames.")
@option("--objects", is_flag=True, help="Name the tracks. It needs the extra `objects`.")
@option(
    "--objects-model",
    metavar="NAME",
    help="Name them with this detector, from the hub or a folder.",
)
@options.footage
@option(
    "--group-by",
    default="auto",
    metavar="RULE",
    help="How files make cameras: auto, one, folder, file, or a regular expression that captures "
    "the name.",
)
@options.sensitivity
@options.false_alarms
@options.zones
@options.detector
@options.settings
@options.jobs
@options.ray
@options.json
def scan(
    footage: oddwatch.Footage, group_by: str, json: bool, objects_model: str | None, **others: Any
) -> None:
    """Score footage, and write its unusual events, their clips and a report.

    FOOTAGE is video files, folders of numbered frames, or folders of either.
    """
    from oddwatch.cli.findings import say_results

    footage = replace(footage, group_by=group_by)
    others["objects"] = objects_model or others["objects"]
    with progress(quiet=json) as on_progress:
        results = oddwatch.scan(footage, on_progress=on_progress, **others)
    if json:
        say_json(results.summary())
    else:
        say_results(results)
    if results.lost_footage:
        sys.exit(FINISHED_WITH_GAPS)


@command(short_help="Try it all on a drawn street.")
@option(
    "--output",
    "-o",
    type=options.PATH,
    default="oddwatch-demo",
    help="Where to put it all. Default: oddwatch-demo.",
)
@option("--seed", type=IntRange(0), default=1, help="Another seed gives other passers-by.")
def demo(output: Path, seed: int) -> None:
    """Draw a street scene, learn it, and find the anomalies planted in it."""
    from oddwatch.cli.findings import say_results
    from oddwatch.demo import demo

    with progress() as on_progress:
        results = demo.demo(output, seed=seed, on_progress=on_progress)
    say("Planted in later.mp4, among ordinary walkers:")
    for start_s, what, _ in demo.PLANTED:
        say(f"  from {format_position(start_s)}, {what}")
    say()
    say_results(results)
