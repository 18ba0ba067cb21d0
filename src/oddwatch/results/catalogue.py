"""What the store knows of cameras and their clips."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

import msgspec

from oddwatch.errors import UsageError
from oddwatch.footage.cameras import EXEMPLARS, Known
from oddwatch.footage.discover import Candidate, Unreadable
from oddwatch.footage.names import time_in_path
from oddwatch.footage.recording import Camera, Recording
from oddwatch.footage.request import Footage
from oddwatch.model.settings import Given
from oddwatch.model.zones import Zones
from oddwatch.paths import locate, natural_order
from oddwatch.results.store import Store, setting
from oddwatch.video.clip import Clip
from oddwatch.video.frames import Span, merged


def save_camera(
    store: Store,
    name: str,
    *,
    model: str,
    sensitivity: float,
    notes: Sequence[str],
    picture: bytes,
    zones: Zones,
    given: Given,
) -> None:
    """`zones` are the model's own. The caller commits."""
    notes_json, zones_json, given_json = (
        msgspec.json.encode(part).decode() for part in (notes, zones, given)
    )
    store.execute(
        """REPLACE INTO cameras VALUES (?1, ?2, ?3, ?4,
            coalesce(nullif(?5, x''), (SELECT picture FROM cameras WHERE name = ?1), x''), ?6)""",
        (name, model, sensitivity, notes_json, picture, zones_json),
    )
    store.execute("REPLACE INTO settings VALUES (?, ?)", (f"options {name}", given_json))


def own_zones(store: Store, camera: str) -> Zones:
    (zones,) = store.execute("SELECT zones FROM cameras WHERE name = ?", (camera,)).fetchone()
    return msgspec.json.decode(zones, type=Zones)


def wanted_before(store: Store, location: str) -> list[Span]:
    row = store.execute("SELECT wanted FROM clips WHERE location = ?", (location,)).fetchone()
    return [Span(*pair) for pair in msgspec.json.decode(row[0])] if row else []


def save_clips(store: Store, camera: Camera, stamps: dict[str, str]) -> None:
    with store:
        for recording in camera.recordings:
            clip, location = recording.clip, recording.location
            earlier = wanted_before(store, location)
            spans = (s for s in merged([*earlier, *recording.spans]) if recording.seconds_in(s))
            wanted = [(span.start_s, span.start_s + recording.seconds_in(span)) for span in spans]
            store.execute(
                """INSERT INTO clips (location, source, camera, stamp, clock_s, duration_s,
                wanted, survey)
                VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT (location) DO UPDATE SET
                    source = ?2, camera = ?3, stamp = ?4, clock_s = ?5, duration_s = ?6,
                    wanted = ?7, survey = ?8, problem = NULL""",
                (
                    location, clip.source, camera.name, stamps[location], recording.clock_s,
                    clip.duration_s, msgspec.json.encode(wanted).decode(), _encode_survey(clip),
                ),
            )  # fmt: skip


def with_earlier_parts(store: Store, camera: Camera) -> Camera:
    """Scanning one part of a file must not cost the results of its other parts."""
    query = "SELECT start_s, end_s FROM clips JOIN pieces ON clip_id = clips.id WHERE location = ?"

    def widened(recording: Recording) -> Recording:
        earlier = [Span(*row) for row in store.execute(query, (recording.location,))]
        return replace(recording, spans=merged([*recording.spans, *earlier]))

    return Camera(camera.name, tuple(widened(r) if r.spans else r for r in camera.recordings))


def save_unreadable(store: Store, unreadable: Iterable[Unreadable], camera: str | None) -> None:
    """Results from when the file could still be read are kept."""
    rows = ((u.candidate.location, u.candidate.source, u.reason, camera) for u in unreadable)
    with store:
        store.executemany(
            """INSERT INTO clips (location, source, problem, blamed_on) VALUES (?1, ?2, ?3, ?4)
            ON CONFLICT (location) DO UPDATE SET problem = ?3, blamed_on = ?4, stamp = NULL""",
            rows,
        )


def put_in_order(store: Store) -> None:
    """Lay each camera's clips on its timeline: by the clock if all have one, else end to end."""
    with store:
        # Two files may have been named alike from different working directories.
        twice = "SELECT source FROM clips WHERE survey NOT NULL GROUP BY source HAVING count(*) > 1"
        store.execute(f"UPDATE clips SET source = location WHERE source IN ({twice})")
        store.execute(
            "DELETE FROM cameras WHERE name NOT IN (SELECT camera FROM clips WHERE camera NOT NULL)"
        )
        for (camera,) in store.execute(
            "SELECT DISTINCT camera FROM clips WHERE camera NOT NULL"
        ).fetchall():
            query = "SELECT id, location, clock_s, duration_s FROM clips WHERE camera = ?"
            clips = store.execute(query, (camera,)).fetchall()
            clips.sort(key=lambda clip: (clip["clock_s"] or 0.0, natural_order(clip["location"])))
            has_clock = all(clip["clock_s"] is not None for clip in clips)
            end_s, rows = 0.0, []
            for position, clip in enumerate(clips):
                axis_s = max(clip["clock_s"], end_s - 2) if has_clock else end_s
                end_s = axis_s + clip["duration_s"]
                rows.append((position, axis_s, clip["id"]))
            store.executemany("UPDATE clips SET position = ?, axis_s = ? WHERE id = ?", rows)


def recall_survey(store: Store, candidate: Candidate, stamp: str) -> Clip | None:
    query = "SELECT survey FROM clips WHERE location = ? AND stamp = ? AND stamp != ''"
    row = store.execute(query, (candidate.location, stamp)).fetchone()
    return replace(decode_survey(row["survey"]), path=candidate.path) if row else None


def known_cameras(store: Store, request: Footage) -> Known:
    """Files stay with their cameras, whose verdicts hang on them, until --group-by changes."""
    cameras = []
    for (name,) in store.execute("SELECT name FROM cameras ORDER BY name").fetchall():
        query = (
            "SELECT survey, clock_s FROM clips WHERE camera = ? AND survey NOT NULL "
            "ORDER BY position DESC LIMIT ?"
        )
        rows = store.execute(query, (name, EXEMPLARS)).fetchall()[::-1]
        cameras.append(
            Camera(name, tuple(_recording(survey, clock_s, request) for survey, clock_s in rows))
        )
    is_same_rule = setting(store, "group_by") in (None, request.group_by)
    homes = store.execute(
        "SELECT location, camera FROM clips WHERE camera NOT NULL AND ?", (is_same_rule,)
    )
    return Known([camera for camera in cameras if camera.recordings], dict(homes.fetchall()))


def _recording(survey: bytes, clock_s: float | None, request: Footage) -> Recording:
    clip, named = decode_survey(survey), None
    with suppress(UsageError):  # an earlier run's files may be named another way
        named = time_in_path(clip.path, is_folder=clip.is_folder, name_format=request.name_format)
    return Recording(clip, clock_s, named=named)


def decode_survey(survey: bytes) -> Clip:
    path, fields = msgspec.msgpack.decode(survey)
    clip = msgspec.convert({**fields, "path": Path()}, Clip)
    return replace(clip, path=locate(os.fsdecode(path)))


def _encode_survey(clip: Clip) -> bytes:
    fields = asdict(replace(clip, path=Path()))
    del fields["path"]
    return msgspec.msgpack.encode((os.fsencode(str(clip.path.absolute())), fields))
