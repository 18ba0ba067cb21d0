"""Events in the store."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import msgspec

from oddwatch.events.event import EXCUSED, MOMENT, TROUBLE_KINDS, Event
from oddwatch.results.store import Store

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
    clip_id: int
    axis_s: float
    is_ongoing: bool
    verdict: str | None


def save(
    store: Store, event: Event, clip_id: int, clip_axis_s: float, *, is_ongoing: bool = False
) -> None:
    """The caller commits."""
    row = (
        event.id,
        clip_id,
        event.camera,
        event.kind,
        event.leading_cue,
        rank(event),
        clip_axis_s + event.start_s,
        is_ongoing,
    )
    store.execute("REPLACE INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", (*row, _encode(event)))


def rank(event: Event) -> float:
    return _TROUBLE_RANK if event.kind in TROUBLE_KINDS else event.peak_score


def update(store: Store, event: Event) -> None:
    store.execute("UPDATE events SET detail = ? WHERE id = ?", (_encode(event), event.id))


def find(store: Store, where: Filter, *, limit: int = -1, offset: int = 0) -> Iterator[Listed]:
    clause, values = _clause(where)
    order = {"score": "rank DESC", "time": "camera, axis_s", "newest": "axis_s DESC"}[where.order]
    return select(store, f"{clause} ORDER BY {order} LIMIT ? OFFSET ?", [*values, limit, offset])


def get(store: Store, event_id: str) -> Listed | None:
    return next(select(store, "id = ?", [event_id]), None)


def count(store: Store, where: Filter) -> int:
    clause, values = _clause(where)
    return int(store.execute(f"SELECT count(*) FROM events WHERE {clause}", values).fetchone()[0])


def leading_cues(store: Store) -> Iterator[str]:
    """Hops along the index, all of which DISTINCT would read."""
    cue = ""
    while cue := store.execute("SELECT min(cue) FROM events WHERE cue > ?", (cue,)).fetchone()[0]:
        yield cue


def select(store: Store, clause: str, values: list[object]) -> Iterator[Listed]:
    verdict = "(SELECT verdict FROM feedback WHERE event_id = id)"
    query = f"SELECT detail, clip_id, axis_s, is_ongoing, {verdict} FROM events WHERE {clause}"
    for detail, clip_id, axis_s, is_ongoing, said in store.execute(query, values):
        yield Listed(_DECODER.decode(detail), clip_id, axis_s, bool(is_ongoing), said)


def _clause(where: Filter) -> tuple[str, list[object]]:
    tests: dict[str, object] = {
        "camera = ?": where.camera,
        "kind = ?": where.kind,
        "cue = ?": where.cue,
        "axis_s >= ?": where.from_s,
        "axis_s <= ?": where.to_s,
    }
    if where.verdict == "none":
        tests["id NOT IN (SELECT event_id FROM feedback WHERE verdict != ?)"] = ""
    else:
        tests["id IN (SELECT event_id FROM feedback WHERE verdict = ?)"] = where.verdict
    used = {test: value for test, value in tests.items() if value is not None}
    hidden = [] if where.kind else [MOMENT] if where.verdict == "normal" else [MOMENT, EXCUSED]
    return " AND ".join([*used, *["kind != ?"] * len(hidden)]), [*used.values(), *hidden]


def _encode(event: Event) -> str:
    return msgspec.json.encode(event).decode()
