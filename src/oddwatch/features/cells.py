"""The grid of places, and small operations on it."""

import math

import cv2
import numpy as np

from oddwatch.arrays import Array, Box, Indices, Labels, Pixels, Single, Values
from oddwatch.kernels.kernel import inner

CELL_PX = 4

type Cells = tuple[slice, slice]  # rows and columns


def shrink(image: Array, times: int = 2) -> Array:
    """Average by halves, which is OpenCV's fast path. Twice turns pixels into cells."""
    for _ in range(times):
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return image


def median(values: Array) -> float:
    """Several times quicker than np.median on small arrays."""
    flat = values.flatten()
    flat.partition(flat.size // 2)
    return float(flat[flat.size // 2])


def ramp(value: float, low: float, high: float) -> float:
    """0 up to `low`, and 1 from `high`."""
    return min(max((value - low) / (high - low), 0.0), 1.0)


@inner
def cells_around(box: Values, rows: int, columns: int, margin: int) -> tuple[int, int, int, int]:
    """A box of frame fractions in cells, with a margin, and within the grid."""
    return (
        max(round(box[0] * columns) - margin, 0),
        max(round(box[1] * rows) - margin, 0),
        min(round(box[2] * columns) + margin, columns),
        min(round(box[3] * rows) + margin, rows),
    )


def box_of(cells: Cells, shape: tuple[int, ...]) -> Box:
    (down, across), (rows, columns) = cells, shape
    return across.start / columns, down.start / rows, across.stop / columns, down.stop / rows


@inner
def ranked(counts: Indices, rank: int) -> int:
    """The value that has this place in order, given how often each occurs."""
    value = 0
    while rank >= counts[value]:
        rank -= counts[value]
        value += 1
    return value


@inner
def clipped(value: float, low: float, high: float) -> Single:
    return min(max(np.float32(value), np.float32(low)), np.float32(high))


def parts_of(mask: Pixels) -> tuple[int, Labels]:
    """The connected parts: how many there are with the background, and each cell's."""
    return cv2.connectedComponents(mask)


@inner
def length(right: Single, down: Single) -> Single:
    return math.sqrt(right * right + down * down)


@inner
def nonzero(grid: Array) -> Indices:
    """As flat indices. It takes no branch, and so costs much the same whatever the grid holds."""
    cells, count = np.empty(grid.size + 1, np.intp), np.uintp(0)
    for k in range(grid.size):
        cells[count] = k
        count += np.uintp(grid.flat[k] != 0)
    return cells[:count]
