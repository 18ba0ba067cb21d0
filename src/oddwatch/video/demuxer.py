"""A video track's packets as they lie in the file, read past errors."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from oddwatch.video.bytestream import ByteStream

# Matroska's demuxer steps over damage without a word; unread bytes give it away.
_MAX_MATROSKA_OVERHEAD = 64
_MAX_OVERHEAD_SHARE, _MAX_OVERHEAD = 0.04, 188  # elsewhere, more than this is worth a look
_MAX_LOOK_BYTES = 1 << 20
_SYNC, _TS_PACKET_SIZES = b"\x47", (188, 192, 204)
# No sound file has this many zeros in a row. ASF pads its packets with them.
_MIN_ZEROS = {"mpeg": 1024, "flv": 256, "asf": 16384}


@dataclass(slots=True)
class Packet:
    data: av.Packet[Any] | None  # None stands in for a frame whose bytes are gone
    size: int = 0
    is_key: bool = False
    is_shown: bool = True  # edit lists hide frames that others depend on
    near_loss: bool = False  # bytes before or inside it are missing
    follows_wipe: bool = False  # for certain, even if it decodes and no time is missing
    time_s: float = 0.0
    ahead_s: float = 0.0  # of the file's own stamps, where those stood still
    is_time_guessed: bool = False
    follows_jump: bool = False  # the clock was stitched here
    is_spare: bool = False  # nobody wants its picture, so decode it only if others build on it


class Demuxer:
    def __init__(
        self,
        container: InputContainer,
        stream: VideoStream,
        file: ByteStream | None = None,
        max_errors: int = 64,
    ) -> None:
        self._container, self._stream_index = container, stream.index
        self._format = container.format.name
        self._file, self._max_errors = file, max_errors
        self.failed = False  # whether its last word was an error
        self.used_bytes = 0  # by all tracks
        self._read_to: int | None = None
        self._last: tuple[int, int] | None = (0, 0)  # the video packet's place, and bytes since

    @property
    def ends_wiped(self) -> bool:
        return self._follows_wipe(self._container.size or 0)

    def seek(self, offset: int, *, stream: VideoStream | None) -> None:
        """To a time stamp of `stream`, or else to a byte."""
        self._read_to = self._last = None
        self._container.seek(offset, stream=stream, unsupported_byte_offset=stream is None)

    def __iter__(self) -> Iterator[Packet]:
        lost = False
        for _ in range(self._max_errors):
            try:
                for data in self._container.demux():
                    size, position, wiped = data.size, data.pos, False
                    is_video = size and data.stream_index == self._stream_index
                    if position is not None:
                        if self._read_to and self._format.startswith("matroska"):
                            lost |= position - self._read_to > _MAX_MATROSKA_OVERHEAD
                        self._read_to = position + size
                        if is_video:
                            wiped, self._last = self._follows_wipe(position), (position, 0)
                    self.used_bytes += size
                    if self._last:
                        self._last = self._last[0], self._last[1] + size
                    if is_video:
                        self.failed = False
                        near_loss, lost = lost or wiped or data.is_corrupt, False
                        yield Packet(
                            data, size, data.is_keyframe, not data.is_discard, near_loss, wiped
                        )
                return
            except av.FFmpegError, IndexError:  # PyAV's IndexError: damage invented a stream
                self.failed = lost = True

    def _follows_wipe(self, position: int) -> bool:
        """Some demuxers step over damage without a word, so the bytes must be looked at."""
        if self._file is None or self._last is None:
            return False
        start, used = self._last
        if position - start - used <= _MAX_OVERHEAD_SHARE * used + _MAX_OVERHEAD:
            return False
        return is_wiped(self._format, self._file, start, position)


def is_wiped(container_format: str, file: ByteStream, start: int, end: int) -> bool:
    """`start` is where a packet or the file begins."""
    if container_format != "mpegts" and container_format not in _MIN_ZEROS:
        return False
    content = file.peek(start, min(end - start, _MAX_LOOK_BYTES))
    if container_format != "mpegts":
        return bytes(_MIN_ZEROS[container_format]) in content
    if start == 0:  # a capture may begin in the middle of a packet
        return bytes(2 * _TS_PACKET_SIZES[0]) in content
    return all(content[lead::size].strip(_SYNC) for size in _TS_PACKET_SIZES for lead in (0, 4))
