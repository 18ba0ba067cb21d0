"""Telling whether all of a video file is there."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from oddwatch.downloads import open_footage
from oddwatch.video.bytestream import is_fragment
from oddwatch.video.demuxer import Demuxer
from oddwatch.video.frames import Gap, GapKind
from oddwatch.video.recording import Recording


def missing_end(recording: Recording, stream: VideoStream, demuxer: Demuxer) -> Iterator[Gap]:
    """The gap, if any, after a stream that was read to its end."""
    end_s, declared_s = recording.duration_s, _declared_duration_s(stream)
    # Some vendors end a whole file with an index that their demuxer trips over.
    is_complete = 0 < declared_s < end_s + recording.frame_interval_s / 2
    # An MP4's count is that of its own table of frames, so it is no mere claim.
    name, unread = stream.container.format.name, recording.unread_bytes
    # An AVI's is a claim, unless there is more of the file unread than an index would take.
    has_count = name.startswith("mov") or (name == "avi" and unread > 64 * stream.frames + 4096)
    ended_early = demuxer.failed or (has_count and stream.frames > recording.frame_count)
    if is_cut_off(recording.path) or demuxer.ends_wiped or (ended_early and not is_complete):
        yield Gap(GapKind.CUT_OFF, end_s, max(end_s, declared_s))


def is_cut_off(path: Path) -> bool:
    """Whether the container promises more bytes than the file has.

    Demuxers end quietly on such files, and a header's duration is too often wrong to tell.
    """
    size = path.stat().st_size
    with open_footage(path) as file:
        head = file.read(256)
        if head[:4] == b"RIFF":
            return _chunks_overrun(file, size, riff=True)
        if head[4:8] == b"ftyp" or is_fragment(head):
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


def _declared_duration_s(stream: VideoStream) -> float:
    container = stream.container
    assert isinstance(container, InputContainer)
    # FFmpeg shortens the duration of an AVI that is cut off, but not its frame count.
    ticks = stream.frames if container.format.name == "avi" else stream.duration
    if ticks and stream.time_base:
        return float(ticks * stream.time_base)
    return (container.duration or 0) / av.time_base
