"""From results format 1, in which a frame had one score, one cue and one box, and no tracks."""

import json
import sqlite3
from contextlib import suppress

import lz4.block
import msgspec
import numpy as np

from oddwatch.arrays import Array
from oddwatch.detectors.contract import Reason
from oddwatch.events.event import Event
from oddwatch.events.samples import REGION, SAMPLE, Block, Condition, Status
from oddwatch.events.traits import tiles_of, traits_of
from oddwatch.features.boxes import box_at, overlap, rounded
from oddwatch.features.tracker import NO_TONES
from oddwatch.footage.wallclock import Clock
from oddwatch.store.chunks import CHUNK_S, pack, pack_path, unpack_path
from oddwatch.video.recording import content_id

_RECORD = np.dtype(
    [
        ("time_s", "<f8"),
        ("score", "<f4"),
        ("status", "u1"),
        ("cue", "u1"),
        ("raised_cues", "<u2"),
        ("box", "<f2", (4,)),
        ("condition", "u1"),
        ("brightness", "u1"),
        ("is_active", "?"),
        ("excuse", "<f2"),
    ]
)
_TABLES = """
ALTER TABLE clips RENAME TO recordings;
ALTER TABLE pieces RENAME TO segments;
ALTER TABLE feedback RENAME TO verdicts;
ALTER TABLE segments RENAME clip_id TO recording_id;
ALTER TABLE segments RENAME unit_key TO key;
ALTER TABLE events RENAME clip_id TO recording_id;
ALTER TABLE chunks RENAME piece_id TO segment_id;
ALTER TABLE gaps RENAME piece_id TO segment_id;
ALTER TABLE recordings ADD content_id TEXT;
ALTER TABLE recordings ADD copy INTEGER NOT NULL DEFAULT 0;
ALTER TABLE segments ADD was_linked INTEGER NOT NULL DEFAULT 0;
ALTER TABLE segments ADD has_all_tracks INTEGER NOT NULL DEFAULT 0;
ALTER TABLE events ADD end_axis_s REAL NOT NULL DEFAULT 0;
ALTER TABLE events ADD track_id TEXT;
CREATE TABLE tracks (
    segment_id INTEGER NOT NULL REFERENCES segments ON DELETE CASCADE,
    number INTEGER NOT NULL, id INTEGER NOT NULL, start_s REAL NOT NULL, end_s REAL NOT NULL,
    has_travelled INTEGER NOT NULL, path BLOB NOT NULL, rest BLOB,
    tiles INTEGER NOT NULL, traits BLOB NOT NULL,
    PRIMARY KEY (segment_id, number)
) WITHOUT ROWID;

CREATE TABLE coverage (camera TEXT PRIMARY KEY, start_s REAL NOT NULL, end_s REAL NOT NULL);
CREATE TABLE unwatched (
    camera TEXT NOT NULL,
    start_s REAL NOT NULL,
    end_s REAL NOT NULL,
    cause TEXT NOT NULL,
    PRIMARY KEY (camera, start_s)
) WITHOUT ROWID;
DROP INDEX pieces_by_key;
DROP INDEX events_by_time;
CREATE INDEX events_by_time ON events (camera, axis_s, kind, end_axis_s);
CREATE INDEX events_by_track ON events (track_id);
CREATE INDEX recordings_by_content ON recordings (content_id);
CREATE INDEX tracks_by_id ON tracks (id);
CREATE INDEX tracks_by_number ON tracks (number);
CREATE INDEX tracks_by_place ON tracks (segment_id, start_s, tiles, has_travelled, id, traits);
CREATE TABLE labels (
    track_id INTEGER PRIMARY KEY,
    label TEXT,
    named_by TEXT NOT NULL
);
CREATE INDEX labels_by_label ON labels (label);
CREATE TABLE alterations (
    id INTEGER PRIMARY KEY,
    segment_id INTEGER NOT NULL REFERENCES segments ON DELETE CASCADE,
    start_s REAL NOT NULL,
    end_s REAL NOT NULL,
    tiles INTEGER NOT NULL,
    place BLOB NOT NULL,
    before BLOB NOT NULL,
    after BLOB NOT NULL
);
CREATE INDEX alterations_by_place ON alterations (segment_id, tiles);

UPDATE settings SET name = 'page' || substr(name, 7) WHERE name GLOB 'taught *';
UPDATE recordings SET content_id = content_id(survey) WHERE survey NOT NULL;
UPDATE recordings SET copy = (SELECT count(*) FROM recordings AS earlier
    WHERE earlier.content_id = recordings.content_id AND earlier.id < recordings.id);
UPDATE events SET kind = 'hidden' WHERE kind = 'excused';
UPDATE events SET end_axis_s =
    axis_s + json_extract(detail, '$.end_s') - json_extract(detail,
'$.start_s'),
    track_id = iif(json_extract(detail, '$.kind') = 'unusual', '0' || substr(id, 2), NULL);
UPDATE events SET detail = json_set(detail,
    '$.damping', json_extract(detail, '$.excuse'), '$.track_id', track_id);
"""


def migrate_1(store: sqlite3.Connection) -> None:
    """Each event's boxes become a track, which the frames that raised it then belong to."""
    store.create_function("content_id", 1, _content_id)
    store.executescript(_TABLES)
    query = """SELECT settings.name, value, sensitivity
        FROM settings JOIN cameras ON settings.name = 'page ' || cameras.name"""
    for name, value, sensitivity in store.execute(query).fetchall():
        page = json.loads(value)
        for example in page.get("examples", ()):
            example["peak_score"] /= sensitivity
        store.execute("UPDATE settings SET value = ? WHERE name = ?", (json.dumps(page), name))
    query = """SELECT segments.id, recording_id, camera, axis_s, clock_s, reasons
        FROM recordings JOIN segments ON recording_id = recordings.id"""
    for segment in store.execute(query).fetchall():
        query = "SELECT id, start_s, end_s FROM chunks WHERE segment_id = ? ORDER BY start_s"
        for chunk in store.execute(query, (segment["id"],)).fetchall():
            _convert(store, segment, chunk)
        reasons = {cue: Reason(text) for cue, text in json.loads(segment["reasons"]).items()}
        query = "UPDATE segments SET reasons = ? WHERE id = ?"
        store.execute(query, (json.dumps(reasons), segment["id"]))


def _content_id(survey: bytes) -> str:
    return content_id(msgspec.msgpack.decode(survey)[1]["preview_bytes"], 1)


def _convert(store: sqlite3.Connection, segment: sqlite3.Row, chunk: sqlite3.Row) -> None:
    query = "SELECT packed FROM samples WHERE chunk_id = ?"
    (packed,) = store.execute(query, (chunk["id"],)).fetchone()
    cues = list(msgspec.json.decode(segment["reasons"]))
    if (records := _records(packed, len(cues))) is None:
        return  # and is set aside, like any garbled block, when it is read
    samples = np.zeros(len(records), SAMPLE)
    for name in ("time_s", "status", "condition", "brightness", "is_active"):
        samples[name] = records[name]
    samples["hour"] = -1
    if segment["clock_s"] is not None:
        zone = store.execute("SELECT value FROM settings WHERE name = 'timezone'").fetchone()
        samples["hour"] = Clock.of(zone and zone[0]).at(segment["clock_s"] + chunk["start_s"]).hour
    is_new = records["status"] == Status.ANALYSED
    is_new[0] |= records["status"][0] == Status.REPEATED
    scored = np.flatnonzero(is_new & (records["score"] > 0))
    regions = np.zeros(len(scored), REGION)
    regions["sample"], regions["damping"] = scored, 1
    regions["cue"], regions["box"] = records["cue"][scored], records["box"][scored]
    regions["score"] = (records["score"] * records["excuse"])[scored]
    _give_tracks(store, segment, chunk, regions, records["time_s"][scored], cues)
    query = "UPDATE samples SET packed = ? WHERE chunk_id = ?"
    store.execute(query, (pack(Block(samples, regions)), chunk["id"]))
    query = "UPDATE chunks SET peak = max(peak, ?) WHERE id = ?"
    store.execute(query, (float(regions["score"].max(initial=0)), chunk["id"]))


def _records(packed: bytes, cue_count: int) -> Array | None:
    with suppress(lz4.block.LZ4BlockError, ValueError, TypeError):
        # LZ4 trusts the stated size, and cannot really shrink anything more than 255 times.
        if int.from_bytes(packed[:4], "little") <= 255 * len(packed):
            records = np.frombuffer(lz4.block.decompress(packed), _RECORD)
            is_known = records["cue"].max() < cue_count and records["status"].max() <= max(Status)
            if is_known and records["condition"].max() <= max(Condition):
                return records if np.ptp(records["time_s"]) <= CHUNK_S else None
    return None


def _give_tracks(
    store: sqlite3.Connection,
    segment: sqlite3.Row,
    chunk: sqlite3.Row,
    regions: Array,
    times_s: Array,
    cues: list[str],
) -> None:
    origin_s, fits = segment["axis_s"], np.zeros(len(regions))
    query = """SELECT detail, axis_s FROM events WHERE camera = ?1 AND track_id NOT NULL
        AND axis_s BETWEEN ?3 - 86400 AND ?2 AND end_axis_s >= ?3"""
    values = (segment["camera"], origin_s + chunk["end_s"], origin_s + chunk["start_s"])
    for detail, axis_s in store.execute(query, values).fetchall():
        event = msgspec.json.decode(detail, type=Event)
        event = event.shifted(axis_s - event.start_s - origin_s)
        track = int(str(event.track_id), 16)
        for at in np.flatnonzero((times_s > event.start_s - 1e-3) & (times_s < event.end_s + 1e-3)):
            box = rounded(regions["box"][at].tolist())
            fit = overlap(box, box_at(event.track, times_s[at])) + 0.1 * (
                cues[regions["cue"][at]] in event.cues
            )
            if fit > fits[at]:
                regions["track"][at], fits[at] = track, fit
    for track in set(regions["track"].tolist()) - {0}:
        own = regions["track"] == track
        query = "SELECT path FROM tracks WHERE segment_id = ? AND number = ?"
        earlier = store.execute(query, (segment["id"], track)).fetchone()
        path = unpack_path(earlier[0]) if earlier else []
        path += zip(times_s[own].tolist(), map(rounded, regions["box"][own].tolist()), strict=True)
        found_by = tiles_of([box for _, box in path]), traits_of(track, path, NO_TONES)
        store.execute(
            "REPLACE INTO tracks VALUES (?1, ?2, ?2, ?3, ?4, 1, ?5, NULL, ?6, ?7)",
            (segment["id"], track, path[0][0], path[-1][0], pack_path(path), *found_by),
        )
