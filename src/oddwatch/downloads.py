"""Reading footage at an fsspec URL in small blocks, each fetched once by a machine for one job."""

import errno
import hashlib
import io
import os
import shutil
from collections.abc import Buffer, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from oddwatch.files import write_atomically
from oddwatch.paths import is_remote

_BLOCK_BYTES = 1 << 20  # fsspec's own files read 50 MB ahead after each seek
_MAX_KEPT_BYTES = 50 << 30
# In the environment, which workers inherit. On another machine there is no such folder.
KEEPING = "ODDWATCH_DOWNLOADS"
_JOBS: list[str] = []  # that run in this process; the latest one's folder serves them all


@contextmanager
def keeping_downloads(scratch: Path) -> Iterator[None]:
    """Enter it before any worker starts. They take at most half of the disk's free space."""
    folder, free = scratch.absolute() / "downloads", shutil.disk_usage(scratch).free
    os.environ[KEEPING] = own = f"{max(free // 2, free - _MAX_KEPT_BYTES)} {folder}"
    _JOBS.append(own)
    folder.mkdir(exist_ok=True)
    try:
        yield
    finally:
        _JOBS.remove(own)
        os.environ[KEEPING] = "".join(_JOBS[-1:])
        shutil.rmtree(folder, ignore_errors=True)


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
        least_free, _, folder = os.environ.get(KEEPING, "").partition(" ")
        kept = Path(folder, f"{self._name}-{number}")
        if folder:
            with suppress(OSError):
                return kept.read_bytes()
        start, end = number * _BLOCK_BYTES, min((number + 1) * _BLOCK_BYTES, self._size)
        block: bytes = self._path.fs.cat_file(self._path.path, start=start, end=end)
        if len(block) != end - start:
            raise OSError(errno.EIO, "it changed while it was being read")
        with suppress(OSError):  # then it is fetched again
            if folder and shutil.disk_usage(folder).free > int(least_free):
                write_atomically(kept, block)
        return block
