"""Events and top moments from stored regions, under a person's decisions."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from oddwatch.arrays import Array
from oddwatch.events.builder import EventBuilder
from oddwatch.events.decisions import Decisions
from oddwatch.events.event import MOMENT, UNUSUAL, Event, describe_place, event_id
from oddwatch.events.samples import LEAST_SCORE, RELEASE_LEVEL
from oddwatch.features.boxes import rounded
from oddwatch.footage.wallclock import Clock
from oddwatch.store.database import Store, clock_of
from oddwatch.store.events import Listed
from oddwatch.store.runs import Run, runs_of
from oddwatch.store.scores import CHUNKS, decided_block
from oddwatch.store.tracks import RunTracks
from oddwatch.video.frames import Span

_MOMENT_CHUNKS = 200
_MOMENTS_APART_S = 5.0


def derive_events(
    store: Store, camera: str, decisions: Decisions, within: Span
) -> Iterator[tuple[Run, Listed]]:
    """`within` is on the camera's timeline."""
    clock, level = clock_of(store), RELEASE_LEVEL / decisions.sensitivity
    # A chunk that never nears the alarm level can neither start nor prolong an event.
    query = """SELECT id FROM chunks WHERE segment_id = ? AND (peak >= ? OR has_condition)
        AND end_s >= ? AND start_s <= ? ORDER BY start_s"""
    for run in runs_of(store, camera):
        builder = EventBuilder(run.reasons, RunTracks(store, run).track)
        for segment in run.segments:
            span = (within.start_s - segment.axis_s, within.end_s - segment.axis_s)
            for (chunk_id,) in store.execute(query, (segment.segment_id, level, *span)).fetchall():
                for event in builder.push(
                    decided_block(store, chunk_id, decisions, segment.offset_s)
                ):
                    yield run, _placed(event, run, camera, clock)
        yield from ((run, _placed(event, run, camera, clock)) for event in builder.finish())


def top_moments(
    store: Store, camera: str, decisions: Decisions, count: int
) -> list[tuple[Run, Listed]]:
    """The highest scores that made no event."""
    query = "SELECT axis_s, end_axis_s FROM events WHERE camera = ? AND kind = ?"
    taken = [tuple(row) for row in store.execute(query, (camera, UNUSUAL))]
    places = {s.segment_id: (run, s) for run in runs_of(store, camera) for s in run.segments}
    query = f"""SELECT segment_id, chunks.id, peak FROM {CHUNKS} WHERE camera = ? AND peak > 0
        ORDER BY peak DESC, position, chunks.start_s LIMIT ?"""
    found: list[tuple[Run, Listed]] = []
    for segment_id, chunk_id, peak in store.execute(query, (camera, _MOMENT_CHUNKS)).fetchall():
        if len(found) == count and found[-1][1].event.peak_score >= peak * decisions.sensitivity:
            break
        run, segment = places[segment_id]
        block = decided_block(store, chunk_id, decisions, segment.offset_s)
        regions, numbers = block.regions, block.regions["sample"]
        samples: Array = block.samples.take(numbers)
        axis_s: Array = np.add(samples["time_s"], segment.axis_s - segment.offset_s)
        scores: Array = np.where(regions["damping"] == 1, regions["score"], 0)
        scores *= block.is_counted.take(numbers) & (scores >= LEAST_SCORE)
        for _ in range(count):
            for start_s, end_s in taken:
                scores[
                    (axis_s > start_s - _MOMENTS_APART_S) & (axis_s < end_s + _MOMENTS_APART_S)
                ] = 0
            if not scores.any():
                break
            taken.append((axis_s[at := scores.argmax()],) * 2)
            moment = _moment(regions[at], samples[at], run)
            found.append((run, _placed(moment, run, camera, clock_of(store))))
        found = sorted(found, key=lambda pair: -pair[1].event.peak_score)[:count]
    return found


def _moment(region: np.void, sample: np.void, run: Run) -> Event:
    time_s, box = float(sample["time_s"]), rounded(region["box"].tolist())
    cue, reason = list(run.reasons.items())[region["cue"]]
    return Event(
        MOMENT, time_s, time_s, time_s, round(float(region["score"]), 4), box,
        f"{reason.text} ({describe_place(box)})",
        cues=(cue,), track=((time_s, box),), brightness=int(sample["brightness"]),
    )  # fmt: skip


def _placed(event: Event, run: Run, camera: str, clock: Clock) -> Listed:
    """An event belongs to the recording of its alarm, and its times count from there."""
    segment = run.segment_at(event.start_s)
    event = event.shifted(-segment.offset_s)
    start_time, end_time = segment.times(clock, event.start_s, event.end_s)
    event = replace(
        event, id=event_id(segment.origin, event.kind, event.start_s, event.track_id, event.box),
        camera=camera, source=segment.source, start_time=start_time, end_time=end_time,
    )  # fmt: skip
    return Listed(event, segment.recording_id, segment.axis_s + event.start_s, False)
