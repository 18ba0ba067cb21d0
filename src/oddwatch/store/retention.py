"""Keeping a site's folder within its age and size. Events marked real are never touched."""

import math
from dataclasses import replace
from pathlib import Path

from oddwatch.events.event import Event
from oddwatch.store import events
from oddwatch.store.chunks import CHUNK_S
from oddwatch.store.database import Store
from oddwatch.store.scores import CHUNKS

_BATCH = 200
_REAL = "id IN (SELECT event_id FROM verdicts WHERE verdict = 'real')"
# An absorbed event waits for a verdict, and one with a verdict is where that is undone.
_REVIEWED = "id IN (SELECT event_id FROM verdicts)"
_ABSORBED = "(json_extract(detail, '$.is_absorbed') AND kind != 'hidden')"
_WITH_MEDIA = f"json_extract(detail, '$.thumbnail') NOT NULL AND NOT is_ongoing AND NOT {_REAL}"


def prune(site: Path, store: Store, now_s: float, *, days: float, gigabytes: float) -> None:
    cutoff_s = now_s - days * 86400
    old = f"axis_s < ? AND NOT is_ongoing AND NOT {_REVIEWED} AND NOT {_ABSORBED}"
    with store:
        for listed in list(events.select(store, f"axis_s < ? AND {_WITH_MEDIA}", [cutoff_s])):
            _delete_media(site, store, listed.event)
        store.execute(f"DELETE FROM events WHERE {old}", (cutoff_s,))
        store.execute("DELETE FROM unwatched WHERE end_s < ?", (cutoff_s,))
        store.execute("UPDATE coverage SET start_s = min(max(start_s, ?), end_s)", (cutoff_s,))
        store.execute("DELETE FROM alerts WHERE event_id NOT IN (SELECT id FROM events)")
        store.execute(
            f"DELETE FROM chunks WHERE id IN (SELECT chunks.id FROM {CHUNKS} "
            "WHERE axis_s + chunks.end_s < ?)",
            (cutoff_s,),
        )
        store.execute(
            """DELETE FROM recordings WHERE axis_s + duration_s < ?
            AND id NOT IN (SELECT recording_id FROM events)
            AND position < (SELECT max(position) FROM recordings AS later
            WHERE later.camera = recordings.camera)""",
            (cutoff_s,),
        )
    _shrink(site, store, _size(site, store) - gigabytes * 1e9)
    with store:  # tracks and changes last as long as their scores
        query = """SELECT id, (SELECT min(start_s) FROM chunks WHERE segment_id = segments.id)
            FROM segments"""
        for segment_id, first_s in store.execute(query).fetchall():
            if first_s is None or first_s > CHUNK_S / 2:
                for table in ("tracks", "alterations"):
                    query = f"DELETE FROM {table} WHERE segment_id = ? AND end_s < ?"
                    store.execute(query, (segment_id, first_s or math.inf))


def _shrink(site: Path, store: Store, excess: float) -> None:
    """The oldest clips go first, and their events stay listed. Only then do scores go."""
    clause = f"{_WITH_MEDIA} ORDER BY axis_s LIMIT ?"
    while excess > 0 and (oldest := list(events.select(store, clause, [_BATCH]))):
        with store:
            for listed in oldest:
                if excess > 0:
                    excess -= _delete_media(site, store, listed.event)
    query = (
        f"SELECT chunks.id, length(packed) FROM {CHUNKS} JOIN samples ON chunk_id = chunks.id "
        "ORDER BY chunks.id LIMIT ?"
    )
    while excess > 0 and (chunks := store.execute(query, (_BATCH,)).fetchall()):
        with store:
            for chunk_id, size in chunks:
                if excess > 0:
                    excess -= size
                    store.execute("DELETE FROM chunks WHERE id = ?", (chunk_id,))


def _size(site: Path, store: Store) -> int:
    """Freed pages are used again, so they do not count."""
    pages, free, size = (
        store.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("page_count", "freelist_count", "page_size")
    )
    media = (*site.glob("clips/*.mp4"), *site.glob("clips/*.jpg"))
    return int((pages - free) * size + sum(path.stat().st_size for path in media))


def _delete_media(site: Path, store: Store, event: Event) -> int:
    paths = [
        site / name for name in (event.clip, event.thumbnail) if name and (site / name).exists()
    ]
    freed = sum(path.stat().st_size for path in paths)
    for path in paths:
        path.unlink()
    events.update(store, replace(event, clip=None, thumbnail=None))
    return freed
