"""The rows behind a search of tracks, and behind naming them."""

import sqlite3
from collections.abc import Iterator, Sequence

import msgspec

from oddwatch.store.database import Store
from oddwatch.video.frames import Span

_SEGMENTS = "recordings CROSS JOIN segments ON recording_id = recordings.id"
_WITHIN = "camera = ?1 AND axis_s <= ?3 AND axis_s + duration_s >= ?2"


def tracks_near(store: Store, camera: str, span: Span, tiles: int) -> Iterator[int]:
    """Those that travelled, once for each part, as they begin. `span` is on the timeline."""
    segments = f"SELECT segments.id FROM {_SEGMENTS} WHERE {_WITHIN} ORDER BY position, start_s"
    query = """SELECT id FROM tracks INDEXED BY tracks_by_place
        WHERE segment_id = ? AND tiles & ? AND has_travelled ORDER BY start_s"""
    for (segment_id,) in store.execute(segments, (camera, span.start_s, span.end_s)):
        yield from (row[0] for row in store.execute(query, (segment_id, tiles)))


def tracks_named(store: Store, camera: str, span: Span, label: str) -> Iterator[int]:
    query = f"""SELECT tracks.id FROM labels CROSS JOIN tracks ON tracks.id = track_id
        CROSS JOIN segments ON segment_id = segments.id
        CROSS JOIN recordings ON recording_id = recordings.id
        WHERE {_WITHIN} AND label = ?4 ORDER BY position, tracks.start_s"""
    return (row[0] for row in store.execute(query, (camera, span.start_s, span.end_s, label)))


def parts_of(store: Store, camera: str, ids: Sequence[int]) -> list[tuple[int, int, float, bytes]]:
    """Each part's track, recording, place on the timeline and path; track by track, in order."""
    query = """SELECT tracks.id, recording_id, axis_s, tracks.path
        FROM json_each(?) AS wanted CROSS JOIN tracks ON tracks.id = wanted.value
        CROSS JOIN segments ON segment_id = segments.id
        CROSS JOIN recordings ON recording_id = recordings.id
        WHERE camera = ? ORDER BY wanted.key, position, tracks.start_s"""
    cursor = store.cursor()
    cursor.row_factory = None
    return cursor.execute(query, (msgspec.json.encode(ids).decode(), camera)).fetchall()


def all_traits(store: Store, camera: str, span: Span) -> Iterator[bytes]:
    """Of the tracks that travelled, a segment's at a time."""
    query = f"""SELECT (SELECT CAST(group_concat(traits, '') AS BLOB)
        FROM tracks INDEXED BY tracks_by_place WHERE segment_id = segments.id AND has_travelled)
        FROM {_SEGMENTS} WHERE {_WITHIN}"""
    rows = store.execute(query, (camera, span.start_s, span.end_s))
    return (packed for (packed,) in rows if packed)


def longest_part(store: Store, track: int) -> sqlite3.Row | None:
    row: sqlite3.Row | None = store.execute(
        """SELECT camera, recording_id, path, traits FROM tracks
        JOIN segments ON segment_id = segments.id JOIN recordings ON recording_id = recordings.id
        WHERE tracks.id = ? ORDER BY tracks.end_s - tracks.start_s DESC""",
        (track,),
    ).fetchone()
    return row


def unnamed_tracks(store: Store, named_by: str | None = None) -> Iterator[int]:
    """Those of events, the strongest first, then all that travelled, the latest first.

    With `named_by`, those that another detector could not name count too.
    """
    is_named = """EXISTS (SELECT 1 FROM labels WHERE track_id = tracks.id
        AND (label NOT NULL OR named_by = coalesce(?, named_by)))"""
    query = """SELECT track_id FROM events WHERE kind = 'unusual' AND track_id NOT NULL
        ORDER BY rank DESC"""
    for (track_id,) in store.execute(query):
        one = f"SELECT id FROM tracks WHERE id = ? AND NOT {is_named} LIMIT 1"
        yield from (row[0] for row in store.execute(one, (int(track_id, 16), named_by)))
    query = f"""SELECT id FROM tracks INDEXED BY tracks_by_place
        WHERE has_travelled AND number = id AND NOT {is_named} ORDER BY segment_id DESC"""
    yield from (row[0] for row in store.execute(query, (named_by,)))


def lacks_tracks(store: Store, camera: str) -> bool:
    query = f"SELECT 1 FROM {_SEGMENTS} WHERE camera = ? AND NOT has_all_tracks"
    return bool(store.execute(query, (camera,)).fetchone())


def analysed_spans(store: Store, camera: str) -> Iterator[sqlite3.Row]:
    """Each recording's stretches that have results, in order; NULLs for one that has none.

    A watch's outages are no footage, and are left out.
    """
    return store.execute(
        """SELECT recordings.id, hours.start_s, hours.end_s FROM recordings
        LEFT JOIN segments ON recording_id = recordings.id
        LEFT JOIN hours ON segment_id = segments.id
        WHERE camera = ? AND (survey NOT NULL OR wanted != '[]')
        ORDER BY position, hours.start_s""",
        (camera,),
    )
