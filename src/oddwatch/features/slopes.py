"""A picture as the slopes of its brightness, at two pixels to a cell's side.

Light does not alter them. Unlike brightness, they can be renewed cell by cell with no seam.
"""

import cv2
import numpy as np

from oddwatch.arrays import Grid, Grids, Pixels
from oddwatch.features.cells import above, clipped, grow, length, magnitude, shrink
from oddwatch.kernels.kernel import kernel

_RIGHT, _DOWN, _LENGTH = range(3)
_TURN, _EDGE = 9.0, 6.0  # on the log scale


def slopes_of(half: Pixels) -> Grids:
    slopes = np.empty((3, *half.shape), np.float32)
    cv2.Sobel(half, cv2.CV_32F, 1, 0, slopes[_RIGHT], scale=0.25)
    cv2.Sobel(half, cv2.CV_32F, 0, 1, slopes[_DOWN], scale=0.25)
    slopes[_LENGTH] = magnitude(slopes[_RIGHT], slopes[_DOWN])
    return slopes


def compare(now: Grids, then: Grids) -> tuple[Grid, Grid, Pixels]:
    """For each cell, the edges that are new, those that are lost, and whether it differs."""
    new, lost, differs = _compare(now, then, grow(now[_LENGTH], 3), grow(then[_LENGTH], 3))
    return shrink(new, 1), shrink(lost, 1), above(shrink(differs, 1), 100, 1)


@kernel
def _compare(now: Grids, then: Grids, near_now: Grid, near_then: Grid) -> tuple[Grid, Grid, Pixels]:
    """An edge that is only a little stronger, or has shifted a little, is the same edge."""
    new, lost = np.empty(near_now.shape, np.float32), np.empty(near_now.shape, np.float32)
    differs = np.empty(near_now.shape, np.uint8)
    for y in range(new.shape[0]):
        for x in range(new.shape[1]):
            edge, was = now[_LENGTH, y, x], then[_LENGTH, y, x]
            gained = clipped(edge - np.float32(1.3) * near_then[y, x], 0, np.inf)
            gone = clipped(was - np.float32(1.3) * near_now[y, x], 0, np.inf)
            turn = length(
                now[_RIGHT, y, x] - then[_RIGHT, y, x], now[_DOWN, y, x] - then[_DOWN, y, x]
            )
            has_turned = turn > np.float32(_TURN) + np.float32(0.6) * max(edge, was)
            new[y, x], lost[y, x] = gained, gone
            differs[y, x] = 255 * (has_turned | (gained + gone > _EDGE))
    return new, lost, differs


@kernel
def renew(kept: Grids, now: Grids, shares: Grid) -> None:
    """Moves each cell of `kept` by its share of the way to `now`."""
    row = np.empty(kept.shape[2], np.float32)
    for y in range(kept.shape[1]):
        for x in range(shares.shape[1]):
            row[2 * x] = row[2 * x + 1] = shares[y // 2, x]
        for part in range(3):
            for x in range(len(row)):
                kept[part, y, x] += row[x] * (now[part, y, x] - kept[part, y, x])
