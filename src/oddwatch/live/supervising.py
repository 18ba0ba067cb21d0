"""One camera as the watch sees it: a process that is kept running, and its outages."""

import logging
import multiprocessing
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from types import ModuleType
from typing import Any

from oddwatch.errors import cause_of
from oddwatch.events.event import DISK_FULL, SIGNAL_LOST
from oddwatch.live import worker
from oddwatch.live.camera import OVERLOADED, Report
from oddwatch.live.coverage import Coverage
from oddwatch.live.event_log import Outage
from oddwatch.live.site import Site
from oddwatch.live.source import TIMEOUT_S
from oddwatch.live.worker import Job
from oddwatch.store import events
from oddwatch.store.coverage import LEARNING
from oddwatch.video.frames import Span
from oddwatch.web.live_view import CameraStatus

PRELOAD = "oddwatch.live.preload"
_HUNG_AFTER_S, _STARTS_WITHIN_S = 12.0, 120.0
_RESTART_AFTER_S = (0.5, 1.0, 2.0, 5.0, 15.0)
_LAST_CHANCE_S = 0.5
_HEALTHY_AFTER_S = 60.0
_PICTURE_WITHIN_S = 1.0
_COUNTS = ("frames_received", "frames_analysed", "frames_dropped", "reconnects")
_STARTING = threading.Lock()
log = logging.getLogger(__name__)


class SupervisedCamera:
    def __init__(
        self, job: Job, site: Site, coverage: Coverage, on_ready: Callable[[], object]
    ) -> None:
        """`on_ready` is called once, when the store holds the camera's settings."""
        self.job, self._site, self._coverage = job, site, coverage
        self._on_ready: Callable[[], object] | None = on_ready
        self._status = CameraStatus(
            job.name, "connecting", "Connecting", False, None, False, 0, 0, 0, 0
        )
        self._earlier = self._status  # with the counts of the processes before this one
        self._outage: Outage | None = None
        self._disk_outage: Outage | None = None
        self._connection: Connection | None = None
        self._sending, self._asking = threading.Lock(), threading.Lock()
        self._jpeg: bytes | None = None
        self._has_answered, self._stop = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._keep_running, daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stop.set()
        self._send(worker.STOP)

    def join(self) -> None:
        self._thread.join()
        self.follow_disk("")

    def status(self) -> CameraStatus:
        status, outage = self._status, self._disk_outage
        if outage and status.state == "watching":
            return replace(status, state="trouble", detail=outage.reason)
        return status

    def picture(self, *, heat: bool) -> bytes | None:
        """If its process does not answer, the one from before."""
        if self._asking.acquire(timeout=_PICTURE_WITHIN_S):
            self._has_answered.clear()
            if self._send(heat):
                self._has_answered.wait(_PICTURE_WITHIN_S)
            self._asking.release()
        return self._jpeg

    def follow_disk(self, problem: str) -> None:
        if problem and not self._disk_outage:
            self._disk_outage = Outage(self._site, self.job.name, DISK_FULL, problem, time.time())
        elif self._disk_outage and not problem:
            self._disk_outage.end()
            self._disk_outage = None

    def _keep_running(self) -> None:
        failures = 0
        while not self._stop.is_set():
            began_s = time.monotonic()
            try:
                cause = self._run_once()
            except OSError as error:
                cause = f"its process could not start ({cause_of(error)})"
            failures = failures + 1 if time.monotonic() - began_s < _HEALTHY_AFTER_S else 1
            self._site.writer.write(
                ("ended", self.job.name), partial(events.end_ongoing, camera=self.job.name)
            )
            # A service manager signals every process at once, and that is no outage.
            if not self._stop.wait(_RESTART_AFTER_S[0]):
                self._earlier = self._status = replace(
                    self._status, state="signal_lost", detail=f"Not watched: {cause}",
                    is_alarmed=False, score=None, has_picture=self._jpeg is not None,
                )  # fmt: skip
                self._follow_state(None)
                self._stop.wait(_RESTART_AFTER_S[min(failures, len(_RESTART_AFTER_S)) - 1])
        self._end_outage()
        self._coverage.save()

    def _run_once(self) -> str:
        """Returns what became of the process."""
        process, connection = _start(self.job)
        with connection:
            self._connection = connection
            if self._stop.is_set():
                self._send(worker.STOP)
            try:
                self._receive(connection)
                cause = "its process hung"
            except EOFError, OSError:
                process.join(1)
                cause = f"its process {_how_it_ended(process.exitcode)}"
            finally:
                process.kill()
                process.join()
                with self._sending:
                    self._connection = None
        return cause

    def _receive(self, connection: Connection) -> None:
        """Until its reports cease."""
        site = self._site
        actions: dict[str, Any] = {
            "write": site.writer.write, "post": site.outbox.post, "follow": site.outbox.follow,
            "name": site.name_event, "log": _log, "picture": self._take_picture,
            "report": self._take_report,
        }  # fmt: skip
        deadline_s = time.monotonic() + _STARTS_WITHIN_S
        # What has come is read first, so that no delay of our own counts against it.
        while connection.poll(max(deadline_s - time.monotonic(), _LAST_CHANCE_S)):
            action, arguments, options = connection.recv()
            try:
                actions[action](*arguments, **options)
            except Exception:  # or this camera would go unsupervised
                log.exception("%s: a result could not be handled.", self.job.name)
            if action == "report":
                deadline_s = time.monotonic() + _HUNG_AFTER_S

    def _take_picture(self, jpeg: bytes | None) -> None:
        self._jpeg = jpeg or self._jpeg
        self._has_answered.set()

    def _take_report(self, report: Report) -> None:
        status, earlier = report.status, self._earlier
        if on_ready := self._on_ready:
            self._on_ready = None
            on_ready()
        if status.state == "connecting" and self._outage:  # it is not back until pictures come
            status = replace(status, state="signal_lost", detail=self._outage.reason)
        counts: dict[str, Any] = {n: getattr(status, n) + getattr(earlier, n) for n in _COUNTS}
        self._status = replace(status, picture_s=status.picture_s or earlier.picture_s, **counts)
        self._follow_state(report.seen)

    def _follow_state(self, seen: Span | None) -> None:
        status, coverage = self._status, self._coverage
        if status.state == "signal_lost" or status.detail == OVERLOADED:
            since_s = status.picture_s or time.time() - TIMEOUT_S
            self._outage = self._outage or Outage(
                self._site, status.name, SIGNAL_LOST, status.detail, since_s
            )
            reason = self._outage.reason.removeprefix("Not watched: ")
            coverage.note_unwatched(reason[0].lower() + reason[1:])
            return
        self._end_outage()
        if status.state in ("connecting", "learning"):
            coverage.note_unwatched(LEARNING if status.state == "learning" else None)
        elif seen:
            coverage.note_watched(seen)

    def _end_outage(self) -> None:
        if outage := self._outage:
            self._outage = None
            outage.end()

    def _send(self, request: object) -> bool:
        with self._sending, suppress(OSError):
            if self._connection:
                self._connection.send(request)
                return True
        return False


def _start(job: Job) -> tuple[BaseProcess, Connection]:
    """On Linux a clean server forks each, so that they start at once and share most memory."""
    context = multiprocessing.get_context("forkserver" if sys.platform == "linux" else "spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=worker.work, args=(job, theirs), daemon=True)  # type: ignore[attr-defined]
    with _STARTING, theirs:
        context.set_forkserver_preload([worker.__name__, PRELOAD])
        # Or each would run the caller's script again, which need not expect that.
        main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        try:
            process.start()
        finally:
            sys.modules["__main__"] = main
    return process, ours


def _how_it_ended(code: int | None) -> str:
    if code is not None and code < 0:
        return f"died ({(signal.strsignal(-code) or str(-code)).lower()})"
    return "ended"


def _log(record: logging.LogRecord) -> None:
    if (logger := logging.getLogger(record.name)).isEnabledFor(record.levelno):
        logger.handle(record)
