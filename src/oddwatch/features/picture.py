"""A frame in the forms that comparisons need, and what changed between two of them."""

from collections import deque
from functools import cached_property

import cv2
import numpy as np

from oddwatch.arrays import Pixels
from oddwatch.features.cells import CELL_PX, ranked, shrink
from oddwatch.features.flow import Pyramid
from oddwatch.features.neighbours import above, box_mean, grow
from oddwatch.kernels.kernel import kernel

# Light multiplies, so on a log scale it only adds, and a local mean takes it out again.
_LOG = (255 * np.log1p(np.arange(256) / 24) / np.log1p(255 / 24)).round().astype(np.uint8)
_LIGHT_WINDOW_CELLS, _BEAM_WINDOW_CELLS = 15, 7
MIN_CHANGE, _MIN_DETAIL_CHANGE = 8, 4  # grey levels
_NOISE_MULTIPLE = 4.5  # of the median difference: three standard deviations
_MIN_CHANGED_PIXELS = 5  # of a cell
_MIN_LIGHT_STEP, _RELIT_SHARE = 5, 0.18
_MAX_STALL_S = 1.1  # one frame a second is the slowest rate
_MIN_MOVED = 8  # pixels at half size, which evens out an encoder's touches to a repeat
_REPEAT_SHARE = 0.1


class Picture:
    """Each form is made when first needed, because most frames of most cameras need none."""

    def __init__(self, grey: Pixels) -> None:
        self.grey = grey

    @cached_property
    def half(self) -> Pixels:
        """On the log scale, at half size."""
        return to_log(shrink(self.grey, 1))

    @cached_property
    def cells(self) -> Pixels:
        return shrink(self.half, 1)

    @cached_property
    def pyramid(self) -> Pyramid:
        """Of the log picture without its lighting. Enough is left to track fast things."""
        return Pyramid(_unlit(self._log, self.cells, _LIGHT_WINDOW_CELLS))

    @cached_property
    def fine_detail(self) -> Pixels:
        """The log picture without even a headlight's beam."""
        return _unlit(self._log, self.cells, _BEAM_WINDOW_CELLS)

    @cached_property
    def _log(self) -> Pixels:
        return to_log(self.grey)


@kernel
def _unlit(log: Pixels, cells: Pixels, window_cells: int) -> Pixels:
    """Around 128. The light is the cells' mean in the window, interpolated in eighths."""
    rows, columns = cells.shape
    levels, light = np.empty(cells.shape, np.float32), np.empty(cells.shape, np.uint8)
    for k in range(cells.size):
        levels.flat[k] = cells.flat[k]
    levels = box_mean(levels, window_cells)
    for k in range(cells.size):
        light.flat[k] = np.int32(levels.flat[k] + np.float32(0.5))
    wide = np.empty((rows, columns * CELL_PX), np.int16)
    for y in range(rows):
        left = here = light[y, 0]
        for x in range(columns):
            right = light[y, min(x + 1, columns - 1)]
            wide[y, 4 * x], wide[y, 4 * x + 1] = 3 * left + 5 * here, left + 7 * here
            wide[y, 4 * x + 2], wide[y, 4 * x + 3] = 7 * here + right, 5 * here + 3 * right
            left, here = here, right
    unlit = np.empty(log.shape, np.uint8)
    for y in range(rows * CELL_PX):
        upper, lower = wide[max((y - 2) // 4, 0)], wide[min((y + 2) // 4, rows - 1)]
        weight = np.int16(2 * ((y + 2) % 4) + 1)
        for x in range(columns * CELL_PX):
            quarters = (np.int16((8 - weight) * upper[x]) >> 4) + (np.int16(weight * lower[x]) >> 4)
            level = np.int16(log[y, x] + 128 - (np.int16(quarters + 2) >> 2))
            unlit[y, x] = min(max(level, np.int16(0)), np.int16(255))
    return unlit


def to_grey(pixels: Pixels) -> Pixels:
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) if pixels.ndim == 3 else pixels


def to_log(grey: Pixels) -> Pixels:
    return cv2.LUT(grey, _LOG)


def changed_cells(now: Picture, before: Picture) -> Pixels:
    """1 in each cell that changed more than noise or light explain."""
    difference = cv2.absdiff(now.grey, before.grey)
    level = max(MIN_CHANGE, int(_NOISE_MULTIPLE * _typical(difference)))
    cells = _cells_over(difference, level, difference, level)
    if not cv2.hasNonZero(cells):
        return cells
    in_detail = cv2.absdiff(now.fine_detail, before.fine_detail)
    return _cells_over(difference, level, in_detail, _MIN_DETAIL_CHANGE)


@kernel
def _typical(difference: Pixels) -> int:
    """The median of a sample."""
    counts, total = np.zeros(256, np.intp), 0
    for y in range(0, difference.shape[0], 13):
        for x in range(0, difference.shape[1], 13):
            counts[difference[y, x]] += 1
            total += 1
    return ranked(counts, total // 2)


@kernel
def _cells_over(first: Pixels, first_level: int, second: Pixels, second_level: int) -> Pixels:
    """1 in each cell where enough pixels are over both levels."""
    height, width = first.shape
    cells = np.empty((height // CELL_PX, width // CELL_PX), np.uint8)
    counts = np.empty(width, np.uint8)
    first_limit, second_limit = np.uint8(min(first_level, 255)), np.uint8(min(second_level, 255))
    for row in range(len(cells)):
        counts[:] = 0
        for y in range(row * CELL_PX, (row + 1) * CELL_PX):
            for x in range(width):
                counts[x] += (first[y, x] > first_limit) & (second[y, x] > second_limit)
        for x in range(cells.shape[1]):
            count = counts[4 * x] + counts[4 * x + 1] + counts[4 * x + 2] + counts[4 * x + 3]
            cells[row, x] = np.uint8(count) >= _MIN_CHANGED_PIXELS
    return cells


def count_over(difference: Pixels, level: int) -> int:
    return cv2.countNonZero(cv2.threshold(difference, level, 1, cv2.THRESH_BINARY)[1])


def is_relit(now: Picture, before: Picture, changed: Pixels) -> bool:
    """Whether much of the picture grew brighter or darker, and kept its detail."""
    shifted = above(cv2.absdiff(now.cells, before.cells), _MIN_LIGHT_STEP)
    enough = _RELIT_SHARE * shifted.size
    return cv2.countNonZero(shifted) > enough and bool(
        np.count_nonzero(shifted > grow(changed, 3)) > enough
    )


class Repeats:
    """A scene in motion does not stop dead. Serves one unbroken run of pictures."""

    def __init__(self) -> None:
        self._new: Pixels | None = None  # the latest picture that was no repeat
        self._moved: deque[int] = deque([0, 0], maxlen=2)  # two, so a flash of light sets no bar
        self._moved_s = 0.0

    def is_repeat(self, grey: Pixels, time_s: float) -> bool:
        half = shrink(grey, 1)
        if self._new is not None:
            moved = count_over(cv2.absdiff(half, self._new), MIN_CHANGE)
            if time_s - self._moved_s > _MAX_STALL_S:
                self._moved.extend((0, 0))
            if moved < _REPEAT_SHARE * min(self._moved):
                return True
            if moved >= _MIN_MOVED:
                self._moved.append(moved)
                self._moved_s = time_s
        self._new = half
        return False
