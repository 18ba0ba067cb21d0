"""A picture as the slopes of its brightness, at two pixels to a cell's side.

Light does not alter them. Unlike brightness, they can be renewed cell by cell with no seam.
"""

import numpy as np

from oddwatch.arrays import Grid, Grids, Pixels
from oddwatch.features.cells import clipped, length
from oddwatch.features.neighbours import above, grow, in_cells, repeated
from oddwatch.kernels.kernel import kernel

_RIGHT, _DOWN, _LENGTH = range(3)
_TURN, _EDGE = 9.0, 6.0  # on the log scale


@kernel
def slopes_of(half: Pixels) -> Grids:
    """Sobel's. Beyond its edges the picture is mirrored."""
    rows, columns = half.shape
    slopes = np.empty((3, rows, columns), np.float32)
    smooth, falling = np.empty(columns + 2, np.float32), np.empty(columns + 2, np.float32)
    for y in range(rows):
        up, down = np.uintp(abs(y - 1)), np.uintp(rows - 1 - abs(rows - 2 - y))
        for x in range(columns):
            upper, lower = np.float32(half[up, x]), np.float32(half[down, x])
            smooth[x + 1] = upper + lower + np.float32(2) * np.float32(half[y, x])
            falling[x + 1] = lower - upper
        smooth[0], falling[0], smooth[-1], falling[-1] = (
            smooth[2],
            falling[2],
            smooth[-3],
            falling[-3],
        )
        for x in range(columns):
            right = (smooth[x + 2] - smooth[x]) * np.float32(0.25)
            along = (falling[x] + falling[x + 1] + falling[x + 1] + falling[x + 2]) * np.float32(
                0.25
            )
            slopes[_RIGHT, y, x], slopes[_DOWN, y, x] = right, along
            slopes[_LENGTH, y, x] = length(right, along)
    return slopes


@kernel
def compare(now: Grids, then: Grids) -> tuple[Grid, Grid, Pixels]:
    """For each cell, the edges that are new, those that are lost, and whether it differs.

    An edge that is only a little stronger, or has shifted a little, is the same edge.
    """
    edge, was = now[_LENGTH].flat, then[_LENGTH].flat
    new, lost = grow(then[_LENGTH], 3), grow(now[_LENGTH], 3)
    for k in range(new.size):
        new.flat[k] = clipped(edge[k] - np.float32(1.3) * new.flat[k], 0, np.inf)
        lost.flat[k] = clipped(was[k] - np.float32(1.3) * lost.flat[k], 0, np.inf)
    differs = np.empty(new.shape, np.uint8)
    right, down = now[_RIGHT].flat, now[_DOWN].flat
    was_right, was_down = then[_RIGHT].flat, then[_DOWN].flat
    for k in range(new.size):
        turn = length(right[k] - was_right[k], down[k] - was_down[k])
        has_turned = turn > np.float32(_TURN) + np.float32(0.6) * max(edge[k], was[k])
        differs.flat[k] = has_turned | (new.flat[k] + lost.flat[k] > _EDGE)
    return in_cells(new), in_cells(lost), above(in_cells(differs), 0.4)


@kernel
def renew(kept: Grids, now: Grids, shares: Grid) -> None:
    """Moves each cell of `kept` by its share of the way to `now`."""
    each = repeated(shares)
    for part in range(3):
        old, new = kept[part].flat, now[part].flat
        for k in range(each.size):
            old[k] += each.flat[k] * (new[k] - old[k])
