"""Options that several commands share, each defined once."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from oddwatch.errors import UsageError

if TYPE_CHECKING:
    from oddwatch.model.zones import Zones


def _text(*names: str, metavar: str, help: str) -> Any:
    return Option(*names, metavar=metavar, help=help, show_default=False)


Paths = Annotated[
    list[str],
    Argument(
        metavar="FOOTAGE...", help="Video files, folders of numbered frames, or folders of either."
    ),
]
Fps = Annotated[
    float | None, Option(help="Frame rate of folders of frames, and of files that hold no times.")
]
From = Annotated[
    str | None,
    _text("--from", metavar="TIME", help="Start here: 90, +1:30, 22:00 or 2027-01-31T22:00."),
]
To = Annotated[
    str | None, _text("--to", metavar="TIME", help="Stop here. Times of day may cross midnight.")
]
StartTime = Annotated[
    str | None, _text(metavar="TIME", help="When the footage starts, like 2027-01-31T22:00:00.")
]
Timezone = Annotated[
    str | None,
    _text(
        metavar="ZONE", help="The camera's time zone, like Europe/Paris. Default: this computer's."
    ),
]
NameFormat = Annotated[
    str | None, _text(metavar="FORMAT", help="How file names give the time, like %d-%m-%Y_%H%M%S.")
]
GroupBy = Annotated[
    str,
    _text(
        metavar="RULE",
        help=(
            "How files make cameras: auto, one, folder, file, or a regular expression "
            "that captures the name."
        ),
    ),
]

DetectorName = Annotated[
    str | None,
    _text(
        "--detector",
        metavar="NAME",
        help="scene (the default), crae, memae, hybrid, difference, or module:Class.",
    ),
]
Preset = Annotated[
    str | None,
    _text(metavar="NAME", help="For networks: default, or paper for the paper's own recipe."),
]
Device = Annotated[str | None, _text(metavar="NAME", help="For networks: auto, cuda, mps or cpu.")]
Minutes = Annotated[float | None, Option(help="For networks: train for this long.")]
Steps = Annotated[int | None, Option(help="For networks: train for this many steps.")]
Seed = Annotated[int | None, Option(help="For networks: seed the training.")]
Set = Annotated[
    list[str] | None,
    _text(
        "--set",
        metavar="NAME=VALUE",
        help="Any other setting of the detector, like memory_size=500.",
    ),
]

Sensitivity = Annotated[
    float | None, Option(help="Multiplies every score: 1.5 gives more events, 0.7 fewer.")
]
FalseAlarms = Annotated[
    float | None,
    Option(help="Set the alarm level for this rate. Default: as strict as the footage supports."),
]
Ignore = Annotated[
    list[str] | None,
    _text(
        metavar="ZONE", help='A polygon to ignore, in fractions of the frame: "0,0 0.5,0 0.5,0.3".'
    ),
]
Watch = Annotated[
    list[str] | None,
    _text("--only", metavar="ZONE", help="A polygon to watch; everything outside is ignored."),
]
Mask = Annotated[
    Path | None, _text(metavar="PICTURE", help="White is watched and black is ignored.")
]

Jobs = Annotated[
    int | None, Option("--jobs", "-j", help="Worker processes. Default: one for each core.")
]
Ray = Annotated[
    str | None,
    _text(metavar="ADDRESS", help="Run on this Ray cluster, or on a temporary one with 'local'."),
]
Json = Annotated[bool, Option("--json", help="Print a summary for scripts instead.")]
Port = Annotated[
    int | None,
    Option(help="Serve the page and the API on this port. Default: 8750.", min=0, max=65535),
]
Host = Annotated[
    str | None, _text(metavar="ADDRESS", help="Listen here. Any but loopback needs ODDWATCH_TOKEN.")
]


def settings(pairs: list[str] | None, **named: object) -> dict[str, Any]:
    chosen: dict[str, Any] = {name: value for name, value in named.items() if value is not None}
    for pair in pairs or ():
        name, equals, value = pair.partition("=")
        if not equals:
            raise UsageError(f"--set takes NAME=VALUE, not {pair!r}.")
        chosen[name.strip().replace("-", "_")] = value.strip()
    return chosen


def zones(ignore: list[str] | None, watch: list[str] | None, mask: Path | None) -> "Zones | None":
    from oddwatch.model.zones import Zones, parse_polygon, read_mask

    polygons = (tuple(map(parse_polygon, texts or ())) for texts in (ignore, watch))
    return Zones(next(polygons), next(polygons), read_mask(mask) if mask else None) or None
