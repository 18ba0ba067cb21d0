"""What the commands say when they finish."""

from typing import TYPE_CHECKING, Any

from oddwatch.cli.terminal import say, say_table
from oddwatch.detectors import registry
from oddwatch.events.event import MOMENT, UNUSUAL, Event
from oddwatch.model.file import FORMAT_VERSION
from oddwatch.model.model import Model
from oddwatch.results.overview import Verdict, counted
from oddwatch.results.results import Results
from oddwatch.times import format_length, format_position

if TYPE_CHECKING:
    from oddwatch.evaluation.evaluation import Evaluation

_SHOWN = 10


def say_results(results: Results) -> None:
    for camera in results.cameras:
        active = (
            f", movement {camera.active_s / camera.analysed_s:.0%} of the time"
            if camera.analysed_s
            else ""
        )
        say(f"{camera.name} ({counted(camera.clips, 'clip')}{active}): {camera.headline}.")
        for line in (_sources(camera) if results.cameras[1:] else "", *camera.notes):
            if line:
                say(f"  {line}")
    events = [event for event in results.top_events(_SHOWN) if event.alerts]
    if shown := events or results.top_moments[:_SHOWN]:
        say()
        if not events:
            say("Top moments, which made no event:")
        say_table([("score", "when", "lasts", "source", "why"), *map(_event_row, shown)])
    if results.gaps:
        say()
        say("Not analysed:")
        for gap in results.gaps[:_SHOWN]:
            say(f"  {gap.reason}")
        if results.gaps[_SHOWN:]:
            say(f"  And {len(results.gaps) - _SHOWN} more, listed in events.json.")
    if passed := results.passed_over:
        say(f"Passed over {counted(len(passed), 'file')} that hold no video, such as {passed[0]}.")
    say()
    say(f"Report: {results.published_at.rstrip('/')}/report.html")


def _sources(camera: Verdict) -> str:
    return ", ".join(camera.first_sources) + (
        ", ..." if camera.clips > len(camera.first_sources) else ""
    )


def _event_row(event: Event) -> tuple[str, ...]:
    when = (
        event.start_time.isoformat(" ", "seconds")
        if event.start_time
        else format_position(event.start_s)
    )
    score = f"{event.peak_score:.2f}" if event.kind in (UNUSUAL, MOMENT) else "-"
    lasts = "" if event.kind == MOMENT else format_length(event.end_s - event.start_s)
    return score, when, lasts, event.source, event.reason


def describe_model(model: Model) -> dict[str, Any]:
    profile, origin = model.profile, model.profile.origin
    return {
        "format_version": FORMAT_VERSION,
        "detector": model.detector_name,
        "settings": registry.settings_of(model.detector),
        "training_steps": int(model.state["training"][0]) if "training" in model.state else None,
        "width": origin.width,
        "height": origin.height,
        "duration_s": round(origin.duration_s, 2),
        "clip_count": origin.clip_count,
        "sources": origin.sources,
        "held_out_s": round(profile.calibration.held_out_s, 2),
        "false_alarms_per_hour": model.false_alarms_per_hour,
        "vouched_false_alarms_per_hour": profile.calibration.vouched_per_hour,
        "sensitivity": profile.sensitivity,
        "alarm_levels": {name: scale.level for name, scale in model.scales.items()},
        "zones": {
            "ignore": profile.zones.ignore,
            "watch": profile.zones.watch,
            "mask": bool(profile.zones.mask),
        },
    }


def say_model(model: Model) -> None:
    profile, origin, zones = model.profile, model.profile.origin, model.profile.zones
    settings = ", ".join(
        f"{n}={v}" for n, v in registry.settings_of(model.detector).items() if v is not None
    )
    others = f" and {origin.clip_count - 3} more" if origin.clip_count > 3 else ""
    asked = profile.false_alarms_per_hour
    aim = f"set for {_rate(asked)}" if asked else "as strict as the footage supports"
    rows = [
        ("Detector", model.detector_name + (f" ({settings})" if settings else "")),
        (
            "Learned from",
            f"{format_length(origin.duration_s)} of {origin.width}x{origin.height} footage",
        ),
        ("Sources", ", ".join(origin.sources[:3]) + others),
        (
            "Alarm level",
            f"{aim}, at sensitivity {profile.sensitivity:g}",
        ),
    ]
    if zones:
        rows.append(
            (
                "Zones",
                f"{len(zones.ignore)} ignored, {len(zones.watch)} watched"
                + (", and a mask" if zones.mask else ""),
            )
        )
    say_table(rows)
    vouched = max(profile.calibration.vouched_per_hour, model.false_alarms_per_hour)
    held_out = format_length(profile.calibration.held_out_s)
    if model.false_alarms_per_hour < vouched:
        needed = format_length(
            profile.calibration.held_out_s * vouched / model.false_alarms_per_hour
        )
        say(
            f"The footage is too short for that rate: it would take {needed}, so "
            "the level is extrapolated."
        )
    say(
        f"With {held_out} held out, it can vouch for under {_rate(vouched)}; "
        "more footage tightens that."
    )


def _rate(per_hour: float) -> str:
    count, period = (per_hour, "an hour") if per_hour >= 0.95 else (per_hour * 24, "a day")
    number = f"{count:.0f}" if count >= 10 else f"{count:.2g}"
    return f"{number} false alarm{'' if number == '1' else 's'} {period}"


def say_evaluation(evaluation: "Evaluation") -> None:
    summary = evaluation.summary()
    say(
        f"{summary['dataset']}: {counted(summary['clips'], 'test clip')}, "
        f"{counted(summary['frames'], 'frame')}"
    )
    say()
    say_table(evaluation.table())
    say()
    for line in (*evaluation.verdicts(), *evaluation.notes):
        say(line)
