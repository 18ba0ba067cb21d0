"""A scan in progress: a model for each camera, then each unfinished unit into the store."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from oddwatch import __version__
from oddwatch.detectors.contract import MergingDetector
from oddwatch.errors import FootageError
from oddwatch.export.cutting import attach_media
from oddwatch.export.report import export
from oddwatch.footage.camera import Camera
from oddwatch.footage.discover import Candidate, Unreadable
from oddwatch.footage.finding import Surveyed, arrange
from oddwatch.footage.grouping import likely_camera
from oddwatch.footage.starts import clock_notes
from oddwatch.footage.units import Segment, Unit, run_units, scan_units
from oddwatch.model.model import Model
from oddwatch.model.settings import Given, effective
from oddwatch.parallel.workers import Workers
from oddwatch.progress import OnProgress, ignore_progress
from oddwatch.scanning.models import Assigner, Assignment, Update, learn_more, lineage, new_footage
from oddwatch.scanning.quick import likeliest
from oddwatch.scanning.scoring import SegmentResult, analyse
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
from oddwatch.store.scores import add_scores, add_segment, done_keys
from oddwatch.training.trainer import Trainer, scratch_beside
from oddwatch.video.frames import GapKind

_INTERIM_EVERY_S = 30.0
_INTERIM_SHARE = 0.05  # of the time, at most
_ZONES_NOTE = "Zones leave part of the picture unwatched."


@dataclass
class Scanning:
    store: Store
    folder: OwnedFolder
    workers: Workers
    surveyed: Surveyed
    on_progress: OnProgress
    cameras: list[Camera] = field(default_factory=list)
    _models: dict[str, Model] = field(default_factory=dict)
    _fingerprints: dict[str, str] = field(default_factory=dict)
    _updates: list[Update] = field(default_factory=list)

    def assign(self, assigner: Assigner, given: Given, *, quick: bool) -> None:
        """A camera that no model fits is reported like an unreadable file, and stops no other."""
        store, surveyed = self.store, self.surveyed
        refused: list[Unreadable] = []
        for camera in arrange(surveyed, known_cameras(store, surveyed.request)):
            try:
                with self._trainer() as trainer:
                    assignment = assigner.assign(camera, self.folder.path, trainer, quick=quick)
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
                notes=clock_notes(camera) + assignment.notes + [_ZONES_NOTE] * bool(profile.zones),
                picture=profile.origin.picture_jpeg,
                zones=own.profile.zones,
                given=given,
            )
        save_recordings(store, camera, self.surveyed.stamps)
        self.cameras.append(with_earlier_parts(store, camera))
        # Scores are stored at sensitivity 1, so changing it redoes nothing.
        self._models[camera.name] = model.revised(sensitivity=1.0)
        settings = (
            profile.zones,
            profile.zones.mask,
            profile.examples,
            profile.false_alarms_per_hour,
        )
        self._fingerprints[camera.name] = repr(
            (lineage(store, own.revised(sensitivity=1.0)), settings)
        )

    def analyse(self, *, quick: bool) -> set[str]:
        """Returns the keys of all the units that are now current."""
        units = []
        for camera in self.cameras:
            units += scan_units(camera, self._models[camera.name].detector.history_s)
        keys = {self._key(unit) for unit in units}
        if quick:
            units = likeliest(self._unfinished(units), self.workers, self.on_progress)
            keys |= {self._key(unit) for unit in units}
        clock = self.surveyed.clock
        jobs = [
            (unit, self._models[unit.camera], (unit, clock)) for unit in self._unfinished(units)
        ]
        detectors = [model.detector for model in self._models.values()]
        analysed = run_units(
            self.workers, analyse, jobs,
            stage="Scanning", on_progress=self.on_progress, detectors=detectors,
        )  # fmt: skip
        report_at_s = time.monotonic() + _INTERIM_EVERY_S
        for unit, results in analysed:
            with self.store:
                for segment, result in zip(unit.segments, results, strict=True):
                    keys.add(self._save(unit, segment, result))
            if (began_s := time.monotonic()) > report_at_s:
                self._report_so_far()
                took_s = time.monotonic() - began_s
                report_at_s = time.monotonic() + max(_INTERIM_EVERY_S, took_s / _INTERIM_SHARE)
        return keys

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

    def _save(self, unit: Unit, segment: Segment, result: SegmentResult) -> str:
        key, reasons = self._key(unit), self._models[unit.camera].reasons
        if any(gap.kind is GapKind.UNREADABLE for gap in result.gaps):
            key += " again"  # the file may read next time, so its unit must not count as done
        segment_id = add_segment(
            self.store, segment.recording.location, segment.span,
            key=key, reasons=reasons, is_joined=result.is_joined,
        )  # fmt: skip
        add_scores(self.store, segment_id, result.chunks, result.gaps)
        return key

    def _report_so_far(self) -> None:
        store, folder = self.store, self.folder
        self.rebuild()
        attach_media(store, folder, Workers(), ignore_progress, clips=False, evidence=False)
        export(store, folder, with_scores=False)

    def _key(self, unit: Unit) -> str:
        return unit.key(
            self._fingerprints[unit.camera], self.surveyed.request.timezone, __version__
        )

    def _unfinished(self, units: Sequence[Unit]) -> list[Unit]:
        done = done_keys(self.store)
        return [unit for unit in units if done.get(self._key(unit)) != len(unit.segments)]
