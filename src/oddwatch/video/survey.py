"""What a video file really holds, from one pass over its packets and one decoded picture."""

import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from itertools import islice
from pathlib import Path

import av
from av.container import InputContainer
from av.video.codeccontext import VideoCodecContext

from oddwatch.errors import FootageError
from oddwatch.paths import as_text
from oddwatch.video.bytestream import is_header
from oddwatch.video.container import NoPicturesError, NotVideoError, open_video, video_tracks
from oddwatch.video.decoder import Decoder
from oddwatch.video.demuxer import Packet
from oddwatch.video.frames import MAX_FRAME_PIXELS
from oddwatch.video.indexed import Blanking, is_worth_sparing
from oddwatch.video.recording import PREVIEW, Bookmark, Recording, track_name
from oddwatch.video.scaling import Scaler, shown_size
from oddwatch.video.timing import TimedPackets

_BOOKMARK_EVERY_S = 30.0
_OPENING_FRAMES, _MAX_UNINDEXED = 32, 0.02
_EARLIEST_REAL_YEAR = 1995  # before this, a recorder's clock was never set


def survey(path: Path, fps: float | None, track: int) -> Recording:
    if is_header(path):
        raise NoPicturesError(f"{as_text(path)} is only the header of MP4 fragments.")
    if is_worth_sparing(path):
        recording = _survey(path, fps, track, Blanking(path))
        # Otherwise its index does not tell all, as when it is in fragments.
        if recording.unread_bytes < _MAX_UNINDEXED * path.stat().st_size:
            return recording
    return _survey(path, fps, track, None)


def _survey(path: Path, fps: float | None, track: int, blanking: Blanking | None) -> Recording:
    with open_video(path, track, blanking=blanking) as video:
        container, stream, file = video
        timed = TimedPackets(video, 1 / fps if fps else None)
        tally = _Tally()
        packets = tally.count(timed)
        pictures = Decoder(stream.codec_context, knows_display_order=True).pictures(packets)
        image = next((picture.image for picture in pictures if picture.image), None)
        if blanking:
            deque(islice(packets, _OPENING_FRAMES), maxlen=0)
            tally.go_blind(path)
            blanking.is_on = True
        deque(packets, maxlen=0)
        if blanking and (key := tally.last_key) and key.data and key.data.pos is not None:
            key.data = av.Packet(file.peek(key.data.pos, key.size))
        if track > 1 and tally.frame_count < 2:
            raise NoPicturesError(f"{track_name(path, track)} is a single picture, not video.")
        if container.format.name == "jpeg_pipe" and tally.frame_count < 3:
            raise NotVideoError(f"{as_text(path)} is a single picture, not video.")
        if image is None:
            raise FootageError(
                f"{track_name(path, track)} has no frame that can be decoded: it is damaged, or "
                f"its frames are over the limit of {MAX_FRAME_PIXELS // 10**6} million pixels."
            )
        if timed.frame_interval_s is None:
            raise FootageError(f"{as_text(path)} holds no times. Give its frame rate with --fps.")
        width, height = shown_size(image, float(stream.sample_aspect_ratio or 1))
        return Recording(
            path=path,
            is_folder=False,
            width=width,
            height=height,
            frame_interval_s=timed.frame_interval_s,
            frame_count=tally.frame_count,
            duration_s=round(tally.latest_s + timed.frame_interval_s, 6),
            checksum=zlib.crc32(str(path.stat().st_size).encode(), tally.checksum),
            preview_bytes=Scaler(PREVIEW)(image).tobytes(),
            bookmarks=tuple(tally.bookmarks),
            created=_creation_time(container),
            unread_bytes=path.stat().st_size - timed.demuxer.used_bytes,
            track=track,
            track_count=len(video_tracks(container)),
            late_preview_bytes=_preview(stream.codec_context, tally.last_key),
            has_clock_jump=timed.has_clock_jump,
            opening_checksums=tuple(tally.opening_checksums),
        )


def _preview(codec: VideoCodecContext, key: Packet | None) -> bytes:
    if key:
        with suppress(av.FFmpegError):
            codec.flush_buffers()
            for image in (*codec.decode(key.data), *codec.decode(None)):
                if not image.is_corrupt:
                    return Scaler(PREVIEW)(image).tobytes()
    return b""


class _Tally:
    def __init__(self) -> None:
        self.frame_count = self.checksum = 0
        self.latest_s = 0.0
        self.bookmarks: list[Bookmark] = []
        self.opening_checksums: list[int] = []
        self.last_key: Packet | None = None  # other than the first
        self._is_blind = False

    def go_blind(self, path: Path) -> None:
        """When the file was last written stands in for the content that is not seen."""
        self._is_blind = True
        self.checksum = zlib.crc32(str(int(path.stat().st_mtime)).encode(), self.checksum)

    def count(self, packets: Iterable[Packet]) -> Iterator[Packet]:
        next_mark_s = _BOOKMARK_EVERY_S
        for packet in packets:
            data = packet.data
            if self.frame_count >= 4 << len(self.opening_checksums) and not self._is_blind:
                self.opening_checksums.append(self.checksum)
            if data is not None:
                if packet.is_key and packet.time_s >= next_mark_s and data.pos is not None:
                    stamp = data.dts if data.pts is None else data.pts
                    place = (packet.time_s, self.frame_count, data.pos, stamp or 0)
                    self.bookmarks.append(Bookmark(*place, self.checksum, packet.ahead_s))
                    next_mark_s = packet.time_s + _BOOKMARK_EVERY_S
                if packet.is_key and self.frame_count:
                    self.last_key = packet
                content = str(packet.size).encode() if self._is_blind else memoryview(data)
                self.checksum = zlib.crc32(content, self.checksum)
            self.frame_count += packet.is_shown
            self.latest_s = max(self.latest_s, packet.time_s)
            yield packet


def _creation_time(container: InputContainer) -> datetime | None:
    with suppress(ValueError):
        created = datetime.fromisoformat(container.metadata.get("creation_time", ""))
        if created.year >= _EARLIEST_REAL_YEAR:
            return created
    return None
