"""One camera's reading thread: connect, decode, reconnect, and drop frames sooner than lag."""

import math
import queue
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from threading import Event

import av
from av.video.frame import VideoFrame

from oddwatch.errors import OddwatchError
from oddwatch.live.buffer import RecentVideo
from oddwatch.live.source import Source
from oddwatch.video.decoder import Decoder
from oddwatch.video.demuxer import Packet
from oddwatch.video.frames import Sampler

_QUEUED_FRAMES, _LATE_FRAMES = 24, 15
_OVERLOAD_S, _SAME_STALL_S = 30.0, 5.0
_BACK_OFF_S = (0.5, 1.0, 2.0, 4.0, 8.0, 15.0)
_MAX_LAG_S = 3.0
_MAX_KEY_INTERVAL_S = 65.0
_CLOCK_DRIFT = 0.01  # how fast a camera's clock may fall behind ours without counting as lag


@dataclass(frozen=True)
class Connected:
    clock_s: float  # the wall clock at its first frame
    buffer: RecentVideo
    pixel_aspect: float


@dataclass(frozen=True)
class Captured:
    connection: Connected
    image: VideoFrame | None  # None if damaged
    time_s: float
    follows_break: bool


@dataclass
class Capture:
    source: Source
    stop: Event
    frames: queue.Queue[Captured] = field(default_factory=lambda: queue.Queue(_QUEUED_FRAMES))
    sampler: Sampler = field(default_factory=lambda: Sampler(None))  # once the rate is known
    received: int = 0
    dropped: int = 0
    reconnects: int = 0
    problem: str = ""
    awaited_key_s: float = 0.0  # when video last came that was of no use until the next key frame
    active_s: float = field(default_factory=time.monotonic)  # its latest attempt or packet
    has_ended: bool = False  # a replayed file has run out
    _overflows_s: tuple[float, float] = (-math.inf, -math.inf)  # the last two
    _offered: int = 0  # since the queue was last dropped

    @property
    def is_late(self) -> bool:
        return self.frames.qsize() >= _LATE_FRAMES

    @property
    def is_overloaded(self) -> bool:
        """Whether whole stretches keep being dropped. One alone is a stall."""
        earlier_s, latest_s = self._overflows_s
        return time.monotonic() - latest_s < _OVERLOAD_S and latest_s - earlier_s < _OVERLOAD_S

    def run(self) -> None:
        failures = 0
        while not self.stop.is_set():
            received, self.active_s = self.received, time.monotonic()
            try:
                self._read()
                self.problem = "the stream ended"
            except (av.FFmpegError, OSError) as error:
                self.problem = error.strerror or type(error).__name__  # its full text holds the URL
            except OddwatchError as error:
                self.problem = str(error)
            except Exception as error:  # whatever it is, only this camera may suffer
                self.problem = type(error).__name__
            if self.source.is_file:
                break
            failures = 0 if self.received - received > 50 else failures + 1
            self.stop.wait(_BACK_OFF_S[min(failures, len(_BACK_OFF_S) - 1)])
            self.reconnects += 1
        self.has_ended = True

    def _read(self) -> None:
        with self.source.open(self.stop) as (stream, packets, knows_display_order):
            buffer = RecentVideo(stream, knows_display_order=knows_display_order)
            stream.codec_context.thread_count = 1  # frame threads would each add a frame of delay
            decoder = Decoder(stream.codec_context, knows_display_order=knows_display_order)
            connection, time_s, follows_break = None, -1.0, True
            for picture in decoder.pictures(self._keeping_up(packets, buffer)):
                if picture.time_s <= time_s or not (picture.image or picture.lost):
                    continue
                time_s = picture.time_s
                if connection is None:
                    connection = Connected(
                        time.time() - time_s, buffer, float(stream.sample_aspect_ratio or 1)
                    )
                if picture.image:
                    buffer.add_picture(picture.image, time_s, connection.pixel_aspect)
                follows_break |= picture.follows_jump
                if picture.lost or self.sampler.wants(time_s) or follows_break:
                    self._offer(Captured(connection, picture.image, time_s, follows_break))
                follows_break = picture.lost

    def _keeping_up(self, packets: Iterator[Packet], buffer: RecentVideo) -> Iterator[Packet]:
        """Begin at a key frame. If even decoding falls behind, skip to one that is on time."""
        least_delay_s, previous_s, is_skipping = float("inf"), time.monotonic(), True
        taken_s, has_begun = previous_s, False
        for packet in packets:
            if self.stop.is_set():
                return
            self.received += 1
            if has_begun or packet.is_key:
                buffer.add(packet)
            now_s = self.active_s = time.monotonic()
            # While skipping there is no backlog to explain a delay, so it is soon accepted.
            drift_s = (0.5 if is_skipping else _CLOCK_DRIFT) * (now_s - previous_s)
            least_delay_s, previous_s = min(least_delay_s + drift_s, now_s - packet.time_s), now_s
            is_late = now_s - packet.time_s - least_delay_s > _MAX_LAG_S
            packet.follows_jump |= is_skipping
            if is_late and not is_skipping:
                self._note_overflow(is_new=now_s - self._overflows_s[1] > _SAME_STALL_S)
            is_skipping = is_late or (is_skipping and not packet.is_key)
            if not is_skipping:
                taken_s, has_begun = now_s, True
                yield packet
                continue
            self.dropped += has_begun
            if now_s - taken_s < _MAX_KEY_INTERVAL_S:
                self.awaited_key_s = time.time()
            else:
                self.problem = "no key frame arrives"

    def _offer(self, captured: Captured) -> None:
        """A full queue is dropped whole: in a thin trickle of frames, no runner can be followed."""
        if self.frames.full():
            self._note_overflow(is_new=self._offered > _QUEUED_FRAMES)  # or none was taken
            self._offered = 0
            with suppress(queue.Empty):
                while self.frames.get_nowait():
                    self.dropped += 1
        self.frames.put_nowait(captured)
        self._offered += 1

    def _note_overflow(self, *, is_new: bool) -> None:
        earlier_s, latest_s = self._overflows_s
        self._overflows_s = latest_s if is_new else earlier_s, time.monotonic()
