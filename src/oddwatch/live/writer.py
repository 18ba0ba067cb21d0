"""The one writer to a watch's store. What cannot be written waits, so that watching goes on."""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Hashable

from oddwatch.errors import cause_of
from oddwatch.store.database import Store

type Change = Callable[[Store], object]

_RETRY_EVERY_S = 2.0
_MAX_WAITING = 20_000  # about two weeks of one camera, and some hundred MB

log = logging.getLogger(__name__)


class Writer:
    def __init__(self, store: Store) -> None:
        self._store, self._lock = store, threading.Lock()
        self._waiting: dict[Hashable, Change] = {}
        self._expendable: dict[Hashable, None] = {}
        self._retry_at_s = 0.0
        self.problem = ""

    def write(self, key: Hashable, change: Change, *, is_expendable: bool = False) -> None:
        """Each change is one transaction, in order. It replaces a waiting one with the same key."""
        with self._lock:
            self._waiting[key] = change
            if is_expendable:
                self._expendable[key] = None
            if len(self._waiting) > _MAX_WAITING and self._expendable:
                self._forget(next(iter(self._expendable)))
        self.retry()

    def retry(self) -> None:
        with self._lock:
            if time.monotonic() >= self._retry_at_s:
                self._write_waiting()

    def close(self) -> None:
        with self._lock:
            self._write_waiting()
        if self.problem:
            log.error("What happened since writing failed (%s) is not stored.", self.problem)

    def _write_waiting(self) -> None:
        for key, change in list(self._waiting.items()):
            try:
                with self._store:
                    change(self._store)
            except sqlite3.OperationalError as error:
                self.problem, self._retry_at_s = cause_of(error), time.monotonic() + _RETRY_EVERY_S
                return
            except Exception:  # it would fail again, and hold up all the others
                log.exception("A result could not be stored.")
            self._forget(key)
        self.problem = ""

    def _forget(self, key: Hashable) -> None:
        del self._waiting[key]
        self._expendable.pop(key, None)
