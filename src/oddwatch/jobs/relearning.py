"""The model that a scan learned for itself goes on learning from each later scan's new footage."""

from dataclasses import dataclass, replace
from pathlib import Path

from oddwatch.errors import FootageError
from oddwatch.footage.recording import Camera
from oddwatch.jobs.assigning import sample_s
from oddwatch.jobs.teaching import Lesson, Teacher
from oddwatch.model.file import fingerprint, save_model
from oddwatch.model.model import Model
from oddwatch.model.zones import Zones
from oddwatch.results import catalogue, pieces
from oddwatch.results.store import Store, set_setting, setting
from oddwatch.video.frames import without

_MIN_NEW_S = 2.0


@dataclass(frozen=True)
class Update:
    model: Model
    path: Path
    zones: Zones
    footage: Camera


def new_footage(store: Store, camera: Camera) -> Camera:
    """What no earlier scan was asked for."""
    recordings = (
        replace(r, spans=without(r.spans, catalogue.wanted_before(store, r.location)))
        for r in camera.recordings
    )
    return Camera(camera.name, tuple(recordings))


def lineage(store: Store, model: Model) -> str:
    """The same for a model and its updates, so that an update redoes no earlier footage."""
    own = fingerprint(model)
    return setting(store, f"lineage {own}") or own


def learn_more(store: Store, update: Update, teacher: Teacher, *, quick: bool) -> None:
    """After the scan, which shows what to leave out: a covered camera must not become normal."""
    healthy = (
        replace(r, spans=without(r.spans, pieces.troubled_spans(store, r.location)))
        for r in update.footage.recordings
    )
    camera, model = Camera(update.footage.name, tuple(healthy)), update.model
    if camera.wanted_s < _MIN_NEW_S:
        return
    lesson = Lesson(model.detector, update.zones, model, sample_s(camera, quick=quick))
    try:
        updated = teacher.teach([camera], lesson, stage=f"Learning more of {camera.name}")
    except FootageError:  # too few frames in a row; the scan has reported any gaps
        return
    updated = updated.revised(zones=Zones())
    set_setting(store, f"lineage {fingerprint(updated)}", lineage(store, model))
    save_model(updated, update.path)
