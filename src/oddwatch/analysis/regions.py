"""The peaks of a map as boxes, each on the track of the thing that it belongs to."""

from collections.abc import Iterator

import cv2
import numpy as np

from oddwatch.arrays import Array, Box, Grid, Pixels, Table
from oddwatch.events.samples import Sample
from oddwatch.features.boxes import area, covered, intersection, overlap
from oddwatch.features.cells import cells_around
from oddwatch.features.neighbours import grow
from oddwatch.features.thing import MAX_UNSEEN_S
from oddwatch.features.tracker import Position, Tracked, track_id
from oddwatch.kernels.kernel import kernel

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
        # A detector of the user's own may give any kind.
        grid = np.require(grid, np.float32, ("C", "W"))
        owners, (rows, columns) = self._owners_of(grid.shape), grid.shape
        _, peak, _, (x, y) = cv2.minMaxLoc(grid)
        peaks = None
        while True:
            owner = int(owners[y, x])
            left, top, right, bottom = cells = _strong_cells(grid, owners, x, y, is_exact)
            box = left / columns, top / rows, right / columns, bottom / rows
            track, fitted, is_whole = self._on_track(owner, box)
            yield peak, track, box if is_exact else fitted
            if lowest > peak:
                return
            if peaks is None:
                peaks = _peaks(grid)
            _clear(peaks, owners, owner, *cells, is_exact, is_whole)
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
            cells = np.zeros(shape, np.uint8) if cells is None else cells
            boxes = np.array([position.box for position in positions], float).reshape(-1, 4)
            self._owners = _with_boxes(cells, boxes)
        if self._owners.shape != shape:
            return cv2.resize(self._owners, shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        return self._owners


@kernel
def _with_boxes(cells: Pixels, boxes: Table) -> Pixels:
    """A cell that has no owner goes to the smallest box around it."""
    (rows, columns), owners, areas = cells.shape, cells.copy(), np.empty(len(boxes))
    for at in range(len(boxes)):
        box = boxes[at, 0], boxes[at, 1], boxes[at, 2], boxes[at, 3]
        areas[at] = area(box)
        left, top, right, bottom = cells_around(box, rows, columns, _MARGIN_CELLS)
        for y in range(top, bottom):
            for x in range(left, right):
                if not cells[y, x] and (not owners[y, x] or areas[at] <= areas[owners[y, x] - 1]):
                    owners[y, x] = at + 1
    return owners


@kernel
def _peaks(grid: Grid) -> Grid:
    peaks = grow(grid, _PEAK_CELLS)
    for k in range(grid.size):
        peaks.flat[k] = grid.flat[k] if grid.flat[k] >= peaks.flat[k] else np.float32(0)
    return peaks


@kernel
def _strong_cells(
    grid: Grid, owners: Pixels, x: int, y: int, is_exact: bool
) -> tuple[int, int, int, int]:
    """The box of the strong cells that join this peak, and are no other thing's."""
    rows, columns = grid.shape
    owner, level = owners[y, x], np.float32(_REGION_LEVEL * grid[y, x])
    is_reached, waiting = np.zeros(grid.shape, np.uint8), np.empty(grid.size + 1, np.intp)
    left, top, right, bottom = x, y, x + 1, y + 1
    waiting[0], count = y * columns + x, 1
    while count:
        count -= 1
        row, column = divmod(waiting[count], columns)
        left, right = min(left, column), max(right, column + 1)
        top, bottom = min(top, row), max(bottom, row + 1)
        for y in range(max(row - 1, 0), min(row + 2, rows)):
            for x in range(max(column - 1, 0), min(column + 2, columns)):
                is_own = is_exact or owners[y, x] == owner or not owners[y, x]
                if is_own and grid[y, x] >= level and not is_reached[y, x]:
                    is_reached[y, x], waiting[count] = 1, y * columns + x
                    count += 1
    return left, top, right, bottom


@kernel
def _clear(
    peaks: Grid,
    owners: Pixels,
    owner: int,
    left: int,
    top: int,
    right: int,
    bottom: int,
    is_exact: bool,
    is_whole: bool,
) -> None:
    """The peaks that belong to a region: those near its box, or anywhere on its whole thing."""
    rows, columns = peaks.shape
    for y in range(max(top - 2, 0), min(bottom + 2, rows)):
        for x in range(max(left - 2, 0), min(right + 2, columns)):
            if is_exact or owners[y, x] == owner or not owners[y, x]:
                peaks[y, x] = 0
    for y in range(rows * is_whole):
        for x in range(columns):
            peaks[y, x] = np.float32(0) if owners[y, x] == owner else peaks[y, x]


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
