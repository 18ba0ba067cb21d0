"""Producing items on a thread, ahead of their use."""

from collections.abc import Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice, repeat, takewhile

_BATCHES_AHEAD = 8  # enough to keep decoding while the kernels load


def prefetch[Item](items: Iterable[Item], batch_size: int) -> Generator[Item]:
    source = iter(items)
    with ThreadPoolExecutor(1, "oddwatch-decode") as worker:
        batches = worker.map(
            lambda size: list(islice(source, size)), repeat(batch_size), buffersize=_BATCHES_AHEAD
        )
        try:
            yield from chain.from_iterable(takewhile(bool, batches))
        finally:
            worker.shutdown(cancel_futures=True)  # or stopping would wait for them all
