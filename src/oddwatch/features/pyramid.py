"""A picture at several sizes, each half the one before, all in one array.

Each level lies at the top left of its plane, within a mirrored border.
"""

import numpy as np

from oddwatch.arrays import Array, Pixels, Pyramid
from oddwatch.features.neighbours import fill_margins, inside
from oddwatch.kernels.kernel import inner, kernel

LEVELS = 4
BORDER = 20  # so that a window may hang over the picture's edge


@inner
def blank_pyramid(height: int, width: int) -> Pyramid:
    """The width must be even."""
    return np.empty((LEVELS, height + 2 * BORDER, width + 2 * BORDER), np.uint8)


def picture_of(pyramid: Pyramid) -> Pixels:
    return pyramid[0, BORDER:-BORDER, BORDER:-BORDER]


@inner
def size_of(pyramid: Pyramid, level: int) -> tuple[int, int]:
    """The height and the width."""
    _, height, width = pyramid.shape
    return -((2 * BORDER - height) >> level), -((2 * BORDER - width) >> level)


@kernel
def complete(pyramid: Pyramid) -> None:
    """Makes the rest from the full picture."""
    sums = np.empty((pyramid.shape[1], pyramid.shape[2] // 2), np.uint16)
    for level in range(LEVELS):
        height, width = size_of(pyramid, level)
        if level:
            _halve(pyramid[level - 1], pyramid[level], height, width, sums)
        _mirror(pyramid[level], height, width)


@inner
def _halve(large: Pixels, small: Pixels, height: int, width: int, sums: Array) -> None:
    """With weights of 1, 4, 6, 4 and 1 each way."""
    pairs = large.view(np.uint16)  # with a pixel in each byte, the first in the lower
    for y in range(2 * height + 3):
        row = pairs[BORDER - 2 + y, BORDER // 2 - 1 :]
        for x in range(width):
            outer, near = (row[x] & 255) + (row[x + 2] & 255), (row[x] >> 8) + (row[x + 1] >> 8)
            sums[y, x] = outer + 4 * near + 6 * (row[x + 1] & 255)
    for y in range(height):
        target = small[BORDER + y, BORDER:]
        for x in range(width):
            outer, near = (
                sums[2 * y, x] + sums[2 * y + 4, x],
                sums[2 * y + 1, x] + sums[2 * y + 3, x],
            )
            target[x] = np.uint16(outer + 4 * near + 6 * sums[2 * y + 2, x] + 128) >> 8


@inner
def _mirror(plane: Pixels, height: int, width: int) -> None:
    fill_margins(plane[BORDER : BORDER + height], BORDER, 2 * BORDER, width, True)
    for margin in range(2 * BORDER):
        y = margin if margin < BORDER else margin + height
        source = np.uintp(BORDER) + inside(y - BORDER, height, True)
        for x in range(width + 2 * BORDER):
            plane[np.uintp(y), x] = plane[source, x]
