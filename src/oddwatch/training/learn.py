"""oddwatch learn."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from oddwatch.detectors import registry
from oddwatch.detectors.contract import Detector
from oddwatch.downloads import keeping_downloads
from oddwatch.errors import FootageError
from oddwatch.footage.camera import Camera
from oddwatch.footage.discover import discover
from oddwatch.footage.finding import arrange, survey
from oddwatch.footage.selection import AnyFootage, Footage
from oddwatch.model.file import check_replaceable, open_model, save_model
from oddwatch.model.model import Model, check_alarm_settings
from oddwatch.model.zones import Zones
from oddwatch.parallel.pool import start_workers
from oddwatch.paths import StrPath
from oddwatch.progress import OnProgress, ignore_progress
from oddwatch.training.frames import TimedFrame, train_on_frames
from oddwatch.training.trainer import Trainer, Training, scratch_beside
from oddwatch.video.frames import describe_shape, same_shape


class FootageWarning(UserWarning):
    """Learning went on, but without some of the footage, or with footage that looks wrong."""


class GapWarning(FootageWarning):
    """Some of the footage could not be read."""


def learn(
    footage: AnyFootage | Iterable[TimedFrame],
    output: StrPath | None = None,
    *,
    fps: float | None = None,
    bgr: bool = False,
    detector: str | Detector | None = None,
    settings: Mapping[str, Any] | None = None,
    zones: Zones | None = None,
    sensitivity: float | None = None,
    false_alarms_per_hour: float | None = None,
    update: Model | StrPath | None = None,
    jobs: int | None = None,
    ray: str | None = None,
    on_progress: OnProgress = ignore_progress,
) -> Model:
    """Learn what is normal for one camera, and save the model to `output` if that is given.

    `footage` may also be your own (frame, time_s) pairs, as `Monitor` takes them.
    `update` is a model to add the footage to. Damaged footage is skipped with a GapWarning.
    """
    check_alarm_settings(sensitivity, false_alarms_per_hour)
    path = None if output is None else Path(output)
    if path:
        check_replaceable(path)
    base = None if update is None else open_model(update, detector, settings)
    chosen = base.detector if base else registry.create(detector or registry.DEFAULT, settings)
    if zones is None:
        zones = base.profile.zones if base else Zones()
    training, (paths, frames) = Training(chosen, zones, base), _paths_or_frames(footage)

    def finished(model: Model) -> Model:
        model = model.with_alarm(sensitivity, false_alarms_per_hour)
        if path:
            save_model(model, path)
        return model

    if frames:
        with start_workers(1), scratch_beside(path) as scratch:
            return finished(train_on_frames(frames, training, scratch, on_progress, bgr=bgr))
    request = Footage.of(paths, fps)
    candidates = discover(request.locations())
    with (
        scratch_beside(path) as scratch,
        keeping_downloads(scratch),
        start_workers(jobs, ray) as workers,
    ):
        surveyed = survey(request, workers, on_progress, candidates)
        cameras = arrange(surveyed)
        _check_one_shape(cameras, base)
        trainer = Trainer(workers, surveyed.clock, scratch, on_progress)
        model = finished(trainer.train(cameras, training))
    for unreadable in surveyed.unreadable:
        warnings.warn(unreadable.reason, GapWarning, stacklevel=2)
    for source, gap in trainer.gaps:
        if gap.kind.is_loss:
            warnings.warn(f"{source}: {gap}", GapWarning, stacklevel=2)
    if len(cameras) > 1:
        names = ", ".join(camera.name for camera in cameras[:5])
        message = f"This looks like {len(cameras)} cameras ({names}). A model works best for one."
        warnings.warn(message, FootageWarning, stacklevel=2)
    return model


def _paths_or_frames(footage: Any) -> tuple[AnyFootage, Iterator[Any] | None]:
    if isinstance(footage, str) or not isinstance(footage, Iterable):
        return footage, None
    items = iter(footage)
    first = list(islice(items, 1))
    if first and isinstance(first[0], tuple | list | np.ndarray):
        return [], chain(first, items)
    return [*first, *items], None


def _check_one_shape(cameras: Sequence[Camera], base: Model | None) -> None:
    first = cameras[0].recordings[0]
    aspect, other = (base.aspect, "the model") if base else (first.aspect, first.source)
    for camera in cameras:
        recording = camera.recordings[0]
        if not same_shape(recording.aspect, aspect):
            raise FootageError(
                f"{recording.source} is {describe_shape(recording.aspect)} but {other} is "
                f"{describe_shape(aspect)}. A model serves one camera; learn each on its own."
            )
