"""Events and top moments, derived from stored scores."""

import bisect
import hashlib
import heapq
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from oddwatch.arrays import Array
from oddwatch.events.builder import EventBuilder
from oddwatch.events.event import EXCUSED, MOMENT, UNUSUAL, Event, describe_place
from oddwatch.events.samples import RELEASE_LEVEL, Condition, Status, box_of
from oddwatch.footage.wallclock import Clock
from oddwatch.results import events as stored
from oddwatch.results.pieces import CHUNKS, Leg, Run, records_of, runs_of
from oddwatch.results.store import Store, clock_of
from oddwatch.video.frames import Span

TOP_MOMENTS = 5
_FEW_EVENTS = 3
_MOMENT_CHUNKS = 20
_MOMENTS_APART_S = 5.0
_JUDGED = "camera = ? AND id IN (SELECT event_id FROM feedback)"


def rebuild_events(store: Store, camera: str) -> None:
    (sensitivity,) = store.execute(
        "SELECT sensitivity FROM cameras WHERE name = ?", (camera,)
    ).fetchone()
    with store:
        judged = list(stored.select(store, _JUDGED, [camera]))
        store.execute("DELETE FROM events WHERE camera = ?", (camera,))
        count = 0
        for leg, event in derive_events(store, camera, sensitivity):
            if same := next((old for old in judged if _is_same(old, leg, event)), None):
                judged.remove(same)
                event = replace(event, id=same.event.id)
            stored.save(store, event, leg.clip_id, leg.axis_s)
            count += event.kind == UNUSUAL
        for old in judged:
            stored.save(store, old.event, old.clip_id, old.axis_s - old.event.start_s)
            if old.verdict == "normal":
                store.execute("UPDATE events SET kind = ? WHERE id = ?", (EXCUSED, old.event.id))
        if count < _FEW_EVENTS:
            for leg, moment in _moments(store, camera, sensitivity, TOP_MOMENTS - count):
                stored.save(store, moment, leg.clip_id, leg.axis_s)


def _is_same(old: stored.Listed, leg: Leg, event: Event) -> bool:
    """Another sensitivity moves an event's start, and its verdict must move with it."""
    overlaps = old.event.start_s <= event.end_s and event.start_s <= old.event.end_s
    return overlaps and (old.clip_id, old.event.kind) == (leg.clip_id, event.kind)


def derive_events(
    store: Store, camera: str, sensitivity: float, within: Span | None = None
) -> Iterator[tuple[Leg, Event]]:
    """`within` is on the camera's timeline."""
    clock, within = clock_of(store), within or Span(-math.inf)
    # A chunk that never nears the alarm level can neither start nor prolong an event.
    condition = "(peak >= ? OR has_condition) AND end_s >= ? AND start_s <= ?"
    for run in runs_of(store, camera):
        builder = EventBuilder(run.reasons, sensitivity)
        for leg in run.legs:
            values = (
                RELEASE_LEVEL / sensitivity,
                within.start_s - leg.axis_s,
                within.end_s - leg.axis_s,
            )
            for records in records_of(store, leg, condition, values):
                yield from (_placed(event, run, camera, clock) for event in builder.push(records))
        yield from (_placed(event, run, camera, clock) for event in builder.finish())


def place(
    event: Event, *, camera: str, location: str, source: str, clock_s: float | None, clock: Clock
) -> Event:
    """Say where an event belongs. Its id depends only on that, so it survives a rebuild."""
    identity = f"{location} {event.kind} {event.start_s:.3f}".encode()
    return replace(
        event,
        id=hashlib.sha256(identity).hexdigest()[:16],
        camera=camera,
        source=source,
        start_time=None if clock_s is None else clock.at(clock_s + event.start_s),
        end_time=None if clock_s is None else clock.at(clock_s + event.end_s),
    )


def _placed(event: Event, run: Run, camera: str, clock: Clock) -> tuple[Leg, Event]:
    """An event belongs to the clip in which it starts, and its times count from there."""
    after = bisect.bisect(
        run.legs, event.start_s + 1e-6, key=lambda leg: leg.offset_s + leg.start_s
    )
    leg = run.legs[max(after - 1, 0)]

    def in_clip(time_s: float) -> float:
        return round(time_s - leg.offset_s, 6)

    shifted = replace(
        event,
        start_s=in_clip(event.start_s),
        end_s=in_clip(event.end_s),
        peak_s=in_clip(event.peak_s),
        track=tuple((in_clip(time_s), box) for time_s, box in event.track),
    )
    return leg, place(
        shifted,
        camera=camera,
        location=leg.location,
        source=leg.source,
        clock_s=leg.clock_s,
        clock=clock,
    )


def _moments(store: Store, camera: str, sensitivity: float, count: int) -> list[tuple[Leg, Event]]:
    query = (
        f"SELECT piece_id, chunks.id FROM {CHUNKS} WHERE camera = ? AND peak > 0 "
        "ORDER BY peak DESC LIMIT ?"
    )
    best = store.execute(query, (camera, _MOMENT_CHUNKS)).fetchall()
    legs = {leg.piece_id: (run, leg) for run in runs_of(store, camera) for leg in run.legs}
    query = (
        "SELECT axis_s, axis_s + json_extract(detail, '$.end_s') - json_extract(detail, "
        "'$.start_s') FROM events WHERE camera = ? AND kind = ?"
    )
    taken = [
        (start - _MOMENTS_APART_S, end + _MOMENTS_APART_S)
        for start, end in store.execute(query, (camera, UNUSUAL))
    ]
    found = []
    for piece_id, chunk_id in best:
        run, leg = legs[piece_id]
        (records,) = records_of(store, leg, "id = ?", (chunk_id,))
        axis_s = records["time_s"] - leg.offset_s + leg.axis_s
        is_free = (records["status"] == Status.ANALYSED) & (
            records["condition"] < Condition.COVERED
        )
        for _ in range(count):
            for start_s, end_s in taken:
                is_free &= (axis_s < start_s) | (axis_s > end_s)
            scores = np.where(is_free, records["score"], 0)
            if scores[at := int(scores.argmax())] <= 0:
                break
            taken.append((axis_s[at] - _MOMENTS_APART_S, axis_s[at] + _MOMENTS_APART_S))
            found.append(
                _placed(_moment(records, at, run, sensitivity), run, camera, clock_of(store))
            )
    return heapq.nlargest(count, found, key=lambda pair: pair[1].peak_score)


def _moment(records: Array, at: int, run: Run, sensitivity: float) -> Event:
    record = records[at]
    time_s, box = float(record["time_s"]), box_of(record)
    cue, reason = list(run.reasons.items())[record["cue"]]
    score = round(float(record["score"]) * sensitivity, 4)
    return Event(
        MOMENT, time_s, time_s, time_s, score, box, f"{reason} ({describe_place(box)})",
        cues=(cue,), track=((time_s, box),), brightness=int(record["brightness"]),
    )  # fmt: skip
