"""Alerts wait until a channel has taken them: delivery is at least once.

They wait in memory, so that a full disk holds none up, and in the store, to outlast a restart.
"""

import logging
import math
import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from oddwatch.events.event import DISK_FULL, UNUSUAL, Event
from oddwatch.live.alerts.channels import Alert, Channel, DeliveryError
from oddwatch.live.config import Alerts
from oddwatch.live.writer import Change, Writer
from oddwatch.objects.naming import is_one_of
from oddwatch.store import alerts, events
from oddwatch.store.database import Store

WAITING, SENT = "waiting", "sent"
_HELD, _COOLING, _EXPIRED = "held", "suppressed: cool-down", "expired"
_UNNAMED, _NAME_WITHIN_S = "unnamed", 8.0
_RETRY_AFTER_S = (1, 2, 4, 8, 15, 30)
_STALE_AFTER_S = 3600.0

log = logging.getLogger(__name__)


@dataclass(eq=False)
class _Pending:
    event: Event
    channel: str
    state: str
    due_s: float = 0.0
    attempts: int = 0
    is_ongoing: bool = False
    jpeg: bytes | None = None  # if the picture could not be written

    @property
    def start_s(self) -> float:
        return _start_s(self.event)

    def save(self, store: Store) -> None:
        alerts.save(store, self.event.id, self.channel, self.state, self.attempts, self.due_s)


class Outbox:
    def __init__(self, site: Path, link_to: Callable[[str], str], writer: Writer) -> None:
        self._site, self._link_to, self._writer = site, link_to, writer
        self._config = Alerts()
        self._channels: Mapping[str, Channel] = {}
        self._lock = threading.Lock()
        self._pending: list[_Pending] = []
        self._alerted_s: dict[tuple[str, ...], float] = {}  # for the cool-down
        self._missed: Counter[tuple[str, str]] = Counter()  # by channel and camera
        self.problems: dict[str, str] = {}  # by channel, until it next takes an alert
        self._wakeups: dict[str, threading.Event] = {}
        self._named_cameras: Collection[str] = ()
        self._is_closing = False
        self._threads: list[threading.Thread] = []

    def resume(self, store: Store) -> None:
        """Take up what an earlier run left waiting."""
        since_s = time.time() - self._config.cooldown_s
        for event_id, channel, state, *rest in alerts.unsettled(store, since_s):
            if channel in self._channels and (listed := events.get(store, event_id)):
                if state not in (_HELD, _UNNAMED):
                    self._alerted_s[_like(listed.event)] = _start_s(listed.event)
                if state != SENT:
                    self._pending.append(_Pending(listed.event, channel, state, *rest))
        self._wake()

    def configure(
        self, config: Alerts, channels: Mapping[str, Channel], named_cameras: Collection[str]
    ) -> None:
        """What waits for a channel goes to its new address, unless the channel is gone."""
        with self._lock:
            self._config, self._channels, self._named_cameras = config, channels, named_cameras
            self.problems = {n: cause for n, cause in self.problems.items() if n in channels}
        # A thread for each, so that a dead channel delays no other.
        for name in channels.keys() - self._wakeups.keys():
            self._wakeups[name] = threading.Event()
            self._threads.append(threading.Thread(target=self._deliver, args=(name,), daemon=True))
            self._threads[-1].start()

    def close(self, patience_s: float) -> None:
        """What is not out by then is sent after the next start."""
        self._is_closing, deadline_s = True, time.monotonic() + patience_s
        self._wake()
        for thread in self._threads:
            thread.join(max(deadline_s - time.monotonic(), 0))

    def post(self, event: Event, jpeg: bytes | None, save_event: Change) -> None:
        with self._lock:
            needs_name = self._config.labels and event.camera in self._named_cameras
            if needs_name and event.track_id:
                state, due_s = _UNNAMED, time.time() + _NAME_WITHIN_S
            else:
                state, due_s = self._first_state(event)
            posted = [_Pending(event, name, state, due_s, 0, True, jpeg) for name in self._channels]

        def save(store: Store) -> None:  # as one, so that no stored event can lack its alerts
            save_event(store)
            for pending in posted:
                pending.save(store)

        self._writer.write(("posted", event.id), save)
        if state in (WAITING, _HELD, _UNNAMED):
            with self._lock:
                self._pending += posted
            self._wake()

    def follow(self, event: Event, *, is_ongoing: bool) -> None:
        """An alert that is late tells what is known by then."""
        with self._lock:
            for pending in self._pending:
                if pending.event.id == event.id:
                    pending.event, pending.is_ongoing = event.named(pending.event.label), is_ongoing

    def name(self, event_id: str, label: str | None) -> None:
        """A thing that could not be named may be anything, so it alerts."""
        with self._lock:
            own = [pending for pending in self._pending if pending.event.id == event_id]
            for pending in own:
                pending.event = pending.event.named(label)
            if not (own := [pending for pending in own if pending.state == _UNNAMED]):
                return
            wanted = [name.lower() for name in self._config.labels]
            is_unwanted = label and wanted and not is_one_of(label, wanted)
            state = f"suppressed: {label}" if is_unwanted else self._first_state(own[0].event)[0]
            for pending in own:
                pending.state, pending.due_s = state, 0.0
        for pending in own:
            self._settle(pending, state)
        self._wake()

    def _first_state(self, event: Event) -> tuple[str, float]:
        assert event.start_time is not None
        start_s, cooldown_s = _start_s(event), self._config.cooldown_s
        if event.kind == UNUSUAL and not self._config.is_scheduled(event.start_time):
            return "suppressed: outside the schedule", 0.0
        alerted_s = self._alerted_s.get(_like(event), -math.inf)
        if abs(start_s - alerted_s) >= cooldown_s:  # a later event may have been named first
            self._alerted_s[_like(event)] = max(start_s, alerted_s)
            return WAITING, 0.0
        if event.kind in (UNUSUAL, DISK_FULL):
            return _COOLING, 0.0
        return _HELD, start_s + cooldown_s  # a camera that blips and then dies must be reported

    def _wake(self) -> None:
        for wakeup in list(self._wakeups.values()):
            wakeup.set()

    def _deliver(self, name: str) -> None:
        while True:
            is_last_round = self._is_closing
            self._wakeups[name].clear()
            while (pending := self._next(name)) and self._send(pending):
                pass
            if is_last_round:
                return
            self._wakeups[name].wait(1.0)

    def _next(self, name: str) -> _Pending | None:
        now_s = time.time()
        with self._lock:
            own = [pending for pending in self._pending if pending.channel == name]
        for unnamed in (p for p in own if p.state == _UNNAMED and p.due_s <= now_s):
            self.name(unnamed.event.id, None)
        for held in (p for p in own if p.state == _HELD and p.due_s <= now_s):
            self._settle(held, WAITING if held.is_ongoing else _COOLING)
        # Of a camera's stale alerts only the latest goes out, and it counts the others.
        stale = [p for p in own if p.state == WAITING and now_s - p.start_s > _STALE_AFTER_S]
        latest = {pending.event.camera: pending for pending in stale}
        for pending in stale:
            if pending is not latest[pending.event.camera]:
                self._missed[name, pending.event.camera] += 1
                self._settle(pending, _EXPIRED)
        due = (p for p in own if p.state == WAITING and p.due_s <= now_s)
        return min(due, key=lambda pending: pending.due_s, default=None)

    def _send(self, pending: _Pending) -> bool:
        """Whether the channel is worth trying with the next one at once."""
        name, state, problem = pending.channel, SENT, ""
        try:
            if channel := self._channels.get(name):
                channel.send(self._alert(pending))
            else:
                state = "suppressed: the channel was removed"
        except DeliveryError as error:
            state, problem = f"failed: {error}" if error.is_permanent else WAITING, str(error)
        except Exception as error:  # only its kind: its text may hold a URL with a secret
            state, problem = WAITING, type(error).__name__
        if problem and problem != self.problems.get(name):
            sequel = "it will be retried" if state == WAITING else "check its URL"
            log.warning("An alert could not be sent by %s (%s); %s.", name, problem, sequel)
        if problem:
            self.problems[name] = problem
        else:
            self.problems.pop(name, None)
            self._missed.pop((name, pending.event.camera), None)
        pending.due_s = time.time() + _RETRY_AFTER_S[min(pending.attempts, len(_RETRY_AFTER_S) - 1)]
        pending.attempts += 1
        self._settle(pending, state)
        return state != WAITING

    def _settle(self, pending: _Pending, state: str) -> None:
        pending.state = state
        if state != WAITING:
            with self._lock:
                self._pending.remove(pending)
        self._writer.write(("alert", pending.event.id, pending.channel), pending.save)

    def _alert(self, pending: _Pending) -> Alert:
        event, jpeg = pending.event, pending.jpeg
        if event.thumbnail:
            with suppress(OSError):
                jpeg = (self._site / event.thumbnail).read_bytes()
        return Alert(
            event, self._link_to(event.id), jpeg, self._missed[pending.channel, event.camera]
        )


def _start_s(event: Event) -> float:
    assert event.start_time is not None
    return event.start_time.timestamp()


def _like(event: Event) -> tuple[str, ...]:
    """Only its own like is held back, so that one alert cannot mask a different one."""
    camera = "" if event.kind == DISK_FULL else event.camera  # all share the one disk
    return camera, event.kind, event.leading_cue
