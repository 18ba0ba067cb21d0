"""Producing items on a thread of their own, a few batches ahead of their use."""

from collections.abc import Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice, repeat, takewhile


def prefetch[Item](items: Iterable[Item], batch_size: int) -> Generator[Item]:
    source = iter(items)

    with ThreadPoolExecutor(1, thread_name_prefix="oddwatch-decode") as worker:
        batches = worker.map(
            lambda size: list(islice(source, size)), repeat(batch_size), buffersize=3
        )
        yield from chain.from_iterable(takewhile(bool, batches))
