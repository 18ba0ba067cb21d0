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
from oddwatch.events.event import MOMENT, SILENCED, UNUSUAL, Event, describe_place
from oddwatch.events.samples import RELEASE_LEVEL, Condition, Status, box_of
from oddwatch.footage.wallclock import Clock
from oddwatch.store import events
from oddwatch.store.cameras import camera_row
from oddwatch.store.database import Store, clock_of
from oddwatch.store.scores import CHUNKS, Run, StoredSegment, records_of, runs_of
from oddwatch.video.frames import Span

TOP_MOMENTS = 5
_FEW_EVENTS = 3
_REVIEWED = "camera = ? AND id IN (SELECT event_id FROM verdicts)"
_MOMENT_CHUNKS = 20
_MOMENTS_APART_S = 5.0


def rebuild_events(store: Store, camera: str) -> None:
    sensitivity = camera_row(store, camera)["sensitivity"]
    with store:
        reviewed = list(events.select(store, _REVIEWED, [camera]))
        store.execute(
            "DELETE FROM events WHERE camera = ? OR camera NOT IN (SELECT name FROM cameras)",
            (camera,),
        )
        count = 0
        for segment, event in derive_events(store, camera, sensitivity):
            if same := next((old for old in reviewed if _is_same(old, segment, event)), None):
                reviewed.remove(same)
                event = replace(event, id=same.event.id)
            events.save(store, event, segment.recording_id, segment.axis_s)
            count += event.kind == UNUSUAL
        for old in reviewed:
            events.save(store, old.event, old.recording_id, old.axis_s - old.event.start_s)
            if old.verdict == "normal":
                store.execute("UPDATE events SET kind = ? WHERE id = ?", (SILENCED, old.event.id))
        if count < _FEW_EVENTS:
            for segment, moment in top_moments(store, camera, sensitivity, TOP_MOMENTS - count):
                events.save(store, moment, segment.recording_id, segment.axis_s)


def _is_same(old: events.Listed, segment: StoredSegment, event: Event) -> bool:
    """Another sensitivity moves an event's start, and its verdict must move with it."""
    overlaps = old.event.start_s <= event.end_s and event.start_s <= old.event.end_s
    return overlaps and (old.recording_id, old.event.kind) == (segment.recording_id, event.kind)


def derive_events(
    store: Store, camera: str, sensitivity: float, within: Span | None = None
) -> Iterator[tuple[StoredSegment, Event]]:
    """`within` is on the camera's timeline."""
    clock, within = clock_of(store), within or Span(-math.inf)
    # A chunk that never nears the alarm level can neither start nor prolong an event.
    condition = "(peak >= ? OR has_condition) AND end_s >= ? AND start_s <= ?"
    for run in runs_of(store, camera):
        builder = EventBuilder(run.reasons, sensitivity)
        for segment in run.segments:
            values = (
                RELEASE_LEVEL / sensitivity,
                within.start_s - segment.axis_s,
                within.end_s - segment.axis_s,
            )
            for records in records_of(store, segment, condition, values):
                yield from (
                    place_in_run(event, run, camera, clock) for event in builder.push(records)
                )
        yield from (place_in_run(event, run, camera, clock) for event in builder.finish())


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


def place_in_run(event: Event, run: Run, camera: str, clock: Clock) -> tuple[StoredSegment, Event]:
    """An event belongs to the recording in which it starts, and its times count from there."""
    after = bisect.bisect(
        run.segments, event.start_s + 1e-6, key=lambda segment: segment.offset_s + segment.start_s
    )
    segment = run.segments[max(after - 1, 0)]

    def in_recording(time_s: float) -> float:
        return round(time_s - segment.offset_s, 6)

    shifted = replace(
        event,
        start_s=in_recording(event.start_s),
        end_s=in_recording(event.end_s),
        peak_s=in_recording(event.peak_s),
        track=tuple((in_recording(time_s), box) for time_s, box in event.track),
    )
    return segment, place(
        shifted,
        camera=camera,
        location=segment.location,
        source=segment.source,
        clock_s=segment.clock_s,
        clock=clock,
    )


def top_moments(
    store: Store, camera: str, sensitivity: float, count: int
) -> list[tuple[StoredSegment, Event]]:
    query = (
        f"SELECT segment_id, chunks.id FROM {CHUNKS} WHERE camera = ? AND peak > 0 "
        "ORDER BY peak DESC LIMIT ?"
    )
    best = store.execute(query, (camera, _MOMENT_CHUNKS)).fetchall()
    segments = {
        segment.segment_id: (run, segment)
        for run in runs_of(store, camera)
        for segment in run.segments
    }
    query = (
        "SELECT axis_s, axis_s + json_extract(detail, '$.end_s') - json_extract(detail, "
        "'$.start_s') FROM events WHERE camera = ? AND kind = ?"
    )
    taken = [
        (start - _MOMENTS_APART_S, end + _MOMENTS_APART_S)
        for start, end in store.execute(query, (camera, UNUSUAL))
    ]
    found = []
    for segment_id, chunk_id in best:
        run, segment = segments[segment_id]
        (records,) = records_of(store, segment, "id = ?", (chunk_id,))
        axis_s = records["time_s"] - segment.offset_s + segment.axis_s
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
                place_in_run(_moment(records, at, run, sensitivity), run, camera, clock_of(store))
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
