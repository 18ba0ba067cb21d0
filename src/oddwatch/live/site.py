"""What all the cameras of one watch share."""

import shutil
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path

from oddwatch.errors import cause_of
from oddwatch.footage.wallclock import Clock
from oddwatch.live.alerts.outbox import Outbox
from oddwatch.live.writer import Writer

_MIN_FREE_BYTES = 1 << 20  # with less, no clip or model fits


@dataclass(frozen=True)
class Site:
    folder: Path
    clock: Clock
    writer: Writer
    outbox: Outbox
    cutter: Executor
    learn_s: float

    def disk_problem(self) -> str:
        try:
            is_full = shutil.disk_usage(self.folder).free < _MIN_FREE_BYTES
            cause = "disk full" if is_full else self.writer.problem
        except OSError as error:
            cause = cause_of(error)
        return cause and f"Results cannot be saved: {cause}. Detecting and alerting go on"
