"""Threads for work that can wait, so that no camera's analysis waits for them."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

_NICENESS = 5  # with more, one that holds the GIL would keep its own camera waiting


def background_threads(count: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(count, "oddwatch-background", _give_way)


def _give_way() -> None:
    if sys.platform == "linux":  # elsewhere it would slow the whole process
        os.nice(_NICENESS)
