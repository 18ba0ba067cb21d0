"""How long jobs tell their caller where they are."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Progress:
    stage: str
    done: float
    total: float | None
    unit: str = "s"  # seconds of footage, unless a stage counts something else
    note: str = ""


type OnProgress = Callable[[Progress], None]


def ignore_progress(progress: Progress) -> None:
    pass
