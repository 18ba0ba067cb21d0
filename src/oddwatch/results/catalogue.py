"""What the store knows of cameras and their clips."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import msgspec

from oddwatch.footage.cameras import EXEMPLARS
from oddwatch.footage.discover import Candidate, Unreadable
from oddwatch.footage.recording import Camera, Recording
from oddwatch.model.zones import Zones
from oddwatch.paths import as_text, locate, natural_order
from oddwatch.results.store import Store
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
) -> None:
    with store:
        row = (
            name,
            model,
            sensitivity,
            msgspec.json.encode(notes).decode(),
            picture,
            msgspec.json.encode(zones).decode(),
        )
        store.execute(
            """REPLACE INTO cameras VALUES (?1, ?2, ?3, ?4,
                coalesce(nullif(?5, x''), (SELECT picture FROM cameras WHERE name = ?1), x''),
                ?6)""",
            row,
        )


def save_clips(store: Store, camera: Camera, stamps: dict[str, str]) -> None:
    with store:
        for recording in camera.recordings:
            clip, location = recording.clip, recording.location
            row = store.execute(
                "SELECT wanted FROM clips WHERE location = ?", (location,)
            ).fetchone()
            earlier = [Span(*pair) for pair in msgspec.json.decode(row[0])] if row else []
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
    rows = ((u.candidate.location, as_text(u.candidate.path), u.reason, camera) for u in unreadable)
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


def known_cameras(store: Store) -> list[Camera]:
    """Each with a few of its recordings, by which later ones are recognised."""
    cameras = []
    for (name,) in store.execute("SELECT name FROM cameras ORDER BY name").fetchall():
        query = (
            "SELECT survey, clock_s FROM clips WHERE camera = ? AND survey NOT NULL "
            "ORDER BY position DESC LIMIT ?"
        )
        rows = store.execute(query, (name, EXEMPLARS)).fetchall()[::-1]
        cameras.append(
            Camera(
                name, tuple(Recording(decode_survey(survey), clock_s) for survey, clock_s in rows)
            )
        )
    return [camera for camera in cameras if camera.recordings]


def decode_survey(survey: bytes) -> Clip:
    path, fields = msgspec.msgpack.decode(survey)
    clip = msgspec.convert({**fields, "path": Path()}, Clip)
    return replace(clip, path=locate(os.fsdecode(path)))


def _encode_survey(clip: Clip) -> bytes:
    fields = asdict(replace(clip, path=Path()))
    del fields["path"]
    return msgspec.msgpack.encode((os.fsencode(str(clip.path.absolute())), fields))
