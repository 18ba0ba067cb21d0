"""Stored segments in order, joined into runs where the footage carries on."""

import bisect
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import msgspec

from oddwatch.detectors.contract import Reason, Reasons
from oddwatch.footage.wallclock import Clock
from oddwatch.store.database import Store


@dataclass(frozen=True)
class StoredSegment:
    segment_id: int
    recording_id: int
    origin: str  # stands for its recording's content
    source: str
    clock_s: float | None
    axis_s: float
    offset_s: float  # of its recording's start, on the run's clock
    start_s: float  # in its recording

    def times(self, clock: Clock, *times_s: float) -> list[Any]:
        """On the wall clock; None if there is none."""
        return [None if self.clock_s is None else clock.at(self.clock_s + s) for s in times_s]


@dataclass
class Run:
    """Footage that was analysed without interruption, across however many files."""

    reasons: Reasons
    segments: list[StoredSegment] = field(default_factory=list)

    @cached_property
    def recording_ids(self) -> set[int]:
        return {segment.recording_id for segment in self.segments}

    def segment_at(self, time_s: float) -> StoredSegment:
        after = bisect.bisect(self.segments, time_s + 1e-6, key=lambda s: s.offset_s + s.start_s)
        return self.segments[max(after - 1, 0)]


def runs_of(store: Store, camera: str) -> Iterator[Run]:
    rows = store.execute(
        """SELECT segments.id, recording_id, coalesce(content_id || copy, location), source,
            clock_s, axis_s, duration_s,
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
            run, offset_s = Run(msgspec.json.decode(row["reasons"], type=dict[str, Reason])), 0.0
        run.segments.append(StoredSegment(*row[:6], offset_s, row["start_s"]))  # type: ignore[call-arg]
        last = row
    if run:
        yield run
