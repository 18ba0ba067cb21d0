"""What a model learned, for the terminal and for scripts."""

from typing import Any

from oddwatch.cli.terminal import say, say_table
from oddwatch.detectors import registry
from oddwatch.model.file import FORMAT_VERSION
from oddwatch.model.model import Model
from oddwatch.wording import format_length


def describe_model(model: Model) -> dict[str, Any]:
    profile, origin = model.profile, model.profile.origin
    return {
        "format_version": FORMAT_VERSION,
        "detector": model.detector_name,
        "settings": registry.settings_of(model.detector),
        "training_steps": model.detector.training_steps(model.state),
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
    chosen = registry.settings_of(model.detector).items()
    settings = ", ".join(f"{name}={value}" for name, value in chosen if value is not None)
    footage = f"{format_length(origin.duration_s)} of {origin.width}x{origin.height} footage"
    others = f" and {origin.clip_count - 3} more" if origin.clip_count > 3 else ""
    asked = profile.false_alarms_per_hour
    aim = f"set for {_rate(asked)}" if asked else "as strict as the footage supports"
    rows = [
        ("Detector", model.detector_name + (f" ({settings})" if settings else "")),
        ("Learned from", footage),
        ("Sources", ", ".join(origin.sources[:3]) + others),
        ("Alarm level", f"{aim}, at sensitivity {profile.sensitivity:g}"),
    ]
    if zones:
        mask = ", and a mask" if zones.mask else ""
        rows.append(("Zones", f"{len(zones.ignore)} ignored, {len(zones.watch)} watched{mask}"))
    say_table(rows)
    _say_assurance(model)


def _say_assurance(model: Model) -> None:
    calibration, per_hour = model.profile.calibration, model.false_alarms_per_hour
    vouched = max(calibration.vouched_per_hour, per_hour)
    if per_hour < vouched:
        needed = format_length(calibration.held_out_s * vouched / per_hour)
        say(
            f"The footage is too short for that rate: it would take {needed}, "
            "so the level is extrapolated."
        )
    say(
        f"With {format_length(calibration.held_out_s)} held out, it can vouch for under "
        f"{_rate(vouched)}; more footage tightens that."
    )


def _rate(per_hour: float) -> str:
    count, period = (per_hour, "an hour") if per_hour >= 0.95 else (per_hour * 24, "a day")
    number = f"{count:.0f}" if count >= 10 else f"{count:.2g}"
    return f"{number} false alarm{'' if number == '1' else 's'} {period}"
