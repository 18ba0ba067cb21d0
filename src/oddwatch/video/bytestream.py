"""A file without its name, so that FFmpeg judges it by content alone and can open no other.

Python does the reading, so that a failing disk raises OSError. FFmpeg's own reads would pass it
off as damage or as the end of the file, and that footage would never be tried again.
"""

import ctypes
import io
import os
import struct
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from difflib import SequenceMatcher
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

from oddwatch.downloads import open_footage
from oddwatch.errors import FootageError
from oddwatch.paths import as_text, is_remote

_HAS_LSEEK = os.name == "posix" and sys.maxsize > 2**32
_FRAGMENT_STARTS = (b"styp", b"sidx", b"moof", b"emsg", b"prft")
_MAX_HEADER_BYTES, _MAX_FRAGMENT_BYTES = 1 << 20, 512 << 20


class ByteStream(NamedTuple):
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
def open_bytes(path: Path) -> Iterator[ByteStream]:
    with _open(path) as file:
        if is_fragment(file.peek(0, 8)):
            whole = io.BytesIO(with_header(path))
            yield ByteStream(whole.read, whole.tell, partial(_seek, whole))
        else:
            yield file


@contextmanager
def _open(path: Path) -> Iterator[ByteStream]:
    if _HAS_LSEEK and not is_remote(path):
        # All three are compiled, because PyAV swallows a Ctrl-C that falls in a Python callback.
        signature = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int, ctypes.c_int64, ctypes.c_int)
        lseek = signature(("lseek", ctypes.CDLL(None)))
        with path.open("rb", buffering=0) as raw:
            yield ByteStream(raw.read, raw.tell, partial(lseek, raw.fileno()))
    else:
        with open_footage(path) as file:
            yield ByteStream(file.read, file.tell, partial(_seek, file))


def _seek(file: BinaryIO, offset: int, whence: int) -> int:
    try:
        return file.seek(offset, whence)
    except OSError, ValueError:
        return -1


def is_fragment(head: bytes) -> bool:
    return head[4:8] in _FRAGMENT_STARTS


def is_header(path: Path) -> bool:
    if not path.is_file() or path.stat().st_size > _MAX_HEADER_BYTES:
        return False
    content, position, boxes = _content(path), 0, set()
    while position + 8 <= len(content):
        length, tag = struct.unpack_from(">I4s", content, position)
        boxes.add(tag)
        position += max(length, 8)
    return (
        position == len(content)
        and b"moov" in boxes
        and b"mdat" not in boxes
        and b"mvex" in content
    )


def with_header(fragment: Path) -> bytes:
    """HLS and DASH store MP4 as files of pictures, and another with their header."""
    if fragment.stat().st_size > _MAX_FRAGMENT_BYTES:
        raise FootageError(
            f"{as_text(fragment)} is an MP4 fragment of over {_MAX_FRAGMENT_BYTES >> 20} MB."
        )
    usual = fragment.with_name("init.mp4")
    found = [usual] if is_header(usual) else filter(is_header, fragment.parent.glob("*init*"))
    # Each of a folder's streams has a header of its own, named like its fragments.
    header = max(
        sorted(found),
        key=lambda path: SequenceMatcher(None, path.stem, fragment.stem).ratio(),
        default=None,
    )
    if header is None:
        raise FootageError(
            f"{as_text(fragment)} is an MP4 fragment, and no header (init.mp4) is beside it."
        )
    return _content(header) + _content(fragment)


def _content(path: Path) -> bytes:
    with open_footage(path) as file:
        return file.read()
