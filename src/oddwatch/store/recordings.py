"""Recordings in the store."""

import os
import sqlite3
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import fields, replace
from pathlib import Path
from typing import NamedTuple

import msgspec

from oddwatch.errors import UsageError
from oddwatch.footage.camera import Camera, DatedRecording
from oddwatch.footage.discover import Candidate, Unreadable
from oddwatch.footage.grouping import EXEMPLARS, Known
from oddwatch.footage.names import time_in_path
from oddwatch.footage.selection import Footage
from oddwatch.paths import locate, natural_order
from oddwatch.store.cameras import camera_names
from oddwatch.store.database import Store, setting
from oddwatch.video.frames import Span, merged
from oddwatch.video.recording import Recording


def wanted_before(store: Store, location: str) -> list[Span]:
    row = store.execute("SELECT wanted FROM recordings WHERE location = ?", (location,)).fetchone()
    return [Span(*pair) for pair in msgspec.json.decode(row[0])] if row else []


def save_recordings(store: Store, camera: Camera, stamps: dict[str, str]) -> Camera:
    """The camera, with its recordings' numbers as copies."""
    query = """INSERT INTO recordings (location, source, camera, stamp, clock_s, duration_s, wanted,
            survey, content_id, copy)
        VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9,
            (SELECT coalesce(max(copy) + 1, 0) FROM recordings WHERE content_id = ?9))
        ON CONFLICT (location) DO UPDATE SET source = ?2, camera = ?3, stamp = ?4, clock_s = ?5,
            duration_s = ?6, wanted = ?7, survey = ?8, problem = NULL, content_id = ?9,
            copy = iif(content_id IS ?9, copy, excluded.copy)
        RETURNING id, copy"""
    saved = []
    with store:
        for one in camera.recordings:
            spans = merged([*wanted_before(store, one.location), *one.spans])
            wanted = [
                (s.start_s, s.start_s + one.seconds_in(s)) for s in spans if one.seconds_in(s)
            ]
            names = (one.location, one.source, camera.name, stamps[one.location])
            times = (one.clock_s, one.duration_s, msgspec.json.encode(wanted).decode())
            values = (*names, *times, encode_survey(one), one.content_id)
            recording_id, copy = store.execute(query, values).fetchone()
            shortened = "DELETE FROM segments WHERE recording_id = ? AND start_s >= ?"
            store.execute(shortened, (recording_id, one.duration_s))
            saved.append(replace(one, copy=copy))
    return Camera(camera.name, tuple(saved))


def with_earlier_parts(store: Store, camera: Camera) -> Camera:
    """Scanning one part of a file must not cost the results of its other parts."""
    query = """SELECT start_s, end_s FROM recordings
        JOIN segments ON recording_id = recordings.id WHERE location = ?"""

    def widened(recording: DatedRecording) -> DatedRecording:
        earlier = [Span(*row) for row in store.execute(query, (recording.location,))]
        return replace(recording, spans=merged([*recording.spans, *earlier]))

    return Camera(camera.name, tuple(widened(r) if r.spans else r for r in camera.recordings))


def save_unreadable(store: Store, unreadable: Iterable[Unreadable], camera: str | None) -> None:
    """Results from when the file could still be read are kept."""
    rows = (
        (u.candidate.location, u.candidate.source, u.reason, camera)
        for u in unreadable
        if u.candidate.path.exists(follow_symlinks=False)
        or not _is_scored(store, u.candidate.location)
    )
    with store:
        store.executemany(
            """INSERT INTO recordings (location, source, problem, blamed_on) VALUES (?1, ?2, ?3, ?4)
            ON CONFLICT (location) DO UPDATE SET problem = ?3, blamed_on = ?4, stamp = NULL""",
            rows,
        )


def note_failure(store: Store, recording: Recording) -> None:
    """Of reading again what has results. If its recorder has deleted it, nothing is amiss."""
    if recording.path.exists():
        problem = f"{recording.source} could not be read again, so it keeps its earlier results."
        query = "UPDATE recordings SET problem = ? WHERE location = ?"
        store.execute(query, (problem, recording.location))


def _is_scored(store: Store, location: str) -> bool:
    query = (
        "SELECT 1 FROM recordings JOIN segments ON recording_id = recordings.id WHERE location = ?"
    )
    return bool(store.execute(query, (location,)).fetchone())


def put_in_order(store: Store) -> None:
    """Lay recordings on their camera's timeline: by the clock if all have one, else end to end."""
    with store:
        # Two files may have been named alike from different working directories.
        twice = """SELECT source FROM recordings WHERE survey NOT NULL GROUP BY source
            HAVING count(*) > 1"""
        store.execute(f"UPDATE recordings SET source = location WHERE source IN ({twice})")
        store.execute(
            """DELETE FROM cameras WHERE name NOT IN (SELECT camera FROM recordings
            WHERE camera NOT NULL)"""
        )
        for (camera,) in store.execute(
            "SELECT DISTINCT camera FROM recordings WHERE camera NOT NULL"
        ).fetchall():
            recordings = _in_order(store, camera)
            has_clock = all(recording["clock_s"] is not None for recording in recordings)
            end_s, rows = 0.0, []
            for position, recording in enumerate(recordings):
                axis_s = max(recording["clock_s"], end_s - 2) if has_clock else end_s
                end_s = axis_s + recording["duration_s"]
                rows.append((position, axis_s, recording["id"]))
            store.executemany("UPDATE recordings SET position = ?, axis_s = ? WHERE id = ?", rows)
        store.execute(
            """UPDATE events SET camera = r.camera,
                axis_s = r.axis_s + json_extract(detail, '$.start_s'),
                end_axis_s = r.axis_s + json_extract(detail, '$.end_s')
            FROM recordings AS r WHERE r.id = recording_id AND (events.camera != r.camera
                OR events.axis_s != r.axis_s + json_extract(detail, '$.start_s'))"""
        )


def _in_order(store: Store, camera: str) -> list[sqlite3.Row]:
    """Those that were shown to carry on from each other stay together, whatever their names now."""
    query = """SELECT id, location, clock_s, duration_s, position, EXISTS (SELECT 1 FROM segments
            WHERE recording_id = recordings.id AND start_s = 0 AND is_joined) AS is_joined,
            EXISTS (SELECT 1 FROM segments WHERE recording_id = recordings.id) AS is_placed
        FROM recordings WHERE camera = ? ORDER BY position DESC"""
    keyed, name = [], ""
    following: sqlite3.Row | None = None
    for row in store.execute(query, (camera,)):
        own = row["location"]
        if row["is_placed"]:
            is_followed = (
                following
                and following["is_joined"]
                and following["position"] == row["position"] + 1
            )
            own = name = name if is_followed else own
            following = row
        keyed.append(((row["clock_s"] or 0.0, natural_order(own), row["position"]), row))
    return [row for _, row in sorted(keyed, key=lambda pair: pair[0])]


def recall_survey(store: Store, candidate: Candidate, stamp: str) -> Recording | None:
    query = "SELECT survey FROM recordings WHERE location = ? AND stamp = ? AND stamp != ''"
    row = store.execute(query, (candidate.location, stamp)).fetchone()
    return replace(decode_survey(row["survey"]), path=candidate.path) if row else None


def known_cameras(store: Store, request: Footage) -> Known:
    """Files stay with their cameras, whose verdicts hang on them, until --group-by changes."""
    cameras = []
    for name in camera_names(store):
        query = (
            "SELECT survey, clock_s FROM recordings WHERE camera = ? AND survey NOT NULL "
            "ORDER BY position DESC LIMIT ?"
        )
        rows = store.execute(query, (name, EXEMPLARS)).fetchall()[::-1]
        cameras.append(
            Camera(name, tuple(_recording(survey, clock_s, request) for survey, clock_s in rows))
        )
    is_same_rule = setting(store, "group_by") in (None, request.group_by)
    homes = store.execute(
        "SELECT location, camera FROM recordings WHERE camera NOT NULL AND ?", (is_same_rule,)
    )
    return Known([camera for camera in cameras if camera.recordings], dict(homes.fetchall()))


def _recording(survey: bytes, clock_s: float | None, request: Footage) -> DatedRecording:
    recording, named = decode_survey(survey), None
    with suppress(UsageError):  # an earlier run's files may be named another way
        named = time_in_path(
            recording.path, is_folder=recording.is_folder, name_format=request.name_format
        )
    return DatedRecording.of(recording, clock_s, named=named)


def decode_survey(survey: bytes) -> Recording:
    path, own = msgspec.msgpack.decode(survey)
    recording = msgspec.convert({**own, "path": Path()}, Recording)
    return replace(recording, path=locate(os.fsdecode(path)))


def encode_survey(recording: Recording) -> bytes:
    own = {f.name: getattr(recording, f.name) for f in fields(Recording) if f.name != "path"}
    return msgspec.msgpack.encode((os.fsencode(str(recording.path.absolute())), own))


def add_connection(store: Store, location: str, camera: str, clock_s: float, wanted: bool) -> int:
    """One connection to a live camera is a recording."""
    added = store.execute(
        """INSERT INTO recordings (location, source, camera, clock_s, axis_s, wanted, position)
        VALUES (?1, ?2, ?2, ?3, ?3, ?4, (SELECT coalesce(max(position), 0) + 1
        FROM recordings WHERE camera = ?2))""",
        (location, camera, clock_s, "[[0, 0]]" if wanted else "[]"),
    )
    return added.lastrowid or 0


def save_duration(store: Store, recording_id: int, duration_s: float) -> None:
    store.execute("UPDATE recordings SET duration_s = ? WHERE id = ?", (duration_s, recording_id))


def recording_starts(store: Store, camera: str, limit: int) -> list[tuple[float, str, float]]:
    query = (
        "SELECT axis_s, source, duration_s FROM recordings "
        "WHERE camera = ? ORDER BY position LIMIT ?"
    )
    return [tuple(row) for row in store.execute(query, (camera, limit))]


def neighbour(store: Store, recording_id: int, step: int) -> tuple[Recording | None, bool]:
    """The one so many places later, and whether it carries on from the one before it."""
    row = store.execute(
        """SELECT survey, EXISTS (SELECT 1 FROM segments WHERE recording_id = recordings.id
            AND start_s = 0 AND is_joined)
        FROM recordings WHERE survey NOT NULL AND stamp IS NOT 'replaced'
            AND (camera, position) = (SELECT camera, position + ? FROM recordings WHERE id = ?)""",
        (step, recording_id),
    ).fetchone()
    return (decode_survey(row[0]), bool(row[1])) if row else (None, False)


class Placed(NamedTuple):
    """A recording on its camera's timeline."""

    source: str
    clock_s: float | None
    axis_s: float
    duration_s: float


def placed_recordings(store: Store, camera: str) -> dict[int, Placed]:
    """By id, in order."""
    query = """SELECT id, source, clock_s, axis_s, duration_s FROM recordings
        WHERE camera = ? ORDER BY position"""
    return {row[0]: Placed(*row[1:]) for row in store.execute(query, (camera,))}


def recording_at(store: Store, camera: str, axis_s: float) -> tuple[int, Placed] | None:
    """The one that holds that moment; in a pause, the next."""
    row = store.execute(
        """SELECT id, source, clock_s, axis_s, duration_s FROM recordings
        WHERE camera = ? AND wanted != '[]' AND axis_s + duration_s > ? ORDER BY position""",
        (camera, axis_s),
    ).fetchone()
    return (row[0], Placed(*row[1:])) if row else None


def recording_at_hand(store: Store, recording_id: int) -> Recording | None:
    """None if its footage is gone, or was live."""
    recording = neighbour(store, recording_id, 0)[0]
    return recording if recording and recording.path.exists() else None
