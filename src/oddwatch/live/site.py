"""What all the cameras of one watch share."""

from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path

from oddwatch.live.alerts.outbox import Outbox


@dataclass(frozen=True)
class Site:
    folder: Path
    outbox: Outbox
    cutter: Executor
    learn_s: float
