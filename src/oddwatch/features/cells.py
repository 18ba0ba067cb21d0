"""The grid of places, and small operations on it."""

from functools import lru_cache

import cv2
import numpy as np

from oddwatch.arrays import Array, Grid

CELL_PX = 4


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
