"""Learning's work on one unit: observe it and fit its folds, then score what was held out."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from oddwatch.detectors.contract import Detector, Fitting, MergingDetector, Scorer, State, Stretch
from oddwatch.events.health import ViewCollector
from oddwatch.footage.wallclock import Clock
from oddwatch.fusion import Pooling
from oddwatch.model.calibration import Calibration
from oddwatch.model.views import View, summarise
from oddwatch.model.zones import Zones
from oddwatch.pipeline import Observing
from oddwatch.video.frames import FrameSpec, Gap
from oddwatch.work import spool
from oddwatch.work.reading import read_unit
from oddwatch.work.units import Unit
from oddwatch.work.workers import Tick

FOLDS = 5
_MARGIN_S = 1.0  # each end of a held-out stretch shows the same people as its neighbour


@dataclass(frozen=True)
class Syllabus:
    detector: Detector
    spec: FrameSpec
    clock: Clock
    stretch_s: float
    zones: Zones


@dataclass(frozen=True)
class Notes:
    """One unit's observations on disk."""

    path: Path
    first_turn: int
    travels: bool = False  # whether workers lack this disk, so that the content must go along

    def stretches(self, stretch_s: float) -> Iterator[tuple[int, spool.SpooledStretch]]:
        """Each with its fold. Folds take turns, so that every one spans all of the footage."""
        turn = self.first_turn
        for run in spool.runs(self.path):
            count = max(1, round((run.times_s[-1] - run.times_s[0]) / stretch_s))
            for part in range(count):
                yield turn % FOLDS, run[len(run) * part // count : len(run) * (part + 1) // count]
                turn += 1

    def __getstate__(self) -> dict[str, object]:
        content = self.path.read_bytes() if self.travels and self.path.exists() else None
        return {**vars(self), "content": content}

    @contextmanager
    def here(self) -> Iterator["Notes"]:
        """The same notes, at a path that this process can use."""
        if not self.travels:
            yield self
            return
        with TemporaryDirectory(prefix="oddwatch-") as folder:
            path = Path(folder, "observations")
            path.write_bytes(vars(self).get("content") or b"")
            yield Notes(path, self.first_turn)


@dataclass(frozen=True)
class Studied:
    content: bytes | None  # the observations, if the worker could not leave them on our disk
    states: dict[int, State]  # by fold, for detectors that merge
    folds: set[int]
    views: tuple[View, ...]
    gaps: list[tuple[str, Gap]]
    seconds: float


def study(syllabus: Syllabus, task: tuple[Unit, Notes], tick: Tick) -> Studied:
    unit, asked = task
    with asked.here() as notes:
        views, gaps = _observe(syllabus, unit, notes.path, tick)
        content = notes.path.read_bytes() if asked.travels else None
        return replace(digest(syllabus, notes, views), gaps=gaps, content=content)


def digest(syllabus: Syllabus, notes: Notes, views: tuple[View, ...]) -> Studied:
    by_fold: dict[int, list[Stretch]] = defaultdict(list)
    for fold, stretch in notes.stretches(syllabus.stretch_s):
        by_fold[fold].append(stretch)
    detector = syllabus.detector
    merges = isinstance(detector, MergingDetector)
    states = {fold: detector.fit(part, Fitting()) for fold, part in by_fold.items() if merges}
    seconds = sum(run.times_s[-1] - run.times_s[0] for run in spool.runs(notes.path))
    return Studied(None, states, set(by_fold), views, [], seconds)


class Examiners:
    """For each held-out fold, a scorer that never saw it."""

    def __init__(self, syllabus: Syllabus, states: Mapping[int, State]) -> None:
        self.syllabus, self.states = syllabus, states
        self._scorers: dict[int, Scorer] = {}

    def scorer(self, fold: int) -> Scorer:
        if fold not in self._scorers:
            self._scorers[fold] = self.syllabus.detector.scorer(self.states[fold])
        return self._scorers[fold]


def examine(examiners: Examiners, asked: Notes, tick: Tick) -> list[Calibration]:
    syllabus = examiners.syllabus
    with asked.here() as notes:
        parts = (
            calibrate(syllabus.detector, examiners.scorer(fold), stretch, syllabus.zones)
            for fold, stretch in notes.stretches(syllabus.stretch_s)
            if fold in examiners.states
        )
        return [part for part in parts if part]


def calibrate(
    detector: Detector, scorer: Scorer, stretch: Stretch, zones: Zones
) -> Calibration | None:
    stream, pool = scorer(), Pooling(detector.cues, zones)
    scored = ((seen.time_s, maps) for seen in stretch if (maps := stream.push(seen)) is not None)
    table = np.array([pool.row(time_s, pool(maps)) for time_s, maps in scored])
    if not len(table):
        return None
    times_s = table[:, 0] - table[0, 0]
    margin_s = min(_MARGIN_S, times_s[-1] / 8)
    is_inside = (times_s >= margin_s) & (times_s <= times_s[-1] - margin_s)
    return Calibration.of(table[is_inside] if is_inside.any() else table, detector.cues)


def _observe(
    syllabus: Syllabus, unit: Unit, path: Path, tick: Tick
) -> tuple[tuple[View, ...], list[tuple[str, Gap]]]:
    observing, collector, gaps = Observing(syllabus.detector), ViewCollector(), []
    starts_run = True
    with path.open("wb") as file:
        for item in read_unit(unit, syllabus.spec, syllabus.clock):
            assert item.piece is not None, "learning has no lead-in"
            frame, clip = item.content, item.piece.recording.clip
            if isinstance(frame, Gap):
                gaps.append((clip.source, frame))
                continue
            tick(clip.frame_interval_s)
            if frame.pixels is None:
                continue
            collector.push(frame.pixels, item.run_s)
            observation = observing.push(
                frame.pixels, item.run_s, follows_break=frame.follows_break, hour=item.hour
            )
            starts_run |= observing.restarted
            if observation:
                spool.write(file, observation, starts_run=starts_run)
                starts_run = False
    return summarise(collector.views), gaps
