"""The commands that ask about stored results: find and summary."""

from pathlib import Path
from typing import Any

from click import argument, command, option

import oddwatch
from oddwatch.cli import options
from oddwatch.cli.progress import progress
from oddwatch.cli.terminal import say, say_json, say_table
from oddwatch.wording import counted, format_length, format_position

_SHOWN = 50


@command(short_help="Search the tracks of a scan or a watch.")
@argument("results", type=options.PATH)
@options.question
@option(
    "--pictures", type=options.PATH, help="Where those of changes go. Default: RESULTS/changes."
)
@options.json
def find(results: Path, question: dict[str, Any], pictures: Path | None, json: bool) -> None:
    """Find what went through an area or across a line, or when a place changed.

    Places are in fractions of the frame, from its top left. Two corners make a rectangle.
    """
    if not json and "like" not in question:
        question.setdefault("limit", _SHOWN)
    found = oddwatch.find(results, pictures=pictures, **question)
    if json:
        say_json(found.summary())
        return
    noun = "crossing" if found.counts else "change" if "changed" in question else "track"
    if found.counts:
        ways = ", ".join(f"{count:,} {way}" for way, count in found.counts.items())
        say(f"{counted(sum(found.counts.values()), noun)}: {ways}.")
    else:
        say(f"{'The first ' * found.has_more}{counted(len(found), noun)}.")
    if found.matches:
        say()
        header = ("when", "lasts", "going", "name", "source", "track", "before", "after")
        columns = zip(header, *map(_match_row, found), strict=True)
        say_table(list(zip(*(column for column in columns if any(column[1:])), strict=True)))
    for note in ["For more, raise --limit."] * found.has_more + found.notes:
        say(note)


@command(short_help="Cut events, or a search's matches, into one video.")
@argument("results", type=options.PATH)
@option("--output", "-o", type=options.PATH, help="Default: summary.mp4 in that folder.")
@option("--top", type=int, help="How many events to show. Default: 10.")
@option("--all", "is_all", is_flag=True, help="Every event, whole.")
@option("--real", is_flag=True, help="The events marked real, whole.")
@option("--whole", is_flag=True, help="Do not trim the top events to 12 s.")
@options.question
def summary(
    results: Path, output: Path | None, top: int | None, question: dict[str, Any],
    is_all: bool, real: bool, whole: bool,
) -> None:  # fmt: skip
    """Cut the events of the folder RESULTS into one video, with files and times.

    With a question, as for find, it shows the matches instead.
    """
    if question and (is_all or real or top is not None):
        raise oddwatch.UsageError("--all, --real and --top choose events, so they take no search.")
    if question and not question.keys() & {"area", "line", "changed", "like", "what"}:
        raise oddwatch.UsageError("Add a search: --area, --line, --changed, --like or --what.")
    is_every, left_out = is_all or real, list[str]()
    with progress() as on_progress:
        path = oddwatch.summary(
            results, output, top=10 if top is None and not is_every else top,
            real=real, whole=whole or is_every,
            matches=oddwatch.find(results, **question) if question else None,
            on_progress=on_progress, on_left_out=left_out.append,
        )  # fmt: skip
    say(f"Saved {path}")
    for words in left_out:
        say(f"Left out: {words}.")


def _match_row(match: oddwatch.Match) -> tuple[str, ...]:
    offset, clock = format_position(match.start_s), match.start_time
    lasts = format_length(match.end_s - match.start_s) if match.end_s > match.start_s else ""
    cells = (
        clock.isoformat(" ", "seconds") if clock else offset, lasts, match.direction, match.label,
        f"{match.source} at {offset}" if clock and match.source != match.camera else match.source,
        match.track_id, match.before, match.after,
    )  # fmt: skip
    return tuple(cell or "" for cell in cells)
