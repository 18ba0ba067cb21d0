"""What is measured of each tracked thing that moves, in one frame."""

import math
from typing import NamedTuple

import numpy as np

from oddwatch.arrays import Indices, Packed, Pixels, Values
from oddwatch.features.cells import length
from oddwatch.features.planes import SHARE_STEPS, TIME_STEPS, VELOCITY_STEPS, Plane
from oddwatch.kernels.kernel import inner, kernel

_SPEED_OFFSET_PX_PER_S = 5.0
_MIN_MOVING_CELLS = 5
_FRESH_S = 2.0  # older foreground is not part of what moves


class Things(NamedTuple):
    """Those that are large enough to have a shape, and not cut off by the picture's edge."""

    numbers: Indices
    of_cell: Indices  # for each moving cell, the index of its thing, or -1
    log_breadth: Values  # the mean length of its solid rows: people side by side have gaps
    rigidity: Values  # high when all its parts move as one, as on wheels; limbs make it low

    @classmethod
    def of(cls, packed: Packed, cells: Indices) -> Things:
        """`cells` are the flat indices of the moving cells."""
        numbers, of_cell = _whole_things(packed, cells)
        breadth = _log_breadth(packed, fresh_solids(packed), numbers)
        return cls(numbers, of_cell, breadth, _rigidity(packed, cells, of_cell, len(numbers)))


@kernel
def fresh_solids(packed: Packed) -> Pixels:
    solid = np.empty(packed.shape[1:], np.uint8)
    for y in range(solid.shape[0]):
        for x in range(solid.shape[1]):
            is_solid = packed[Plane.FOREGROUND, y, x] > SHARE_STEPS // 2
            solid[y, x] = is_solid & _is_fresh(packed, y, x)
    return solid


@inner
def index_of(numbers: Indices, number: int) -> int:
    """-1 if it is not there, as 0 never is."""
    for at in range(len(numbers) if number else 0):
        if numbers[at] == number:
            return at
    return -1


@inner
def _is_fresh(packed: Packed, y: int, x: int) -> bool:
    return bool(packed[Plane.DWELL, y, x] < int(_FRESH_S * TIME_STEPS))


@kernel
def _whole_things(packed: Packed, cells: Indices) -> tuple[Indices, Indices]:
    things = packed[Plane.THING]
    rows, columns = things.shape
    numbers, sizes = np.empty(len(cells), np.intp), np.zeros(len(cells), np.intp)
    count = 0
    for cell in cells:
        number = things.flat[cell]
        if number:
            at = index_of(numbers[:count], number)
            if at < 0:
                numbers[count], at, count = number, count, count + 1
            sizes[at] += 1
    for y in range(rows):
        for x in range(0, columns, 1 if y == 0 or y == rows - 1 else columns - 1):
            at = index_of(numbers[:count], things[y, x])
            if at >= 0:
                sizes[at] = 0
    whole = 0
    for at in range(count):
        numbers[whole] = numbers[at]
        whole += sizes[at] >= _MIN_MOVING_CELLS
    of_cell = np.empty(len(cells), np.intp)
    for at in range(len(cells)):
        of_cell[at] = index_of(numbers[:whole], things.flat[cells[at]])
    return numbers[:whole], of_cell


@kernel
def _log_breadth(packed: Packed, solid: Pixels, numbers: Indices) -> Values:
    things = packed[Plane.THING]
    areas, runs = np.zeros(len(numbers), np.float32), np.zeros(len(numbers), np.intp)
    for y in range(things.shape[0]):
        for x in range(1, things.shape[1]):
            at = index_of(numbers, things[y, x])
            if at >= 0:
                areas[at] += _is_fresh(packed, y, x) * packed[Plane.FOREGROUND, y, x]
                goes_on = solid[y, x - 1] and things[y, x - 1] == things[y, x]
                runs[at] += solid[y, x] and not goes_on
    for at in range(len(numbers)):
        areas[at] = math.log(max(areas[at] / SHARE_STEPS, 1) / max(runs[at], 1) + 0.3)
    return areas


@kernel
def _rigidity(packed: Packed, cells: Indices, of_cell: Indices, count: int) -> Values:
    right, down = packed[Plane.RIGHT], packed[Plane.DOWN]
    sums = np.zeros((4, count))
    sizes, rights, downs, apart = sums[0], sums[1], sums[2], sums[3]
    for at in range(len(cells)):
        own = of_cell[at]
        if own >= 0:
            sizes[own] += 1
            rights[own] += right.flat[cells[at]]
            downs[own] += down.flat[cells[at]]
    for at in range(len(cells)):
        own = of_cell[at]
        if own >= 0:
            across = right.flat[cells[at]] - rights[own] / sizes[own]
            apart[own] += length(across, down.flat[cells[at]] - downs[own] / sizes[own])
    rigidity = np.empty(count, np.float32)
    for own in range(count):
        offset = _SPEED_OFFSET_PX_PER_S * VELOCITY_STEPS * sizes[own]
        rigidity[own] = -math.log(apart[own] / (length(rights[own], downs[own]) + offset) + 0.05)
    return rigidity
