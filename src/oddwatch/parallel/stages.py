"""Producing items ahead of their use: on a thread, or in a forked process with a GIL of its own."""

import os
import pickle
import signal
import sys
import traceback
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain, islice, repeat, takewhile
from pathlib import Path
from typing import Any, BinaryIO

from oddwatch.errors import OddwatchError

_MIN_LENGTH_S = 10.0
_BATCH = 8
_BATCHES_AHEAD = 8  # enough to keep decoding while the kernels load
_PIPE_BYTES = 1 << 20  # the most that Linux grants by default


def can_fork() -> bool:
    """Only a process with one thread is safe to fork. The command is one; most programs are not."""
    return sys.platform == "linux" and len(list(Path("/proc/self/task").glob("*"))) == 1


def is_worth_forking(length_s: float) -> bool:
    return length_s >= _MIN_LENGTH_S and can_fork() and len(os.sched_getaffinity(0)) > 1


def forked[Item](items: Iterator[Item]) -> Generator[Item]:
    import fcntl

    reading, writing = os.pipe()
    with suppress(OSError):
        fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    with os.fdopen(reading, "rb") as inbox, os.fdopen(writing, "wb") as outbox:
        child = 0
        # Python's hooks around a fork would swallow a Ctrl-C. The child leaves that to us for good.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGINT, signal.SIGTERM))
        try:
            try:
                child = _fork_sender(items, inbox, outbox)
            finally:
                signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            outbox.close()
            while batch := _receive(inbox):
                yield from batch
        finally:
            if child:
                with suppress(ProcessLookupError, ChildProcessError):  # SIGCHLD may be ignored
                    os.kill(child, signal.SIGKILL)
                    os.waitpid(child, 0)


def _fork_sender(items: Iterator[object], inbox: BinaryIO, outbox: BinaryIO) -> int:
    if child := os.fork():
        return child
    try:
        inbox.close()  # so that writing fails, and this process ends, if the parent dies
        _schedule_as_batch()
        _send(items, outbox)
    finally:
        os._exit(0)


def _schedule_as_batch() -> None:
    """Or each thread that wakes would interrupt a frame's decoding. A user's own policy stays."""
    with suppress(OSError):  # sandboxes may refuse
        if os.sched_getscheduler(0) == os.SCHED_OTHER:
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def _send(items: Iterator[object], outbox: BinaryIO) -> None:
    """Batches, and then an empty one or an error."""
    message: object = True
    while message and not isinstance(message, Exception):
        try:
            message = list(islice(items, _BATCH))
        except Exception as error:
            error.add_note(traceback.format_exc())  # or it would stay behind in this process
            message = error
        pickle.dump(message, outbox, pickle.HIGHEST_PROTOCOL)
        outbox.flush()


def _receive(inbox: BinaryIO) -> list[Any]:
    try:
        message: list[Any] | Exception = pickle.load(inbox)  # from our own child, never a file
    except EOFError, pickle.UnpicklingError:
        raise OddwatchError(
            "A process that works ahead died, perhaps for lack of memory."
        ) from None
    if isinstance(message, Exception):
        raise message
    return message


def prefetch[Item](items: Iterable[Item], batch_size: int) -> Generator[Item]:
    source = iter(items)

    with ThreadPoolExecutor(1, thread_name_prefix="oddwatch-decode") as worker:
        batches = worker.map(
            lambda size: list(islice(source, size)), repeat(batch_size), buffersize=_BATCHES_AHEAD
        )
        yield from chain.from_iterable(takewhile(bool, batches))
