"""Scoring one unit."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from oddwatch.analysis.pipeline import Pipeline
from oddwatch.arrays import Pixels
from oddwatch.events.samples import Sample
from oddwatch.events.tracks import Paths
from oddwatch.footage.reading import Item
from oddwatch.footage.units import Unit
from oddwatch.footage.wallclock import Clock
from oddwatch.model.model import Model
from oddwatch.parallel.workers import Tick
from oddwatch.store.chunks import Chunker
from oddwatch.store.scores import SegmentResult
from oddwatch.training.steps import replayed, steps_of
from oddwatch.video.frames import Frame, Gap


def samples(
    model: Model, unit: Unit, clock: Clock, *, replay: Path | None = None, with_heat: bool = False
) -> Iterator[tuple[Item, Sample | None, Pixels | None]]:
    """Everything after the lead-in: each frame with its sample, each gap with None.

    Now and then the look of the picture comes along.
    """
    pipeline = Pipeline(model, with_heat=with_heat)
    steps = (
        replayed(replay) if replay else steps_of(unit, pipeline.observing, model.frame_spec, clock)
    )
    for item, observed, look in steps:
        sample = pipeline.score(item.content, observed) if isinstance(item.content, Frame) else None
        if item.segment is not None:
            yield item, sample, look


def analyse(model: Model, task: tuple[Unit, Clock, Path | None], tick: Tick) -> list[SegmentResult]:
    unit, clock, replay = task
    scored = samples(model, unit, clock, replay=replay)
    results = [SegmentResult() for _ in unit.segments]
    for number, items in groupby(scored, lambda triple: triple[0].segment):
        assert number is not None
        result, frame_s = results[number], unit.segments[number].recording.frame_interval_s
        chunker, paths = Chunker(frame_s), Paths()
        for item, sample, look in items:
            result.is_joined = item.is_joined
            if isinstance(item.content, Gap):
                result.gaps.append(item.content)
            elif sample:
                result.chunks += chunker.add(sample, item.content.index)
                paths.add(sample)
                result.alterations += sample.alterations
                if look is not None:
                    result.looks.append((sample.time_s, look))
                tick(frame_s)
        result.chunks += chunker.pending()
        result.tracks = paths.parts()
    return results
