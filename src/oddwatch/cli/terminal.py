"""Printing. Everything is plain text: a file's name is never markup or an escape sequence."""

import json
import re
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from oddwatch.progress import OnProgress, Progress, ignore_progress
from oddwatch.wording import format_length

FAILURE, BAD_USAGE, FINISHED_WITH_GAPS, INTERRUPTED = 1, 2, 3, 130
_LOG_EVERY_S = 15.0


def say(text: str = "", *, error: bool = False) -> None:
    print(harmless(text), file=sys.stderr if error else sys.stdout, flush=True)


def harmless(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", lambda char: ascii(char[0])[1:-1], text)


def say_json(summary: Any) -> None:
    print(json.dumps(summary, indent=2))


def say_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        say("  " + "  ".join(map(str.ljust, row, widths)).rstrip())


def show_log() -> None:
    import logging

    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    logging.getLogger("oddwatch").addHandler(handler)
    logging.getLogger("oddwatch").setLevel(logging.INFO)


@contextmanager
def progress(*, quiet: bool = False) -> Iterator[OnProgress]:
    """Bars on a terminal; in a log, a line now and then."""
    if not sys.stderr.isatty():
        yield ignore_progress if quiet else _Log()
        return
    from rich import progress as bars
    from rich.console import Console

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TextColumn("{task.fields[pace]}", markup=False),
    )
    pace, tasks = _Pace(), {}
    with bars.Progress(*columns, console=Console(stderr=True)) as display:

        def show(state: Progress) -> None:
            if state.stage not in tasks:
                tasks[state.stage] = display.add_task(harmless(state.stage), pace="")
            display.update(
                tasks[state.stage], completed=state.done, total=state.total, pace=pace(state)
            )

        yield lambda state: show(state) if state.total else None


class _Pace:
    def __init__(self) -> None:
        self._stage, self._began_s, self._first = "", 0.0, 0.0

    def __call__(self, state: Progress) -> str:
        if state.stage != self._stage or state.done < self._first:
            self._stage, self._began_s, self._first = state.stage, time.monotonic(), state.done
        rate = (state.done - self._first) / max(time.monotonic() - self._began_s, 1e-3)
        left = (state.total or 0) - state.done
        parts = [
            state.note,
            f"{rate:.{0 if rate > 10 else 1}f}x real time" if rate and state.unit == "s" else "",
            f"{format_length(round(left / rate))} left" if rate and left > 1e-6 else "",
        ]
        return ", ".join(filter(None, parts))


class _Log:
    def __init__(self) -> None:
        self._pace, self._due_s = _Pace(), time.monotonic() + _LOG_EVERY_S

    def __call__(self, state: Progress) -> None:
        pace = self._pace(state)
        if state.total and time.monotonic() > self._due_s:
            self._due_s = time.monotonic() + _LOG_EVERY_S
            say(f"{state.stage}: {state.done / state.total:.0%} {pace}", error=True)
