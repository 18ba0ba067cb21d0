"""Naming the things of live events, beside the alerts and never before them."""

import logging
import threading
from functools import partial

from oddwatch.events.event import Event
from oddwatch.live.alerts.outbox import Outbox
from oddwatch.live.background import background_threads
from oddwatch.live.site import Writing
from oddwatch.objects.naming import Namer
from oddwatch.objects.views import View
from oddwatch.store import events

_MAX_WAITING = 8
log = logging.getLogger(__name__)


class LiveNamer:
    def __init__(self, namer: Namer, writer: Writing, outbox: Outbox) -> None:
        self.namer, self._writer, self._outbox = namer, writer, outbox
        self._thread = background_threads(1)
        self._room = threading.Semaphore(_MAX_WAITING)

    def __call__(self, event: Event, views: list[View]) -> None:
        if self._room.acquire(blocking=False):
            self._thread.submit(self._name, event, views)
        else:
            self._outbox.name(event.id, None)

    def _name(self, event: Event, views: list[View]) -> None:
        label = None
        try:
            label = self.namer(views)
            save = partial(
                events.give_label,
                track_id=str(event.track_id),
                label=label,
                named_by=self.namer.name,
            )
            if label:
                self._writer.write(("label", event.track_id), save)
        except Exception:  # its alert goes out unnamed
            log.exception("%s: an event could not be named.", event.camera)
        self._outbox.name(event.id, label)
        self._room.release()
