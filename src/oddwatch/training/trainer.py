"""Learning one model from recordings."""

import math
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from oddwatch.detectors import registry
from oddwatch.detectors.contract import Detector
from oddwatch.files import exclusive
from oddwatch.footage.camera import Camera
from oddwatch.footage.units import Unit, plan, run_units, unit_length_s
from oddwatch.footage.wallclock import Clock
from oddwatch.model.file import fingerprint
from oddwatch.model.model import MAX_LISTED_SOURCES, Model, Origin
from oddwatch.model.zones import Zones
from oddwatch.parallel.workers import Workers
from oddwatch.progress import OnProgress
from oddwatch.training.folds import Folds, stretch_length_s
from oddwatch.training.observing import Setup, Spool, observe_and_fit
from oddwatch.training.steps import Replays, scan_units
from oddwatch.video.frames import Gap
from oddwatch.video.stills import still, to_jpeg

_SAMPLED_UNIT_S = 120.0


@dataclass(frozen=True)
class Training:
    """What to learn, and how."""

    detector: Detector
    zones: Zones = field(default_factory=Zones)
    base: Model | None = None  # the model that the footage is added to
    budget_s: float | None = None  # learn from an even sample of at most this much
    replays: Replays | None = None  # of the scan that the model is for


@dataclass
class Trainer:
    workers: Workers
    clock: Clock
    scratch: Path
    on_progress: OnProgress
    gaps: list[tuple[str, Gap]] = field(default_factory=list)

    def train(
        self, cameras: Sequence[Camera], training: Training, *, stage: str = "Learning"
    ) -> Model:
        detector, base = training.detector, training.base
        is_whole = sum(camera.wanted_s for camera in cameras) <= (training.budget_s or math.inf)
        replays = training.replays if is_whole else None
        units = _units(cameras, detector, replays) if is_whole else _sample(cameras, training)
        first = units[0].segments[0]
        recording = first.recording
        spec = base.frame_spec if base else detector.frame_spec(recording.aspect)
        stretch_s = stretch_length_s(sum(unit.seconds for unit in units))
        setup = Setup(detector, spec, self.clock, stretch_s, training.zones, recording.aspect)
        # Checkpoints are named after all that went into them, so only the same job resumes one.
        recipe = (
            registry.name_of(detector),
            registry.settings_of(detector),
            base and fingerprint(base),
        )
        name = first.key([segment.key() for unit in units for segment in unit.segments], recipe)
        folds = Folds(
            setup, self.workers, self.on_progress, base, self.scratch / f"checkpoints-{name}"
        )

        jobs, turn = [], 0
        for number, unit in enumerate(units):
            spooled = Spool(
                self.scratch / f"{number}.observations", turn, not self.workers.shares_disk
            )
            replay = replays.reserve(unit) if replays and self.workers.shares_disk else None
            jobs.append((unit, setup, (unit, spooled, replay)))
            turn += max(1, round(unit.seconds / stretch_s))
        results = run_units(
            self.workers, observe_and_fit, jobs, stage=stage, on_progress=self.on_progress
        )
        for (_, _, (_, spooled, _)), (_, fitted) in zip(jobs, results, strict=True):
            if fitted.content is not None:
                spooled.path.write_bytes(fitted.content)
            folds.add(spooled, fitted)
            self.gaps += fitted.gaps

        sources = tuple(dict.fromkeys(p.recording.source for u in units for p in u.segments))
        picture = to_jpeg(still(recording, first.span.start_s + min(first.seconds / 2, 1.0)))
        listed = sources[:MAX_LISTED_SOURCES]
        return folds.conclude(
            Origin(recording.width, recording.height, 0.0, len(sources), listed, picture)
        )


def _units(cameras: Sequence[Camera], detector: Detector, replays: Replays | None) -> list[Unit]:
    """For a replay, they must be those of the scan."""
    if replays:
        return [unit for camera in cameras for unit in scan_units(camera, detector)]
    length_s = unit_length_s(detector.history_s)
    return [unit for camera in cameras for unit in plan(camera, length_s=length_s, history_s=0)]


def _sample(cameras: Sequence[Camera], training: Training) -> list[Unit]:
    assert training.budget_s is not None
    length_s = min(
        unit_length_s(training.detector.history_s), _SAMPLED_UNIT_S, training.budget_s / 8
    )
    units = [u for camera in cameras for u in plan(camera, length_s=length_s, history_s=0)]
    count = max(1, round(len(units) * training.budget_s / sum(c.wanted_s for c in cameras)))
    return [units[(2 * n + 1) * len(units) // (2 * count)] for n in range(count)]


@contextmanager
def scratch_beside(output: Path | None) -> Iterator[Path]:
    """Beside the output, because the system's temporary folder is often held in memory."""
    if output is None:
        with TemporaryDirectory(prefix="oddwatch-") as name:
            yield Path(name)
        return
    folder = output.with_name(f".{output.name}.oddwatch-learning")
    folder.mkdir(parents=True, exist_ok=True)
    with exclusive(folder / "lock", output):
        _drop_observations(folder)
        try:
            yield folder
        except BaseException:
            _drop_observations(folder)
            if not any(folder.glob("checkpoints-*/*")):
                shutil.rmtree(folder, ignore_errors=True)
            raise
    shutil.rmtree(folder, ignore_errors=True)


def _drop_observations(folder: Path) -> None:
    for path in folder.glob("*.observations"):
        path.unlink(missing_ok=True)
