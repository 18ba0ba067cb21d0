"""Frames to planes and tracks."""

import cv2
import numpy as np

from oddwatch.arrays import Array, Box, Flags, Grid, Packed, Pixels
from oddwatch.features.boxes import overlap
from oddwatch.features.cells import CELL_PX, box_of
from oddwatch.features.changes import Change, Changes
from oddwatch.features.falls import Falls
from oddwatch.features.foreground import Foreground
from oddwatch.features.motion import MotionTracker
from oddwatch.features.neighbours import above, grow
from oddwatch.features.picture import Picture, changed_cells, is_relit
from oddwatch.features.planes import SHARE_STEPS, TIME_STEPS, Plane
from oddwatch.features.stabiliser import Stabiliser
from oddwatch.features.tracker import Position, Tracked, Tracker
from oddwatch.kernels.kernel import kernel

_SAME_THING = 0.35  # as an overlap
_MISSING_FRAMES_S = 1.2  # one frame a second is the slowest rate


class PlanesObserver:
    """Serves one unbroken run of frames."""

    def __init__(self) -> None:
        self.tracked = Tracked([], None)  # in the latest frame
        self._run: _Run | None = None

    def observe(self, pixels: Pixels, time_s: float) -> Array | None:
        if self._run is None:
            self._run = _Run(pixels, time_s)
            return None
        packed, self.tracked = self._run.step(pixels, time_s)
        return packed


class _Run:
    def __init__(self, pixels: Pixels, time_s: float) -> None:
        if pixels.ndim != 2 or any(side % (2 * CELL_PX) for side in pixels.shape):
            raise ValueError(f"Frames must be as planes.frame_spec gives them, not {pixels.shape}.")
        self._before, self._before_s = Picture(pixels), time_s
        self._changed: Pixels = np.zeros_like(self._before.cells)
        self._stabiliser = Stabiliser()
        self._motion = MotionTracker(*self._changed.shape)
        self._foreground = Foreground(self._before.half)
        self._tracker, self._falls = Tracker(), Falls()
        self._changes = Changes(self._before, time_s)
        self._change_tracks: dict[Box, int] = {}

    def step(self, pixels: Pixels, time_s: float) -> tuple[Array, Tracked]:
        now, changed = self._compare(Picture(pixels), time_s)
        packed, moving = self._measure(now, changed, time_s - self._before_s)
        tracked, sightings = self._tracker.step(packed, now.cells, time_s)
        changes = self._changes.step(now, changed, moving, time_s)
        for change in changes:
            packed[Plane.CHANGE][change.cells] = 1 if change.is_new else -1
            if not change.is_new:
                self._foreground.forget(now.half, change.cells)
        if (opening := self._changes.opening) is not None:
            packed[Plane.OPENING] = opening
        for low in self._falls.step(packed, changed | self._changed, sightings, time_s):
            packed[Plane.LOW][low.cells] = low.share * SHARE_STEPS
            packed[Plane.LYING][low.cells] = low.lying_s * TIME_STEPS
            if low.lying_s:
                self._changes.note_person(low.cells)
        self._before, self._before_s, self._changed = now, time_s, changed
        tracked = self._with_changes(tracked, changes, time_s)
        return packed, tracked._replace(alterations=self._changes.alterations)

    def _with_changes(self, tracked: Tracked, changes: list[Change], time_s: float) -> Tracked:
        """A change is the thing that has come to rest there, or else has a track of its own."""
        earlier, self._change_tracks = self._change_tracks, {}
        if not changes:
            return tracked
        positions = list(tracked.positions)
        owners = np.zeros_like(self._changed) if tracked.owners is None else tracked.owners.copy()
        for change in changes:
            box = box_of(change.cells, owners.shape)
            fits = (
                p.track for p in positions if change.is_new and overlap(p.box, box) > _SAME_THING
            )
            track = earlier.get(box) or next(fits, 0) or self._tracker.new_number()
            self._change_tracks[box] = track
            if track not in (position.track for position in positions):
                positions.append(
                    Position(track, box, False, None, True, earlier_s=time_s - change.began_s)
                )
            owners[change.cells] = 1 + [position.track for position in positions].index(track)
        return Tracked(positions, owners)

    def _compare(self, now: Picture, time_s: float) -> tuple[Picture, Pixels]:
        """The picture without shake, and the cells that changed, but not by shake or light."""
        before = self._before
        changed = changed_cells(now, before)
        if steady := self._stabiliser.stabilise(
            now, before, changed, self._foreground.share, time_s
        ):
            now, changed = steady, changed_cells(steady, before)
        if is_relit(now.cells, before.cells, changed):
            changed &= grow(self._changed, 7)  # nothing starts to move at that very moment
            self._foreground.relight(now.half, before.half, changed)
            self._changes.relight()
        elif self._foreground.is_unsettled:
            self._changes.relight()
        return now, changed

    def _measure(self, now: Picture, changed: Pixels, elapsed_s: float) -> tuple[Packed, Pixels]:
        """The planes so far, and 1 in each cell where more than a shadow moves."""
        packed, foreground = np.zeros((len(Plane), *changed.shape), np.int16), self._foreground
        packed[Plane.LOOK] = now.cells
        moving = self._motion.step(now, self._before, changed, elapsed_s, packed)
        # Across missing frames no flow can be followed, and whatever changed has moved.
        arrived = changed if elapsed_s > _MISSING_FRAMES_S else moving
        foreground.step(now.half, arrived, changed, elapsed_s, self._falls.lying)
        if cv2.hasNonZero(foreground.share):
            moving = _pack_foreground(
                foreground.share, foreground.dwell_s, foreground.is_shadow, packed
            )
        return packed, moving


@kernel
def _pack_foreground(share: Pixels, dwell_s: Grid, is_shadow: Flags, packed: Packed) -> Pixels:
    moving, foreground = packed[Plane.MOVING].flat, packed[Plane.FOREGROUND].flat
    dwell = packed[Plane.DWELL].flat
    for k in range(share.size):
        counts = np.int16(not is_shadow.flat[k])
        moving[k] *= counts
        foreground[k] = share.flat[k] * counts
        dwell[k] = np.int32(dwell_s.flat[k] * np.float32(TIME_STEPS)) * counts
    return above(packed[Plane.MOVING], 0.0)
