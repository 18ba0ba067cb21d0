"""Where each thing stirs. Its outline is no guide, since that takes in the place it just left."""

from typing import NamedTuple

import numpy as np

from oddwatch.arrays import Flags, Indices, Labels, Packed, Pixels, Table
from oddwatch.features.cells import CELL_PX, Cells, cells_around, length, ranked
from oddwatch.features.planes import VELOCITY_STEPS, Plane, Planes
from oddwatch.features.tracker import Tracked
from oddwatch.kernels.kernel import inner, kernel

_MIN_AREA = 4
_MARGIN = 2  # around the thing's box
_STRAY_ONE_IN = 20  # of its cells, on each side


class Body(NamedTuple):
    """In cells."""

    time_s: float
    left: int
    top: int
    width: int
    height: int
    area: int
    speed: float = 0.0
    sinking: float = 0.0  # its speed downwards, and as much of that to the side as goes with it

    @property
    def cells(self) -> Cells:
        return slice(self.top, self.top + self.height), slice(self.left, self.left + self.width)


def bodies_of(planes: Planes, stirs: Flags, tracked: Tracked, time_s: float) -> dict[int, Body]:
    """By track, for those that stir enough."""
    if tracked.owners is None or not tracked.positions:
        return {}
    boxes = np.array([position.box for position in tracked.positions], float)
    extents, motions = _measure(planes.packed, stirs, tracked.owners, boxes)
    rows = zip(tracked.positions, extents.tolist(), motions.tolist(), strict=True)
    return {p.track: Body(time_s, *extent, *motion) for p, extent, motion in rows if extent[-1]}


@kernel
def _measure(packed: Packed, stirs: Flags, owners: Pixels, boxes: Table) -> tuple[Labels, Table]:
    """For each thing, the fields of its Body that are whole numbers, and the others."""
    rows, columns = stirs.shape
    extents, motions = np.zeros((len(boxes), 5), np.int32), np.zeros((len(boxes), 2))
    in_row, in_column = np.empty(rows, np.intp), np.empty(columns, np.intp)
    for number in range(len(boxes)):
        in_row[:], in_column[:] = 0, 0
        area = moving = right = down = 0
        left, top, end, bottom = cells_around(boxes[number], rows, columns, _MARGIN)
        for y in range(top, bottom):
            for x in range(left, end):
                if stirs[y, x] and owners[y, x] == number + 1:
                    in_row[y] += 1
                    in_column[x] += 1
                    area += 1
                    if packed[Plane.MOVING, y, x]:
                        moving += 1
                        right += packed[Plane.RIGHT, y, x]
                        down += packed[Plane.DOWN, y, x]
        if area >= _MIN_AREA:
            extents[number, 0], extents[number, 2] = _span(in_column, area)
            extents[number, 1], extents[number, 3] = _span(in_row, area)
            extents[number, 4] = area
            weight = max(moving, area / 3) * VELOCITY_STEPS * CELL_PX
            motions[number, 0] = length(right / weight, down / weight)
            motions[number, 1] = (down + min(abs(right), max(down, 0))) / weight
    return extents, motions


@inner
def _span(counts: Indices, area: int) -> tuple[int, int]:
    """Where it starts and how far it goes, without the strays."""
    strays = area // _STRAY_ONE_IN
    first = ranked(counts, strays)
    return first, ranked(counts, area - 1 - strays) + 1 - first
