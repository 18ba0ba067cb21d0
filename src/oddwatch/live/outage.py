"""An event for a spell in which no picture can show what is wrong."""

import time
from collections.abc import Iterable
from dataclasses import replace

from oddwatch.arrays import Pixels
from oddwatch.events.event import Event
from oddwatch.events.samples import NO_BOX
from oddwatch.live.chronicle import Chronicle
from oddwatch.live.journal import Journal
from oddwatch.live.site import Site
from oddwatch.video.frames import Span


class NoFilm:
    def now(self) -> None:
        return None

    def between(self, span: Span) -> Iterable[tuple[Pixels, float]]:
        return ()


class Outage:
    def __init__(self, site: Site, camera: str, kind: str, reason: str, since_s: float) -> None:
        self.reason, self._since_s = reason, since_s
        self._chronicle = Chronicle(site, Journal(site, camera, since_s, {}), NoFilm())
        self._event = Event(kind, 0.0, time.time() - since_s, 0.0, 0.0, NO_BOX, reason)
        self._chronicle.follow([self._event], [], 0.0)

    def end(self) -> None:
        self._chronicle.follow([], [replace(self._event, end_s=time.time() - self._since_s)], 0.0)
