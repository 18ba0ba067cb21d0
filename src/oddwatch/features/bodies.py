"""Where each thing stirs. Its outline is no guide, since that takes in the place it just left."""

import numpy as np

from oddwatch.arrays import Flags, Indices, Packed
from oddwatch.features.boxes import read
from oddwatch.features.cells import CELL_PX, cells_around, length, ranked
from oddwatch.features.planes import VELOCITY_STEPS, Plane
from oddwatch.features.sightings import Sighting, number_of
from oddwatch.kernels.kernel import inner, kernel
from oddwatch.kernels.records import Record, Records, dtype_of

_MIN_AREA = 4
_MARGIN = 2  # around the thing's box
_STRAY_ONE_IN = 20  # of its cells, on each side


class Body(Record):
    """In cells."""

    time_s: float
    left: int
    top: int
    width: int
    height: int
    area: int
    speed: float
    sinking: float  # its speed downwards, and as much of that to the side as goes with it
    is_down: bool  # it has been low and still in this place ever since


BODY = dtype_of(Body)


@kernel
def bodies_of(
    packed: Packed, stirs: Flags, sightings: Records[Sighting], time_s: float
) -> Records[Body]:
    """One for each sighting. It has no area if too little stirs."""
    rows, columns = stirs.shape
    bodies = np.zeros(len(sightings), BODY)
    in_row, in_column = np.empty(rows, np.intp), np.empty(columns, np.intp)
    for at in range(len(sightings)):
        in_row[:], in_column[:] = 0, 0
        area = moving = right = down = 0
        body, number = bodies[at], number_of(sightings[at].track)
        left, top, end, bottom = cells_around(read(sightings[at].box), rows, columns, _MARGIN)
        for y in range(top, bottom):
            for x in range(left, end):
                if stirs[y, x] and packed[Plane.THING, y, x] == number:
                    in_row[y] += 1
                    in_column[x] += 1
                    area += 1
                    if packed[Plane.MOVING, y, x]:
                        moving += 1
                        right += packed[Plane.RIGHT, y, x]
                        down += packed[Plane.DOWN, y, x]
        if area >= _MIN_AREA:
            body.left, body.width = _span(in_column, area)
            body.top, body.height = _span(in_row, area)
            weight = max(moving, area / 3) * VELOCITY_STEPS * CELL_PX
            body.time_s, body.area, body.speed = time_s, area, length(right / weight, down / weight)
            body.sinking = (down + min(abs(right), max(down, 0))) / weight
    return bodies


@inner
def _span(counts: Indices, area: int) -> tuple[int, int]:
    """Where it starts and how far it goes, without the strays."""
    strays = area // _STRAY_ONE_IN
    first = ranked(counts, strays)
    return first, ranked(counts, area - 1 - strays) + 1 - first
