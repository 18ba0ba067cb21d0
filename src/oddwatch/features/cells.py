"""The grid of places, and small operations on it."""

import math
from typing import Any

import cv2
import numpy as np

from oddwatch.arrays import Array, Box, Indices, Labels, Layer, Pixels, Single
from oddwatch.kernels.kernel import inner, kernel

CELL_PX = 4
_STRETCH = 32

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


@inner
def ramp(value: float, low: float, high: float) -> float:
    """0 up to `low`, and 1 from `high`."""
    return min(max((value - low) / (high - low), 0.0), 1.0)


@inner
def cells_around(box: Box, rows: int, columns: int, margin: int) -> tuple[int, int, int, int]:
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


@kernel
def parts_of(mask: Pixels) -> tuple[int, Labels]:
    """The connected parts: how many there are with the background, and each cell's."""
    parts, cells, columns = np.zeros(mask.shape, np.int32), nonzero(mask), mask.shape[1]
    joined, count = np.zeros(len(cells) + 1, np.int32), 1  # each part's earlier self
    for k in cells:
        y, x = divmod(np.uint32(k), np.uint32(columns))
        part = parts.flat[k - columns] if y else 0
        if not part:
            part = (parts.flat[k - 1] or (parts.flat[k - columns - 1] if y else 0)) if x else 0
            other = parts.flat[k - columns + 1] if y and x + 1 < columns else 0
            if part and other:
                first, second = _earliest(joined, part), _earliest(joined, other)
                joined[max(first, second)] = min(first, second)
            elif other:
                part = other
            elif not part:
                part, joined[count], count = count, count, count + 1
        parts.flat[k] = part
    final = 1
    for part in range(1, count):
        is_first = joined[part] == part
        joined[part] = final if is_first else joined[joined[part]]
        final += is_first
    for k in cells:
        parts.flat[k] = joined[parts.flat[k]]
    return final, parts


@inner
def _earliest(joined: Array, part: int) -> int:
    while joined[part] != part:
        part = joined[part]
    return part


@inner
def length(right: Single, down: Single) -> Single:
    return math.sqrt(right * right + down * down)


@kernel
def nonzero(grid: Pixels | Labels | Layer) -> Indices:
    """As flat indices. Empty stretches are passed over, and the rest takes no branch."""
    flat, cells, count = grid.ravel(), np.empty(grid.size + 1, np.intp), np.uintp(0)
    for start in range(0, len(flat), _STRETCH):
        stretch = flat[start : start + _STRETCH]
        if count_of(stretch):
            for k in range(len(stretch)):
                cells[count] = start + k
                count += np.uintp(stretch[k] != 0)
    return cells[:count]


@inner
def count_of(grid: Array) -> int:
    """Of the cells that are not 0."""
    count: Any = np.int32(0)
    for k in range(grid.size):
        count = np.int32(count + (grid.flat[k] != 0))
    return int(count)
