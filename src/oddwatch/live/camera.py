"""One live camera inside its process: its two threads, and what it reports of itself."""

import logging
import math
import os
import queue
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from av.video.frame import VideoFrame

from oddwatch.arrays import Pixels
from oddwatch.errors import OddwatchError, cause_of
from oddwatch.events.samples import Condition
from oddwatch.export.clips import CLIP_RATE_HZ
from oddwatch.export.drawing import with_heat
from oddwatch.live.capture import Capture, Captured, Connected
from oddwatch.live.config import CameraConfig
from oddwatch.live.site import Site
from oddwatch.live.source import TIMEOUT_S, Source
from oddwatch.live.watcher import Watcher
from oddwatch.model.settings import Given
from oddwatch.store.database import Store
from oddwatch.video.frames import MAX_FRAME_INTERVAL_S, Frame, Sampler, Span
from oddwatch.video.scaling import Scaler, shown_size
from oddwatch.video.stills import display_spec, to_jpeg
from oddwatch.web.live_view import CameraStatus
from oddwatch.wording import format_length

_LOST_AFTER_S = TIMEOUT_S
_PAUSE_AFTER_CRASH_S = 2.0
_REPORT_EVERY_S = 1.0
_HALF_RATE_STEP_S = 0.15
_CLIP_WAITS_S, _PAUSE_S = 60.0, 0.5
_READER_HUNG_S = 60.0  # longer than any attempt to connect, and the pause after it
OVERLOADED = "Not watched: pictures come too late, or faster than this machine can analyse them"
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Report:
    status: CameraStatus
    seen: Span | None  # the latest stretch of pictures without a break, on the wall clock


class _Pictures:
    """One connection's pictures."""

    def __init__(self, capture: Capture, connection: Connected, image: VideoFrame) -> None:
        self._capture, self.connection, self.image = capture, connection, image
        self.size = shown_size(image, connection.pixel_aspect)
        self._spec = display_spec(self.size[0] / self.size[1], rate_hz=CLIP_RATE_HZ)

    def now(self) -> Pixels:
        return Scaler(self._spec)(self.image)

    def between(self, span: Span) -> Iterable[tuple[Pixels, float]]:
        return self._in_spare_time(self.connection.buffer.pictures(span, self._spec))

    def _in_spare_time[Picture](self, pictures: Iterable[Picture]) -> Iterator[Picture]:
        """For a while, a clip gives way to frames that wait to be analysed."""
        capture, is_analysis = self._capture, threading.current_thread() is threading.main_thread()
        until_s = time.monotonic() + (0 if is_analysis else _CLIP_WAITS_S)
        for picture in pictures:
            while time.monotonic() < until_s and not capture.frames.empty():
                if capture.stop.wait(_PAUSE_S):
                    break
            yield picture


class LiveCamera:
    def __init__(
        self,
        name: str,
        config: CameraConfig,
        given: Given,
        site: Site,
        store: Store,
        stop: threading.Event,
    ) -> None:
        self.name, self._site, self._stop = name, site, stop
        self._capture = Capture(Source(name, config), stop)
        self._watcher = Watcher(name, config, given, site, store)
        self._pictures: _Pictures | None = None
        self._last_pictures: _Pictures | None = None  # which outlast a lost signal
        self._began_s = time.time()
        self._seen: Span | None = None
        self._failure = self._loss = ""
        self._analysed = self._dropped = 0
        self._analysed_s = -math.inf
        self._has_ended = False

    @property
    def is_learning(self) -> bool:
        return self._watcher.learning_left_s is not None

    def run(self, tell: Callable[[Report], None]) -> None:
        """Until stopped. It tells as it goes, so silence means that it hangs."""
        with suppress(OddwatchError):  # it tries again with each picture, and then says why
            self._watcher.open_model()
        threading.Thread(target=self._capture.run, daemon=True).start()
        told, due_s = None, 0.0
        while not self._stop.is_set():
            try:
                self._step()
            except Exception as error:  # the next picture may do better
                self._recover(error)
            (state, _), now_s = self._state(), time.monotonic()
            is_news = told != (told := (state, self._watcher.is_alarmed))
            is_hung = now_s - self._capture.active_s > _READER_HUNG_S and not self._has_ended
            if (is_news or now_s >= due_s) and not is_hung:
                tell(Report(self._status(), self._seen))
                due_s = now_s + _REPORT_EVERY_S
        tell(Report(self._status(), self._seen))
        self._disconnect()

    def picture(self, *, heat: bool) -> bytes | None:
        if pictures := self._last_pictures:
            is_current = heat and pictures is self._pictures
            return to_jpeg(with_heat(pictures.now(), self._watcher.heat if is_current else None))
        return None

    def _status(self) -> CameraStatus:
        watcher, capture = self._watcher, self._capture
        state, detail = self._state()
        return CameraStatus(
            name=self.name,
            state=state,
            detail=detail,
            is_alarmed=watcher.is_alarmed,
            score=watcher.score if state == "watching" and watcher.score >= 0 else None,
            has_picture=self._last_pictures is not None,
            frames_received=capture.received,
            frames_analysed=self._analysed,
            frames_dropped=capture.dropped + self._dropped,
            reconnects=capture.reconnects,
            pid=os.getpid(),
            picture_s=self._seen.end_s if self._seen else None,
        )

    def _state(self) -> tuple[str, str]:
        """For programs, and for people."""
        if self._has_ended:
            return "ended", "The file has ended"
        if self._loss:
            return "signal_lost", self._loss
        if self._pictures is None or self._seen is None:
            return "connecting", "Connecting"
        if (left_s := self._watcher.learning_left_s) is not None:
            if left_s <= 0:
                return "learning", "Learning; it starts to alert in a moment"
            until, left = self._site.clock.at(time.time() + left_s), format_length(round(left_s))
            return "learning", f"Learning until {until:%H:%M}; it starts to alert in {left}"
        if self._capture.is_overloaded:
            return "trouble", OVERLOADED
        if (condition := self._watcher.condition) >= Condition.COVERED:
            return "trouble", f"Camera trouble: {condition.name.lower().replace('_', ' ')}"
        return "watching", "Watching"

    def _step(self) -> None:
        capture = self._capture
        try:
            self._take(capture.frames.get(timeout=0.25))
        except queue.Empty:
            if capture.has_ended and capture.frames.empty() and not self._has_ended:
                self._disconnect()
                self._has_ended = True
        seen_s = self._seen.end_s if self._seen else self._began_s
        is_silent = time.time() - max(seen_s, capture.awaited_key_s) > _LOST_AFTER_S
        if is_silent and capture.frames.empty() and not self._has_ended:
            self._lose_signal()

    def _take(self, captured: Captured) -> None:
        connection, image, time_s = captured.connection, captured.image, captured.time_s
        is_known = self._pictures and self._pictures.connection is connection
        if image and not is_known:
            pictures = _Pictures(self._capture, connection, image)
            spec = self._watcher.connect(connection.clock_s, *pictures.size, pictures)
            self._pictures = self._last_pictures = pictures
            self._scale, self._capture.sampler = Scaler(spec), Sampler(spec.rate_hz)
        if self._pictures is None or self._pictures.connection is not connection:
            return
        if image is None:
            self._watcher.push(Frame(0, time_s, lost=True))
        elif self._must_drop(captured):
            self._dropped += 1
        else:
            self._pictures.image, self._analysed_s = image, time_s
            pixels = self._scale(image)
            self._watcher.push(Frame(0, time_s, pixels, follows_break=captured.follows_break))
            self._analysed += 1
            now_s, seen = time.time(), self._seen
            goes_on = seen and now_s - seen.end_s <= MAX_FRAME_INTERVAL_S
            self._seen = Span(seen.start_s if seen and goes_on else now_s, now_s)
            self._failure = self._loss = ""

    def _must_drop(self, captured: Captured) -> bool:
        """Under overload, every second frame. With any fewer, a runner cannot be followed."""
        is_late = self._capture.is_late and not captured.follows_break
        return is_late and 0 < captured.time_s - self._analysed_s < _HALF_RATE_STEP_S

    def _recover(self, error: Exception) -> None:
        is_expected = isinstance(error, OddwatchError | OSError)
        failure = cause_of(error) if is_expected else f"analysis failed: {error!r}"
        if failure != self._failure:
            log.error("%s: %s", self.name, failure, exc_info=not is_expected)
        self._failure, self._pictures = failure, None
        with suppress(Exception):
            self._lose_signal()
        self._stop.wait(_PAUSE_AFTER_CRASH_S)

    def _lose_signal(self) -> None:
        if not self._loss:
            cause = (self._failure or self._capture.problem or "no pictures arrive").rstrip(".")
            self._loss = f"{'Not watched' if self._failure else 'No signal'}: {cause}"
            self._pictures = None
            self._watcher.disconnect()

    def _disconnect(self) -> None:
        with suppress(OSError):  # the block that it was learning from
            self._watcher.disconnect()
