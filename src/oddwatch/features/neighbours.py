"""Each cell with its neighbours: their highest, lowest and mean. For kernels, and for Python.

A grid is padded first, so that no loop over vectors has an edge to look out for.
"""

import numpy as np

from oddwatch.arrays import Array, Grid, Layer, Pixels
from oddwatch.features.cells import count_of
from oddwatch.kernels.kernel import inner, kernel
from oddwatch.kernels.lanes import LANES, load, store


@kernel
def grow(grid: Pixels | Grid, size: int) -> Array:
    """The highest in a square. One of an even size has more cells above and to the left."""
    return extreme(grid, size // 2, size, size // 2, size, True)


@kernel
def wear(grid: Pixels | Grid | Layer, size: int) -> Array:
    """The lowest in a square."""
    return extreme(grid, size // 2, size, size // 2, size, False)


@inner
def extreme(grid: Array, up: int, height: int, left: int, width: int, is_high: bool) -> Array:
    """In a box that starts so many cells above and to the left."""
    flat, stride = _padded(grid, up, height, left, width), grid.shape[1] + width - 1
    spare = np.empty(len(flat), grid.dtype)
    for step, size in ((1, width), (stride, height)):
        reach = 1
        while reach < size:
            shift = min(reach, size - reach)
            later = flat[shift * step :]
            for k in range(len(later)):
                spare[k] = later[k] if (later[k] > flat[k]) == is_high else flat[k]
            flat, spare, reach = spare, flat, reach + shift
    return _cropped(flat, stride, grid)


@kernel
def box_mean(grid: Grid, size: int) -> Grid:
    """In a square of an odd size. Beyond its edges the grid is mirrored."""
    if size < 1 or size % 2 == 0:
        raise ValueError("The size must be odd.")
    (rows, columns), reach = grid.shape, size // 2
    top, bottom = _rows_near_any(grid, reach)
    band = bottom - top, columns
    # Each has room for the last lanes of its last row, which overhang.
    tall = np.empty((band[0] + size - 1) * columns + LANES, np.float32)
    wide = np.empty((band[0], columns + size - 1 + LANES), np.float32)
    means = np.empty(grid.size + LANES, np.float32)
    if top < bottom:
        for y in range(band[0] + size - 1):
            source, target = grid[inside(top + y - reach, rows, True)], tall[y * columns :]
            for x in range(columns):
                target[x] = source[x]
        _add_runs(tall, columns, columns, wide[0, reach:], wide.shape[1], band, size)
        fill_margins(wide, reach, size - 1, columns, True)
        _add_runs(wide[0], wide.shape[1], 1, means[top * columns :], columns, band, size)
    means[: top * columns], means[bottom * columns :] = 0, 0
    return means[: grid.size].reshape(grid.shape)


@inner
def _rows_near_any(grid: Grid, reach: int) -> tuple[int, int]:
    """The span of those within reach of a cell that is not 0. The mean of the rest is 0."""
    top, bottom = 0, len(grid)
    while bottom and not count_of(grid[bottom - 1]):
        bottom -= 1
    if not bottom:
        return 0, 0
    while not count_of(grid[top]):
        top += 1
    return max(top - reach, 0), min(bottom + reach, len(grid))


@inner
def _add_runs(
    source: Array,
    stride: int,
    step: int,
    target: Array,
    target_stride: int,
    shape: tuple[int, int],
    size: int,
) -> None:
    """The means of `size` values, `step` apart. A stride is from one row to the next."""
    share = np.float32(1 / size)
    for y in range(shape[0]):
        for x in range(0, shape[1], LANES):
            at = y * stride + x
            sums = load(source, at)
            for _ in range(size // 2):
                sums = sums + (load(source, at + step) + load(source, at + 2 * step))
                at += 2 * step
            store(target, y * target_stride + x, share * sums)


@inner
def _padded(grid: Array, up: int, height: int, left: int, width: int) -> Array:
    rows, columns = grid.shape
    padded = np.empty((rows + height - 1, columns + width - 1), grid.dtype)
    for y in range(len(padded)):
        source = inside(y - up, rows, False)
        for x in range(columns):
            padded[y, np.uintp(left + x)] = grid[source, x]
    fill_margins(padded, left, width - 1, columns, False)
    return padded.ravel()


@inner
def fill_margins(padded: Array, left: int, count: int, columns: int, mirrors: bool) -> None:
    """So many columns in all, to the left and right of those that start at `left`."""
    for margin in range(count):
        x = margin if margin < left else margin + columns
        source = np.uintp(left) + inside(x - left, columns, mirrors)
        for y in range(len(padded)):
            padded[y, np.uintp(x)] = padded[y, source]


@inner
def inside(at: int, size: int, mirrors: bool) -> np.uintp:
    """Unsigned, which spares Numba its check for an index that counts from the end."""
    while mirrors and size > 1 and not 0 <= at < size:
        at = -at if at < 0 else 2 * (size - 1) - at
    return np.uintp(min(max(at, 0), size - 1))


@inner
def _cropped(flat: Array, stride: int, like: Array) -> Array:
    grid = np.empty(like.shape, like.dtype)
    for y in range(grid.shape[0]):
        for x in range(grid.shape[1]):
            grid[y, x] = flat[np.uintp(y * stride + x)]
    return grid


@kernel
def edges(picture: Grid) -> Grid:
    """The highest less the lowest, among each pixel and the eight around it."""
    rows, columns = picture.shape
    spans = np.empty(picture.shape, np.float32)
    high, low = np.empty(columns + 2, np.float32), np.empty(columns + 2, np.float32)
    for y in range(rows):
        up, down = np.uintp(max(y - 1, 0)), np.uintp(min(y + 1, rows - 1))
        for x in range(columns):
            three = picture[up, x], picture[y, x], picture[down, x]
            high[x + 1], low[x + 1] = max(*three), min(*three)
        high[0], low[0], high[-1], low[-1] = high[1], low[1], high[-2], low[-2]
        for x in range(columns):
            spans[y, x] = max(high[x], high[x + 1], high[x + 2]) - min(
                low[x], low[x + 1], low[x + 2]
            )
    return spans


@kernel
def in_cells(half: Pixels | Grid) -> Grid:
    """The mean of each cell, at two pixels to its side."""
    grid = np.empty((half.shape[0] // 2, half.shape[1] // 2), np.float32)
    for y in range(grid.shape[0]):
        for x in range(grid.shape[1]):
            upper = np.float32(half[2 * y, 2 * x]) + np.float32(half[2 * y, 2 * x + 1])
            lower = np.float32(half[2 * y + 1, 2 * x]) + np.float32(half[2 * y + 1, 2 * x + 1])
            grid[y, x] = (upper + lower) * np.float32(0.25)
    return grid


@kernel
def above(grid: Pixels | Grid | Layer, level: float) -> Pixels:
    """1 in each cell that is over the level."""
    mask = np.empty(grid.shape, np.uint8)
    for k in range(grid.size):
        mask.flat[k] = np.float32(grid.flat[k]) > np.float32(level)
    return mask


@kernel
def repeated(grid: Pixels | Grid) -> Array:
    """Each cell as two by two pixels."""
    half = np.empty((2 * grid.shape[0], 2 * grid.shape[1]), grid.dtype)
    for y in range(half.shape[0]):
        for x in range(grid.shape[1]):
            half[y, 2 * x] = half[y, 2 * x + 1] = grid[y >> 1, x]
    return half


@inner
def in_pixels(grid: Grid) -> Grid:
    """Interpolated, to two pixels to a cell's side."""
    rows, columns = grid.shape
    half, row = np.empty((2 * rows, 2 * columns), np.float32), np.empty(columns + 2, np.float32)
    near, far = np.float32(0.75), np.float32(0.25)
    for y in range(2 * rows):
        other = inside((y >> 1) + (1 if y % 2 else -1), rows, False)
        for x in range(columns):
            row[x + 1] = near * grid[y >> 1, x] + far * grid[other, x]
        row[0], row[-1] = row[1], row[-2]
        for x in range(columns):
            half[y, 2 * x] = near * row[x + 1] + far * row[x]
            half[y, 2 * x + 1] = near * row[x + 1] + far * row[x + 2]
    return half
