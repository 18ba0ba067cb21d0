"""The peaks of a map as boxes, each on the track of the thing that it belongs to."""

from collections.abc import Iterator

import cv2
import numpy as np

from oddwatch.arrays import Array, Box, Grid
from oddwatch.events.samples import Sample
from oddwatch.features.boxes import area, covered, intersection, overlap
from oddwatch.features.cells import cells_of, grow
from oddwatch.features.tracker import MAX_UNSEEN_S, Position, Tracked, track_id

_REGION_LEVEL = 0.45  # a region reaches as far as this share of its peak
_PEAK_CELLS = 5  # a peak is the highest of so many cells across
_MARGIN_CELLS = 2  # evidence trails its thing
_WHOLE_THING = 0.5  # a region that takes in this share of its track's box is all of it


class RegionFinder:
    """For one frame."""

    def __init__(self, tracked: Tracked) -> None:
        self._tracked = tracked
        self._owners: Array | None = None

    def find(
        self, grid: Grid, lowest: float, *, is_exact: bool = False
    ) -> Iterator[tuple[float, int, Box]]:
        """The highest peak, then others down to `lowest`: each with its track and its box.

        An exact map gives the box itself; any other is blurred, so its thing's box is better.
        """
        owners, (rows, columns) = self._owners_of(grid.shape), grid.shape
        _, peak, _, (x, y) = cv2.minMaxLoc(grid)
        peaks = None
        while True:
            owner = int(owners[y, x])
            is_own = (owners == owner) | (owners == 0) | is_exact
            strong = ((grid >= _REGION_LEVEL * peak) & is_own).view(np.uint8)
            left, top, width, height = cv2.floodFill(strong, None, (x, y), (2,), flags=8)[3]
            box = left / columns, top / rows, (left + width) / columns, (top + height) / rows
            track, fitted, is_whole = self._on_track(owner, box)
            yield peak, track, box if is_exact else fitted
            if lowest > peak:
                return
            if peaks is None:
                peaks = grid * (grid >= grow(grid, _PEAK_CELLS))
            near = np.s_[max(top - 2, 0) : top + height + 2, max(left - 2, 0) : left + width + 2]
            peaks[near][is_own[near]] = 0
            if is_whole:
                peaks[owners == owner] = 0
            _, peak, _, (x, y) = cv2.minMaxLoc(peaks)
            if peak < lowest:
                return

    def _on_track(self, owner: int, strong: Box) -> tuple[int, Box, bool]:
        if not owner:
            return 0, strong, False
        position = self._tracked.positions[owner - 1]
        track, box = position[:2]
        part = intersection(strong, box)
        if (
            position.is_still
            or covered(strong, box) < 0.3
            or area(part) >= _WHOLE_THING * area(box)
        ):
            return track, box, True
        return track, part, False

    def _owners_of(self, shape: tuple[int, ...]) -> Array:
        """The things' own cells, and around those their boxes."""
        if self._owners is None:
            positions, cells, _ = self._tracked
            owners = np.zeros(shape if cells is None else cells.shape, np.uint8)
            for number, position in sorted(enumerate(positions, 1), key=lambda p: -area(p[1].box)):
                owners[cells_of(position.box, owners.shape, _MARGIN_CELLS)] = number
            if cells is not None:
                cv2.copyTo(cells, cells, owners)
            self._owners = owners
        if self._owners.shape != shape:
            return cv2.resize(self._owners, shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        return self._owners


def strong_part(grid: Grid) -> Box:
    """The box around every strong cell."""
    x, y, width, height = cv2.boundingRect((grid >= _REGION_LEVEL * grid.max()).view(np.uint8))
    rows, columns = grid.shape
    return x / columns, y / rows, (x + width) / columns, (y + height) / rows


class RegionTracker:
    """Regions in which nothing is seen to move get tracks of their own, linked by overlap."""

    def __init__(self) -> None:
        self._latest: dict[int, tuple[float, Box]] = {}

    def link(self, sample: Sample, run_s: float, origin: str) -> None:
        if all(region.track for region in sample.regions):
            return
        latest = {t: seen for t, seen in self._latest.items() if run_s - seen[0] <= MAX_UNSEEN_S}
        self._latest, regions, positions = latest, [], list(sample.positions)
        for region in sample.regions:
            if not region.track:
                fits = ((overlap(box, region.box), track) for track, (_, box) in latest.items())
                fit, track = max(fits, default=(0.0, 0))
                track = track if fit > 0.1 else track_id(origin, sample.time_s, region.box)
                if latest.get(track, (None,))[0] != run_s:
                    latest[track] = run_s, region.box
                    positions.append(Position(track, region.box, False, None))
                region = region._replace(track=track)
            regions.append(region)
        sample.regions, sample.positions = regions, positions
