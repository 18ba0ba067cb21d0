"""Sharing out the cells in which something moves or stands among the things expected there.

Lengths are in cells. Velocities are complex: right + down * 1j.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from oddwatch.arrays import Box, Flags, Grid, Indices, Labels, Packed, Pixels, Table, Values
from oddwatch.features.cells import CELL_PX, clipped, length, parts_of
from oddwatch.features.neighbours import grow
from oddwatch.features.planes import TIME_STEPS, VELOCITY_STEPS, Plane, Planes
from oddwatch.kernels.kernel import inner, kernel

VELOCITY_SLACK, VELOCITY_SHARE = 2.0, 0.35
_MIN_CELLS, _MAX_THINGS = 4, 100
_REACH = 1.5
_MAX_MISMATCH = 3.0
_STANDS_AFTER_S = 0.5  # until then, a cell that does not move has no known velocity
# The rows of a list of cells.
_X, _Y, _RIGHT, _DOWN, _HAS_VELOCITY, _MOVES, _BLOB, _CLUSTER = range(8)


class Expected(NamedTuple):
    """Where a thing should be."""

    left: float
    top: float
    right: float
    bottom: float
    velocity_right: float
    velocity_down: float
    is_large: bool  # it holds together across wider gaps
    is_held: bool  # it is at rest, and takes what stands in its box
    has_paused: bool  # its foreground may fall apart


class Claim(NamedTuple):
    """What the cells of one thing come to."""

    area: float
    moving_area: float
    known_area: float  # whose velocity is known
    flow_right: float  # the sum of their velocities
    flow_down: float
    longest_dwell_s: float
    upper_tone: float
    lower_tone: float
    box: Box
    moving_box: Box  # foreground far from its motion is a trail, as where it stood before

    def velocity(self, area: float) -> complex:
        return complex(self.flow_right, self.flow_down) / max(area, 1)


class Claims(NamedTuple):
    owners: Pixels  # for each cell, 1 + the index of its claim; 0 if it has none
    claims: list[Claim]  # of each thing that was expected, and then of each new one
    touching: list[list[int]]  # for each that was expected, the others that vie for its cells


def claim_cells(planes: Planes, mask: Pixels, expected: Sequence[Expected]) -> Claims:
    blob_count, blobs = parts_of(grow(mask, 2))
    clusters = parts_of(grow(mask, 4))[1] if any(one.is_large for one in expected) else blobs
    cells = _listed(planes.packed, mask, blobs, clusters)
    table = np.array(expected, float).reshape(-1, len(Expected._fields))
    owner, vies = _assign(cells, table, blob_count)
    count = _give_out_rest(cells, owner, blob_count, len(expected))
    near_motion = grow(planes.moving.view(np.uint8), 5)
    owners, sums = _sum_up(cells, owner, count, planes.packed, near_motion)
    claims = [Claim._make((*row[:8], tuple(row[8:12]), tuple(row[12:]))) for row in sums.tolist()]
    touching = [[n for n, does in enumerate(row) if does] for row in vies.tolist()]
    return Claims(owners, claims, touching)


@kernel
def _listed(packed: Packed, mask: Pixels, blobs: Labels, clusters: Labels) -> Grid:
    """A column for each cell of the mask, row by row. A cluster is a blob across wider gaps."""
    count = 0
    for y in range(mask.shape[0]):
        for x in range(mask.shape[1]):
            count += mask[y, x]
    cells, at = np.empty((8, count), np.float32), 0
    for y in range(mask.shape[0]):
        for x in range(mask.shape[1]):
            if mask[y, x]:
                moves = packed[Plane.MOVING, y, x] > 0
                stands = packed[Plane.DWELL, y, x] > _STANDS_AFTER_S * TIME_STEPS
                cells[_X, at], cells[_Y, at] = x + 0.5, y + 0.5
                cells[_RIGHT, at] = moves * packed[Plane.RIGHT, y, x] / (VELOCITY_STEPS * CELL_PX)
                cells[_DOWN, at] = moves * packed[Plane.DOWN, y, x] / (VELOCITY_STEPS * CELL_PX)
                cells[_MOVES, at], cells[_HAS_VELOCITY, at] = moves, moves | stands
                cells[_BLOB, at], cells[_CLUSTER, at] = blobs[y, x], clusters[y, x]
                at += 1
    return cells


@kernel
def _assign(cells: Grid, things: Table, part_count: int) -> tuple[Indices, Flags]:
    """The thing that each cell fits best, or -1; and which pairs of things vie for a cell."""
    count = cells.shape[1]
    owner, least = np.empty(count, np.intp), np.empty(count, np.float32)
    owner[:], least[:] = -1, np.inf
    fits = np.empty((3, count), np.float32)
    outside, mismatch, cost = fits[0], fits[1], fits[2]
    may_own = np.zeros((len(things), count), np.bool_)
    for number in range(len(things)):
        thing = things[number]
        left, top, right, bottom, _, _, is_large, is_held, has_paused = thing
        _fit(cells, thing, outside, mismatch, cost)
        parts = cells[_CLUSTER if is_large else _BLOB]
        own_part = _likeliest_part(parts, part_count, outside, mismatch)
        reach = _REACH + 0.1 * math.sqrt((right - left) * (bottom - top))
        for at in range(count):
            is_allowed = parts[at] == own_part and (outside[at] <= reach or mismatch[at] <= 1.5)
            if is_held or has_paused:
                is_allowed = outside[at] <= 0 or (is_allowed and not is_held)
            if is_allowed:
                may_own[number, at] = True
                own_cost = cost[at] * (cells[_MOVES, at] > 0 or not is_held)
                if own_cost < least[at]:
                    owner[at], least[at] = number, own_cost
    vies = np.zeros((len(things), len(things)), np.bool_)
    for number in range(len(things)):
        for at in range(count):
            if may_own[number, at] and owner[at] != number and owner[at] >= 0:
                vies[number, owner[at]] = vies[owner[at], number] = True
    return owner, vies


@inner
def _fit(cells: Grid, thing: Values, outside: Values, mismatch: Values, cost: Values) -> None:
    """For each cell: how far it is outside the box, how ill its velocity fits, and both in all."""
    x, y = np.float32((thing[0] + thing[2]) / 2), np.float32((thing[1] + thing[3]) / 2)
    reach_x, reach_y = np.float32((thing[2] - thing[0]) / 2), np.float32((thing[3] - thing[1]) / 2)
    right, down = np.float32(thing[4]), np.float32(thing[5])
    slack = np.float32(VELOCITY_SLACK + VELOCITY_SHARE * length(right, down))
    for at in range(cells.shape[1]):
        across, along = abs(cells[_X, at] - x), abs(cells[_Y, at] - y)
        apart = length(cells[_RIGHT, at] - right, cells[_DOWN, at] - down)
        outside[at] = max(across - reach_x, along - reach_y)
        mismatch[at] = apart * cells[_HAS_VELOCITY, at] / slack
        cost[at] = (
            clipped(outside[at], 0, np.inf)
            + max(across / reach_x, along / reach_y)
            + np.float32(1.5) * clipped(mismatch[at], 0, _MAX_MISMATCH)
        )


@inner
def _likeliest_part(parts: Values, count: int, outside: Values, mismatch: Values) -> int:
    votes = np.zeros(count, np.float32)
    for at in range(len(parts)):
        if outside[at] < 0 or (outside[at] < _REACH and mismatch[at] < _MAX_MISMATCH):
            votes[int(parts[at])] += 1 / (1 + mismatch[at])
    best = 0
    for part in range(count):
        best = part if votes[part] > votes[best] else best
    return best


@kernel
def _give_out_rest(cells: Grid, owner: Indices, blob_count: int, thing_count: int) -> int:
    """What is left of each blob becomes a new thing. Returns how many things there are now."""
    sizes, new_owner = np.zeros(blob_count, np.intp), np.empty(blob_count, np.intp)
    for at in range(len(owner)):
        sizes[int(cells[_BLOB, at])] += owner[at] < 0
    for blob in range(blob_count):
        is_new = sizes[blob] >= _MIN_CELLS and thing_count < _MAX_THINGS
        new_owner[blob] = thing_count if is_new else -1
        thing_count += is_new
    for at in range(len(owner)):
        if owner[at] < 0:
            owner[at] = new_owner[int(cells[_BLOB, at])]
    return thing_count


@kernel
def _sum_up(
    cells: Grid, owner: Indices, count: int, packed: Packed, near_motion: Pixels
) -> tuple[Pixels, Table]:
    """The owners as a grid, and a row for each thing with the fields of a Claim."""
    owners, sums = np.zeros(near_motion.shape, np.uint8), np.zeros((count, 16))
    sizes = np.zeros(count, np.intp)
    for number in owner:
        if number >= 0:
            sizes[number] += 1
    for at in range(len(owner)):
        number = owner[at]
        if number < 0:
            continue
        x, y, middle = int(cells[_X, at]), int(cells[_Y, at]), sizes[number] // 2
        owners[y, x] = number + 1
        if sums[number, 0] < middle:
            sums[number, 6] += packed[Plane.LOOK, y, x] / middle
        else:
            sums[number, 7] += packed[Plane.LOOK, y, x] / (sizes[number] - middle)
        sums[number, 0] += 1
        sums[number, 1] += cells[_MOVES, at]
        sums[number, 2] += cells[_HAS_VELOCITY, at]
        sums[number, 3] += cells[_RIGHT, at]
        sums[number, 4] += cells[_DOWN, at]
        sums[number, 5] = max(sums[number, 5], packed[Plane.DWELL, y, x] / TIME_STEPS)
        _take_in(sums, number, 8, x, y)
        if near_motion[y, x]:
            _take_in(sums, number, 12, x, y)
    return owners, sums


@inner
def _take_in(sums: Table, row: int, box: int, x: int, y: int) -> None:
    """Widens the box that starts at that column. Cells come row by row."""
    if not sums[row, box + 2]:
        sums[row, box], sums[row, box + 1] = x, y
    sums[row, box] = min(sums[row, box], x)
    sums[row, box + 2], sums[row, box + 3] = max(sums[row, box + 2], x + 1), y + 1
