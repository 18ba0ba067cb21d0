"""Scoring one unit."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from oddwatch.events.samples import Chunk, Sample
from oddwatch.footage.wallclock import Clock
from oddwatch.model.model import Model
from oddwatch.pipeline import Pipeline
from oddwatch.video.frames import Frame, Gap
from oddwatch.work.reading import Item, read_unit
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
    for item in read_unit(unit, model.frame_spec, clock):
        sample, frame = None, item.content
        if isinstance(frame, Frame):
            sample = pipeline.push(frame, item.run_s, item.hour)
        if item.piece:
            yield item, sample


def analyse(model: Model, task: tuple[Unit, Clock], tick: Tick) -> list[PieceResult]:
    unit, clock = task
    results = {id(piece): PieceResult() for piece in unit.pieces}
    pending: list[Sample] = []
    result, first_frame, frame_s = PieceResult(), 0, 0.0

    def flush() -> None:
        if pending:
            result.chunks.append(Chunk.of(pending, first_frame, frame_s))
            pending.clear()

    for item, sample in samples(model, unit, clock):
        assert item.piece is not None
        if results[id(item.piece)] is not result or (sample and Chunk.is_full(pending, sample)):
            flush()
            result, frame_s = results[id(item.piece)], item.piece.recording.clip.frame_interval_s
        result.is_joined = item.is_joined
        if isinstance(item.content, Gap):
            result.gaps.append(item.content)
        elif sample:
            first_frame = first_frame if pending else item.content.index
            pending.append(sample)
            tick(frame_s)
    flush()
    return list(results.values())
