"""A video track's packets as they lie in the file, read past errors."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import av
from av.container import InputContainer
from av.video.stream import VideoStream

# Matroska's demuxer steps over damage without a word; unread bytes give it away.
_MAX_MATROSKA_OVERHEAD = 64


@dataclass(slots=True)
class Packet:
    data: av.Packet[Any] | None  # None stands in for a frame whose bytes are gone
    size: int = 0
    is_key: bool = False
    is_shown: bool = True  # edit lists hide frames that others depend on
    near_loss: bool = False  # bytes before or inside it are missing
    time_s: float = 0.0
    follows_jump: bool = False  # the clock was stitched here
    is_spare: bool = False  # nobody wants its picture, so decode it only if others build on it


class Demuxer:
    def __init__(
        self, container: InputContainer, stream: VideoStream, max_errors: int = 64
    ) -> None:
        self._max_errors = max_errors
        self._container = container
        self._stream_index = stream.index
        self.failed = False  # whether its last word was an error

    def __iter__(self) -> Iterator[Packet]:
        counts_bytes = self._container.format.name.startswith("matroska")
        read_to: int | None = None
        lost = False
        for _ in range(self._max_errors):
            try:
                for data in self._container.demux():
                    size = data.size
                    if counts_bytes and data.pos is not None:
                        lost |= read_to is not None and data.pos - read_to > _MAX_MATROSKA_OVERHEAD
                        read_to = data.pos + size
                    if size and data.stream_index == self._stream_index:
                        self.failed = False
                        near_loss, lost = lost or data.is_corrupt, False
                        yield Packet(data, size, data.is_keyframe, not data.is_discard, near_loss)
                return
            except av.FFmpegError, IndexError:  # PyAV's IndexError: damage invented a stream
                self.failed = lost = True
