"""Scores in the store: writing a segment's results, and reading them back in order."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass, field, replace

import msgspec

from oddwatch.arrays import Array
from oddwatch.detectors.contract import Reasons
from oddwatch.events.decisions import Decisions
from oddwatch.events.samples import Block
from oddwatch.events.tracks import TrackPart
from oddwatch.features.alterations import Alteration
from oddwatch.footage.units import Segment
from oddwatch.store.alterations import save_alterations
from oddwatch.store.cameras import camera_names, decisions_of
from oddwatch.store.chunks import Chunk, unpack
from oddwatch.store.database import Store
from oddwatch.store.recordings import decode_survey, note_failure
from oddwatch.store.tracks import save_linked
from oddwatch.video.frames import Gap, GapKind, Span

CHUNKS = """recordings JOIN segments ON recording_id = recordings.id
    JOIN chunks ON segment_id = segments.id"""
HOURS = """recordings JOIN segments ON recording_id = recordings.id
    JOIN hours ON segment_id = segments.id"""


@dataclass
class SegmentResult:
    is_joined: bool = False
    chunks: list[Chunk] = field(default_factory=list)
    tracks: list[TrackPart] = field(default_factory=list)
    looks: list[tuple[float, Array]] = field(default_factory=list)  # by time; not stored
    alterations: list[Alteration] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)


def is_done(store: Store, segment: Segment, key: str) -> bool:
    """Not if footage has come that leads up to it. That such footage has gone changes nothing."""
    query = """SELECT key, camera, axis_s + start_s FROM recordings
        JOIN segments ON recording_id = recordings.id
        WHERE location = ? AND key GLOB ? AND was_linked >= ?"""
    values = (segment.recording.location, key.partition("-")[0] + "-*", segment.is_linked)
    row = store.execute(query, values).fetchone()
    return bool(row) and (row[0] == key or _has_lost_a_beginning(store, row[1], row[2]))


def _has_lost_a_beginning(store: Store, camera: str, axis_s: float) -> bool:
    """Without the footage of its arrival, another model would take a thing for background."""
    query = """SELECT survey FROM events JOIN recordings ON recording_id = recordings.id
        WHERE events.camera = ?1 AND kind = 'unusual' AND survey NOT NULL
            AND events.axis_s BETWEEN ?2 - 86400 AND ?2 AND end_axis_s > ?2"""
    surveys = store.execute(query, (camera, axis_s))
    return not all(decode_survey(survey).path.exists() for (survey,) in surveys)


def save_segment(
    store: Store, segment: Segment, result: SegmentResult, key: str, reasons: Reasons
) -> None:
    """It replaces what it overlaps, unless less of it could be read. The caller commits."""
    query = "SELECT id FROM recordings WHERE location = ?"
    (recording_id,) = store.execute(query, (segment.recording.location,)).fetchone()
    place = (recording_id, segment.span.start_s, segment.span.end_s)
    overlapped = "FROM segments WHERE recording_id = ? AND end_s > ? AND start_s < ?"
    if any(gap.kind is GapKind.UNREADABLE for gap in result.gaps):
        key = ""  # it may read next time
        query = f"SELECT total(analysed_s) FROM chunks WHERE segment_id IN (SELECT id {overlapped})"
        (earlier_s,) = store.execute(query, place).fetchone()
        if earlier_s > sum(chunk.analysed_s for chunk in result.chunks) + 1e-6:
            return note_failure(store, segment.recording)
    store.execute(f"DELETE {overlapped}", place)
    segment_id = add_segment(
        store, recording_id, segment.span, reasons, key, result.is_joined, segment.is_linked
    )
    add_chunks(store, segment_id, result.chunks)
    save_alterations(store, segment_id, result.alterations)
    rows = ((segment_id, gap.kind.value, gap.start_s, gap.end_s) for gap in result.gaps)
    store.executemany("INSERT INTO gaps VALUES (?, ?, ?, ?)", rows)
    before = _before(store, recording_id, segment.span.start_s) if result.is_joined else None
    return save_linked(store, segment_id, result.tracks, result.looks, before)


def add_segment(
    store: Store,
    recording_id: int,
    span: Span,
    reasons: Reasons,
    key: str = "",
    is_joined: bool = False,
    is_linked: bool = False,
) -> int:
    row = (
        recording_id,
        span.start_s,
        span.end_s,
        key,
        is_joined,
        msgspec.json.encode(reasons).decode(),
    )
    query = "INSERT INTO segments VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, 1)"
    return store.execute(query, (*row, is_linked)).lastrowid or 0


def add_chunks(store: Store, segment_id: int, chunks: Iterable[Chunk]) -> None:
    for chunk in chunks:
        *totals, packed = astuple(chunk)
        added = store.execute(
            "REPLACE INTO chunks VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", (segment_id, *totals)
        )
        store.execute("INSERT INTO samples VALUES (?, ?)", (added.lastrowid, packed))


def _before(store: Store, recording_id: int, start_s: float) -> tuple[int, float, float] | None:
    query = """SELECT segments.id, min(end_s, duration_s)
        FROM recordings JOIN segments ON recording_id = recordings.id
        WHERE (camera, position) = (SELECT camera, position - ? FROM recordings WHERE id = ?)
            AND end_s = ?"""
    row = store.execute(query, (start_s == 0, recording_id, start_s or math.inf)).fetchone()
    return (row[0], row[1], start_s) if row else None


def troubled_spans(store: Store, location: str) -> list[Span]:
    query = (
        f"SELECT chunks.start_s, chunks.end_s FROM {CHUNKS} WHERE location = ? AND trouble_s > 0"
    )
    return [Span(*row) for row in store.execute(query, (location,))]


def decided_block(
    store: Store, chunk_id: int, decisions: Decisions, offset_s: float = 0.0
) -> Block:
    """On its recording's clock, plus `offset_s`."""
    query = """SELECT packed, reasons FROM segments JOIN chunks ON segment_id = segments.id
        JOIN samples ON chunk_id = chunks.id WHERE chunks.id = ?"""
    packed, reasons = store.execute(query, (chunk_id,)).fetchone()
    block = unpack(packed)
    block.samples["time_s"] += offset_s
    return decisions.apply(block, list(msgspec.json.decode(reasons)))


def scored_frames(store: Store) -> Iterator[tuple[str, int, Array, Array]]:
    """In order, a minute at a time: the source, the first frame's number, times and scores.

    Verdicts are on events, so they change none of these.
    """
    query = f"""SELECT source, first_frame, chunks.id FROM {CHUNKS} WHERE camera = ?
        ORDER BY position, chunks.start_s"""
    for camera in camera_names(store):
        decisions = replace(decisions_of(store, camera), examples=())
        for source, first_frame, chunk_id in store.execute(query, (camera,)):
            block = decided_block(store, chunk_id, decisions)
            yield source, first_frame, block.samples["time_s"], block.scores
