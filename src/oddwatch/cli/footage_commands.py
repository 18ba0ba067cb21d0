"""learn, scan and evaluate. Imports wait until a command runs, to keep --help quick."""

import warnings
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import oddwatch
from oddwatch.cli import options as o
from oddwatch.cli.terminal import progress, say, say_json

FINISHED_WITH_GAPS = 3


def learn(
    footage: o.Paths,
    output: Annotated[
        Path | None, Option("--output", "-o", help="The model file to write.")
    ] = None,
    update: Annotated[
        Path | None, Option(metavar="MODEL", help="Add the footage to this model.")
    ] = None,
    fps: o.Fps = None,
    start: o.From = None,
    end: o.To = None,
    start_time: o.StartTime = None,
    timezone: o.Timezone = None,
    name_format: o.NameFormat = None,
    sensitivity: o.Sensitivity = None,
    false_alarms_per_hour: o.FalseAlarms = None,
    ignore: o.Ignore = None,
    only: o.Watch = None,
    mask: o.Mask = None,
    detector: o.DetectorName = None,
    preset: o.Preset = None,
    device: o.Device = None,
    minutes: o.Minutes = None,
    steps: o.Steps = None,
    seed: o.Seed = None,
    pairs: o.Set = None,
    jobs: o.Jobs = None,
    ray: o.Ray = None,
    json: o.Json = False,
) -> None:
    """Learn what is normal for one camera from ordinary footage."""
    from oddwatch.cli.reports import describe_model, say_model

    if (output := output or update) is None:
        raise oddwatch.UsageError("Say where to save the model, like -o lobby.model.")
    request = oddwatch.Footage(
        footage,
        fps=fps,
        start=start,
        end=end,
        start_time=start_time,
        timezone=timezone,
        name_format=name_format,
    )
    with progress(quiet=json) as on_progress, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", oddwatch.FootageWarning)
        model = oddwatch.learn(
            request,
            output,
            update=update,
            detector=detector,
            zones=o.zones(ignore, only, mask),
            settings=o.settings(
                pairs, preset=preset, device=device, minutes=minutes, steps=steps, seed=seed
            ),
            sensitivity=sensitivity,
            false_alarms_per_hour=false_alarms_per_hour,
            jobs=jobs,
            ray=ray,
            on_progress=on_progress,
        )
    problems = [w.message for w in caught if isinstance(w.message, oddwatch.FootageWarning)]
    if json:
        say_json(
            {"model": str(output), **describe_model(model), "warnings": list(map(str, problems))}
        )
    else:
        say(f"Saved {output}")
        say_model(model)
        for problem in problems:
            say(
                f"{'Not learned: ' * isinstance(problem, oddwatch.GapWarning)}{problem}", error=True
            )
    if any(isinstance(problem, oddwatch.GapWarning) for problem in problems):
        raise Exit(FINISHED_WITH_GAPS)


def scan(
    footage: o.Paths,
    output: Annotated[
        str,
        Option("--output", "-o", metavar="FOLDER", help="The results folder, or an fsspec URL."),
    ],
    model: Annotated[
        Path | None,
        Option(
            "--model", "-m", help="A model, or a folder of them. Default: learn from the footage."
        ),
    ] = None,
    clips: Annotated[
        bool, Option("--clips/--no-clips", help="Cut a clip and a thumbnail for each event.")
    ] = True,
    evidence: Annotated[
        bool, Option("--evidence", help="Also copy each event's original video, unaltered.")
    ] = False,
    scores_csv: Annotated[
        bool, Option("--scores-csv/--no-scores-csv", help="Export a score for each frame.")
    ] = True,
    quick: Annotated[
        bool, Option("--quick", help="Analyse only the likeliest tenth, found from key frames.")
    ] = False,
    fps: o.Fps = None,
    start: o.From = None,
    end: o.To = None,
    start_time: o.StartTime = None,
    timezone: o.Timezone = None,
    name_format: o.NameFormat = None,
    group_by: o.GroupBy = "auto",
    sensitivity: o.Sensitivity = None,
    false_alarms_per_hour: o.FalseAlarms = None,
    ignore: o.Ignore = None,
    only: o.Watch = None,
    mask: o.Mask = None,
    detector: o.DetectorName = None,
    preset: o.Preset = None,
    device: o.Device = None,
    minutes: o.Minutes = None,
    steps: o.Steps = None,
    seed: o.Seed = None,
    pairs: o.Set = None,
    jobs: o.Jobs = None,
    ray: o.Ray = None,
    json: o.Json = False,
) -> None:
    """Score footage, and write its unusual events and a report."""
    from oddwatch.cli.reports import say_results

    request = oddwatch.Footage(
        footage, fps=fps, start=start, end=end, start_time=start_time, timezone=timezone,
        name_format=name_format, group_by=group_by,
    )  # fmt: skip
    with progress(quiet=json) as on_progress:
        results = oddwatch.scan(
            request,
            output,
            model=model,
            detector=detector,
            zones=o.zones(ignore, only, mask),
            settings=o.settings(
                pairs, preset=preset, device=device, minutes=minutes, steps=steps, seed=seed
            ),
            sensitivity=sensitivity,
            false_alarms_per_hour=false_alarms_per_hour,
            clips=clips,
            evidence=evidence,
            scores_csv=scores_csv,
            quick=quick,
            jobs=jobs,
            ray=ray,
            on_progress=on_progress,
        )
    if json:
        say_json(results.summary())
    else:
        say_results(results)
    if results.lost_footage:
        raise Exit(FINISHED_WITH_GAPS)


def evaluate(
    dataset: Annotated[
        Path, Argument(help="UCSD, Avenue, ShanghaiTech, or train/, test/ and labels.csv.")
    ],
    output: Annotated[
        Path | None, Option("--output", "-o", help="A folder for the report.")
    ] = None,
    detector: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A detector or module:Class. Repeat it to compare."),
    ] = None,
    model: Annotated[
        Path | None, Option("--model", "-m", help="Use this model instead of learning one.")
    ] = None,
    scores: Annotated[
        list[Path] | None, Option(help="Judge a file of clip,frame,score instead.")
    ] = None,
    camera: Annotated[
        str,
        Option(help="ShanghaiTech: a model for each camera, one for all, or one camera's number."),
    ] = "each",
    fps: o.Fps = None,
    preset: o.Preset = None,
    device: o.Device = None,
    minutes: o.Minutes = None,
    steps: o.Steps = None,
    seed: o.Seed = None,
    pairs: o.Set = None,
    jobs: o.Jobs = None,
    json: o.Json = False,
) -> None:
    """Measure detectors on labelled footage."""
    from oddwatch.cli.reports import say_evaluation

    with progress(quiet=json) as on_progress:
        evaluation = oddwatch.evaluate(
            dataset,
            output,
            model=model,
            scores=scores or (),
            camera=camera,
            fps=fps,
            detector=[name for names in detector or () for name in names.split(",")],
            settings=o.settings(
                pairs, preset=preset, device=device, minutes=minutes, steps=steps, seed=seed
            ),
            jobs=jobs,
            on_progress=on_progress,
        )
    if json:
        say_json(evaluation.summary())
        return
    say_evaluation(evaluation)
    say(
        f"Report: {output / 'report.html'}"
        if output
        else "Add -o FOLDER for a report with curves and pictures."
    )
