"""Showing how far a job has come, and stopping it."""

import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from oddwatch.cli.terminal import harmless, say
from oddwatch.progress import OnProgress, Progress, ignore_progress
from oddwatch.wording import format_length

_DRAW_EVERY_S, _LOG_EVERY_S = 0.2, 15.0
_received: list[int] = []


@contextmanager
def progress(*, quiet: bool = False) -> Iterator[OnProgress]:
    """Bars on a terminal; in a log, a line now and then."""
    unattended = nullcontext(ignore_progress if quiet else _Log())
    with _bars() if sys.stderr.isatty() else unattended as show:

        def on_progress(state: Progress) -> None:
            _raise_if_missed()
            show(state)

        yield on_progress


@contextmanager
def _bars() -> Iterator[OnProgress]:
    from rich import progress as bars
    from rich.console import Console

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TextColumn("{task.fields[pace]}", markup=False),
    )
    pace, tasks = _Pace(), {}
    drawn_s = 0.0
    # Rich's own refreshing starts a thread, which would keep a job from forking its decoder.
    with bars.Progress(*columns, console=Console(stderr=True), auto_refresh=False) as display:

        def show(state: Progress) -> None:
            nonlocal drawn_s
            if state.stage not in tasks:
                tasks[state.stage] = display.add_task(harmless(state.stage), pace="")
            display.update(
                tasks[state.stage], completed=state.done, total=state.total, pace=pace(state)
            )
            if state.done == state.total or time.monotonic() - drawn_s > _DRAW_EVERY_S:
                drawn_s = time.monotonic()
                display.refresh()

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


def catch_interrupts() -> None:
    signal.signal(signal.SIGTERM, _interrupt)
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:  # as it is in a shell's background job
        signal.signal(signal.SIGINT, _interrupt)


def _raise_if_missed() -> None:
    """Compiled libraries sometimes swallow the exception."""
    if _received:
        raise KeyboardInterrupt


def _interrupt(number: int, frame: object) -> None:
    _received.append(number)
    raise KeyboardInterrupt
