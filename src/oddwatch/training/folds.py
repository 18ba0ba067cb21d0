"""From observed footage to a model: fit, then calibrate on what was held out."""

from collections import ChainMap, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import batched, islice
from pathlib import Path

import numpy as np

from oddwatch.analysis.fusion import Pooling
from oddwatch.detectors.contract import Detector, Fitting, MergingDetector, Scorer, State, Stretch
from oddwatch.errors import FootageError
from oddwatch.model.calibration import Calibration
from oddwatch.model.model import MAX_LISTED_SOURCES, Model, Origin, Profile
from oddwatch.model.views import View, summarise
from oddwatch.model.zones import Zones
from oddwatch.parallel.workers import Tick, Workers
from oddwatch.progress import OnProgress, Progress
from oddwatch.training.observing import FOLDS, Fitted, Setup, Spool
from oddwatch.training.spool import SpooledStretch, rejoin

_STRETCH_RANGE_S = (2.0, 150.0)
_CALIBRATING_S_PER_S = 0.003
_MARGIN_S = 1.0  # each end of a held-out stretch shows the same people as its neighbour


def stretch_length_s(total_s: float) -> float:
    return min(max(total_s / (2 * FOLDS), _STRETCH_RANGE_S[0]), _STRETCH_RANGE_S[1])


@dataclass
class Folds:
    setup: Setup
    workers: Workers
    on_progress: OnProgress
    base: Model | None = None  # the model that the footage is added to
    checkpoints: Path | None = None
    _spools: list[Spool] = field(default_factory=list)
    _states: dict[int, State] = field(default_factory=dict)
    _folds: set[int] = field(default_factory=set)
    _views: tuple[View, ...] = ()
    _seconds: float = 0.0

    def add(self, spooled: Spool, fitted: Fitted) -> None:
        self._spools.append(spooled)
        self._views = summarise((*self._views, *fitted.views))
        self._seconds += fitted.seconds
        self._folds |= fitted.folds
        for fold, state in fitted.states.items():
            assert isinstance(self.setup.detector, MergingDetector)
            earlier = [self._states[fold]] if fold in self._states else []
            self._states[fold] = self.setup.detector.merge([*earlier, state])

    def conclude(self, origin: Origin) -> Model:
        """`origin` describes this footage; its duration is filled in here."""
        detector, calibration = self.setup.detector, None
        if self._folds:
            state, held_out = (
                self._merge(detector) if isinstance(detector, MergingDetector) else self._train()
            )
            calibration = self._calibrate(HeldOut(self.setup, held_out))
        if calibration is None:
            raise FootageError(
                f"{origin.sources[0]} has too few consecutive frames to learn from. oddwatch needs "
                "some seconds of video at one frame a second or more."
            )
        origin = replace(origin, duration_s=self._seconds)
        if self.base is None:
            return Model(
                detector,
                state,
                Profile(origin, calibration, self._views, zones=self.setup.zones),
            )
        earlier = self.base.profile
        if isinstance(detector, MergingDetector):
            calibration = Calibration.join([earlier.calibration, calibration])
        origin = replace(
            earlier.origin,
            duration_s=earlier.origin.duration_s + origin.duration_s,
            clip_count=earlier.origin.clip_count + origin.clip_count,
            sources=(*earlier.origin.sources, *origin.sources)[:MAX_LISTED_SOURCES],
        )
        views = summarise((*earlier.views, *self._views))
        profile = replace(
            earlier, origin=origin, calibration=calibration, views=views, zones=self.setup.zones
        )
        return Model(detector, state, profile)

    def _merge(self, detector: MergingDetector) -> tuple[State, dict[int, State]]:
        """The whole, and for each fold all the rest. Footage too short to split has no rest."""
        earlier, states = [self.base.state] if self.base else [], self._states
        whole = detector.merge([*earlier, *states.values()])
        rests = {
            fold: earlier + [s for other, s in states.items() if other != fold] for fold in states
        }
        return whole, {
            fold: detector.merge(rest) if rest else whole for fold, rest in rests.items()
        }

    def _train(self) -> tuple[State, dict[int, State]]:
        """One fit, which is kept: a refitted network would not match its calibration."""
        held_fold = max(self._folds)
        parts: dict[bool, list[SpooledStretch]] = defaultdict(list)
        for spooled in self._spools:
            for fold, stretch in spooled.stretches(self.setup.stretch_s):
                part = parts[fold == held_fold]
                part[-1:] = rejoin(part[-1], stretch) if part else [stretch]
        fitting = Fitting(
            parts[True], self.base.state if self.base else None, self.checkpoints, self.on_progress
        )
        state = self.setup.detector.fit(parts[False] or parts[True], fitting)
        return state, {held_fold: state}

    def _calibrate(self, held_out: HeldOut) -> Calibration | None:
        """A few spools are each shared among the workers, with the same result."""
        workers, spools, calibration = self.workers, self._spools, None
        shares = max(workers.count // len(spools), 1) if workers.shares_disk else 1
        tasks = ((held_out, (spooled, n, shares)) for spooled in spools for n in range(shares))
        cost_s, detectors = self._seconds * _CALIBRATING_S_PER_S, [self.setup.detector]
        self.on_progress(Progress("Calibrating", 0, len(spools), "parts"))
        calibrated = workers.map(calibrate_spool, tasks, cost_s=cost_s, users=detectors)
        for done, shared in enumerate(batched(calibrated, shares, strict=True), 1):
            self.on_progress(Progress("Calibrating", done, len(spools), "parts"))
            if parts := [part for _, part in sorted(ChainMap(*shared).items())]:
                calibration = Calibration.join([calibration, *parts] if calibration else parts)
        return calibration


class HeldOut:
    """For each held-out fold, a scorer that never saw it."""

    def __init__(self, setup: Setup, states: Mapping[int, State]) -> None:
        self.setup, self.states = setup, states
        self._scorers: dict[int, Scorer] = {}

    def scorer(self, fold: int) -> Scorer:
        if fold not in self._scorers:
            self._scorers[fold] = self.setup.detector.scorer(self.states[fold])
        return self._scorers[fold]


def calibrate_spool(
    held_out: HeldOut, task: tuple[Spool, int, int], tick: Tick
) -> dict[int, Calibration]:
    """One share, of so many, of the spool's held-out stretches; by their number."""
    setup, (asked, share, shares) = held_out.setup, task
    with asked.here() as spooled:
        stretches = (one for one in spooled.stretches(setup.stretch_s) if one[0] in held_out.states)
        parts = {
            number: _calibrate_stretch(setup.detector, held_out.scorer(fold), stretch, setup.zones)
            for number, (fold, stretch) in islice(enumerate(stretches), share, None, shares)
        }
        return {number: part for number, part in parts.items() if part}


def _calibrate_stretch(
    detector: Detector, scorer: Scorer, stretch: Stretch, zones: Zones
) -> Calibration | None:
    stream, pool = scorer(), Pooling(detector.cues, zones)
    scored = ((seen.time_s, maps) for seen in stretch if (maps := stream.push(seen)) is not None)
    table = np.array([pool.row(time_s, maps) for time_s, maps in scored])
    if not len(table):
        return None
    times_s = table[:, 0] - table[0, 0]
    margin_s = min(_MARGIN_S, times_s[-1] / 8)
    is_inside = (times_s >= margin_s) & (times_s <= times_s[-1] - margin_s)
    return Calibration.of(table[is_inside] if is_inside.any() else table, detector.cues)
