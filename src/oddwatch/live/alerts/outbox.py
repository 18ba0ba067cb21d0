"""Alerts wait in the store until a channel has taken them: delivery is at least once."""

import logging
import threading
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from oddwatch.events.event import UNUSUAL, Event
from oddwatch.live.alerts.channels import Alert, Channel
from oddwatch.live.config import Alerts
from oddwatch.results import events
from oddwatch.results.store import Store, open_store

WAITING, SENT = "waiting", "sent"
_HELD, _COOLING = "held", "suppressed: cool-down"
_RETRY_AFTER_S = (1, 2, 4, 8, 15, 30)

log = logging.getLogger(__name__)


class Outbox:
    def __init__(
        self,
        site: Path,
        config: Alerts,
        channels: Mapping[str, Channel],
        link_to: Callable[[str], str],
    ) -> None:
        self._site, self._config, self._channels, self._link_to = site, config, channels, link_to
        self._bells = {name: threading.Event() for name in channels}
        self._is_closing = False
        # A thread for each, so that a dead channel delays no other.
        self._threads = [
            threading.Thread(target=self._deliver, args=(name,), daemon=True) for name in channels
        ]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def close(self, patience_s: float) -> None:
        """What is not out by then is sent after the next start."""
        self._is_closing, deadline_s = True, time.monotonic() + patience_s
        self.wake()
        for thread in self._threads:
            thread.join(max(deadline_s - time.monotonic(), 0))

    def post(self, store: Store, event: Event) -> None:
        """The caller commits, and then calls `wake`."""
        assert event.start_time is not None
        query = """SELECT 1 FROM events JOIN alerts ON event_id = events.id
            WHERE camera = ? AND axis_s > ? AND kind = ? AND cue = ? AND state IN (?, ?)"""
        since_s = event.start_time.timestamp() - self._config.cooldown_s
        state, due_s = WAITING, 0.0
        # Only its own like is held back, so that one alert cannot mask a different one.
        if store.execute(
            query, (event.camera, since_s, event.kind, event.leading_cue, WAITING, SENT)
        ).fetchone():
            state = _COOLING
            if event.kind != UNUSUAL:  # a camera that blips and then dies must still be reported
                state, due_s = _HELD, event.start_time.timestamp() + self._config.cooldown_s
        if event.kind == UNUSUAL and not self._config.is_scheduled(event.start_time):
            state = "suppressed: outside the schedule"
        rows = ((event.id, name, state, due_s) for name in self._channels)
        store.executemany(
            "INSERT OR IGNORE INTO alerts (event_id, channel, state, due_s) VALUES (?, ?, ?, ?)",
            rows,
        )

    def wake(self) -> None:
        for bell in self._bells.values():
            bell.set()

    def _deliver(self, name: str) -> None:
        while True:
            is_last_round = self._is_closing
            self._bells[name].clear()
            try:
                with open_store(self._site) as store:
                    self._release_held(store, name)
                    while self._send_next(store, name):
                        pass
            except Exception as error:
                log.warning("The outbox cannot be read: %s", error)
            if is_last_round:
                return
            self._bells[name].wait(1.0)

    def _release_held(self, store: Store, name: str) -> None:
        held = "channel = ? AND state = ? AND due_s <= ?"
        values = (name, _HELD, time.time())
        if store.execute(f"SELECT 1 FROM alerts WHERE {held}", values).fetchone():
            state = (
                "CASE WHEN (SELECT is_ongoing FROM events WHERE id = event_id) THEN ? ELSE ? END"
            )
            with store:
                store.execute(
                    f"UPDATE alerts SET state = {state} WHERE {held}", (WAITING, _COOLING, *values)
                )

    def _send_next(self, store: Store, name: str) -> bool:
        query = (
            "SELECT id, event_id, attempts FROM alerts "
            "WHERE channel = ? AND state = ? AND due_s <= ? ORDER BY due_s, id"
        )
        row = store.execute(f"{query} LIMIT 1", (name, WAITING, time.time())).fetchone()
        if row is None:
            return False
        state, attempts = SENT, row["attempts"]
        try:
            if listed := events.get(store, row["event_id"]):
                self._channels[name].send(self._alert(listed.event))
        except Exception as error:
            state = WAITING
            if not attempts:  # only the kind of error: its text may hold a URL with a secret
                log.warning(
                    "An alert could not be sent by %s (%s); it will be retried.",
                    name,
                    type(error).__name__,
                )
        due_s = time.time() + _RETRY_AFTER_S[min(attempts, len(_RETRY_AFTER_S) - 1)]
        with store:
            store.execute(
                "UPDATE alerts SET state = ?, attempts = ?, due_s = ? WHERE id = ?",
                (state, attempts + 1, due_s, row["id"]),
            )
        return state == SENT

    def _alert(self, event: Event) -> Alert:
        picture = self._site / event.thumbnail if event.thumbnail else None
        return Alert(
            event,
            self._link_to(event.id) if event.clip else None,
            picture if picture and picture.exists() else None,
        )
