"""A scan in progress: a model for each camera, then each unfinished unit into the store."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from oddwatch import __version__
from oddwatch.detectors.contract import MergingDetector
from oddwatch.errors import FootageError
from oddwatch.footage.cameras import likely_camera
from oddwatch.footage.discover import Candidate, Unreadable
from oddwatch.footage.recording import Camera
from oddwatch.footage.starts import clock_notes
from oddwatch.jobs.assigning import Assigner, Assignment
from oddwatch.jobs.cutting import attach_media
from oddwatch.jobs.exporting import export
from oddwatch.jobs.gather import Surveyed, arrange
from oddwatch.jobs.quick import likeliest
from oddwatch.jobs.relearning import Update, learn_more, lineage, new_footage
from oddwatch.jobs.scratch import scratch_beside
from oddwatch.jobs.teaching import Teacher
from oddwatch.jobs.tracking import run_units
from oddwatch.model.model import Model
from oddwatch.model.settings import Given, effective
from oddwatch.progress import OnProgress, ignore_progress
from oddwatch.results import catalogue, pieces
from oddwatch.results.deriving import rebuild_events
from oddwatch.results.folder import OwnedFolder
from oddwatch.results.store import Store, set_setting
from oddwatch.results.taught import taught
from oddwatch.video.frames import GapKind
from oddwatch.work.analysing import PieceResult, analyse
from oddwatch.work.units import Piece, Unit, scan_units
from oddwatch.work.workers import Workers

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
        for camera in arrange(surveyed, catalogue.known_cameras(store, surveyed.request)):
            try:
                with self._teacher() as teacher:
                    assignment = assigner.assign(camera, self.folder.path, teacher, quick=quick)
            except FootageError as error:
                refused += [
                    Unreadable(Candidate(r.clip.path, True, r.clip.track), str(error))
                    for r in camera.recordings
                ]
                continue
            self._admit(camera, assignment, given)
        if not self.cameras:
            raise FootageError(refused[0].reason)
        for bad in surveyed.unreadable:
            blamed = likely_camera(
                bad.candidate.path,
                self.cameras,
                surveyed.request.group_by,
                surveyed.request.name_format,
            )
            catalogue.save_unreadable(store, [bad], blamed)
        catalogue.save_unreadable(store, refused, None)
        catalogue.put_in_order(store)
        set_setting(store, "timezone", surveyed.request.timezone)
        set_setting(store, "group_by", surveyed.request.group_by)

    def _admit(self, camera: Camera, assignment: Assignment, given: Given) -> None:
        store, own = self.store, assignment.model
        model = effective(own, given, taught(store, camera.name))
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
            catalogue.save_camera(
                store,
                camera.name,
                model=assignment.name,
                sensitivity=profile.sensitivity,
                notes=clock_notes(camera) + assignment.notes + [_ZONES_NOTE] * bool(profile.zones),
                picture=profile.origin.picture_jpeg,
                zones=own.profile.zones,
                given=given,
            )
        catalogue.save_clips(store, camera, self.surveyed.stamps)
        self.cameras.append(catalogue.with_earlier_parts(store, camera))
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
                for piece, result in zip(unit.pieces, results, strict=True):
                    keys.add(self._save(unit, piece, result))
            if (began_s := time.monotonic()) > report_at_s:
                self._report_so_far()
                took_s = time.monotonic() - began_s
                report_at_s = time.monotonic() + max(_INTERIM_EVERY_S, took_s / _INTERIM_SHARE)
        return keys

    def learn_from_new_footage(self, *, quick: bool) -> None:
        for update in self._updates:
            with self._teacher() as teacher:
                learn_more(self.store, update, teacher, quick=quick)

    @contextmanager
    def _teacher(self) -> Iterator[Teacher]:
        with scratch_beside(self.folder.drafts) as scratch:
            yield Teacher(self.workers, self.surveyed.clock, scratch, self.on_progress)

    def rebuild(self) -> None:
        with self.store:
            self.store.execute("DELETE FROM events WHERE camera NOT IN (SELECT name FROM cameras)")
        for camera in self.cameras:
            rebuild_events(self.store, camera.name)

    def _save(self, unit: Unit, piece: Piece, result: PieceResult) -> str:
        key, reasons = self._key(unit), self._models[unit.camera].reasons
        if any(gap.kind is GapKind.UNREADABLE for gap in result.gaps):
            key += " again"  # the file may read next time, so its unit must not count as done
        piece_id = pieces.add_piece(
            self.store, piece.recording.location, piece.span,
            key=key, reasons=reasons, is_joined=result.is_joined,
        )  # fmt: skip
        pieces.add_scores(self.store, piece_id, result.chunks, result.gaps)
        return key

    def _report_so_far(self) -> None:
        store, folder = self.store, self.folder
        self.rebuild()
        attach_media(store, folder, Workers(), ignore_progress, clips=False, evidence=False)
        export(store, folder, scores_csv=False)

    def _key(self, unit: Unit) -> str:
        return unit.key(
            self._fingerprints[unit.camera], self.surveyed.request.timezone, __version__
        )

    def _unfinished(self, units: Sequence[Unit]) -> list[Unit]:
        done = pieces.done_keys(self.store)
        return [unit for unit in units if done.get(self._key(unit)) != len(unit.pieces)]
