"""Learning one model from recordings."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from oddwatch.detectors import registry
from oddwatch.detectors.contract import Detector
from oddwatch.footage.recording import Camera
from oddwatch.footage.wallclock import Clock
from oddwatch.jobs.course import Course, stretch_length_s
from oddwatch.jobs.tracking import run_units
from oddwatch.model.file import fingerprint
from oddwatch.model.model import MAX_LISTED_SOURCES, Model, Origin
from oddwatch.model.zones import Zones
from oddwatch.progress import OnProgress
from oddwatch.video.frames import Gap
from oddwatch.video.stills import still, to_jpeg
from oddwatch.work.studying import Notes, Syllabus, study
from oddwatch.work.units import Unit, plan, unit_length_s
from oddwatch.work.workers import Workers

_SAMPLED_UNIT_S = 120.0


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
        first = units[0].pieces[0]
        clip = first.recording.clip
        spec = base.frame_spec if base else detector.frame_spec(clip.aspect)
        stretch_s = stretch_length_s(sum(unit.seconds for unit in units))
        syllabus = Syllabus(detector, spec, self.clock, stretch_s, lesson.zones)
        # Checkpoints are named after all that went into them, so only the same job resumes one.
        recipe = (
            registry.name_of(detector),
            registry.settings_of(detector),
            base and fingerprint(base),
        )
        name = units[0].key([unit.key() for unit in units], recipe)
        course = Course(
            syllabus, self.workers, self.on_progress, base, self.scratch / f"checkpoints-{name}"
        )

        jobs, turn = [], 0
        for number, unit in enumerate(units):
            notes = Notes(
                self.scratch / f"{number}.observations", turn, not self.workers.shares_disk
            )
            jobs.append((unit, syllabus, (unit, notes)))
            turn += max(1, round(unit.seconds / stretch_s))
        results = run_units(self.workers, study, jobs, stage=stage, on_progress=self.on_progress)
        for (_, _, (_, notes)), (_, studied) in zip(jobs, results, strict=True):
            if studied.content is not None:
                notes.path.write_bytes(studied.content)
            course.add(notes, studied)
            self.gaps += studied.gaps

        sources = tuple(dict.fromkeys(p.recording.clip.source for u in units for p in u.pieces))
        picture = to_jpeg(still(clip, first.span.start_s + min(first.seconds / 2, 1.0)))
        listed = sources[:MAX_LISTED_SOURCES]
        return course.conclude(Origin(clip.width, clip.height, 0.0, len(sources), listed, picture))


def _units(cameras: Sequence[Camera], lesson: Lesson) -> list[Unit]:
    total_s = sum(camera.wanted_s for camera in cameras)
    length_s = unit_length_s(lesson.detector.history_s)
    if lesson.budget_s is None or total_s <= lesson.budget_s:
        return [u for camera in cameras for u in plan(camera, length_s=length_s, history_s=0)]
    length_s = min(length_s, _SAMPLED_UNIT_S, lesson.budget_s / 8)
    units = [u for camera in cameras for u in plan(camera, length_s=length_s, history_s=0)]
    count = max(1, round(len(units) * lesson.budget_s / total_s))
    return [units[(2 * n + 1) * len(units) // (2 * count)] for n in range(count)]
