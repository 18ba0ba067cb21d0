"""Surveying a remote MP4 without fetching it: its index has every frame's time, size and place."""

import os
from pathlib import Path

from oddwatch.downloads import open_footage
from oddwatch.paths import is_remote
from oddwatch.video.bytestream import ByteStream

_MIN_BYTES = 16 << 20  # of a smaller file, its start, index and last key frame are too much


def is_worth_sparing(path: Path) -> bool:
    if not is_remote(path) or path.stat().st_size < _MIN_BYTES:
        return False
    with open_footage(path) as file:
        return file.read(8)[4:] == b"ftyp"


class Blanking:
    """While it is on, FFmpeg reads zeros in place of the file, and nothing is fetched."""

    def __init__(self, path: Path) -> None:
        self.is_on, self._size = False, path.stat().st_size

    def over(self, file: ByteStream) -> ByteStream:
        def read(count: int) -> bytes:
            if not self.is_on:
                return file.read(count)
            count = min(count, max(self._size - file.tell(), 0))
            file.seek(count, os.SEEK_CUR)
            return bytes(count)

        return file._replace(read=read)
