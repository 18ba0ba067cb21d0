"""Producing items on a thread, ahead of their use."""

import os
import sys
from collections.abc import Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain, islice, repeat, takewhile

_BATCHES_AHEAD = 8  # enough to keep decoding while the kernels load


def prefetch[Item](items: Iterable[Item], batch_size: int) -> Generator[Item]:
    source = iter(items)
    with ThreadPoolExecutor(1, "oddwatch-decode", _schedule_as_batch) as worker:
        batches = worker.map(
            lambda size: list(islice(source, size)), repeat(batch_size), buffersize=_BATCHES_AHEAD
        )
        yield from chain.from_iterable(takewhile(bool, batches))


def _schedule_as_batch() -> None:
    """This thread and those that it starts, or each that wakes would interrupt another's frame.

    A user's own policy stays.
    """
    if sys.platform == "linux":
        with suppress(OSError):  # sandboxes may refuse
            if os.sched_getscheduler(0) == os.SCHED_OTHER:
                os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
