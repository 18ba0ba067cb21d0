"""A picture at several sizes, each half the one before, all in one array.

Each level lies at the top left of its plane, within a mirrored border.
"""

import numpy as np

from oddwatch.arrays import Array, Pixels, Pyramid
from oddwatch.features.neighbours import inside
from oddwatch.kernels.kernel import inner, kernel

LEVELS = 4
BORDER = 20  # so that a window may hang over the picture's edge


@inner
def blank_pyramid(height: int, width: int) -> Pyramid:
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
    sums = np.empty(pyramid.shape[2], np.uint16)
    for level in range(LEVELS):
        height, width = size_of(pyramid, level)
        if level:
            _halve(pyramid[level - 1], pyramid[level], height, width, sums)
        _mirror(pyramid[level], height, width)


@inner
def _halve(large: Pixels, small: Pixels, height: int, width: int, sums: Array) -> None:
    """With weights of 1, 4, 6, 4 and 1 each way."""
    for y in range(height):
        top, row = BORDER + 2 * y - 2, np.uintp(BORDER + y)
        a, b, c, d, e = large[top], large[top + 1], large[top + 2], large[top + 3], large[top + 4]
        for x in range(2 * width + 3):
            k = x + BORDER - 2
            sums[x] = a[k] + e[k] + 4 * (b[k] + d[k]) + 6 * c[k]
        for x in range(width):
            outer, near = sums[2 * x] + sums[2 * x + 4], sums[2 * x + 1] + sums[2 * x + 3]
            small[row, BORDER + x] = np.uint16(outer + 4 * near + 6 * sums[2 * x + 2] + 128) >> 8


@inner
def _mirror(plane: Pixels, height: int, width: int) -> None:
    for margin in range(2 * BORDER):
        x = margin if margin < BORDER else margin + width
        source = np.uintp(BORDER) + inside(x - BORDER, width, True)
        for y in range(BORDER, BORDER + height):
            plane[y, np.uintp(x)] = plane[y, source]
    for margin in range(2 * BORDER):
        y = margin if margin < BORDER else margin + height
        source = np.uintp(BORDER) + inside(y - BORDER, height, True)
        for x in range(width + 2 * BORDER):
            plane[np.uintp(y), x] = plane[source, x]
