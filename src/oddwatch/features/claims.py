"""Sharing out the cells in which something moves or stands among the things expected there.

Lengths are in cells. Velocities are complex: right + down * 1j.
"""

import math

import numpy as np

from oddwatch.arrays import Flags, Grid, Indices, Labels, Packed, Pixels, Values
from oddwatch.features.boxes import Sides, area, read
from oddwatch.features.cells import CELL_PX, clipped, length, nonzero, parts_of
from oddwatch.features.neighbours import above, grow
from oddwatch.features.planes import TIME_STEPS, VELOCITY_STEPS, Plane
from oddwatch.features.thing import Thing, is_large
from oddwatch.kernels.kernel import inner, kernel
from oddwatch.kernels.records import Record, Records, dtype_of

VELOCITY_SLACK, VELOCITY_SHARE = 2.0, 0.35
_MIN_CELLS, _MAX_THINGS = 4, 100
_REACH = 1.5
_MAX_MISMATCH = 3.0
_PAUSED_S = 0.5  # after which a thing's foreground may fall apart
_STANDS_AFTER_S = 0.5  # until then, a cell that does not move has no known velocity
# The rows of a list of cells.
_X, _Y, _RIGHT, _DOWN, _HAS_VELOCITY, _MOVES, _BLOB, _CLUSTER = range(8)


class Claim(Record):
    """What the cells of one thing come to."""

    area: float
    moving_area: float
    known_area: float  # whose velocity is known
    flow: complex  # the sum of their velocities
    longest_dwell_s: float
    upper_tone: float
    lower_tone: float
    box: Sides
    moving_box: Sides  # foreground far from its motion is a trail, as where it stood before


_CLAIM = dtype_of(Claim)


@kernel
def claim_cells(
    packed: Packed, mask: Pixels, things: Records[Thing], now_s: float
) -> tuple[Pixels, Records[Claim], Flags]:
    """Returns for each cell 1 + the index of its claim, or 0; the claims of the things, and then
    of each new one; and which pairs of the things vie for a cell.
    """
    blob_count, blobs = parts_of(grow(mask, 2))
    clusters = blobs
    for thing in things:
        if is_large(thing):
            clusters = parts_of(grow(mask, 4))[1]
            break
    cells = _listed(packed, mask, blobs, clusters)
    owner, vies = _assign(cells, things, blob_count, now_s)
    count = _give_out_rest(cells, owner, blob_count, len(things))
    owners, claims = _sum_up(cells, owner, count, packed)
    return owners, claims, vies


@inner
def _listed(packed: Packed, mask: Pixels, blobs: Labels, clusters: Labels) -> Grid:
    """A column for each cell of the mask, row by row. A cluster is a blob across wider gaps."""
    listed = nonzero(mask)
    cells = np.empty((8, len(listed)), np.float32)
    for at in range(len(listed)):
        y, x = divmod(np.uint32(listed[at]), np.uint32(mask.shape[1]))
        moves = packed[Plane.MOVING, y, x] > 0
        stands = packed[Plane.DWELL, y, x] > _STANDS_AFTER_S * TIME_STEPS
        cells[_X, at], cells[_Y, at] = x + 0.5, y + 0.5
        cells[_RIGHT, at] = moves * packed[Plane.RIGHT, y, x] / (VELOCITY_STEPS * CELL_PX)
        cells[_DOWN, at] = moves * packed[Plane.DOWN, y, x] / (VELOCITY_STEPS * CELL_PX)
        cells[_MOVES, at], cells[_HAS_VELOCITY, at] = moves, moves | stands
        cells[_BLOB, at], cells[_CLUSTER, at] = blobs[y, x], clusters[y, x]
    return cells


@kernel
def _assign(
    cells: Grid, things: Records[Thing], part_count: int, now_s: float
) -> tuple[Indices, Flags]:
    """The thing that each cell fits best, or -1; and which pairs of things vie for a cell."""
    count = cells.shape[1]
    owner, least = np.empty(count, np.intp), np.empty(count, np.float32)
    owner[:], least[:] = -1, np.inf
    fits = np.empty((3, count), np.float32)
    outside, mismatch, cost = fits[0], fits[1], fits[2]
    may_own = np.empty((len(things), count), np.bool_)
    for number in range(len(things)):
        thing, is_allowed = things[number], may_own[number]
        _fit(cells, thing, outside, mismatch, cost)
        parts = cells[_CLUSTER if is_large(thing) else _BLOB]
        own_part = np.float32(_likeliest_part(parts, part_count, outside, mismatch))
        reach = np.float32(_REACH + 0.1 * math.sqrt(area(read(thing.box))))
        is_free, keeps_box = not thing.is_held, thing.is_held or now_s - thing.moved_s > _PAUSED_S
        for at in range(count):
            is_near = (outside[at] <= reach) | (mismatch[at] <= np.float32(1.5))
            is_boxed = keeps_box & (outside[at] <= np.float32(0))
            is_allowed[at] = is_boxed | (is_free & is_near & (parts[at] == own_part))
        for at in range(count):
            own_cost = cost[at] * np.float32(is_free | (cells[_MOVES, at] > np.float32(0)))
            if is_allowed[at] & (own_cost < least[at]):
                owner[at], least[at] = number, own_cost
    vies = np.zeros((len(things), len(things)), np.bool_)
    for k in nonzero(may_own.view(np.uint8)):
        claimant, cell = divmod(np.uint32(k), np.uint32(count))
        if owner[cell] != claimant and owner[cell] >= 0:
            vies[claimant, owner[cell]] = vies[owner[cell], claimant] = True
    return owner, vies


@inner
def _fit(cells: Grid, thing: Thing, outside: Values, mismatch: Values, cost: Values) -> None:
    """For each cell: how far it is outside the box, how ill its velocity fits, and both in all."""
    box = read(thing.box)
    x, y = np.float32((box[0] + box[2]) / 2), np.float32((box[1] + box[3]) / 2)
    reach_x, reach_y = np.float32((box[2] - box[0]) / 2), np.float32((box[3] - box[1]) / 2)
    right, down = np.float32(thing.velocity.real), np.float32(thing.velocity.imag)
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
        if outside[at] < np.float32(_REACH) and (outside[at] < 0 or mismatch[at] < _MAX_MISMATCH):
            votes[int(parts[at])] += 1 / (1 + mismatch[at])
    best = 0
    for part in range(count):
        best = part if votes[part] > votes[best] else best
    return best


@inner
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


@inner
def _sum_up(
    cells: Grid, owner: Indices, count: int, packed: Packed
) -> tuple[Pixels, Records[Claim]]:
    near_motion = grow(above(packed[Plane.MOVING], 0.0), 5)
    owners, claims = np.zeros(near_motion.shape, np.uint8), np.zeros(count, _CLAIM)
    sizes = np.zeros(count, np.intp)
    for number in owner:
        if number >= 0:
            sizes[number] += 1
    for at in range(len(owner)):
        number = owner[at]
        if number < 0:
            continue
        x, y, middle = int(cells[_X, at]), int(cells[_Y, at]), sizes[number] // 2
        claim, owners[y, x] = claims[number], number + 1
        if claim.area < middle:
            claim.upper_tone += packed[Plane.LOOK, y, x] / middle
        else:
            claim.lower_tone += packed[Plane.LOOK, y, x] / (sizes[number] - middle)
        claim.area += 1
        claim.moving_area += cells[_MOVES, at]
        claim.known_area += cells[_HAS_VELOCITY, at]
        claim.flow += complex(cells[_RIGHT, at], cells[_DOWN, at])
        claim.longest_dwell_s = max(claim.longest_dwell_s, packed[Plane.DWELL, y, x] / TIME_STEPS)
        _take_in(claim.box, x, y)
        if near_motion[y, x]:
            _take_in(claim.moving_box, x, y)
    return owners, claims


@inner
def _take_in(box: Sides, x: int, y: int) -> None:
    """Cells come row by row."""
    if not box.right:
        box.left, box.top = x, y
    box.left, box.right, box.bottom = min(box.left, x), max(box.right, x + 1), y + 1
