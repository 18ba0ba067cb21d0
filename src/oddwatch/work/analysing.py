"""Scoring one unit."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from oddwatch.detectors import registry
from oddwatch.events.samples import Chunk, Sample
from oddwatch.footage.wallclock import Clock
from oddwatch.model.model import Model
from oddwatch.pipeline import Pipeline, Sighting
from oddwatch.video.frames import Frame, FrameSpec, Gap
from oddwatch.work.reading import Item, read_unit
from oddwatch.work.sidecar import in_sidecar, is_worth_forking
from oddwatch.work.units import Unit
from oddwatch.work.workers import Tick


@dataclass
class PieceResult:
    is_joined: bool = False
    chunks: list[Chunk] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)


def samples(
    model: Model, unit: Unit, clock: Clock, *, with_heat: bool = False
) -> Iterator[tuple[Item, Sample | None]]:
    """Everything after the lead-in: each frame with its sample, each gap with None."""
    pipeline = Pipeline(model, with_heat=with_heat)
    sighted = _sighted(pipeline, unit, model.frame_spec, clock)
    # Others' observers may reuse their arrays, use a GPU, or share state with their streams.
    if registry.name_of(model.detector) in registry.BUILT_IN and is_worth_forking(unit.seconds):
        sighted = in_sidecar(sighted)
    for item, sighting in sighted:
        sample = pipeline.judge(item.content, sighting) if isinstance(item.content, Frame) else None
        if item.piece is not None:
            yield item, sample


def _sighted(
    pipeline: Pipeline, unit: Unit, spec: FrameSpec, clock: Clock
) -> Iterator[tuple[Item, Sighting | None]]:
    for item in read_unit(unit, spec, clock):
        sighting = None
        if isinstance(frame := item.content, Frame):
            sighting = pipeline.see(frame, item.run_s, item.hour)
            frame.pixels = None  # of no more use, and costly to send
        yield item, sighting


def analyse(model: Model, task: tuple[Unit, Clock], tick: Tick) -> list[PieceResult]:
    unit, clock = task
    results = [PieceResult() for _ in unit.pieces]
    pending: list[Sample] = []
    result, first_frame, frame_s = PieceResult(), 0, 0.0

    def flush() -> None:
        if pending:
            result.chunks.append(Chunk.of(pending, first_frame, frame_s))
            pending.clear()

    for item, sample in samples(model, unit, clock):
        assert item.piece is not None
        if results[item.piece] is not result or (sample and Chunk.is_full(pending, sample)):
            flush()
            result = results[item.piece]
            frame_s = unit.pieces[item.piece].recording.clip.frame_interval_s
        result.is_joined = item.is_joined
        if isinstance(item.content, Gap):
            result.gaps.append(item.content)
        elif sample:
            first_frame = first_frame if pending else item.content.index
            pending.append(sample)
            tick(frame_s)
    flush()
    return results
