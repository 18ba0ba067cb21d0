"""One model on the test clips, through the same units and the same loop as a scan."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from oddwatch.analysis.monitor import strongest_regions
from oddwatch.arrays import Array, Grid
from oddwatch.evaluation.dataset import DataSetError, TestClip
from oddwatch.evaluation.localisation import Localisation
from oddwatch.events.builder import EventBuilder
from oddwatch.events.decisions import Decisions
from oddwatch.events.event import UNUSUAL, Event
from oddwatch.events.samples import Block, Sample, Status
from oddwatch.events.tracks import Paths
from oddwatch.footage.units import Unit
from oddwatch.footage.wallclock import Clock
from oddwatch.model.model import Model
from oddwatch.parallel.workers import Tick
from oddwatch.scanning.scoring import samples
from oddwatch.video.frames import Frame
from oddwatch.video.recording import Recording


@dataclass(frozen=True)
class Case:
    """A frame worth looking at."""

    time_s: float
    score: float
    heat: Grid | None


@dataclass
class Trial:
    scores: Array  # NaN where there is none
    errors: Array  # what per-clip scaling works on: raw if there is one cue; NaN while warming up
    times_s: Array | None = None
    events: list[Event] | None = None
    localisation: Localisation | None = None
    cases: dict[str, Case] = field(default_factory=dict)


def run_trials(
    model: Model, task: tuple[Sequence[Unit], Mapping[Path, TestClip]], tick: Tick
) -> dict[Path, Trial]:
    """The units hold their clips whole."""
    units, tests = task
    tallies: dict[Path, _Tally] = {}
    for unit in units:
        for item, sample, _ in samples(model, unit, Clock(), with_heat=True):
            if sample is not None and isinstance(item.content, Frame):
                assert item.segment is not None
                clip = unit.segments[item.segment].recording
                if clip.path not in tallies:
                    tallies[clip.path] = _Tally(model, tests[clip.path], clip)
                tallies[clip.path].add(item.content.index, sample)
                tick(clip.frame_interval_s)
    return {path: tally.trial() for path, tally in tallies.items()}


class _Tally:
    def __init__(self, model: Model, test: TestClip, clip: Recording) -> None:
        self._model, self._test = model, test
        self._masks = test.load_masks() if test.load_masks else ()
        if len(self._masks) > clip.frame_count:
            raise DataSetError(
                f"{test.name} has {clip.frame_count} frames but {len(self._masks)} masks."
            )
        self._localisation = Localisation()
        self._samples: list[Sample] = []
        self._cases: dict[str, Case] = {}
        self._paths, self._decisions, self._cues = Paths(), Decisions.of(model), list(model.reasons)

    def add(self, index: int, sample: Sample) -> None:
        self._paths.add(sample)
        self._samples.append(replace(sample, positions=(), heat=None, raw=None))
        decided = self._decisions.apply(Block.of([sample]), self._cues)
        found = [(r.box, r.score) for r in strongest_regions(decided.regions, self._cues)]
        if index < len(self._masks) and sample.status != Status.LOST:
            self._localisation.add_frame(self._masks[index], sample.heat, found)
        if sample.status == Status.ANALYSED:
            case = Case(sample.time_s, found[0][1] if found else 0.0, sample.heat)
            _consider(self._cases, case, self._test.depth(index, sample.time_s))

    def trial(self) -> Trial:
        model, block = self._model, self._decisions.apply(Block.of(self._samples), self._cues)
        builder = EventBuilder(model.reasons, self._paths.track)
        events = [e for e in builder.push(block) + builder.finish() if e.kind == UNUSUAL]
        events.sort(key=lambda event: event.start_s)
        scores = block.scores.astype(float)
        only, *others = model.scales.values()
        errors = scores if others else only.raw(scores / self._decisions.sensitivity)
        errors = np.where(block.samples["status"] == Status.WARMING_UP, np.nan, errors)
        localisation = self._localisation if self._test.load_masks else None
        return Trial(scores, errors, block.samples["time_s"], events, localisation, self._cases)


def _consider(cases: dict[str, Case], case: Case, depth: float | None) -> None:
    """`depth` is how far through its label the frame lies. Labels are loose at their ends."""
    if depth is None:
        kinds = {"false": 1}
    else:
        kinds = {"found": 1, "missed": -1} if 0.25 <= depth <= 0.75 else {"found": 1}
    for kind, sign in kinds.items():
        if kind not in cases or sign * case.score > sign * cases[kind].score:
            cases[kind] = case
