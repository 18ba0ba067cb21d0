"""Tracks in the store. Each segment holds its own part, and parts are linked as they are saved."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

import msgspec

from oddwatch.arrays import Array
from oddwatch.events.tracks import Track, TrackPart, hex_id
from oddwatch.events.traits import tiles_of, traits_of
from oddwatch.features.boxes import overlap, shifted
from oddwatch.features.resting import Rest
from oddwatch.features.thing import MAX_UNSEEN_S
from oddwatch.store.chunks import pack_path, unpack_path
from oddwatch.store.database import Store, clock_of
from oddwatch.store.labels import label_of
from oddwatch.store.runs import Run, runs_of

_SAME_THING = 0.2  # as an overlap, across the cut between two segments
_RESTING_WITHIN_S = 10.0  # looks are some seconds apart
_MAX_MISSES = 3  # of the looks in a row, in which a resting thing may be hidden


def save_parts(
    store: Store, segment_id: int, parts: Iterable[TrackPart], ids: Mapping[int, int] = {}
) -> None:
    """`ids` are those of the tracks that they continue. The caller commits."""
    rows = (
        (
            segment_id, track, ids.get(track, track), path[0][0], path[-1][0], has_travelled,
            pack_path(path), msgspec.msgpack.encode(rest) if rest else None,
            tiles_of([box for _, box in path]), traits_of(ids.get(track, track), path, tones),
        )
        for track, path, has_travelled, rest, tones in parts
    )  # fmt: skip
    store.executemany("REPLACE INTO tracks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)


def save_linked(
    store: Store,
    segment_id: int,
    parts: Sequence[TrackPart],
    looks: Sequence[tuple[float, Array]],
    before: tuple[int, float, float] | None,
) -> None:
    """`before` is the segment that it carries on from, and their cut on each one's clock."""
    if before is None:
        return save_parts(store, segment_id, parts)
    earlier_id, end_s, start_s = before
    query = "SELECT * FROM tracks WHERE segment_id = ? AND end_s >= ?"
    rows = store.execute(query, (earlier_id, end_s - _RESTING_WITHIN_S)).fetchall()
    rows = [row for row in rows if row["rest"] or row["end_s"] >= end_s - MAX_UNSEEN_S - 0.5]
    entering = {
        part.track: part.path[0][1] for part in parts if part.path[0][0] <= start_s + MAX_UNSEEN_S
    }
    fits = [
        (
            2.0 if row["number"] == track else overlap(unpack_path(row["path"])[-1][1], box),
            at,
            track,
        )
        for at, row in enumerate(rows)
        for track, box in entering.items()
    ]
    ids: dict[int, int] = {}
    for fit, at, track in sorted(fits, reverse=True):
        if fit > _SAME_THING and track not in ids and rows[at]["id"] not in ids.values():
            ids[track] = rows[at]["id"]
    resting = (_rested(row, looks) for row in rows if row["rest"] and row["id"] not in ids.values())
    return save_parts(store, segment_id, [*parts, *filter(None, resting)], ids)


def _rested(row: sqlite3.Row, looks: Sequence[tuple[float, Array]]) -> TrackPart | None:
    """To the analysis of this segment, a thing that came to rest long before it is background."""
    rest, box = msgspec.msgpack.decode(row["rest"], type=Rest), unpack_path(row["path"])[-1][1]
    last = -1
    for at, (_, look) in enumerate(looks):
        if at - last > _MAX_MISSES + 1:
            break
        last = at if rest.is_there(look) else last
    if last < 0:
        return None
    stays = last >= len(looks) - 1 - _MAX_MISSES
    path = ((looks[0][0], box), (looks[-1 if stays else last][0], box))
    return TrackPart(row["id"], path, row["has_travelled"], rest if stays else None)


class RunTracks:
    """The tracks of one run, on its clock."""

    def __init__(self, store: Store, run: Run) -> None:
        self._store = store
        self._offsets_s = {segment.segment_id: segment.offset_s for segment in run.segments}
        self.track = lru_cache(maxsize=256)(self._track)

    def _track(self, number: int) -> Track | None:
        query = """SELECT segment_id, id, path, has_travelled FROM tracks
            WHERE id = (SELECT id FROM tracks WHERE number = ?)"""
        rows = [row for row in self._store.execute(query, (number,)) if row[0] in self._offsets_s]
        path = sorted(
            p for row in rows for p in shifted(unpack_path(row[2]), self._offsets_s[row[0]])
        )
        return Track(hex_id(rows[0][1]), tuple(path), any(row[3] for row in rows)) if rows else None


def stored_tracks(store: Store, camera: str) -> Iterator[Track]:
    """Those that travelled or have an event, in order. Each belongs to where it starts."""
    clock = clock_of(store)
    query = """SELECT number, EXISTS (SELECT 1 FROM events
        WHERE track_id = printf('%016x', tracks.id)
        AND kind != 'moment') FROM tracks WHERE segment_id = ? ORDER BY start_s"""
    for run in runs_of(store, camera):
        tracks, seen = RunTracks(store, run), set()
        for segment in run.segments:
            for number, has_event in store.execute(query, (segment.segment_id,)).fetchall():
                track = tracks.track(number)
                if track and track.id not in seen and (track.has_travelled or has_event):
                    seen.add(track.id)
                    path = shifted(track.path, -segment.offset_s)
                    start, end = segment.times(clock, path[0][0], path[-1][0])
                    yield replace(
                        track, path=path, camera=camera, source=segment.source,
                        start_time=start, end_time=end, label=label_of(store, track.id),
                    )  # fmt: skip
