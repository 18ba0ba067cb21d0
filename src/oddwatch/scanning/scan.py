"""oddwatch scan."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from oddwatch.detectors.contract import Detector
from oddwatch.downloads import keeping_downloads
from oddwatch.errors import FootageError
from oddwatch.export.cutting import attach_media
from oddwatch.export.report import EXPORTS, export
from oddwatch.footage.discover import discover
from oddwatch.footage.finding import survey
from oddwatch.footage.selection import AnyFootage, Footage
from oddwatch.model.model import Model, check_alarm_settings
from oddwatch.model.settings import Given
from oddwatch.model.zones import Zones
from oddwatch.objects.naming import Namer
from oddwatch.parallel.pool import start_workers
from oddwatch.paths import StrPath, as_text
from oddwatch.progress import OnProgress, ignore_progress
from oddwatch.scanning.job import Scanning
from oddwatch.scanning.models import Assigner
from oddwatch.scanning.naming import name_tracks
from oddwatch.store.database import open_store, set_setting, setting
from oddwatch.store.folder import PRIVATE, owned_folder
from oddwatch.store.moves import follow_moves
from oddwatch.store.recordings import recall_survey
from oddwatch.store.remote import local_copy
from oddwatch.store.results import Results
from oddwatch.training.steps import Replays
from oddwatch.training.trainer import scratch_beside


def scan(
    footage: AnyFootage,
    output: StrPath,
    *,
    model: Model | StrPath | None = None,
    fps: float | None = None,
    detector: str | Detector | None = None,
    settings: Mapping[str, Any] | None = None,
    zones: Zones | None = None,
    sensitivity: float | None = None,
    false_alarms_per_hour: float | None = None,
    clips: bool = True,
    evidence: bool = False,
    scores_csv: bool = True,
    quick: bool = False,
    objects: bool | StrPath = False,
    jobs: int | None = None,
    ray: str | None = None,
    on_progress: OnProgress = ignore_progress,
) -> Results:
    """Score footage and write its events and report into the folder `output`.

    `model` is a model, a model file, or a folder of them named after the cameras. Without one,
    each camera's is learned from the footage itself. Scanning into the same folder again adds
    what is new and redoes what changed. `objects` names the tracks: True with the default object
    detector, or with one from the Hugging Face hub or a folder.
    """
    check_alarm_settings(sensitivity, false_alarms_per_hour)
    request = Footage.of(footage, fps)
    assigner = Assigner(model, detector, settings, zones)
    candidates = discover(request.locations())
    namer = Namer.load(objects) if objects else None
    with (
        local_copy(output) as path,
        owned_folder(path, EXPORTS) as folder,
        open_store(path, create=True) as store,
        scratch_beside(path / PRIVATE / "scan") as scratch,
        keeping_downloads(scratch),
        start_workers(jobs, ray) as workers,
    ):
        if setting(store, "watching"):
            raise FootageError(
                f"{as_text(output)} belongs to oddwatch watch. Choose another folder."
            )
        request = replace(request, timezone=request.timezone or setting(store, "timezone"))
        surveyed = survey(request, workers, on_progress, candidates, partial(recall_survey, store))
        follow_moves(store, surveyed.recordings)
        job = Scanning(store, folder, workers, surveyed, on_progress, Replays(scratch))
        job.assign(assigner, Given(zones, sensitivity, false_alarms_per_hour), quick=quick)
        analysed = job.analyse(quick=quick)
        job.rebuild()
        if namer:
            name_tracks(store, namer, on_progress)
        set_setting(store, "clips", "yes" if clips else "no")
        attach_media(
            store, folder, workers, on_progress, clips=clips, evidence=evidence, locations=analysed
        )
        export(store, folder, with_scores=scores_csv)
        folder.withdraw([] if scores_csv else ["scores.csv"])
        job.learn_from_new_footage(quick=quick)
        results = Results(path)
    sources = {recording.source for recording in surveyed.recordings} | set(surveyed.stamps)
    sources |= {bad.candidate.source for bad in surveyed.unreadable}
    results.lost_footage = any(gap.kind.is_loss and gap.source in sources for gap in results.gaps)
    own = {camera.name for camera in job.cameras}
    results.lost_footage |= any(
        c.name in own and not (c.analysed_s or c.trouble_s or c.skipped_s) for c in results.cameras
    )
    results.published_at, results.passed_over = as_text(output), surveyed.passed_over
    results.kept_aside = list(map(as_text, folder.kept_aside))
    return results
