"""Opening a video file safely."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import av
from av.codec.hwaccel import HWAccel
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from oddwatch.errors import FootageError
from oddwatch.paths import as_text
from oddwatch.video.bytestream import ByteStream, open_bytes
from oddwatch.video.frames import MAX_FRAME_PIXELS
from oddwatch.video.indexed import Blanking
from oddwatch.video.recording import check_frame_size
from oddwatch.video.truncation import is_cut_off
from oddwatch.wording import counted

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
_STILLS = Disposition.attached_pic | Disposition.timed_thumbnails
DECODER_OPTIONS = {"max_pixels": str(MAX_FRAME_PIXELS)}


class NotVideoError(FootageError):
    """Nothing in the file looks like video."""


class NoPicturesError(NotVideoError):
    """A sound part of a recording that holds no pictures, such as its header or its sound."""


class OpenVideo(NamedTuple):
    container: InputContainer
    stream: VideoStream
    file: ByteStream


@contextmanager
def open_video(
    path: Path, track: int = 1, hardware: HWAccel | None = None, blanking: Blanking | None = None
) -> Iterator[OpenVideo]:
    # A parser would take the zeros for damage, and unmark the key frames.
    options = _OPTIONS | ({"fflags": f"{_OPTIONS['fflags']}+noparse"} if blanking else {})
    with open_bytes(path) as file:
        try:
            container = av.open(
                blanking.over(file) if blanking else file,
                "r",
                options=DECODER_OPTIONS,
                container_options=options,
                buffer_size=1 << 18,
                hwaccel=hardware,
            )
        except av.FFmpegError as error:
            raise NotVideoError(f"{as_text(path)} {_why_unopened(path)}") from error
        with container:
            if path.suffix == ".m4s" and container.streams.audio and not container.streams.video:
                raise NoPicturesError(f"{as_text(path)} is a fragment of sound, not of video.")
            yield OpenVideo(container, video_track(path, container, track), file)


def video_tracks(container: InputContainer) -> list[VideoStream]:
    """The largest first."""
    streams = (
        s for s in container.streams.video if s.codec_context and not s.disposition & _STILLS
    )
    return sorted(streams, key=lambda s: -s.codec_context.width * s.codec_context.height)


def video_track(path: Path, container: InputContainer, track: int = 1) -> VideoStream:
    if not (streams := video_tracks(container)):
        raise NotVideoError(f"{as_text(path)} has no video track that can be decoded.")
    if track > len(streams):
        raise FootageError(
            f"{as_text(path)} has {counted(len(streams), 'video track')}, not {track}."
        )
    stream = streams[track - 1]
    check_frame_size(path, stream.codec_context.width, stream.codec_context.height)
    stream.codec_context.options = dict(DECODER_OPTIONS)
    return stream


def _why_unopened(path: Path) -> str:
    if path.stat().st_size == 0:
        return "is empty."
    if is_cut_off(path):
        return "is cut off before its index, so it cannot be opened."
    return "is not video, or is too damaged to open."
