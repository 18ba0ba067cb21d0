"""Cutting a camera's footage into units, and running them. The cuts depend on the footage alone."""

import hashlib
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from oddwatch.footage.camera import Camera, DatedRecording, Link
from oddwatch.kernels.kernel import load_kernels
from oddwatch.parallel.workers import GpuUser, Tick, Workers
from oddwatch.progress import OnProgress, Progress
from oddwatch.video.frames import Span

_SHARE_OF_SHORT, _MIN_BUNDLE_S = 0.55, 60.0
# Rough costs on one core, good enough to tell a trifle from a job worth more processes.
_ANALYSIS_S_PER_S, _DECODING_S_PER_PIXEL = 0.015, 1e-9


@dataclass(frozen=True)
class Segment:
    recording: DatedRecording
    span: Span
    link: Link  # to whatever comes just before it

    @property
    def seconds(self) -> float:
        return self.recording.seconds_in(self.span)

    @property
    def is_linked(self) -> bool:
        return self.link is not Link.NONE

    def key(self, *settings: object) -> str:
        """Of its own content, and of these settings. Not of its path, or of other footage."""
        own = self.recording
        checksum, step_s = own.checksum_until(self.span.end_s), round(own.frame_interval_s, 9)
        parts = ((checksum, step_s, own.clock_s, self.span), settings)
        return "-".join(hashlib.sha256(repr(part).encode()).hexdigest()[:16] for part in parts)


@dataclass(frozen=True)
class Unit:
    camera: str
    lead_in: tuple[Segment, ...]  # read only to warm up
    segments: tuple[Segment, ...]

    @property
    def seconds(self) -> float:
        return sum(segment.seconds for segment in self.segments)


def unit_length_s(history_s: float) -> float:
    """Long enough that warming up costs under a tenth."""
    return 600.0 if history_s > 5 else 60.0


def plan(camera: Camera, *, length_s: float, history_s: float) -> list[Unit]:
    units: list[Unit] = []
    # Even a few minutes of separate files make two units, so that two cores can share them.
    bundle_s = min(length_s / 2, max(_SHARE_OF_SHORT * camera.wanted_s, _MIN_BUNDLE_S))
    for number, segment in _segments(camera, length_s):
        if units and _belong_together(units[-1], segment, length_s, bundle_s):
            units[-1] = Unit(camera.name, units[-1].lead_in, (*units[-1].segments, segment))
        else:
            units.append(
                Unit(camera.name, _lead_in(camera, number, segment, history_s), (segment,))
            )
    return units


def _segments(camera: Camera, length_s: float) -> Iterator[tuple[int, Segment]]:
    for number, recording in enumerate(camera.recordings):
        for span in recording.spans:
            start_s = span.start_s
            while start_s < min(span.end_s, recording.duration_s):
                end_s = min((start_s // length_s + 1) * length_s, span.end_s)
                end_s = end_s if end_s < recording.duration_s else math.inf
                yield (
                    number,
                    Segment(recording, Span(start_s, end_s), _link(camera, number, start_s)),
                )
                start_s = end_s


def _link(camera: Camera, number: int, start_s: float) -> Link:
    if start_s > 0:
        return Link.SAME_FILE
    recordings = camera.recordings
    return recordings[number].link_from(recordings[number - 1]) if number else Link.NONE


def _belong_together(unit: Unit, segment: Segment, length_s: float, bundle_s: float) -> bool:
    """Short segments share a unit, by the clock if any, so deleting old ones moves no cut."""
    last = unit.segments[-1]
    if segment.link is Link.NONE or segment.span.start_s > 0 or last.span.end_s < math.inf:
        return False
    first_s, clock_s = unit.segments[0].recording.clock_s, segment.recording.clock_s
    if segment.link is Link.BY_CLOCK and first_s is not None and clock_s is not None:
        return first_s // length_s == clock_s // length_s
    return unit.seconds + segment.seconds <= bundle_s


def _lead_in(
    camera: Camera, number: int, segment: Segment, history_s: float
) -> tuple[Segment, ...]:
    segments: list[Segment] = []
    link, end_s = segment.link, segment.span.start_s
    while history_s > 0 and link is not Link.NONE:
        if end_s == 0:
            number, end_s = number - 1, math.inf
        recording = camera.recordings[number]
        start_s = max(min(end_s, recording.duration_s) - history_s, 0.0)
        link = _link(camera, number, start_s)
        segments.insert(0, Segment(recording, Span(start_s, end_s), link))
        history_s, end_s = (history_s - segments[0].seconds if start_s == 0 else 0), 0
    return tuple(segments)


def run_units[Shared, Task, Result](
    workers: Workers,
    function: Callable[[Shared, Task, Tick], Result],
    jobs: Sequence[tuple[Unit, Shared, Task]],
    *,
    stage: str,
    on_progress: OnProgress,
    detectors: Sequence[GpuUser] = (),
) -> Iterator[tuple[Unit, Result]]:
    total_s = sum(unit.seconds for unit, _, _ in jobs)
    finished_s = done_s = told_s = 0.0

    def tick(seconds: float) -> None:
        nonlocal done_s, told_s
        done_s += seconds
        if done_s - told_s >= 2:
            told_s = done_s
            on_progress(Progress(stage, min(done_s, total_s), total_s))

    if len(jobs) > 1:
        load_kernels()  # once, not in every worker
    on_progress(Progress(stage, 0.0, total_s))
    cost_s = sum(_cost_s(unit) for unit, _, _ in jobs)
    tasks = ((shared, task) for _, shared, task in jobs)
    results = workers.map(function, tasks, cost_s=cost_s, tick=tick, users=detectors)
    for (unit, _, _), result in zip(jobs, results, strict=True):
        finished_s = done_s = told_s = finished_s + unit.seconds
        on_progress(Progress(stage, done_s, total_s))
        yield unit, result


def _cost_s(unit: Unit) -> float:
    recording = unit.segments[0].recording
    pixels_per_s = recording.width * recording.height / recording.frame_interval_s
    return unit.seconds * (_ANALYSIS_S_PER_S + pixels_per_s * _DECODING_S_PER_PIXEL)
