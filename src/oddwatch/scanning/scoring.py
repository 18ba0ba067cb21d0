"""Scoring one unit."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from oddwatch.analysis.pipeline import Observed, Pipeline
from oddwatch.events.samples import Chunk, Sample
from oddwatch.footage.reading import Item, read_unit
from oddwatch.footage.units import Unit
from oddwatch.footage.wallclock import Clock
from oddwatch.model.model import Model
from oddwatch.parallel.stages import forked, is_worth_forking
from oddwatch.parallel.workers import Tick
from oddwatch.video.frames import Frame, FrameSpec, Gap


@dataclass
class SegmentResult:
    is_joined: bool = False
    chunks: list[Chunk] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)


def samples(
    model: Model, unit: Unit, clock: Clock, *, with_heat: bool = False
) -> Iterator[tuple[Item, Sample | None]]:
    """Everything after the lead-in: each frame with its sample, each gap with None."""
    pipeline = Pipeline(model, with_heat=with_heat)
    observations = _observed(pipeline, unit, model.frame_spec, clock)
    if model.detector.may_observe_ahead and is_worth_forking(unit.seconds):
        observations = forked(observations)
    for item, observed in observations:
        sample = pipeline.score(item.content, observed) if isinstance(item.content, Frame) else None
        if item.segment is not None:
            yield item, sample


def _observed(
    pipeline: Pipeline, unit: Unit, spec: FrameSpec, clock: Clock
) -> Iterator[tuple[Item, Observed | None]]:
    for item in read_unit(unit, spec, clock):
        observed = None
        if isinstance(frame := item.content, Frame):
            observed = pipeline.observe(frame, item.run_s, item.hour)
            frame.pixels = None  # of no more use, and costly to send
        yield item, observed


def analyse(model: Model, task: tuple[Unit, Clock], tick: Tick) -> list[SegmentResult]:
    unit, clock = task
    results = [SegmentResult() for _ in unit.segments]
    pending: list[Sample] = []
    result, first_frame, frame_s = SegmentResult(), 0, 0.0

    def flush() -> None:
        if pending:
            result.chunks.append(Chunk.of(pending, first_frame, frame_s))
            pending.clear()

    for item, sample in samples(model, unit, clock):
        assert item.segment is not None
        if results[item.segment] is not result or (sample and Chunk.is_full(pending, sample)):
            flush()
            result = results[item.segment]
            frame_s = unit.segments[item.segment].recording.frame_interval_s
        result.is_joined = item.is_joined
        if isinstance(item.content, Gap):
            result.gaps.append(item.content)
        elif sample:
            first_frame = first_frame if pending else item.content.index
            pending.append(sample)
            tick(frame_s)
    flush()
    return results
