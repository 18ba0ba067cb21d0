"""Which model scans which camera: one given for all, one from a folder, or the scan's own."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from oddwatch.detectors import registry
from oddwatch.detectors.contract import Detector
from oddwatch.errors import FootageError, ModelError
from oddwatch.footage.camera import Camera
from oddwatch.model.file import check_replaceable, fingerprint, load_model, open_model, save_model
from oddwatch.model.model import Model
from oddwatch.model.zones import Zones
from oddwatch.paths import StrPath, as_text, slug
from oddwatch.store.database import Store, set_setting, setting
from oddwatch.store.recordings import wanted_before
from oddwatch.store.scores import troubled_spans
from oddwatch.training.steps import Replays
from oddwatch.training.trainer import Trainer, Training
from oddwatch.video.frames import without
from oddwatch.wording import format_length

_SAMPLE_S, _SAMPLE_SHARE, _MAX_SAMPLE_S = 1800.0, 0.1, 24 * 3600.0
_QUICK_SAMPLE_S, _QUICK_SHARE = 120.0, 0.02
_THIN_FOOTAGE_S = 60.0
_MIN_NEW_S = 2.0


@dataclass(frozen=True)
class Assignment:
    model: Model
    name: str
    notes: list[str]
    own_path: Path | None = None  # if the scan learned it
    is_new: bool = False


class Assigner:
    def __init__(
        self,
        model: Model | StrPath | None,
        detector: str | Detector | None,
        settings: Mapping[str, Any] | None,
        zones: Zones | None,
    ) -> None:
        """Opens what it can now, so that a bad model is reported before any footage is read."""
        self._detector, self._settings, self._zones = detector, settings, zones
        self._folder: Path | None = None
        self._given: Assignment | None = None
        if model is None:
            registry.create(detector or registry.DEFAULT, settings)
        elif not isinstance(model, Model) and Path(model).is_dir():
            self._folder = Path(model)
            if not any(self._folder.glob("*.model")):
                raise ModelError(f"{as_text(model)} is a folder with no .model files in it.")
        else:
            self._given = self._opened(model)

    def assign(
        self, camera: Camera, results: Path, trainer: Trainer, replays: Replays, *, quick: bool
    ) -> Assignment:
        file_name = f"{slug(camera.name)}.model"
        if self._given:
            assignment = self._given
        elif found := self._in_folder(camera):
            assignment = self._opened(found)
        else:
            assignment = self._learned(camera, results / file_name, trainer, replays, quick=quick)
            if self._folder:
                assignment.notes.append(f"{as_text(self._folder)} has no {file_name}.")
        recording = camera.recordings[0]
        assignment.model.check_shape(recording.source, recording.aspect, assignment.name)
        return assignment

    def _in_folder(self, camera: Camera) -> Path | None:
        """Named after the camera, or else after a folder that its footage lies in."""
        folders = reversed(camera.recordings[0].path.absolute().parent.parts)
        models = (
            {slug(path.stem).lower(): path for path in self._folder.glob("*.model")}
            if self._folder
            else {}
        )
        names = (slug(as_text(name)).lower() for name in (camera.name, *folders))
        return next((models[name] for name in names if name in models), None)

    def _opened(self, model: Model | StrPath) -> Assignment:
        opened = open_model(model, self._detector, self._settings)
        return Assignment(
            opened, "the model" if isinstance(model, Model) else as_text(model), _notes(opened)
        )

    def _learned(
        self, camera: Camera, path: Path, trainer: Trainer, replays: Replays, *, quick: bool
    ) -> Assignment:
        """The model from the first run is kept, unless another detector is asked for."""
        check_replaceable(path)
        detector = registry.create(self._detector or registry.DEFAULT, self._settings)
        model = load_model(path, trusted=self._detector) if path.exists() else None
        is_new = model is None or bool(
            (self._detector or self._settings) and model.detector != detector
        )
        if model is None or is_new:
            budget_s = sample_s(camera, quick=quick)
            training = Training(detector, self._zones or Zones(), None, budget_s, replays)
            model = trainer.train([camera], training, stage=f"Learning {camera.name}")
            save_model(model.revised(zones=Zones()), path)
        model = model.revised(zones=Zones())  # zones belong to the run
        length = format_length(model.profile.origin.duration_s)
        note = (
            f"No model was given, so normal means common in {length} of this camera's own footage."
        )
        return Assignment(model, as_text(path), [note, *_notes(model)], path, is_new)


def sample_s(camera: Camera, *, quick: bool) -> float:
    """How much of its footage a scan learns from."""
    least_s, share = (_QUICK_SAMPLE_S, _QUICK_SHARE) if quick else (_SAMPLE_S, _SAMPLE_SHARE)
    return min(max(least_s, share * camera.wanted_s), _MAX_SAMPLE_S)


def _notes(model: Model) -> list[str]:
    if (length_s := model.profile.origin.duration_s) >= _THIN_FOOTAGE_S:
        return []
    return [
        f"The model has seen only {format_length(length_s)}, so it can tell only "
        "the plainest anomalies."
    ]


@dataclass(frozen=True)
class Update:
    """The scan's own model goes on learning from each later scan's new footage."""

    model: Model
    path: Path
    zones: Zones
    footage: Camera


def new_footage(store: Store, camera: Camera) -> Camera:
    """What no earlier scan was asked for."""
    recordings = (
        replace(r, spans=without(r.spans, wanted_before(store, r.location)))
        for r in camera.recordings
    )
    return Camera(camera.name, tuple(recordings))


def lineage(store: Store, model: Model) -> str:
    """The same for a model and its updates, so that an update redoes no earlier footage."""
    own = fingerprint(model)
    return setting(store, f"lineage {own}") or own


def learn_more(store: Store, update: Update, trainer: Trainer, *, quick: bool) -> None:
    """After the scan, which shows what to leave out: a covered camera must not become normal."""
    healthy = (
        replace(r, spans=without(r.spans, troubled_spans(store, r.location)))
        for r in update.footage.recordings
    )
    camera, model = Camera(update.footage.name, tuple(healthy)), update.model
    if camera.wanted_s < _MIN_NEW_S:
        return
    training = Training(model.detector, update.zones, model, sample_s(camera, quick=quick))
    try:
        updated = trainer.train([camera], training, stage=f"Learning more of {camera.name}")
    except FootageError:  # too few frames in a row; the scan has reported any gaps
        return
    updated = updated.revised(zones=Zones())
    set_setting(store, f"lineage {fingerprint(updated)}", lineage(store, model))
    save_model(updated, update.path)
