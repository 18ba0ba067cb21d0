"""Events, derived from stored scores."""

import math
from collections.abc import Iterator
from dataclasses import replace

from oddwatch.events.builder import EventBuilder
from oddwatch.events.event import EXCUSED, UNUSUAL, Event
from oddwatch.events.samples import RELEASE_LEVEL
from oddwatch.results import events as stored
from oddwatch.results.moments import top_moments
from oddwatch.results.pieces import Leg, records_of, runs_of
from oddwatch.results.placing import place_in_run
from oddwatch.results.store import Store, clock_of
from oddwatch.video.frames import Span

TOP_MOMENTS = 5
_FEW_EVENTS = 3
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
            for leg, moment in top_moments(store, camera, sensitivity, TOP_MOMENTS - count):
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
                yield from (
                    place_in_run(event, run, camera, clock) for event in builder.push(records)
                )
        yield from (place_in_run(event, run, camera, clock) for event in builder.finish())
