"""A scan in progress: a model for each camera, then each unfinished unit into the store."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from oddwatch import __version__
from oddwatch.analysis.fusion import needs_zones
from oddwatch.detectors.contract import MergingDetector
from oddwatch.errors import FootageError
from oddwatch.export.report import export
from oddwatch.footage.camera import Camera
from oddwatch.footage.discover import Candidate, Unreadable
from oddwatch.footage.finding import Surveyed, arrange
from oddwatch.footage.grouping import likely_camera
from oddwatch.footage.starts import clock_notes
from oddwatch.footage.units import Segment, Unit, run_units
from oddwatch.model.model import Model
from oddwatch.model.settings import Given, effective
from oddwatch.parallel.workers import Workers
from oddwatch.progress import OnProgress
from oddwatch.scanning.models import Assigner, Assignment, Update, learn_more, lineage, new_footage
from oddwatch.scanning.quick import likeliest
from oddwatch.scanning.scoring import analyse
from oddwatch.store.cameras import page_settings, save_camera
from oddwatch.store.database import Store, set_setting
from oddwatch.store.folder import OwnedFolder
from oddwatch.store.rebuild import rebuild_events
from oddwatch.store.recordings import (
    known_cameras,
    put_in_order,
    save_recordings,
    save_unreadable,
    with_earlier_parts,
)
from oddwatch.store.scores import SegmentResult, is_done, save_segment
from oddwatch.training.steps import Replays, scan_units
from oddwatch.training.trainer import Trainer, scratch_beside

_INTERIM_EVERY_S = 30.0
_INTERIM_SHARE = 0.05  # of the time, at most


@dataclass
class Scanning:
    store: Store
    folder: OwnedFolder
    workers: Workers
    surveyed: Surveyed
    on_progress: OnProgress
    replays: Replays
    cameras: list[Camera] = field(default_factory=list)
    _models: dict[str, Model] = field(default_factory=dict)
    _recipes: dict[str, object] = field(default_factory=dict)
    _updates: list[Update] = field(default_factory=list)

    def assign(self, assigner: Assigner, given: Given, *, quick: bool) -> None:
        """A camera that no model fits is reported like an unreadable file, and stops no other."""
        store, surveyed = self.store, self.surveyed
        refused: list[Unreadable] = []
        for camera in arrange(surveyed, known_cameras(store, surveyed.request)):
            try:
                with self._trainer() as trainer:
                    assignment = assigner.assign(
                        camera, self.folder.path, trainer, self.replays, quick=quick
                    )
            except FootageError as error:
                refused += [
                    Unreadable(Candidate(r.path, True, r.track), str(error))
                    for r in camera.recordings
                ]
                continue
            self._admit(camera, assignment, given)
        if not self.cameras:
            raise FootageError(refused[0].reason)
        for bad in surveyed.unreadable:
            blamed = likely_camera(bad.candidate.path, self.cameras, surveyed.request)
            save_unreadable(store, [bad], blamed)
        save_unreadable(store, refused, None)
        put_in_order(store)
        set_setting(store, "timezone", surveyed.request.timezone)
        set_setting(store, "group_by", surveyed.request.group_by)

    def _admit(self, camera: Camera, assignment: Assignment, given: Given) -> None:
        store, own = self.store, assignment.model
        model = effective(own, given, page_settings(store, camera.name))
        profile = model.profile
        if (
            assignment.own_path
            and not assignment.is_new
            and isinstance(own.detector, MergingDetector)
        ):
            self._updates.append(
                Update(own, assignment.own_path, profile.zones, new_footage(store, camera))
            )
        with store:
            save_camera(
                store,
                camera.name,
                model=assignment.name,
                sensitivity=profile.sensitivity,
                notes=clock_notes(camera) + assignment.notes,
                picture=profile.origin.picture_jpeg,
                zones=own.profile.zones,
                given=given,
            )
        camera = save_recordings(store, camera, self.surveyed.stamps)
        self.cameras.append(with_earlier_parts(store, camera))
        self._models[camera.name] = model
        # Sensitivity, verdicts and most zones apply later, so changing them redoes nothing.
        zones = (profile.zones, profile.zones.mask) if needs_zones(own.detector) else None
        self._recipes[camera.name] = (
            lineage(store, own.revised(sensitivity=1.0)), zones, profile.false_alarms_per_hour,
            self.surveyed.request.timezone, __version__,
        )  # fmt: skip

    def analyse(self, *, quick: bool) -> set[str]:
        """Returns the locations of the recordings that had anything left to do."""
        units = [u for c in self.cameras for u in scan_units(c, self._models[c.name].detector)]
        if quick:
            units = likeliest(self._unfinished(units), self.workers, self.on_progress)
        clock, units = self.surveyed.clock, self._unfinished(units)
        jobs = [
            (unit, self._models[unit.camera], (unit, clock, self.replays.find(unit)))
            for unit in units
        ]
        detectors = [model.detector for model in self._models.values()]
        analysed = run_units(
            self.workers, analyse, jobs,
            stage="Scanning", on_progress=self.on_progress, detectors=detectors,
        )  # fmt: skip
        report_at_s = time.monotonic() + _INTERIM_EVERY_S
        for unit, results in analysed:
            self._save(unit, results)
            if (began_s := time.monotonic()) > report_at_s:
                self._report_so_far()
                took_s = time.monotonic() - began_s
                report_at_s = time.monotonic() + max(_INTERIM_EVERY_S, took_s / _INTERIM_SHARE)
        return {segment.recording.location for unit in units for segment in unit.segments}

    def learn_from_new_footage(self, *, quick: bool) -> None:
        for update in self._updates:
            with self._trainer() as trainer:
                learn_more(self.store, update, trainer, quick=quick)

    @contextmanager
    def _trainer(self) -> Iterator[Trainer]:
        with scratch_beside(self.folder.drafts) as scratch:
            yield Trainer(self.workers, self.surveyed.clock, scratch, self.on_progress)

    def rebuild(self) -> None:
        for camera in self.cameras:
            rebuild_events(self.store, camera.name)

    def _save(self, unit: Unit, results: Sequence[SegmentResult]) -> None:
        """What is done stays, since the footage that led up to it may be gone by now."""
        reasons = self._models[unit.camera].reasons
        with self.store:
            for segment, result in zip(unit.segments, results, strict=True):
                if not is_done(self.store, segment, key := self._key(unit, segment)):
                    save_segment(self.store, segment, result, key, reasons)

    def _report_so_far(self) -> None:
        self.rebuild()
        export(self.store, self.folder, with_scores=False)

    def _key(self, unit: Unit, segment: Segment) -> str:
        return segment.key(self._recipes[unit.camera])

    def _unfinished(self, units: Sequence[Unit]) -> list[Unit]:
        return [
            unit
            for unit in units
            if not all(is_done(self.store, s, self._key(unit, s)) for s in unit.segments)
        ]
