"""A camera's own process. It reads the store, and leaves all writing and alerting to the watch."""

import logging
import os
import signal
import threading
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from logging.handlers import QueueHandler
from multiprocessing.connection import Connection
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import cv2

from oddwatch.events.event import Event
from oddwatch.footage.wallclock import Clock
from oddwatch.live.background import background_threads
from oddwatch.live.camera import LiveCamera
from oddwatch.live.config import CameraConfig
from oddwatch.live.site import Site
from oddwatch.live.writer import Change
from oddwatch.model.settings import Given
from oddwatch.store.database import open_store

# What passes from the worker: the name of what to do, with its arguments and options.
type Message = tuple[str, tuple[Any, ...], dict[str, Any]]
STOP = "stop"  # to the worker; otherwise it gets whether to show heat, and answers with a picture


@dataclass(frozen=True)
class Job:
    name: str
    config: CameraConfig
    folder: Path
    timezone: str | None
    learn_s: float
    names_things: bool
    # What the configuration's paths held, so that a changed mask or model is a changed job.
    given: Given
    model_stamp: object


class _Sender:
    """Stands in for the writer, the outbox and the log. Its callers never wait for the watch."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._waiting: SimpleQueue[Message | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._send, daemon=True)
        self._thread.start()

    def send(self, action: str, *arguments: object, **options: object) -> None:
        self._waiting.put((action, arguments, options))

    def write(self, key: Hashable, change: Change, *, is_expendable: bool = False) -> None:
        self.send("write", key, change, is_expendable=is_expendable)

    def post(self, event: Event, jpeg: bytes | None, save_event: Change) -> None:
        self.send("post", event, jpeg, save_event)

    def follow(self, event: Event, *, is_ongoing: bool) -> None:
        self.send("follow", event, is_ongoing=is_ongoing)

    def put_nowait(self, record: logging.LogRecord) -> None:
        self.send("log", record)

    def close(self) -> None:
        self._waiting.put(None)
        self._thread.join()

    def _send(self) -> None:
        with suppress(OSError):
            for message in iter(self._waiting.get, None):
                self._connection.send(message)


def work(job: Job, connection: Connection) -> None:
    stop, sender = threading.Event(), _Sender(connection)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the watch, which then stops us
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    # The cameras already share the cores among them.
    os.environ["OMP_NUM_THREADS"] = "1"
    cv2.setNumThreads(1)
    log = logging.getLogger("oddwatch")
    log.addHandler(QueueHandler(sender))  # type: ignore[arg-type]
    log.setLevel(logging.INFO)

    background = background_threads(2)
    name_event = partial(sender.send, "name") if job.names_things else None
    clock = Clock.of(job.timezone)
    site = Site(job.folder, clock, sender, sender, background, job.learn_s, name_event)
    with open_store(job.folder) as store:
        camera = LiveCamera(job.name, job.config, job.given, site, store, stop)
        threading.Thread(
            target=_listen, args=(connection, camera, sender, stop), daemon=True
        ).start()
        camera.run(partial(sender.send, "report"))
    if not camera.is_learning:  # what it has gathered is on disk, for the next start
        background.shutdown()
    sender.close()
    os._exit(0)  # its reader may be stuck on a silent camera


def _listen(
    connection: Connection, camera: LiveCamera, sender: _Sender, stop: threading.Event
) -> None:
    try:
        for heat in iter(connection.recv, STOP):
            sender.send("picture", camera.picture(heat=heat))
    except EOFError, OSError:
        os._exit(1)  # the watch was killed
    stop.set()
