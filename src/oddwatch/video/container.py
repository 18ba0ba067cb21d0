"""Opening a video file safely, and telling whether all of it is there."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from oddwatch.errors import FootageError
from oddwatch.files import as_text
from oddwatch.video.clip import check_frame_size
from oddwatch.video.frames import MAX_FRAME_PIXELS

# Bare streams, which hold no times of their own.
RAW_FORMATS = ("h264", "hevc", "m4v", "mpegvideo", "obu", "av1", "mjpeg", "jpeg_pipe", "mpjpeg")
# An allow-list, because playlists and scripts are "formats" too, and they open other files.
_FORMATS = (
    *("mov", "matroska", "avi", "mpegts", "mpeg", "asf", "flv", "ivf", "mxf", "nut", "ogg"),
    *("dv", "rm", "wtv", "gif", "yuv4mpegpipe", "dhav", "hxvs", "ifv", "nc", "nuv"),
    *RAW_FORMATS,
)
# sortdts makes AVI follow its index; otherwise it steps over damage and shifts every later time.
_OPTIONS = {
    "fflags": "+sortdts+genpts",
    "protocol_whitelist": "none",
    "format_whitelist": ",".join(_FORMATS),
}
DECODER_OPTIONS = {"max_pixels": str(MAX_FRAME_PIXELS)}


class NotVideoError(FootageError):
    """Nothing in the file looks like video."""


@contextmanager
def open_video(path: Path) -> Iterator[tuple[InputContainer, VideoStream]]:
    with path.open("rb") as file:
        try:
            container = av.open(
                _Unnamed(file),
                "r",
                options=DECODER_OPTIONS,
                container_options=_OPTIONS,
                metadata_errors="replace",
                buffer_size=1 << 18,
            )
        except av.FFmpegError as error:
            raise NotVideoError(f"{as_text(path)} {_why_unopened(path)}") from error
        with container:
            yield container, main_stream(path, container)


class _Unnamed:
    """A file without its name, so that FFmpeg judges it by content alone."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.read, self.tell = file.read, file.tell

    def seek(self, offset: int, whence: int = 0) -> int:
        try:
            return self._file.seek(offset, whence)
        except OSError:
            return -1  # damaged files ask for impossible places; FFmpeg expects a code


def main_stream(path: Path, container: InputContainer) -> VideoStream:
    streams = [
        stream
        for stream in container.streams.video
        if stream.codec_context and not stream.disposition & Disposition.attached_pic
    ]
    if not streams:
        raise NotVideoError(f"{as_text(path)} has no video track that can be decoded.")
    stream = max(streams, key=lambda s: s.codec_context.width * s.codec_context.height)
    check_frame_size(path, stream.codec_context.width, stream.codec_context.height)
    stream.codec_context.options = dict(DECODER_OPTIONS)
    return stream


def _why_unopened(path: Path) -> str:
    if path.stat().st_size == 0:
        return "is empty."
    if is_cut_off(path):
        return "is cut off before its index, so it cannot be opened."
    return "is not video, or is too damaged to open."


def is_cut_off(path: Path) -> bool:
    """Whether the container promises more bytes than the file has.

    Demuxers end quietly on such files, and a header's duration is too often wrong to tell.
    """
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(256)
        if head[:4] == b"RIFF":
            return _chunks_overrun(file, size, riff=True)
        if head[4:8] == b"ftyp":
            return _chunks_overrun(file, size, riff=False)
    if head[:4] == b"\x1a\x45\xdf\xa3":
        return _matroska_overruns(head, size)
    is_transport_stream = head[:1] == head[188:189] == b"\x47"
    return is_transport_stream and size % 188 != 0


def _chunks_overrun(file: BinaryIO, size: int, *, riff: bool) -> bool:
    position = 0
    while position + 16 <= size:
        file.seek(position)
        head = file.read(16)
        if riff:
            tag, length = struct.unpack("<4sI", head[:8])
            length = 0 if length == 0xFFFFFFFF else length + 8  # all ones: written as a stream
        else:
            length, tag, long_length = struct.unpack(">I4sQ", head)
            length = long_length if length == 1 else length
        if length < 8 or not tag.isalnum() or (riff and tag != b"RIFF"):
            return False  # open-ended, or a vendor's trailer
        position += length
    return position > size


def _matroska_overruns(head: bytes, size: int) -> bool:
    at = head.find(b"\x18\x53\x80\x67") + 4  # the Segment, whose length follows
    if at < 4 or at + 8 > len(head) or head[at] == 0:
        return False
    width = 9 - head[at].bit_length()
    unknown = (1 << 7 * width) - 1
    length = int.from_bytes(head[at : at + width]) & unknown
    return length != unknown and at + width + length > size
