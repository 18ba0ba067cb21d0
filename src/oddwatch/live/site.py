"""What a camera's analysis needs of the watch around it."""

from collections.abc import Callable, Hashable
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from oddwatch.events.event import Event
from oddwatch.footage.wallclock import Clock
from oddwatch.live.writer import Change
from oddwatch.objects.views import View


class Writing(Protocol):
    def write(self, key: Hashable, change: Change, *, is_expendable: bool = False) -> None: ...


class Posting(Protocol):
    def post(self, event: Event, jpeg: bytes | None, save_event: Change) -> None: ...
    def follow(self, event: Event, *, is_ongoing: bool) -> None: ...


@dataclass(frozen=True)
class Site:
    """In a camera's own process, each call is passed on, so its arguments are plain data."""

    folder: Path
    clock: Clock
    writer: Writing
    outbox: Posting
    background: Executor  # for clips and for making the first model
    learn_s: float
    name_event: Callable[[Event, list[View]], None] | None = None
