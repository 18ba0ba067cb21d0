"""One live camera's two threads, its outages, and what it shows of itself."""

import logging
import queue
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from av.video.frame import VideoFrame

from oddwatch.arrays import Pixels
from oddwatch.errors import OddwatchError, cause_of
from oddwatch.events.event import DISK_FULL, SIGNAL_LOST
from oddwatch.events.samples import Condition
from oddwatch.export.clips import CLIP_RATE_HZ
from oddwatch.export.drawing import with_heat
from oddwatch.live.capture import Capture, Captured, Connected
from oddwatch.live.config import CameraConfig
from oddwatch.live.event_log import Outage
from oddwatch.live.site import Site
from oddwatch.live.source import TIMEOUT_S, Source
from oddwatch.live.watcher import Watcher
from oddwatch.store.database import Store
from oddwatch.video.frames import Frame, Sampler, Span
from oddwatch.video.scaling import Scaler, shown_size
from oddwatch.video.stills import display_spec, to_jpeg
from oddwatch.web.live_view import CameraStatus
from oddwatch.wording import format_length

_LOST_AFTER_S = TIMEOUT_S
_PAUSE_AFTER_CRASH_S = 2.0
_TURN = threading.Lock()
_MAX_WAIT_FOR_TURN_S = 0.09  # under one frame's time

log = logging.getLogger(__name__)


@contextmanager
def _turn() -> Iterator[None]:
    """Analysis is many short calls, and threads that trade the GIL over each take twice as long.

    Nobody waits long for a turn, so a camera that is stuck holds up no other.
    """
    has_turn = _TURN.acquire(timeout=_MAX_WAIT_FOR_TURN_S)
    try:
        yield
    finally:
        if has_turn:
            _TURN.release()


class _Pictures:
    """One connection's pictures."""

    def __init__(self, connection: Connected, image: VideoFrame) -> None:
        self.connection, self.image = connection, image
        self.size = shown_size(image, connection.pixel_aspect)
        self._spec = display_spec(self.size[0] / self.size[1], rate_hz=CLIP_RATE_HZ)

    def now(self) -> Pixels:
        return Scaler(self._spec)(self.image)

    def between(self, span: Span) -> Iterable[tuple[Pixels, float]]:
        return self.connection.buffer.pictures(span, self._spec)


class LiveCamera:
    def __init__(
        self, name: str, config: CameraConfig, site: Site, store: Store, stop: threading.Event
    ) -> None:
        self.name, self._site, self._stop = name, site, stop
        self._capture = Capture(Source(name, config), stop)
        self._watcher = Watcher(name, config, site, store)
        self._pictures: _Pictures | None = None
        self._outage: Outage | None = None
        self._seen_s = time.time()
        self._failure = ""
        self._disk_outage: Outage | None = None
        self._analysed = 0
        self._threads = [
            threading.Thread(target=work, name=f"oddwatch-{name}", daemon=True)
            for work in (self._analyse, self._capture.run)
        ]

    @property
    def is_running(self) -> bool:
        return self._threads[0].is_alive()

    def open_model(self) -> OddwatchError | None:
        """Why it cannot, if so. It tries again with each picture, and meanwhile has an outage."""
        try:
            self._watcher.open_model()
        except OddwatchError as error:
            return error
        return None

    def follow_disk(self, problem: str) -> None:
        if problem and not self._disk_outage:
            self._disk_outage = Outage(self._site, self.name, DISK_FULL, problem, time.time())
        elif self._disk_outage and not problem:
            self._disk_outage.end()
            self._disk_outage = None

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def join(self, reader_deadline_s: float) -> None:
        """The reader may be stuck on a silent camera; it holds nothing that needs saving."""
        self._threads[0].join()
        self._threads[1].join(max(reader_deadline_s - time.monotonic(), 0))

    def status(self) -> CameraStatus:
        watcher, capture = self._watcher, self._capture
        state, detail = self._state()
        return CameraStatus(
            name=self.name,
            state=state,
            detail=detail,
            is_alarmed=watcher.is_alarmed,
            score=watcher.score if state == "watching" and watcher.score >= 0 else None,
            has_picture=self._pictures is not None,
            frames_received=capture.received,
            frames_analysed=self._analysed,
            frames_dropped=capture.dropped,
            reconnects=capture.reconnects,
        )

    def picture(self, *, heat: bool) -> bytes | None:
        pictures = self._pictures
        return (
            to_jpeg(with_heat(pictures.now(), self._watcher.heat if heat else None))
            if pictures
            else None
        )

    def _state(self) -> tuple[str, str]:
        """For programs, and for people."""
        if not self.is_running:
            return "ended", "The file has ended"
        if outage := self._outage:
            return "signal_lost", outage.reason
        if self._pictures is None:
            return "connecting", "Connecting"
        if (left_s := self._watcher.learning_left_s) is not None:
            left = format_length(round(max(left_s, 0)))
            return "learning", f"Learning; it starts to alert in {left}"
        if (condition := self._watcher.condition) >= Condition.COVERED:
            return "trouble", f"Camera trouble: {condition.name.lower().replace('_', ' ')}"
        if outage := self._disk_outage:
            return "trouble", outage.reason
        return "watching", "Watching"

    def _analyse(self) -> None:
        while not self._stop.is_set() and not (
            self._capture.has_ended and self._capture.frames.empty()
        ):
            try:
                with suppress(queue.Empty):
                    captured = self._capture.frames.get(timeout=0.25)
                    with _turn():
                        self._take(captured)
                silent_s = time.time() - max(self._seen_s, self._capture.awaited_key_s)
                if silent_s > _LOST_AFTER_S and self._capture.frames.empty():
                    self._lose_signal()
            except Exception as error:  # whatever it is, only this camera may suffer
                self._recover(error)
        self._regain_signal()
        with suppress(OSError):  # the block that it was learning from
            self._watcher.disconnect()

    def _take(self, captured: Captured) -> None:
        if captured.image and (
            self._pictures is None or self._pictures.connection is not captured.connection
        ):
            pictures = _Pictures(captured.connection, captured.image)
            spec = self._watcher.connect(captured.connection.clock_s, *pictures.size, pictures)
            self._pictures, self._scale, self._sampler = (
                pictures,
                Scaler(spec),
                Sampler(spec.rate_hz),
            )
        if self._pictures is None or self._pictures.connection is not captured.connection:
            return
        if captured.image is None:
            self._watcher.push(Frame(0, captured.time_s, lost=True))
        elif self._sampler.wants(captured.time_s) or captured.follows_break:
            self._pictures.image = captured.image
            self._watcher.push(
                Frame(
                    0,
                    captured.time_s,
                    self._scale(captured.image),
                    follows_break=captured.follows_break,
                )
            )
            self._analysed += 1
            self._seen_s, self._failure = time.time(), ""
            self._regain_signal()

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
        """One event for the whole outage, however many attempts to reconnect it takes."""
        if self._outage:
            return
        cause = self._failure or self._capture.problem or "no pictures arrive"
        reason = f"{'Not watched' if self._failure else 'No signal'}: {cause.rstrip('.')}"
        self._outage, self._pictures = (
            Outage(self._site, self.name, SIGNAL_LOST, reason, self._seen_s),
            None,
        )
        self._watcher.disconnect()

    def _regain_signal(self) -> None:
        if outage := self._outage:
            self._outage = None
            outage.end()
