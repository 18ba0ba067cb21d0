"""From observed footage to a model: fit, then calibrate on what was held out."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

from oddwatch.detectors.contract import Fitting, MergingDetector, State
from oddwatch.errors import FootageError
from oddwatch.model.calibration import Calibration
from oddwatch.model.model import MAX_LISTED_SOURCES, Model, Origin, Profile
from oddwatch.model.views import View, summarise
from oddwatch.progress import OnProgress, Progress
from oddwatch.work.examining import Examiners, examine
from oddwatch.work.spool import SpooledStretch, rejoin
from oddwatch.work.studying import FOLDS, Notes, Studied, Syllabus
from oddwatch.work.workers import Workers

_STRETCH_RANGE_S = (2.0, 150.0)
_EXAMINING_S_PER_S = 0.003


def stretch_length_s(total_s: float) -> float:
    return min(max(total_s / (2 * FOLDS), _STRETCH_RANGE_S[0]), _STRETCH_RANGE_S[1])


@dataclass
class Course:
    syllabus: Syllabus
    workers: Workers
    on_progress: OnProgress
    base: Model | None = None  # the model that the footage is added to
    checkpoints: Path | None = None
    _notes: list[Notes] = field(default_factory=list)
    _states: dict[int, State] = field(default_factory=dict)
    _folds: set[int] = field(default_factory=set)
    _views: tuple[View, ...] = ()
    _seconds: float = 0.0

    def add(self, notes: Notes, studied: Studied) -> None:
        self._notes.append(notes)
        self._views = summarise((*self._views, *studied.views))
        self._seconds += studied.seconds
        self._folds |= studied.folds
        for fold, state in studied.states.items():
            assert isinstance(self.syllabus.detector, MergingDetector)
            earlier = [self._states[fold]] if fold in self._states else []
            self._states[fold] = self.syllabus.detector.merge([*earlier, state])

    def conclude(self, origin: Origin) -> Model:
        """`origin` describes this footage; its duration is filled in here."""
        detector, calibration = self.syllabus.detector, None
        if self._folds:
            state, held_out = (
                self._merge(detector) if isinstance(detector, MergingDetector) else self._train()
            )
            calibration = self._calibrate(Examiners(self.syllabus, held_out))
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
                Profile(origin, calibration, self._views, zones=self.syllabus.zones),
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
            earlier, origin=origin, calibration=calibration, views=views, zones=self.syllabus.zones
        )
        return Model(detector, state, profile)

    def _merge(self, detector: MergingDetector) -> tuple[State, dict[int, State]]:
        """The whole, and for each fold all the rest. Footage too short to split examines itself."""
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
        for notes in self._notes:
            for fold, stretch in notes.stretches(self.syllabus.stretch_s):
                part = parts[fold == held_fold]
                part[-1:] = rejoin(part[-1], stretch) if part else [stretch]
        fitting = Fitting(
            parts[True], self.base.state if self.base else None, self.checkpoints, self.on_progress
        )
        state = self.syllabus.detector.fit(parts[False] or parts[True], fitting)
        return state, {held_fold: state}

    def _calibrate(self, examiners: Examiners) -> Calibration | None:
        calibration = None
        tasks = ((examiners, notes) for notes in self._notes)
        cost_s, detectors = self._seconds * _EXAMINING_S_PER_S, [self.syllabus.detector]
        self.on_progress(Progress("Calibrating", 0, len(self._notes), "parts"))
        examined = self.workers.map(examine, tasks, cost_s=cost_s, detectors=detectors)
        for done, parts in enumerate(examined, 1):
            self.on_progress(Progress("Calibrating", done, len(self._notes), "parts"))
            if parts:
                calibration = Calibration.join([calibration, *parts] if calibration else parts)
        return calibration
