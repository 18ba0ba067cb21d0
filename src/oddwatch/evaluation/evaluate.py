"""oddwatch evaluate."""

import time
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from oddwatch.detectors import registry
from oddwatch.detectors.contract import Detector
from oddwatch.evaluation.dataset import DataSet, DataSetError, Scene
from oddwatch.evaluation.evaluation import Evaluation, left_out
from oddwatch.evaluation.figures import Truth, measure
from oddwatch.evaluation.labels import read_scores
from oddwatch.evaluation.layouts import open_dataset
from oddwatch.evaluation.metrics import has_both_classes
from oddwatch.evaluation.publish import evaluation_folder, publish
from oddwatch.evaluation.trial import Trial, run_trials
from oddwatch.footage.camera import Camera, Link
from oddwatch.footage.finding import Surveyed, arrange, survey
from oddwatch.footage.selection import Footage
from oddwatch.footage.units import Unit, run_units
from oddwatch.footage.wallclock import Clock
from oddwatch.model.file import UntrustedModelError, open_model
from oddwatch.model.model import Model
from oddwatch.parallel.pool import start_workers
from oddwatch.parallel.workers import Workers
from oddwatch.paths import StrPath
from oddwatch.progress import OnProgress, ignore_progress
from oddwatch.training.steps import scan_units
from oddwatch.training.trainer import Trainer, Training, scratch_beside
from oddwatch.video import reader
from oddwatch.video.recording import Recording

BASELINE = "difference"
_BASELINE_BUDGET_S = 600.0  # it learns only its alarm level


def evaluate(
    dataset: StrPath,
    output: StrPath | None = None,
    *,
    detector: str | Detector | Sequence[str | Detector] = (),
    settings: Mapping[str, Any] | None = None,
    model: Model | StrPath | None = None,
    scores: StrPath | Sequence[StrPath] = (),
    camera: str = "each",
    fps: float | None = None,
    jobs: int | None = None,
    on_progress: OnProgress = ignore_progress,
) -> Evaluation:
    """Learn on the training part, scan the test part, and measure. `output` gets the report."""
    named = [detector] if isinstance(detector, str | Detector) else list(detector)
    files = [Path(scores)] if isinstance(scores, str | Path) else [Path(f) for f in scores]  # type: ignore[union-attr]
    entrants = _entrants(named, settings, model, has_scores=bool(files))
    data = open_dataset(Path(dataset), camera=camera, fps=fps)
    if not data.test:
        raise DataSetError(f"{dataset} has no test clips.")
    clips = [reader.probe(test.path, data.fps) for test in data.test]
    for test, clip in zip(data.test, clips, strict=True):
        test.check(clip)
    given = [read_scores(file, data.test, [clip.frame_count for clip in clips]) for file in files]

    with (
        nullcontext() if output is None else evaluation_folder(Path(output)) as folder,
        start_workers(jobs) as workers,
        scratch_beside(None if output is None else Path(output, "evaluation")) as scratch,
    ):
        by_path = {clip.path: clip for clip in clips}
        runner = _Runner(data, by_path, workers, scratch, on_progress)
        entries = [runner.enter(entrant) for entrant in entrants]
        outsiders = [
            _Entry(f.name, [Trial(s, s) for s in each], None)
            for f, each in zip(files, given, strict=True)
        ]
        if BASELINE not in (entry.name for entry in entries):
            outsiders.append(runner.enter(registry.create(BASELINE)))
        evaluation = _conclude(data, clips, entries + outsiders, runner.notes)
        if folder:
            publish(evaluation, folder)
    return evaluation


@dataclass(frozen=True)
class _Entry:
    name: str
    trials: list[Trial]
    training_s: float | None


def _entrants(
    named: list[str | Detector],
    settings: Mapping[str, Any] | None,
    model: Model | StrPath | None,
    *,
    has_scores: bool,
) -> list[Detector | Model]:
    entrants: list[Detector | Model] = []
    if model is not None:
        try:
            entrants.append(open_model(model))
        except UntrustedModelError as error:  # naming its detector beside it vouches for it
            own = next((d for d in named if registry.name_of(d) == error.detector), None)
            entrants.append(open_model(model, own))
            named = [detector for detector in named if detector is not own]
    elif not named and not has_scores:
        named = [registry.DEFAULT]
    return entrants + registry.create_each(named, settings or {})


@dataclass
class _Runner:
    _data: DataSet
    _clips: dict[Path, Recording]
    _workers: Workers
    _scratch: Path
    _on_progress: OnProgress
    _training: dict[Scene, list[Camera]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def enter(self, entrant: Detector | Model) -> _Entry:
        is_given = isinstance(entrant, Model)
        name = entrant.detector_name if isinstance(entrant, Model) else registry.name_of(entrant)
        trials, training_s = [], 0.0
        for scene in self._data.scenes:
            began_s = time.monotonic()
            model = entrant if isinstance(entrant, Model) else self._learn(entrant, scene, name)
            training_s += time.monotonic() - began_s
            trials += self._test(model, scene, name, checks_shape=is_given)
        if not scene.train and not is_given:  # the baseline, which had only the test clips to go by
            trials = [replace(trial, events=None) for trial in trials]
        return _Entry(name, trials, None if is_given else training_s)

    def _test(self, model: Model, scene: Scene, name: str, *, checks_shape: bool) -> list[Trial]:
        tests = {test.path: test for test in scene.test}
        clips = [self._clips[path] for path in tests]
        for clip in clips if checks_shape else ():
            model.check_shape(clip.source, clip.aspect)
        cameras = arrange(Surveyed(Footage(list(tests)), Clock(), clips, [], [], {}))
        batches: list[list[Unit]] = []
        for unit in (u for camera in cameras for u in scan_units(camera, model.detector)):
            if unit.segments[0].link is not Link.SAME_FILE:
                batches.append([])
            batches[-1].append(unit)
        jobs = [
            (Unit("", (), tuple(p for unit in batch for p in unit.segments)), model, (batch, tests))
            for batch in batches
        ]
        results = run_units(
            self._workers, run_trials, jobs,
            stage=f"Testing {name}", on_progress=self._on_progress, detectors=[model.detector],
        )  # fmt: skip
        trials = {path: trial for _, found in results for path, trial in found.items()}
        return [trials.get(path, Trial(np.empty(0), np.empty(0), np.empty(0))) for path in tests]

    def _learn(self, detector: Detector, scene: Scene, name: str) -> Model:
        if not scene.train and name != BASELINE:
            raise DataSetError(
                f"{self._data.name} has no training clips for {scene.test[0].name}. "
                "Give a model with -m."
            )
        if scene not in self._training:
            request = Footage(scene.train or (scene.test[0].path,), fps=self._data.fps)
            surveyed = survey(request, self._workers, self._on_progress)
            self._training[scene] = arrange(surveyed)
            self.notes += [f"Left out of training: {bad.reason}" for bad in surveyed.unreadable]
        training = Training(detector, budget_s=_BASELINE_BUDGET_S if name == BASELINE else None)
        trainer = Trainer(self._workers, Clock(), self._scratch, self._on_progress)
        return trainer.train(self._training[scene], training, stage=f"Learning {name}")


def _conclude(
    data: DataSet, clips: list[Recording], entries: list[_Entry], notes: list[str]
) -> Evaluation:
    truths = []
    for number, (test, clip) in enumerate(zip(data.test, clips, strict=True)):
        trials = [entry.trials[number] for entry in entries]
        times_s = next(trial.times_s for trial in trials if trial.times_s is not None)
        if any(len(trial.scores) != clip.frame_count for trial in trials):
            raise DataSetError(
                f"{clip.source} changed, or could not be read, during the evaluation."
            )
        is_counted = np.isfinite(np.sum([trial.scores for trial in trials], axis=0))
        truths.append(Truth(times_s, test.truth(times_s), is_counted, clip.frame_interval_s))
    if not has_both_classes(np.concatenate([truth.counted_labels for truth in truths])):
        raise DataSetError(
            f"The scored frames of {data.name} are all normal or all anomalous; AUC needs both."
        )
    names = [entry.name for entry in entries]
    results = [
        measure(
            e.name if names.index(e.name) == at else f"{e.name} ({at + 1})",
            e.trials,
            truths,
            e.training_s,
        )
        for at, e in enumerate(entries)
    ]
    notes = [*data.notes, *notes]
    if count := left_out(truths):
        notes.append(f"{count} frames have no score from some entrant, and are left out for all.")
    if count := results[0].one_class_clips:
        notes.append(
            f"{count} of {len(truths)} clips have one class only, and are left "
            "out of the per-clip mean."
        )
    if any(result.rbdc is not None for result in results):
        masked = sum(test.load_masks is not None for test in data.test)
        notes.append(
            f"Localisation uses the {masked} clips with masks. Regions are the masks' connected "
            "components, linked into tracks by overlap."
        )
    return Evaluation(data, results, [entry.trials for entry in entries], truths, clips, notes)
