"""oddwatch scan."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from oddwatch import __version__
from oddwatch.detectors.contract import Detector
from oddwatch.errors import FootageError
from oddwatch.footage.cameras import likely_camera
from oddwatch.footage.discover import Candidate, Unreadable, discover
from oddwatch.footage.recording import Camera
from oddwatch.footage.request import AnyFootage, Footage
from oddwatch.jobs.assigning import Assigner
from oddwatch.jobs.cutting import attach_media, media_in_use
from oddwatch.jobs.exporting import EXPORTS, export
from oddwatch.jobs.gather import Surveyed, arrange, survey
from oddwatch.jobs.quick import likeliest
from oddwatch.jobs.scratch import scratch_beside
from oddwatch.jobs.teaching import Teacher
from oddwatch.jobs.tracking import run_units
from oddwatch.model.file import fingerprint
from oddwatch.model.model import Model, check_alarm_settings
from oddwatch.model.zones import Zones
from oddwatch.paths import StrPath, as_text
from oddwatch.progress import OnProgress, ignore_progress
from oddwatch.results import catalogue, pieces
from oddwatch.results.deriving import rebuild_events
from oddwatch.results.folder import OwnedFolder, owned_folder
from oddwatch.results.remote import local_copy
from oddwatch.results.results import Results
from oddwatch.results.store import Store, open_store, set_setting, setting
from oddwatch.results.taught import with_lessons
from oddwatch.video.frames import GapKind
from oddwatch.work.analysing import analyse
from oddwatch.work.units import Unit, plan, unit_length_s
from oddwatch.work.workers import Workers, start_workers

_INTERIM_EVERY_S = 30.0
_ZONES_NOTE = "Zones leave part of the picture unwatched."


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
    jobs: int | None = None,
    ray: str | None = None,
    on_progress: OnProgress = ignore_progress,
) -> Results:
    """Score footage and write its events and report into the folder `output`.

    `model` is a model, a model file, or a folder of them named after the cameras. Without one,
    each camera's is learned from the footage itself. Scanning into the same folder again adds
    what is new and redoes what changed.
    """
    check_alarm_settings(sensitivity, false_alarms_per_hour)
    request = Footage.of(footage, fps)
    assigner = Assigner(model, detector, settings, zones)
    candidates = discover(request.locations())
    with (
        local_copy(output) as path,
        owned_folder(path, EXPORTS) as folder,
        open_store(path, create=True) as store,
        start_workers(jobs, ray) as workers,
    ):
        if setting(store, "watching"):
            raise FootageError(
                f"{as_text(output)} belongs to oddwatch watch. Choose another folder."
            )
        request = replace(request, timezone=request.timezone or setting(store, "timezone"))
        surveyed = survey(
            request, workers, on_progress, candidates, partial(catalogue.recall_survey, store)
        )
        job = _Scan(store, folder, workers, surveyed, on_progress)
        job.assign(assigner, sensitivity, false_alarms_per_hour, quick=quick)
        locations = {r.location for camera in job.cameras for r in camera.recordings if r.spans}
        earlier_media = media_in_use(store, locations)
        keys = job.analyse(quick=quick)
        pieces.drop_stale(store, locations, keys)
        job.rebuild()
        attach_media(store, folder, workers, on_progress, clips=clips, evidence=evidence)
        export(store, folder, scores_csv=scores_csv)
        folder.withdraw(
            (earlier_media - media_in_use(store)) | (set() if scores_csv else {"scores.csv"})
        )
        results = Results(path)
    sources = {as_text(candidate.path) for candidate in candidates}
    results.lost_footage = any(gap.kind.is_loss and gap.source in sources for gap in results.gaps)
    own = {camera.name for camera in job.cameras}
    results.lost_footage |= any(
        c.name in own and not (c.analysed_s or c.trouble_s or c.skipped_s) for c in results.cameras
    )
    results.published_at, results.passed_over = as_text(output), surveyed.passed_over
    return results


@dataclass
class _Scan:
    store: Store
    folder: OwnedFolder
    workers: Workers
    surveyed: Surveyed
    on_progress: OnProgress
    cameras: list[Camera] = field(default_factory=list)
    _models: dict[str, Model] = field(default_factory=dict)
    _fingerprints: dict[str, str] = field(default_factory=dict)

    def assign(
        self, assigner: Assigner, sensitivity: float | None, per_hour: float | None, *, quick: bool
    ) -> None:
        """A camera that no model fits is reported like an unreadable file, and stops no other."""
        store, surveyed = self.store, self.surveyed
        refused: list[Unreadable] = []
        for camera in arrange(surveyed, catalogue.known_cameras(store)):
            try:
                with scratch_beside(self.folder.drafts) as scratch:
                    teacher = Teacher(self.workers, surveyed.clock, scratch, self.on_progress)
                    assignment = assigner.assign(camera, self.folder.path, teacher, quick=quick)
            except FootageError as error:
                refused += [
                    Unreadable(Candidate(r.clip.path, True), str(error)) for r in camera.recordings
                ]
                continue
            model = with_lessons(store, camera.name, assignment.model).with_alarm(
                sensitivity, per_hour
            )
            catalogue.save_camera(
                store,
                camera.name,
                model=assignment.name,
                sensitivity=model.profile.sensitivity,
                notes=assignment.notes + [_ZONES_NOTE] * bool(model.profile.zones),
                picture=model.profile.origin.picture_jpeg,
                zones=model.profile.zones,
            )
            catalogue.save_clips(store, camera, surveyed.stamps)
            camera = catalogue.with_earlier_parts(store, camera)
            # Scores are stored at sensitivity 1, so changing it redoes nothing.
            self._models[camera.name] = model.revised(sensitivity=1.0)
            self._fingerprints[camera.name] = fingerprint(self._models[camera.name])
            self.cameras.append(camera)
        if not self.cameras:
            raise FootageError(refused[0].reason)
        for bad in surveyed.unreadable:
            blamed = likely_camera(bad.candidate.path, self.cameras, surveyed.request.group_by)
            catalogue.save_unreadable(store, [bad], blamed)
        catalogue.save_unreadable(store, refused, None)
        catalogue.put_in_order(store)
        set_setting(store, "timezone", surveyed.request.timezone)

    def analyse(self, *, quick: bool) -> set[str]:
        """Returns the keys of all the units that are now current."""
        units = []
        for camera in self.cameras:
            history_s = self._models[camera.name].detector.history_s
            units += plan(camera, length_s=unit_length_s(history_s), history_s=history_s)
        keys = {self._key(unit) for unit in units}
        if quick:
            units = likeliest(self._unfinished(units), self.workers, self.on_progress)
            keys |= {self._key(unit) for unit in units}
        clock = self.surveyed.clock
        jobs = [
            (unit, self._models[unit.camera], (unit, clock)) for unit in self._unfinished(units)
        ]
        gpu = any(model.detector.prefers_gpu for model in self._models.values())
        report_at_s = time.monotonic() + _INTERIM_EVERY_S
        for unit, results in run_units(
            self.workers, analyse, jobs, stage="Scanning", on_progress=self.on_progress, gpu=gpu
        ):
            key, reasons = self._key(unit), self._models[unit.camera].reasons
            with self.store:
                for piece, result in zip(unit.pieces, results, strict=True):
                    # A file that failed to read, perhaps for the moment, is tried again next time.
                    own_key = (
                        f"{key} again"
                        if any(g.kind is GapKind.UNREADABLE for g in result.gaps)
                        else key
                    )
                    keys.add(own_key)
                    piece_id = pieces.add_piece(
                        self.store, piece.recording.location, piece.span,
                        key=own_key, reasons=reasons, is_joined=result.is_joined,
                    )  # fmt: skip
                    pieces.add_scores(self.store, piece_id, result.chunks, result.gaps)
            if (now_s := time.monotonic()) > report_at_s:
                self.rebuild()
                attach_media(
                    self.store, self.folder, Workers(), ignore_progress, clips=False, evidence=False
                )
                export(self.store, self.folder, scores_csv=False)
                report_at_s = time.monotonic() + max(
                    _INTERIM_EVERY_S, 20 * (time.monotonic() - now_s)
                )
        return keys

    def rebuild(self) -> None:
        with self.store:
            self.store.execute("DELETE FROM events WHERE camera NOT IN (SELECT name FROM cameras)")
        for camera in self.cameras:
            rebuild_events(self.store, camera.name)

    def _key(self, unit: Unit) -> str:
        return unit.key(
            self._fingerprints[unit.camera], self.surveyed.request.timezone, __version__
        )

    def _unfinished(self, units: Sequence[Unit]) -> list[Unit]:
        done = pieces.done_keys(self.store)
        return [unit for unit in units if done.get(self._key(unit)) != len(unit.pieces)]
