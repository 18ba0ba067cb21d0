"""What is measured of each tracked thing that moves, in one frame."""

import math
from typing import NamedTuple

import numpy as np

from oddwatch.arrays import Indices, Packed, Pixels, Values
from oddwatch.features.cells import length, nonzero
from oddwatch.features.neighbours import grow
from oddwatch.features.planes import SHARE_STEPS, TIME_STEPS, VELOCITY_STEPS, Plane
from oddwatch.kernels.kernel import inner, kernel

_SPEED_OFFSET_PX_PER_S = 5.0
_MIN_MOVING_CELLS = 5
_LOG_GIRTH = np.log(np.minimum(np.arange(256, dtype=np.float32), 30) + 2)  # by depth in cells
_FRESH = 2 * TIME_STEPS  # older foreground is not part of what moves


class Things(NamedTuple):
    """Those that are large enough to have a shape, and not cut off by the picture's edge."""

    numbers: Indices
    of_cell: Indices  # for each moving cell, the index of its thing, or -1
    log_breadth: Values  # the mean length of its solid rows: people side by side have gaps
    rigidity: Values  # high when all its parts move as one, as on wheels; limbs make it low
    # For each moving cell, how thick its shape is. Even a group is thin beside a vehicle.
    log_girth: Values

    @classmethod
    def of(cls, packed: Packed, cells: Indices) -> Things:
        """`cells` are the flat indices of the moving cells."""
        return cls(*_measure(packed, cells))


@kernel
def _measure(packed: Packed, cells: Indices) -> tuple[Indices, Indices, Values, Values, Values]:
    (numbers, of_cell), solid = _whole_things(packed, cells), _fresh_solids(packed)
    breadth = _log_breadth(packed, solid, numbers)
    rigidity = _rigidity(packed, cells, of_cell, len(numbers))
    return numbers, of_cell, breadth, rigidity, _log_girth(solid, cells)


@inner
def _fresh_solids(packed: Packed) -> Pixels:
    solid = np.empty(packed.shape[1:], np.uint8)
    foreground, dwell = packed[Plane.FOREGROUND].flat, packed[Plane.DWELL].flat
    for k in range(solid.size):
        solid.flat[k] = (foreground[k] > SHARE_STEPS // 2) & (dwell[k] < _FRESH)
    return solid


@inner
def index_of(numbers: Indices, number: int) -> int:
    """-1 if it is not there, as 0 never is."""
    for at in range(len(numbers) if number else 0):
        if numbers[at] == number:
            return at
    return -1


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
    number, at = 0, -1
    for k in nonzero(things):
        if things.flat[k] != number:
            number = things.flat[k]
            at = index_of(numbers, number)
        if at >= 0:  # and so not at the edge
            is_fresh = packed[Plane.DWELL].flat[k] < _FRESH
            areas[at] += is_fresh * packed[Plane.FOREGROUND].flat[k]
            goes_on = solid.flat[k - 1] and things.flat[k - 1] == number
            runs[at] += solid.flat[k] and not goes_on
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


@kernel
def _log_girth(solid: Pixels, cells: Indices) -> Values:
    """From the greatest depth nearby: the steps, across and down, to a cell that is not solid."""
    (rows, columns), depth, inside = solid.shape, np.zeros(solid.shape, np.uint8), nonzero(solid)
    for k in inside:
        y, x = divmod(np.uint32(k), np.uint32(columns))
        near = min(depth.flat[k - 1] if x else 254, depth.flat[k - columns] if y else 254, 254)
        depth.flat[k] = near + 1
    for k in inside[::-1]:
        y, x = divmod(np.uint32(k), np.uint32(columns))
        right = depth.flat[k + 1] if x + 1 < columns else 254
        below = depth.flat[k + columns] if y + 1 < rows else 254
        depth.flat[k] = min(depth.flat[k], right + 1, below + 1)
    depth, girth = grow(depth, 7), np.empty(len(cells), np.float32)
    for at in range(len(cells)):
        girth[at] = _LOG_GIRTH[depth.flat[cells[at]]]
    return girth
