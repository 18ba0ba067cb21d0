"""Reading footage at an fsspec URL in small blocks, each fetched once for one job."""

import errno
import hashlib
import io
import os
import shutil
from collections.abc import Buffer, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Protocol

from oddwatch.files import write_atomically
from oddwatch.paths import is_remote

_BLOCK_BYTES = 1 << 20  # fsspec's own files read 50 MB ahead after each seek
_MAX_KEPT_BYTES = 50 << 30
# Of the jobs that run in this process. The latest serves them all, and their workers.
_KEPT: list[Kept | None] = [None]


class Kept(Protocol):
    """The blocks that were fetched. Any may be missing, and is then fetched again."""

    def get(self, name: str) -> bytes | None: ...

    def put(self, name: str, block: bytes) -> None: ...


@dataclass(frozen=True)
class _Folder:
    path: Path
    least_free: int

    def get(self, name: str) -> bytes | None:
        with suppress(OSError):
            return (self.path / name).read_bytes()
        return None

    def put(self, name: str, block: bytes) -> None:
        with suppress(OSError):
            if shutil.disk_usage(self.path).free > self.least_free:
                write_atomically(self.path / name, block)


def room_for_downloads(free_bytes: int) -> int:
    return min(free_bytes // 2, _MAX_KEPT_BYTES)


@contextmanager
def keeping_downloads(scratch: Path) -> Iterator[None]:
    """Enter it before any worker starts."""
    free = shutil.disk_usage(scratch).free
    folder = _Folder(scratch.absolute() / "downloads", free - room_for_downloads(free))
    folder.path.mkdir(exist_ok=True)
    _KEPT.append(folder)
    try:
        yield
    finally:
        _KEPT.remove(folder)
        shutil.rmtree(folder.path, ignore_errors=True)


def kept() -> Kept | None:
    return _KEPT[-1]


def keep_in(downloads: Kept | None) -> None:
    """For a worker, which has one job at a time."""
    _KEPT[:] = [downloads]


def open_footage(path: Path) -> BinaryIO:
    return io.BufferedReader(_RemoteFile(path)) if is_remote(path) else path.open("rb")


class _RemoteFile(io.RawIOBase):
    def __init__(self, path: Any) -> None:
        status = path.stat()
        self._path, self._size, self._position = path, status.st_size, 0
        # A listing may give fractions of a second, and a file's own answer none.
        version = f"{path} {status.st_size} {int(status.st_mtime)}"
        self._name = hashlib.sha256(version.encode()).hexdigest()[:32]
        self._latest = -1, b""

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        if (position := (0, self._position, self._size)[whence] + offset) < 0:
            raise ValueError("That is before the start of the file.")
        self._position = position
        return position

    def readinto(self, buffer: Buffer) -> int:
        if self._position >= self._size:
            return 0
        number, start = divmod(self._position, _BLOCK_BYTES)
        if self._latest[0] != number:
            self._latest = number, self._block(number)
        target = memoryview(buffer)
        content = self._latest[1][start : start + len(target)]
        target[: len(content)] = content
        self._position += len(content)
        return len(content)

    def _block(self, number: int) -> bytes:
        name, downloads = f"{self._name}-{number}", kept()
        if downloads and (known := downloads.get(name)):
            return known
        start, end = number * _BLOCK_BYTES, min((number + 1) * _BLOCK_BYTES, self._size)
        block: bytes = self._path.fs.cat_file(self._path.path, start=start, end=end)
        if len(block) != end - start:
            raise OSError(errno.EIO, "it changed while it was being read")
        if downloads:
            downloads.put(name, block)
        return block
