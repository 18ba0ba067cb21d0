"""Learning one model from recordings: observe, fit, and calibrate on what was held out."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from oddwatch.detectors import registry
from oddwatch.detectors.contract import Detector, Fitting, MergingDetector, State
from oddwatch.errors import FootageError
from oddwatch.footage.recording import Camera
from oddwatch.footage.wallclock import Clock
from oddwatch.jobs.tracking import run_units
from oddwatch.model.calibration import Calibration
from oddwatch.model.file import fingerprint
from oddwatch.model.model import MAX_LISTED_SOURCES, Model, Origin, Profile
from oddwatch.model.views import View, summarise
from oddwatch.model.zones import Zones
from oddwatch.progress import OnProgress, Progress
from oddwatch.video.frames import Gap
from oddwatch.video.stills import still, to_jpeg
from oddwatch.work.spool import SpooledStretch, rejoin
from oddwatch.work.studying import FOLDS, Examiners, Notes, Syllabus, examine, study
from oddwatch.work.units import Unit, plan, unit_length_s
from oddwatch.work.workers import Workers

_STRETCH_RANGE_S = (2.0, 150.0)
_SAMPLED_UNIT_S = 120.0
_EXAMINING_S_PER_S = 0.003


@dataclass(frozen=True)
class Lesson:
    """What to learn, and how."""

    detector: Detector
    zones: Zones = field(default_factory=Zones)
    base: Model | None = None  # the model that the footage is added to
    budget_s: float | None = None  # learn from an even sample of at most this much


@dataclass
class Teacher:
    workers: Workers
    clock: Clock
    scratch: Path
    on_progress: OnProgress
    gaps: list[tuple[str, Gap]] = field(default_factory=list)

    def teach(self, cameras: Sequence[Camera], lesson: Lesson, *, stage: str = "Learning") -> Model:
        detector, base = lesson.detector, lesson.base
        units = _units(cameras, lesson)
        clip = units[0].pieces[0].recording.clip
        low_s, high_s = _STRETCH_RANGE_S
        stretch_s = min(max(sum(unit.seconds for unit in units) / (2 * FOLDS), low_s), high_s)
        spec = base.frame_spec if base else detector.frame_spec(clip.aspect)
        syllabus = Syllabus(detector, spec, self.clock, stretch_s, lesson.zones)
        course = self._study(syllabus, units, stage)
        if not course.folds:
            raise FootageError(_too_little(clip.source))
        if isinstance(detector, MergingDetector):
            state, held_out = _merge_folds(detector, course.states, base)
        else:
            state, held_out = self._train(syllabus, course, lesson, units)
        calibration = self._calibrate(Examiners(syllabus, held_out), course)
        if calibration is None:
            raise FootageError(_too_little(clip.source))

        sources = tuple(dict.fromkeys(p.recording.clip.source for u in units for p in u.pieces))
        if base:
            return Model(detector, state, _extended(base, lesson, course, calibration, sources))
        first = units[0].pieces[0]
        picture = to_jpeg(still(clip, first.span.start_s + min(first.seconds / 2, 1.0)))
        listed = sources[:MAX_LISTED_SOURCES]
        origin = Origin(clip.width, clip.height, course.seconds, len(sources), listed, picture)
        return Model(
            detector, state, Profile(origin, calibration, course.views, zones=lesson.zones)
        )

    def _study(self, syllabus: Syllabus, units: list[Unit], stage: str) -> "_Course":
        course, jobs, turn = _Course(), [], 0
        for number, unit in enumerate(units):
            path = self.scratch / f"{number}.observations"
            course.notes.append(Notes(path, turn, travels=not self.workers.shares_disk))
            jobs.append((unit, syllabus, (unit, course.notes[-1])))
            turn += max(1, round(unit.seconds / syllabus.stretch_s))
        results = run_units(self.workers, study, jobs, stage=stage, on_progress=self.on_progress)
        for notes, (_, studied) in zip(course.notes, results, strict=True):
            if studied.content is not None:
                notes.path.write_bytes(studied.content)
            course.views = summarise((*course.views, *studied.views))
            course.seconds += studied.seconds
            course.folds |= studied.folds
            self.gaps += studied.gaps
            for fold, state in studied.states.items():
                assert isinstance(syllabus.detector, MergingDetector)
                earlier = [course.states[fold]] if fold in course.states else []
                course.states[fold] = syllabus.detector.merge([*earlier, state])
        return course

    def _train(
        self, syllabus: Syllabus, course: "_Course", lesson: Lesson, units: list[Unit]
    ) -> tuple[State, dict[int, State]]:
        """One fit, which is kept: a refitted network would not match its calibration."""
        held_fold = max(course.folds)
        parts: dict[bool, list[SpooledStretch]] = defaultdict(list)
        for notes in course.notes:
            for fold, stretch in notes.stretches(syllabus.stretch_s):
                part = parts[fold == held_fold]
                part[-1:] = rejoin(part[-1], stretch) if part else [stretch]
        name = units[0].key(
            [unit.key() for unit in units],
            registry.name_of(lesson.detector),
            registry.settings_of(lesson.detector),
            lesson.base and fingerprint(lesson.base),
        )
        fitting = Fitting(
            held_out=parts[True],
            start_from=lesson.base.state if lesson.base else None,
            checkpoints=self.scratch / f"checkpoints-{name}",
            on_progress=self.on_progress,
        )
        state = lesson.detector.fit(parts[False] or parts[True], fitting)
        return state, {held_fold: state}

    def _calibrate(self, examiners: Examiners, course: "_Course") -> Calibration | None:
        calibration = None
        tasks = ((examiners, notes) for notes in course.notes)
        gpu = examiners.syllabus.detector.prefers_gpu
        results = self.workers.map(
            examine, tasks, cost_s=course.seconds * _EXAMINING_S_PER_S, gpu=gpu
        )
        self.on_progress(Progress("Calibrating", 0, len(course.notes), "parts"))
        for done, parts in enumerate(results, 1):
            self.on_progress(Progress("Calibrating", done, len(course.notes), "parts"))
            if parts:
                calibration = Calibration.join([calibration, *parts] if calibration else parts)
        for notes in course.notes:
            notes.path.unlink()
        return calibration


@dataclass
class _Course:
    """What studying all the units came to."""

    notes: list[Notes] = field(default_factory=list)
    states: dict[int, State] = field(default_factory=dict)
    folds: set[int] = field(default_factory=set)
    views: tuple[View, ...] = ()
    seconds: float = 0.0


def _units(cameras: Sequence[Camera], lesson: Lesson) -> list[Unit]:
    total_s = sum(camera.wanted_s for camera in cameras)
    length_s = unit_length_s(lesson.detector.history_s)
    if lesson.budget_s is None or total_s <= lesson.budget_s:
        return [u for camera in cameras for u in plan(camera, length_s=length_s, history_s=0)]
    length_s = min(length_s, _SAMPLED_UNIT_S, lesson.budget_s / 8)
    units = [u for camera in cameras for u in plan(camera, length_s=length_s, history_s=0)]
    count = max(1, round(len(units) * lesson.budget_s / total_s))
    return [units[(2 * n + 1) * len(units) // (2 * count)] for n in range(count)]


def _merge_folds(
    detector: MergingDetector, states: dict[int, State], base: Model | None
) -> tuple[State, dict[int, State]]:
    """The whole, and for each fold all the rest. Footage too short to split examines itself."""
    earlier = [base.state] if base else []
    whole = detector.merge([*earlier, *states.values()])
    rests = {fold: earlier + [s for other, s in states.items() if other != fold] for fold in states}
    return whole, {fold: detector.merge(rest) if rest else whole for fold, rest in rests.items()}


def _extended(
    base: Model, lesson: Lesson, course: _Course, calibration: Calibration, sources: tuple[str, ...]
) -> Profile:
    profile, origin = base.profile, base.profile.origin
    if isinstance(base.detector, MergingDetector):
        calibration = Calibration.join([profile.calibration, calibration])
    origin = replace(
        origin,
        duration_s=origin.duration_s + course.seconds,
        clip_count=origin.clip_count + len(sources),
        sources=(*origin.sources, *sources)[:MAX_LISTED_SOURCES],
    )
    views = summarise((*profile.views, *course.views))
    return replace(profile, origin=origin, calibration=calibration, views=views, zones=lesson.zones)


def _too_little(source: str) -> str:
    return (
        f"{source} has too few consecutive frames to learn from. oddwatch needs some seconds of "
        "video at one frame a second or more."
    )
