"""Alerts in the store."""

import sqlite3
from collections.abc import Iterator

from oddwatch.store.database import Store


def save(
    store: Store, event_id: str, channel: str, state: str, attempts: int, due_s: float
) -> None:
    store.execute(
        """INSERT INTO alerts (event_id, channel, state, attempts, due_s)
        VALUES (?1, ?2, ?3, ?4, ?5)
        ON CONFLICT DO UPDATE SET state = ?3, attempts = ?4, due_s = ?5""",
        (event_id, channel, state, attempts, due_s),
    )


def unsettled(store: Store, sent_since_s: float) -> Iterator[sqlite3.Row]:
    """Those that wait, and those that were sent lately."""
    return store.execute(
        """SELECT event_id, channel, state, due_s, attempts FROM alerts
        WHERE state IN ('waiting', 'held', 'unnamed')
            OR (state = 'sent' AND due_s > ?) ORDER BY id""",
        (sent_since_s,),
    )


def of_event(store: Store, event_id: str) -> list[dict[str, object]]:
    query = "SELECT channel, state, attempts FROM alerts WHERE event_id = ?"
    return list(map(dict, store.execute(query, (event_id,))))


def tally(store: Store) -> Iterator[sqlite3.Row]:
    return store.execute("SELECT channel, state, count(*) FROM alerts GROUP BY 1, 2")
