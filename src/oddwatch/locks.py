"""One writer at a time. The lock is the operating system's, so it dies with its process."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from oddwatch.errors import OddwatchError
from oddwatch.paths import as_text


@contextmanager
def exclusive(lock_file: Path, guarded: Path) -> Iterator[None]:
    try:
        lock = filelock.FileLock(lock_file).acquire(blocking=False)
    except filelock.Timeout:
        raise OddwatchError(
            f"Another oddwatch is writing to {as_text(guarded)}. Wait for it to finish."
        ) from None
    with lock:
        yield
