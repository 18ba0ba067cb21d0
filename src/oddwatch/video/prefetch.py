"""Producing items on a thread of their own, a few batches ahead of their use."""

from collections.abc import Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

_Item = TypeVar("_Item")


def prefetch(items: Iterable[_Item], batch_size: int) -> Generator[_Item, None, None]:
    source = iter(items)

    def next_batch() -> list[_Item]:
        return list(islice(source, batch_size))

    with ThreadPoolExecutor(1, thread_name_prefix="oddwatch-decode") as worker:
        ahead = [worker.submit(next_batch) for _ in range(3)]
        while batch := ahead.pop(0).result():
            ahead.append(worker.submit(next_batch))
            yield from batch
