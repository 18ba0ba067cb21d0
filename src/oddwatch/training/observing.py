"""Learning's work on one unit: observe it, and fit its folds."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from oddwatch.analysis.health import ViewCollector
from oddwatch.analysis.observing import Observed, Observing
from oddwatch.detectors.contract import Detector, Fitting, MergingDetector, State, Stretch
from oddwatch.footage.units import Unit
from oddwatch.footage.wallclock import Clock
from oddwatch.model.views import View, summarise
from oddwatch.model.zones import Zones
from oddwatch.parallel.workers import Tick
from oddwatch.training import spool
from oddwatch.training.steps import recorded, steps_of
from oddwatch.video.frames import FrameSpec, Gap

FOLDS = 5


@dataclass(frozen=True)
class Setup:
    detector: Detector
    spec: FrameSpec
    clock: Clock
    stretch_s: float
    zones: Zones
    aspect: float | None = None  # the camera's, which a replay needs


@dataclass(frozen=True)
class Spool:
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
    def here(self) -> Iterator[Spool]:
        """The same observations, at a path that this process can use."""
        if not self.travels:
            yield self
            return
        with TemporaryDirectory(prefix="oddwatch-") as folder:
            path = Path(folder, "observations")
            path.write_bytes(vars(self).get("content") or b"")
            yield Spool(path, self.first_turn)


@dataclass(frozen=True)
class Fitted:
    content: bytes | None  # the observations, if the worker could not leave them on our disk
    states: dict[int, State]  # by fold, for detectors that merge
    folds: set[int]
    views: tuple[View, ...]
    gaps: list[tuple[str, Gap]]
    seconds: float


def observe_and_fit(setup: Setup, task: tuple[Unit, Spool, Path | None], tick: Tick) -> Fitted:
    """The task may name a file in which to keep the unit for a replay."""
    unit, asked, replay = task
    with asked.here() as spooled:
        views, gaps = _observe(setup, unit, spooled.path, replay, tick)
        content = spooled.path.read_bytes() if asked.travels else None
        return replace(fit_folds(setup, spooled, views), gaps=gaps, content=content)


def fit_folds(setup: Setup, spooled: Spool, views: tuple[View, ...]) -> Fitted:
    by_fold: dict[int, list[Stretch]] = defaultdict(list)
    for fold, stretch in spooled.stretches(setup.stretch_s):
        by_fold[fold].append(stretch)
    detector = setup.detector
    merges = isinstance(detector, MergingDetector)
    states = {fold: detector.fit(part, Fitting()) for fold, part in by_fold.items() if merges}
    seconds = sum(run.times_s[-1] - run.times_s[0] for run in spool.runs(spooled.path))
    return Fitted(None, states, set(by_fold), views, [], seconds)


class Spooler:
    """Writes what was observed, and gathers the camera's healthy views."""

    def __init__(self) -> None:
        self._collector, self._starts_run = ViewCollector(), True

    def push(self, file: BinaryIO, observed: Observed | None) -> None:
        if observed is None:
            return
        self._collector.push(observed.metered, observed.run_s)
        self._starts_run |= observed.restarted
        if observed.observation:
            spool.write(file, observed.observation, starts_run=self._starts_run)
            self._starts_run = False

    def take_views(self) -> tuple[View, ...]:
        """Those since the last call."""
        views, self._collector.views = self._collector.views, []
        return summarise(views)


def _observe(
    setup: Setup, unit: Unit, path: Path, replay: Path | None, tick: Tick
) -> tuple[tuple[View, ...], list[tuple[str, Gap]]]:
    observing = Observing(setup.detector, setup.aspect if replay else None)
    steps, spooler, gaps = steps_of(unit, observing, setup.spec, setup.clock), Spooler(), []
    with path.open("wb") as file:
        for item, observed, _ in recorded(steps, replay) if replay else steps:
            if item.segment is None:
                continue
            recording = unit.segments[item.segment].recording
            if isinstance(item.content, Gap):
                gaps.append((recording.source, item.content))
            else:
                tick(recording.frame_interval_s)
                spooler.push(file, observed)
    return spooler.take_views(), gaps
