"""Options that several commands share, each defined once."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click
from click import option

import oddwatch

type _Function = Callable[..., Any]
type _Decorator = Callable[[_Function], _Function]

PATH = click.Path(path_type=Path, readable=False)  # the jobs say what is wrong with a path
_SECTIONS = {
    "Common options": "output model update sensitivity from to quick json",
    "Alarms and zones": "false-alarms-per-hour ignore only mask",
    "What is written": "clips evidence scores-csv objects objects-model",
    "Cameras and clocks": "group-by timezone start-time name-format metadata-time fps",
    "Detector": "detector preset device minutes steps seed set",
    "Cores and clusters": "jobs ray",
}


def _gathers(**parameters: _Decorator) -> Callable[[_Function], _Decorator]:
    """Turns a function of some options into a group, whose result is one argument of a command."""

    def as_group(build: _Function) -> _Decorator:
        def decorate(command: _Function) -> _Function:
            @wraps(command)
            def run(**given: Any) -> Any:
                own = {name: given.pop(name) for name in parameters}
                return command(**given, **{build.__name__: build(**own)})

            for add in reversed(parameters.values()):
                add(run)
            return run

        return decorate

    return as_group


fps = option(
    "--fps", type=float, help="Frame rate of folders of frames, and of files that hold no times."
)
detector = option(
    "--detector",
    metavar="NAME",
    help="scene (the default), crae, memae, hybrid, difference, or module:Class.",
)
sensitivity = option(
    "--sensitivity", type=float, help="Multiplies every score: 1.5 gives more events, 0.7 fewer."
)
false_alarms = option(
    "--false-alarms-per-hour",
    type=float,
    help="Set the alarm level for this rate. Default: as strict as the footage supports.",
)
jobs = option("--jobs", "-j", type=int, help="Worker processes. Default: one for each core.")
ray = option(
    "--ray", metavar="ADDRESS", help="Run on this Ray cluster, or on a temporary one with 'local'."
)
json = option("--json", is_flag=True, help="Print a summary for scripts instead.")
_from = option(
    "--from", "start", metavar="TIME", help="Start here: 90, +1:30, 22:00 or 2027-01-31T22:00."
)
_to = option("--to", "end", metavar="TIME", help="Stop here. Times of day may cross midnight.")
port = option(
    "--port",
    type=click.IntRange(0, 65535),
    help="Serve the page and the API on this port. Default: 8750.",
)
host = option(
    "--host", metavar="ADDRESS", help="Listen here. Any but loopback needs ODDWATCH_TOKEN."
)


@_gathers(
    paths=click.argument("paths", metavar="FOOTAGE...", nargs=-1, required=True),
    fps=fps,
    start=_from,
    end=_to,
    start_time=option(
        "--start-time", metavar="TIME", help="When the footage starts, like 2027-01-31T22:00:00."
    ),
    timezone=option(
        "--timezone",
        metavar="ZONE",
        help="The camera's time zone, like Europe/Paris. Default: this computer's.",
    ),
    name_format=option(
        "--name-format",
        metavar="FORMAT",
        help="How file names give the time, like %d-%m-%Y_%H%M%S.",
    ),
    metadata_time=option(
        "--metadata-time",
        type=click.Choice(["utc", "local"], case_sensitive=False),
        help="What the time inside a file means. Trail cameras write local time.",
    ),
)
def footage(**given: Any) -> oddwatch.Footage:
    return oddwatch.Footage(**given)


@_gathers(
    ignore=option(
        "--ignore",
        multiple=True,
        metavar="ZONE",
        help='A polygon to ignore, in fractions of the frame: "0,0 0.5,0 0.5,0.3".',
    ),
    only=option(
        "--only",
        multiple=True,
        metavar="ZONE",
        help="A polygon to watch; everything outside is ignored.",
    ),
    mask=option(
        "--mask", type=PATH, metavar="PICTURE", help="White is watched and black is ignored."
    ),
)
def zones(**given: Any) -> oddwatch.Zones | None:
    from oddwatch.model.zones import read_zones

    return read_zones(**given)


@_gathers(
    preset=option(
        "--preset",
        metavar="NAME",
        help="For networks: default, or paper for the paper's own recipe.",
    ),
    device=option("--device", metavar="NAME", help="For networks: auto, cuda, mps or cpu."),
    minutes=option("--minutes", type=float, help="For networks: train for this long."),
    steps=option("--steps", type=int, help="For networks: train for this many steps."),
    seed=option("--seed", type=int, help="For networks: seed the training."),
    pairs=option(
        "--set",
        "pairs",
        multiple=True,
        metavar="NAME=VALUE",
        help="Any other setting of the detector, like memory_size=500.",
    ),
)
def settings(pairs: tuple[str, ...], **named: object) -> dict[str, Any]:
    chosen = {name: value for name, value in named.items() if value is not None}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals:
            raise oddwatch.UsageError(f"--set takes NAME=VALUE, not {pair!r}.")
        chosen[name.strip().replace("-", "_")] = value.strip()
    return chosen


@_gathers(
    area=option("--area", metavar="POLYGON", help='Tracks that entered it: "0.4,0.2 0.6,0.8".'),
    line=option("--line", metavar="ENDS", help='Crossings, counted each way: "0,0.5 1,0.5".'),
    changed=option("--changed", metavar="POLYGON", help="When it came to look different."),
    like=option("--like", metavar="ID", help="The tracks most like this event or track."),
    what=option("--what", metavar="NAME", help="Tracks of this name, after scan --objects."),
    camera=option("--camera", metavar="NAME", help="Only this camera."),
    start=_from,
    end=_to,
    limit=option("--limit", type=int, help="At most this many matches."),
)
def question(**given: Any) -> dict[str, Any]:
    return {name: value for name, value in given.items() if value is not None}


class Sectioned(click.Command):
    """Lists its options under headings, the common ones first."""

    def format_options(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        rows = {
            option.opts[0].lstrip("-"): row
            for option in self.get_params(context)
            if isinstance(option, click.Option) and (row := option.get_help_record(context))
        }
        sections = {
            title: [rows.pop(name) for name in names.split() if name in rows]
            for title, names in _SECTIONS.items()
        }
        for title, section in (sections | {"Other options": list(rows.values())}).items():
            if section:
                with formatter.section(title):
                    formatter.write_dl(section)
