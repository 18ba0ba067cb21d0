"""The grid of places, and small operations on it."""

from functools import lru_cache

import cv2
import numpy as np

from oddwatch.arrays import Array, Box, Grid

CELL_PX = 4

type Cells = tuple[slice, slice]  # rows and columns


def shrink(image: Array, times: int = 2) -> Array:
    """Average by halves, which is OpenCV's fast path. Twice turns pixels into cells."""
    for _ in range(times):
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return image


def box_mean(grid: Array, size: int) -> Grid:
    if grid.ndim == 3:  # with four channels, a third quicker than cv2.blur
        return cv2.sepFilter2D(grid, -1, _even_weights(size), _even_weights(size))
    return cv2.blur(grid, (size, size))


def grow(grid: Array, size: int) -> Array:
    return cv2.dilate(grid, _square(size))


def wear(grid: Array, size: int) -> Array:
    return cv2.erode(grid, _square(size))


def above(image: Array, level: float, value: int = 255) -> Array:
    return cv2.threshold(image, level, value, cv2.THRESH_BINARY)[1]


def magnitude(x: Grid, y: Grid) -> Grid:
    """Not cv2.magnitude, whose last bit depends on where the arrays lie in memory."""
    length: Grid = np.sqrt(x * x + y * y)
    return length


def median(values: Array) -> float:
    """Several times quicker than np.median on small arrays."""
    return float(np.partition(values, values.size // 2, axis=None)[values.size // 2])


@lru_cache
def coordinates(rows: int, columns: int) -> Array:
    """Each cell's own (x, y), as cv2.remap takes them."""
    return np.dstack(np.meshgrid(np.arange(columns), np.arange(rows))).astype(np.float32)


@lru_cache
def _square(size: int) -> Array:
    return np.ones((size, size), np.uint8)


@lru_cache
def _even_weights(size: int) -> Array:
    return np.full(size, 1 / size, np.float32)


def enlarge(cells: Array) -> Array:
    """Each byte twice over, then each row: a third of the time of cv2.resize."""
    doubled: Array = cells.view(np.uint8) * np.uint16(0x0101)
    return doubled.view(np.uint8).repeat(2, axis=0)


def edges(picture: Array) -> Array:
    return grow(picture, 3) - wear(picture, 3)


def ramp(value: float, low: float, high: float) -> float:
    """0 up to `low`, and 1 from `high`."""
    return min(max((value - low) / (high - low), 0.0), 1.0)


def cells_of(box: Box, shape: tuple[int, ...], margin: int = 0) -> Cells:
    rows, columns = shape
    left, top, right, bottom = box
    return (
        slice(max(round(top * rows) - margin, 0), round(bottom * rows) + margin),
        slice(max(round(left * columns) - margin, 0), round(right * columns) + margin),
    )


def box_of(cells: Cells, shape: tuple[int, ...]) -> Box:
    (down, across), (rows, columns) = cells, shape
    return across.start / columns, down.start / rows, across.stop / columns, down.stop / rows
