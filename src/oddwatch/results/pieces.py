"""Scores in the store: writing a unit's results, and reading them back in order."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, field

import msgspec

from oddwatch.arrays import Array
from oddwatch.events.samples import Chunk, unpack
from oddwatch.results.store import Store
from oddwatch.video.frames import Gap, Span

CHUNKS = "clips JOIN pieces ON clip_id = clips.id JOIN chunks ON piece_id = pieces.id"


def done_keys(store: Store) -> dict[str, int]:
    """How many pieces each finished unit still has."""
    return dict(store.execute("SELECT unit_key, count(*) FROM pieces GROUP BY unit_key").fetchall())


def add_piece(
    store: Store,
    location: str,
    span: Span,
    *,
    key: str,
    reasons: Mapping[str, str],
    is_joined: bool,
) -> int:
    """It replaces whatever it overlaps. The caller commits."""
    (clip_id,) = store.execute("SELECT id FROM clips WHERE location = ?", (location,)).fetchone()
    place = (clip_id, span.start_s, span.end_s)
    store.execute("DELETE FROM pieces WHERE clip_id = ? AND end_s > ? AND start_s < ?", place)
    row = (*place, key, is_joined, msgspec.json.encode(reasons).decode())
    return store.execute("INSERT INTO pieces VALUES (NULL, ?, ?, ?, ?, ?, ?)", row).lastrowid or 0


def add_scores(
    store: Store, piece_id: int, chunks: Iterable[Chunk], gaps: Iterable[Gap] = ()
) -> None:
    for chunk in chunks:
        *totals, packed = astuple(chunk)
        added = store.execute(
            "REPLACE INTO chunks VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", (piece_id, *totals)
        )
        store.execute("INSERT INTO samples VALUES (?, ?)", (added.lastrowid, packed))
    rows = ((piece_id, gap.kind.value, gap.start_s, gap.end_s) for gap in gaps)
    store.executemany("INSERT INTO gaps VALUES (?, ?, ?, ?)", rows)


def drop_stale(store: Store, locations: Iterable[str], keys: set[str]) -> None:
    """Forget what these clips scored under other footage, models or settings."""
    query = (
        "SELECT pieces.id, unit_key FROM clips JOIN pieces ON clip_id = clips.id WHERE location = ?"
    )
    stale = [
        (id_,)
        for location in locations
        for id_, key in store.execute(query, (location,))
        if key not in keys
    ]
    with store:
        store.executemany("DELETE FROM pieces WHERE id = ?", stale)


def troubled_spans(store: Store, location: str) -> list[Span]:
    query = (
        f"SELECT chunks.start_s, chunks.end_s FROM {CHUNKS} WHERE location = ? AND trouble_s > 0"
    )
    return [Span(*row) for row in store.execute(query, (location,))]


@dataclass(frozen=True)
class Leg:
    """One piece, placed on a run's clock."""

    piece_id: int
    clip_id: int
    location: str
    source: str
    clock_s: float | None
    axis_s: float
    offset_s: float  # of its clip's start
    start_s: float  # in its clip


@dataclass
class Run:
    """Footage that was analysed without interruption, across however many files."""

    reasons: dict[str, str]
    legs: list[Leg] = field(default_factory=list)


def runs_of(store: Store, camera: str) -> Iterator[Run]:
    rows = store.execute(
        """SELECT pieces.id, clip_id, location, source, clock_s, axis_s, duration_s, position,
            start_s, end_s, is_joined, reasons
        FROM clips JOIN pieces ON clip_id = clips.id WHERE camera = ? ORDER BY position, start_s""",
        (camera,),
    ).fetchall()
    run, last, offset_s = None, None, 0.0
    for row in rows:
        is_same_clip = (
            last and last["clip_id"] == row["clip_id"] and last["end_s"] == row["start_s"]
        )
        is_next_clip = (
            last and row["is_joined"] and row["start_s"] == 0
            and last["end_s"] == math.inf and last["position"] + 1 == row["position"]
        )  # fmt: skip
        if run and last and (is_same_clip or is_next_clip) and last["reasons"] == row["reasons"]:
            offset_s += last["duration_s"] if is_next_clip else 0.0
        else:
            if run:
                yield run
            run, offset_s = Run(msgspec.json.decode(row["reasons"])), 0.0
        run.legs.append(Leg(*row[:6], offset_s, row["start_s"]))  # type: ignore[call-arg]
        last = row
    if run:
        yield run


def chunk_records(store: Store, chunk_id: int) -> Array:
    """On its clip's clock."""
    query = """SELECT packed, (SELECT count(*) FROM json_each(reasons))
        FROM pieces JOIN chunks ON piece_id = pieces.id JOIN samples ON chunk_id = chunks.id
        WHERE chunks.id = ?"""
    return unpack(*store.execute(query, (chunk_id,)).fetchone())


def records_of(
    store: Store, leg: Leg, condition: str = "1", values: Sequence[object] = ()
) -> Iterator[Array]:
    """The samples of each chunk that meets the SQL `condition`, on the run's clock."""
    query = f"SELECT id FROM chunks WHERE piece_id = ? AND ({condition}) ORDER BY start_s"
    for (chunk_id,) in store.execute(query, (leg.piece_id, *values)).fetchall():
        records = chunk_records(store, chunk_id).copy()
        records["time_s"] += leg.offset_s
        yield records
