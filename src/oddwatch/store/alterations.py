"""Places that came to look different, in the store."""

import sqlite3
from collections.abc import Iterable, Iterator

from oddwatch.events.traits import tiles_of
from oddwatch.features.alterations import Alteration
from oddwatch.store.chunks import pack_path
from oddwatch.store.database import Store
from oddwatch.video.frames import Span


def save_alterations(store: Store, segment_id: int, alterations: Iterable[Alteration]) -> None:
    """The caller commits."""
    rows = (
        (segment_id, start_s, end_s, tiles_of([box]), pack_path([(end_s, box)]), before, after)
        for start_s, end_s, box, before, after in alterations
    )
    store.executemany("INSERT INTO alterations VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", rows)


def alterations_near(store: Store, camera: str, tiles: int, span: Span) -> Iterator[sqlite3.Row]:
    """In order. `span` is on the camera's timeline."""
    return store.execute(
        """SELECT a.id, recording_id, axis_s, a.start_s, a.end_s, place
        FROM recordings JOIN segments ON recording_id = recordings.id
        JOIN alterations AS a ON segment_id = segments.id
        WHERE camera = ? AND tiles & ? AND axis_s + a.end_s >= ? AND axis_s + a.start_s <= ?
        ORDER BY position, a.start_s""",
        (camera, tiles, span.start_s, span.end_s),
    )


def tracks_during(store: Store, alteration_id: int, margin_s: float) -> Iterator[sqlite3.Row]:
    return store.execute(
        """SELECT t.id, has_travelled, path
        FROM alterations AS a JOIN tracks AS t USING (segment_id)
        WHERE a.id = ?1 AND t.start_s <= a.end_s + ?2 AND t.end_s >= a.start_s - ?2""",
        (alteration_id, margin_s),
    )


def picture_of(store: Store, alteration_id: int, when: str) -> bytes | None:
    query = "SELECT iif(? = 'before', before, after) FROM alterations WHERE id = ?"
    row = store.execute(query, (when, alteration_id)).fetchone()
    return row[0] if row else None
