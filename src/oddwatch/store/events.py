"""Events in the store."""

import sqlite3
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal

import msgspec

from oddwatch.events.event import DISK_FULL, MOMENT, SIGNAL_LOST, TROUBLE_KINDS, Event
from oddwatch.store.database import Store
from oddwatch.store.labels import label_of, save_label
from oddwatch.video.frames import Span

_HIDDEN = "hidden"
_TROUBLE_RANK = 1000.0  # a blind camera matters more than anything that it saw
_DECODER = msgspec.json.Decoder(Event)


@dataclass(frozen=True, kw_only=True)
class Filter:
    camera: str | None = None
    kind: str | None = None  # by default, every kind but moments
    cue: str | None = None
    from_s: float | None = None  # on the camera's timeline
    to_s: float | None = None
    verdict: Literal["normal", "real", "none"] | None = None
    order: Literal["score", "time", "newest"] = "score"


@dataclass(frozen=True)
class Listed:
    event: Event
    recording_id: int
    axis_s: float
    is_ongoing: bool
    is_hidden: bool = False

    @property
    def verdict(self) -> str | None:
        return self.event.verdict

    @property
    def origin_s(self) -> float:
        """Where its recording starts on the timeline."""
        return self.axis_s - self.event.start_s


def save(
    store: Store,
    event: Event,
    recording_id: int,
    origin_s: float,
    *,
    is_ongoing: bool = False,
    is_hidden: bool = False,
) -> None:
    """`origin_s` is where the recording starts on the timeline. The caller commits."""
    event = event.named(label_of(store, event.track_id))
    store.execute(
        """REPLACE INTO events VALUES (?1, ?2, ?3,
            CASE (SELECT verdict FROM verdicts WHERE event_id = ?1) WHEN 'normal' THEN 'hidden'
                WHEN 'real' THEN ?4 ELSE iif(?12, 'hidden', ?4) END,
            ?5, ?6, ?7, ?8, ?9, ?10, ?11)""",
        (
            event.id, recording_id, event.camera, event.kind, event.leading_cue, rank(event),
            origin_s + event.start_s, is_ongoing, _encode(event), origin_s + event.end_s,
            event.track_id, is_hidden,
        ),
    )  # fmt: skip


def rank(event: Event) -> float:
    return _TROUBLE_RANK if event.kind in TROUBLE_KINDS else event.peak_score


def update(store: Store, event: Event) -> None:
    event = event.named(label_of(store, event.track_id))
    store.execute("UPDATE events SET detail = ? WHERE id = ?", (_encode(event), event.id))


def give_label(store: Store, track_id: str, label: str | None, named_by: str) -> None:
    """To a track and its events. The caller commits."""
    save_label(store, track_id, label, named_by)
    for listed in list(select(store, "track_id = ?", [track_id])):
        update(store, listed.event.named(label))


def attach(store: Store, event_id: str, media: Mapping[str, object]) -> None:
    with store:
        query = "UPDATE events SET detail = json_patch(detail, ?) WHERE id = ?"
        store.execute(query, (msgspec.json.encode(media).decode(), event_id))


def find(store: Store, where: Filter, *, limit: int = -1, offset: int = 0) -> Iterator[Listed]:
    clause, values = _clause(where)
    order = {"score": "rank DESC", "time": "camera, axis_s", "newest": "axis_s DESC"}[where.order]
    return select(store, f"{clause} ORDER BY {order} LIMIT ? OFFSET ?", [*values, limit, offset])


def get(store: Store, event_id: str) -> Listed | None:
    return next(select(store, "id = ?", [event_id]), None)


def count(store: Store, where: Filter) -> int:
    clause, values = _clause(where)
    is_totalled = where == Filter(camera=where.camera, kind=where.kind, order=where.order)
    source = "total(count) FROM event_counts" if is_totalled else "count(*) FROM events"
    return int(store.execute(f"SELECT {source} WHERE {clause}", values).fetchone()[0])


def leading_cues(store: Store, camera: str) -> Iterator[str]:
    """Of a camera's listed events. It hops along the index, all of which DISTINCT would read."""
    cue, is_listed = "", "cue = ? AND camera = ? AND kind NOT IN ('hidden', 'moment')"
    while cue := store.execute("SELECT min(cue) FROM events WHERE cue > ?", (cue,)).fetchone()[0]:
        query = f"SELECT 1 FROM events INDEXED BY events_by_cue WHERE {is_listed}"
        if store.execute(query, (cue, camera)).fetchone():
            yield cue


def verdict_counts(store: Store, camera: str) -> dict[str, int]:
    query = """SELECT verdict, count(*) FROM verdicts CROSS JOIN events ON id = event_id
        WHERE camera = ? GROUP BY 1"""
    return {"real": 0, "normal": 0} | dict(store.execute(query, (camera,)).fetchall())


def select(store: Store, clause: str, values: list[object]) -> Iterator[Listed]:
    verdict = "(SELECT verdict FROM verdicts WHERE event_id = id)"
    columns = f"detail, recording_id, axis_s, is_ongoing, {verdict}, kind"
    for detail, *place, is_ongoing, said, kind in store.execute(
        f"SELECT {columns} FROM events WHERE {clause}", values
    ):
        event = _DECODER.decode(detail)
        event = event if event.verdict == said else replace(event, verdict=said)
        yield Listed(event, place[0], place[1], bool(is_ongoing), kind == _HIDDEN)


def _clause(where: Filter) -> tuple[str, list[object]]:
    tests: dict[str, object] = {
        "camera = ?": where.camera,
        "json_extract(detail, '$.kind') = ?"
        if where.verdict == "normal"
        else "kind = ?": where.kind,
        "cue = ?": where.cue,
        "end_axis_s >= ?": where.from_s,
        "axis_s <= ?": where.to_s,
    }
    if where.verdict == "none":
        tests["id NOT IN (SELECT event_id FROM verdicts WHERE verdict != ?)"] = ""
    else:
        tests["id IN (SELECT event_id FROM verdicts WHERE verdict = ?)"] = where.verdict
    used = {test: value for test, value in tests.items() if value is not None}
    hidden = [] if where.kind else [MOMENT] if where.verdict == "normal" else [MOMENT, _HIDDEN]
    return " AND ".join([*used, *["kind != ?"] * len(hidden)]), [*used.values(), *hidden]


def _encode(event: Event) -> str:
    return msgspec.json.encode(event).decode()


def media_in_use(store: Store) -> dict[str, bool]:
    """For each clip and thumbnail, whether its event is under any filter."""
    query = """SELECT json_extract(detail, '$.clip'), json_extract(detail, '$.thumbnail'),
        kind != 'hidden' OR id IN (SELECT event_id FROM verdicts) FROM events"""
    return {name: bool(row[2]) for row in store.execute(query) for name in row[:2] if name}


def strongest_in(store: Store, locations: Collection[str], limit: int) -> Iterator[Listed]:
    clause = """kind NOT IN ('hidden', 'moment') AND recording_id IN (SELECT id FROM recordings
        WHERE location IN (SELECT value FROM json_each(?))) ORDER BY rank DESC LIMIT ?"""
    return select(store, clause, [msgspec.json.encode(list(locations)).decode(), limit])


def save_verdict(store: Store, event_id: str, verdict: str | None) -> None:
    store.execute("DELETE FROM verdicts WHERE event_id = ?", (event_id,))
    if verdict:
        store.execute("INSERT INTO verdicts VALUES (?, ?)", (event_id, verdict))
    query = """UPDATE events SET kind =
        iif(? IS 'normal', 'hidden', json_extract(detail, '$.kind')) WHERE id = ?"""
    store.execute(query, (verdict, event_id))


def end_ongoing(store: Store, camera: str | None = None) -> None:
    """All of them; or of one camera, those that its analysis raised. The caller commits."""
    store.execute(
        """UPDATE events SET is_ongoing = 0
        WHERE is_ongoing AND (?1 IS NULL OR (camera = ?1 AND cue NOT IN (?2, ?3)))""",
        (camera, SIGNAL_LOST, DISK_FULL),
    )


def tally(store: Store) -> Iterator[sqlite3.Row]:
    return store.execute("SELECT camera, kind, sum(count) FROM event_counts GROUP BY 1, 2")


def count_trouble(store: Store, camera: str, span: Span) -> int:
    query = f"""SELECT count(*) FROM events INDEXED BY events_by_kind
        WHERE camera = ? AND end_axis_s >= ? AND axis_s <= ?
            AND kind IN ({", ".join("?" * len(TROUBLE_KINDS))})"""
    values = (camera, span.start_s, span.end_s, *TROUBLE_KINDS)
    return int(store.execute(query, values).fetchone()[0])


def strongest_of(store: Store, track_id: str) -> Listed | None:
    return next(select(store, "track_id = ? ORDER BY rank DESC", [track_id]), None)
