"""Scoring one unit."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from oddwatch.analysis.pipeline import Observed, Pipeline
from oddwatch.arrays import Array
from oddwatch.events.samples import Sample
from oddwatch.events.tracks import Paths
from oddwatch.footage.reading import Item, read_unit
from oddwatch.footage.units import Unit
from oddwatch.footage.wallclock import Clock
from oddwatch.model.model import Model
from oddwatch.parallel.stages import forked, is_worth_forking
from oddwatch.parallel.workers import Tick
from oddwatch.store.chunks import Chunker
from oddwatch.store.scores import SegmentResult
from oddwatch.video.frames import Frame, FrameSpec, Gap

_LOOK_EVERY_S = 5.0


def samples(
    model: Model, unit: Unit, clock: Clock, *, with_heat: bool = False
) -> Iterator[tuple[Item, Sample | None, Array | None]]:
    """Everything after the lead-in: each frame with its sample, each gap with None.

    Now and then the look of the picture comes along.
    """
    pipeline = Pipeline(model, with_heat=with_heat)
    observations = _observed(pipeline, unit, model.frame_spec, clock)
    if model.detector.may_observe_ahead and is_worth_forking(unit.seconds):
        observations = forked(observations)
    for item, observed, look in observations:
        sample = pipeline.score(item.content, observed) if isinstance(item.content, Frame) else None
        if item.segment is not None:
            yield item, sample, look


def _observed(
    pipeline: Pipeline, unit: Unit, spec: FrameSpec, clock: Clock
) -> Iterator[tuple[Item, Observed | None, Array | None]]:
    slot = None
    for item in read_unit(unit, spec, clock):
        observed = look = None
        if isinstance(frame := item.content, Frame):
            observed = pipeline.observe(frame, item.run_s, item.hour, item.origin)
            frame.pixels = None  # of no more use, and costly to send
            if observed and slot != (slot := (item.segment, frame.time_s // _LOOK_EVERY_S)):
                look = pipeline.tracking.look
        yield item, observed, look


def analyse(model: Model, task: tuple[Unit, Clock], tick: Tick) -> list[SegmentResult]:
    unit, clock = task
    results = [SegmentResult() for _ in unit.segments]
    for number, items in groupby(samples(model, unit, clock), lambda triple: triple[0].segment):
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
                    result.looks.append((sample.time_s, look.astype(np.uint8)))
                tick(frame_s)
        result.chunks += chunker.pending()
        result.tracks = paths.parts()
    return results
