"""Scores in the store: writing a unit's results, and reading them back in order."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, field

import msgspec

from oddwatch.arrays import Array
from oddwatch.events.samples import Chunk, unpack
from oddwatch.store.database import Store
from oddwatch.video.frames import Gap, Span

CHUNKS = """recordings JOIN segments ON recording_id = recordings.id
    JOIN chunks ON segment_id = segments.id"""


def done_keys(store: Store) -> dict[str, int]:
    """How many segments each finished unit still has."""
    return dict(
        store.execute("SELECT unit_key, count(*) FROM segments GROUP BY unit_key").fetchall()
    )


def add_segment(
    store: Store,
    location: str,
    span: Span,
    *,
    key: str,
    reasons: Mapping[str, str],
    is_joined: bool,
) -> int:
    """It replaces whatever it overlaps. The caller commits."""
    (recording_id,) = store.execute(
        "SELECT id FROM recordings WHERE location = ?", (location,)
    ).fetchone()
    place = (recording_id, span.start_s, span.end_s)
    store.execute(
        "DELETE FROM segments WHERE recording_id = ? AND end_s > ? AND start_s < ?", place
    )
    row = (*place, key, is_joined, msgspec.json.encode(reasons).decode())
    return store.execute("INSERT INTO segments VALUES (NULL, ?, ?, ?, ?, ?, ?)", row).lastrowid or 0


def add_scores(
    store: Store, segment_id: int, chunks: Iterable[Chunk], gaps: Iterable[Gap] = ()
) -> None:
    for chunk in chunks:
        *totals, packed = astuple(chunk)
        added = store.execute(
            "REPLACE INTO chunks VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", (segment_id, *totals)
        )
        store.execute("INSERT INTO samples VALUES (?, ?)", (added.lastrowid, packed))
    rows = ((segment_id, gap.kind.value, gap.start_s, gap.end_s) for gap in gaps)
    store.executemany("INSERT INTO gaps VALUES (?, ?, ?, ?)", rows)


def drop_stale(store: Store, locations: Iterable[str], keys: set[str]) -> None:
    """Forget what these recordings scored under other footage, models or settings."""
    query = """SELECT segments.id, unit_key FROM recordings
        JOIN segments ON recording_id = recordings.id WHERE location = ?"""
    stale = [
        (id_,)
        for location in locations
        for id_, key in store.execute(query, (location,))
        if key not in keys
    ]
    with store:
        store.executemany("DELETE FROM segments WHERE id = ?", stale)


def troubled_spans(store: Store, location: str) -> list[Span]:
    query = (
        f"SELECT chunks.start_s, chunks.end_s FROM {CHUNKS} WHERE location = ? AND trouble_s > 0"
    )
    return [Span(*row) for row in store.execute(query, (location,))]


@dataclass(frozen=True)
class StoredSegment:
    """One segment, placed on a run's clock."""

    segment_id: int
    recording_id: int
    location: str
    source: str
    clock_s: float | None
    axis_s: float
    offset_s: float  # of its recording's start
    start_s: float  # in its recording


@dataclass
class Run:
    """Footage that was analysed without interruption, across however many files."""

    reasons: dict[str, str]
    segments: list[StoredSegment] = field(default_factory=list)


def runs_of(store: Store, camera: str) -> Iterator[Run]:
    rows = store.execute(
        """SELECT segments.id, recording_id, location, source, clock_s, axis_s, duration_s,
        position,
            start_s, end_s, is_joined, reasons
        FROM recordings JOIN segments ON recording_id = recordings.id WHERE camera = ?
        ORDER BY position, start_s""",
        (camera,),
    ).fetchall()
    run, last, offset_s = None, None, 0.0
    for row in rows:
        is_same_recording = (
            last and last["recording_id"] == row["recording_id"] and last["end_s"] == row["start_s"]
        )
        is_next_recording = (
            last and row["is_joined"] and row["start_s"] == 0
            and last["end_s"] == math.inf and last["position"] + 1 == row["position"]
        )  # fmt: skip
        if (
            run
            and last
            and (is_same_recording or is_next_recording)
            and last["reasons"] == row["reasons"]
        ):
            offset_s += last["duration_s"] if is_next_recording else 0.0
        else:
            if run:
                yield run
            run, offset_s = Run(msgspec.json.decode(row["reasons"])), 0.0
        run.segments.append(StoredSegment(*row[:6], offset_s, row["start_s"]))  # type: ignore[call-arg]
        last = row
    if run:
        yield run


def chunk_records(store: Store, chunk_id: int) -> Array:
    """On its recording's clock."""
    query = """SELECT packed, (SELECT count(*) FROM json_each(reasons))
        FROM segments JOIN chunks ON segment_id = segments.id JOIN samples ON chunk_id = chunks.id
        WHERE chunks.id = ?"""
    return unpack(*store.execute(query, (chunk_id,)).fetchone())


def records_of(
    store: Store, segment: StoredSegment, condition: str = "1", values: Sequence[object] = ()
) -> Iterator[Array]:
    """The samples of each chunk that meets the SQL `condition`, on the run's clock."""
    query = f"SELECT id FROM chunks WHERE segment_id = ? AND ({condition}) ORDER BY start_s"
    for (chunk_id,) in store.execute(query, (segment.segment_id, *values)).fetchall():
        records = chunk_records(store, chunk_id).copy()
        records["time_s"] += segment.offset_s
        yield records


def scored_frames(
    store: Store, source: str | None = None
) -> Iterator[tuple[str, int, Array, Array]]:
    """In order, a minute at a time: the source, the first frame's number, times and scores."""
    query = """SELECT recordings.id, source, sensitivity FROM recordings
        JOIN cameras ON camera = name
        WHERE ?1 IS NULL OR ?1 IN (source, location) ORDER BY camera, position"""
    for recording_id, name, sensitivity in store.execute(query, (source,)).fetchall():
        query = (
            f"SELECT first_frame, chunks.id FROM {CHUNKS} WHERE recordings.id = ? "
            "ORDER BY chunks.start_s"
        )
        for first_frame, chunk_id in store.execute(query, (recording_id,)).fetchall():
            records = chunk_records(store, chunk_id)
            yield name, first_frame, records["time_s"], records["score"] * sensitivity
