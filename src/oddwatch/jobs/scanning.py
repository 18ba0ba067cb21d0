"""A scan in progress: a model for each camera, then each unfinished unit into the store."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from oddwatch import __version__
from oddwatch.errors import FootageError
from oddwatch.footage.cameras import likely_camera
from oddwatch.footage.discover import Candidate, Unreadable
from oddwatch.footage.recording import Camera
from oddwatch.jobs.assigning import Assigner
from oddwatch.jobs.cutting import attach_media
from oddwatch.jobs.exporting import export
from oddwatch.jobs.gather import Surveyed, arrange
from oddwatch.jobs.quick import likeliest
from oddwatch.jobs.scratch import scratch_beside
from oddwatch.jobs.teaching import Teacher
from oddwatch.jobs.tracking import run_units
from oddwatch.model.file import fingerprint
from oddwatch.model.model import Model
from oddwatch.progress import OnProgress, ignore_progress
from oddwatch.results import catalogue, pieces
from oddwatch.results.deriving import rebuild_events
from oddwatch.results.folder import OwnedFolder
from oddwatch.results.store import Store, set_setting
from oddwatch.results.taught import with_lessons
from oddwatch.video.frames import GapKind
from oddwatch.work.analysing import PieceResult, analyse
from oddwatch.work.units import Piece, Unit, plan, unit_length_s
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
