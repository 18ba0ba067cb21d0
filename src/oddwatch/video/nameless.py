"""A file without its name, so that FFmpeg judges it by content alone and can open no other.

Python does the reading, so that a failing disk raises OSError. FFmpeg's own reads would pass it
off as damage or as the end of the file, and that footage would never be tried again.
"""

import ctypes
import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

from oddwatch.paths import is_remote
from oddwatch.video.fragments import is_fragment, with_header

_HAS_LSEEK = os.name == "posix" and sys.maxsize > 2**32


class Nameless(NamedTuple):
    read: Callable[[int], bytes]
    tell: Callable[[], int]
    seek: Callable[[int, int], int]  # gives -1 for the impossible places that damaged files ask for

    def peek(self, start: int, length: int) -> bytes:
        """Without moving FFmpeg's place in the file."""
        place = self.tell()
        self.seek(start, os.SEEK_SET)
        content = self.read(length)
        self.seek(place, os.SEEK_SET)
        return content


@contextmanager
def open_nameless(path: Path) -> Iterator[Nameless]:
    with _open(path) as file:
        if is_fragment(file.peek(0, 8)):
            whole = io.BytesIO(with_header(path))
            yield Nameless(whole.read, whole.tell, partial(_seek, whole))
        else:
            yield file


@contextmanager
def _open(path: Path) -> Iterator[Nameless]:
    if _HAS_LSEEK and not is_remote(path):
        # All three are compiled, because PyAV swallows a Ctrl-C that falls in a Python callback.
        signature = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int, ctypes.c_int64, ctypes.c_int)
        lseek = signature(("lseek", ctypes.CDLL(None)))
        with path.open("rb", buffering=0) as raw:
            yield Nameless(raw.read, raw.tell, partial(lseek, raw.fileno()))
    else:
        with path.open("rb") as file:
            yield Nameless(file.read, file.tell, partial(_seek, file))


def _seek(file: BinaryIO, offset: int, whence: int) -> int:
    try:
        return file.seek(offset, whence)
    except OSError, ValueError:
        return -1
