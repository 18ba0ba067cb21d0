"""A frame in the forms that comparisons need, and what changed between two of them."""

from collections import deque
from functools import cached_property

import cv2
import numpy as np

from oddwatch.arrays import Pixels, Pyramid
from oddwatch.features.cells import CELL_PX, count_of, ranked
from oddwatch.features.neighbours import box_mean, grow
from oddwatch.features.pyramid import BORDER, blank_pyramid, complete
from oddwatch.kernels.kernel import inner, kernel

# Light multiplies, so on a log scale it only adds, and a local mean takes it out again.
LOG = (255 * np.log1p(np.arange(256) / 24) / np.log1p(255 / 24)).round().astype(np.uint8)
# For looking up two pixels at a time.
_LOG_PAIRS = LOG[np.arange(1 << 16, dtype=np.uint16).view(np.uint8)].view(np.uint16)
_LIGHT_WINDOW_CELLS, _BEAM_WINDOW_CELLS = 15, 7
MIN_CHANGE, _MIN_DETAIL_CHANGE = 8, 4  # grey levels
_NOISE_MULTIPLE = 4.5  # of the median difference: three standard deviations
_MIN_CHANGED_PIXELS = 5  # of a cell
_MIN_LIGHT_STEP, _RELIT_SHARE = 5, 0.18
_MAX_STALL_S = 1.1  # one frame a second is the slowest rate
_MIN_MOVED = 8  # pixels at half size, which evens out an encoder's touches to a repeat
_REPEAT_SHARE = 0.1
_TALLY = 1 << 15  # pixels counted at a time, so that a count takes only 16 bits


class Picture:
    """The larger forms are made when first needed: most frames of most cameras need none."""

    def __init__(self, grey: Pixels) -> None:
        self.grey = to_grey(grey)
        self.half, self.cells = _reduced(self.grey)  # both on the log scale

    @cached_property
    def pyramid(self) -> Pyramid:
        """Of the log picture without its lighting. Enough is left to track fast things."""
        return _pyramid(self._log, self.cells)

    @cached_property
    def fine_detail(self) -> Pixels:
        """The log picture without even a headlight's beam."""
        return _fine_detail(self._log, self.cells)

    @cached_property
    def _log(self) -> Pixels:
        return _to_log(self.grey)


@kernel
def _reduced(grey: Pixels) -> tuple[Pixels, Pixels]:
    half = _to_log(_halved(grey))
    return half, _halved(half)


@kernel
def _halved(picture: Pixels) -> Pixels:
    half = np.empty((picture.shape[0] // 2, picture.shape[1] // 2), np.uint8)
    for y in range(half.shape[0]):
        upper, lower = picture[2 * y], picture[2 * y + 1]
        for x in range(half.shape[1]):
            four = upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1]
            half[y, x] = np.uint16(four + 2) >> 2
    return half


@kernel
def _pyramid(log: Pixels, cells: Pixels) -> Pyramid:
    pyramid = blank_pyramid(*log.shape)
    _unlit(log, cells, _LIGHT_WINDOW_CELLS, pyramid[0], BORDER)
    complete(pyramid)
    return pyramid


@kernel
def _fine_detail(log: Pixels, cells: Pixels) -> Pixels:
    detail = np.empty(log.shape, np.uint8)
    _unlit(log, cells, _BEAM_WINDOW_CELLS, detail, 0)
    return detail


@kernel
def _unlit(log: Pixels, cells: Pixels, window_cells: int, unlit: Pixels, border: int) -> None:
    """Fills in `unlit`, around 128. The light is the window's mean, interpolated in eighths."""
    rows, columns = cells.shape
    levels, row = np.empty(cells.shape, np.float32), np.empty(columns + 2, np.int16)
    for k in range(cells.size):
        levels.flat[k] = cells.flat[k]
    levels = box_mean(levels, window_cells)
    wide = np.empty((rows, columns * CELL_PX), np.int16)
    for y in range(rows):
        for x in range(columns):
            row[x + 1] = np.int32(levels[y, x] + np.float32(0.5))
        row[0], row[-1] = row[1], row[-2]
        for x in range(columns):
            left, here, right = row[x], row[x + 1], row[x + 2]
            wide[y, 4 * x], wide[y, 4 * x + 1] = 3 * left + 5 * here, left + 7 * here
            wide[y, 4 * x + 2], wide[y, 4 * x + 3] = 7 * here + right, 5 * here + 3 * right
    for y in range(rows * CELL_PX):
        upper, lower = wide[max((y - 2) // 4, 0)], wide[min((y + 2) // 4, rows - 1)]
        weight, target = np.int16(2 * ((y + 2) % 4) + 1), unlit[border + y, border:]
        for x in range(columns * CELL_PX):
            quarters = (np.int16((8 - weight) * upper[x]) >> 4) + (np.int16(weight * lower[x]) >> 4)
            level = np.int16(log[y, x] + 128 - (np.int16(quarters + 2) >> 2))
            target[x] = min(max(level, np.int16(0)), np.int16(255))


def to_grey(pixels: Pixels) -> Pixels:
    """And laid out as kernels need it."""
    if pixels.ndim == 3:
        return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    return np.require(pixels, requirements=("C", "W"))


@kernel
def _to_log(grey: Pixels) -> Pixels:
    log = np.empty(grey.shape, np.uint8)
    pairs, logs = grey.ravel().view(np.uint16), log.ravel().view(np.uint16)
    for k in range(len(pairs)):
        logs[k] = _LOG_PAIRS[pairs[k]]
    return log


def changed_cells(now: Picture, before: Picture) -> Pixels:
    """1 in each cell that changed more than noise or light explain."""
    cells, count = _changed(now.grey, before.grey, now.grey, before.grey)
    if count:
        cells, _ = _changed(now.grey, before.grey, now.fine_detail, before.fine_detail)
    return cells


@kernel
def _changed(now: Pixels, before: Pixels, detail: Pixels, was_detail: Pixels) -> tuple[Pixels, int]:
    """1 in each cell where enough pixels differ in both pairs, and how many cells those are."""
    if now.shape != before.shape:
        raise ValueError("Pictures of two sizes cannot be compared.")
    height, width = now.shape
    cells = np.empty((height // CELL_PX, width // CELL_PX), np.uint8)
    counts = np.empty(width, np.uint8)
    noise = int(_NOISE_MULTIPLE * _typical_change(now, before))
    level = np.uint8(min(max(MIN_CHANGE, noise), 255))
    for row in range(len(cells)):
        counts[:] = 0
        for y in range(row * CELL_PX, (row + 1) * CELL_PX):
            for x in range(width):
                in_detail = _apart(detail[y, x], was_detail[y, x]) > np.uint8(_MIN_DETAIL_CHANGE)
                counts[x] += in_detail & (_apart(now[y, x], before[y, x]) > level)
        for x in range(cells.shape[1]):
            count = counts[4 * x] + counts[4 * x + 1] + counts[4 * x + 2] + counts[4 * x + 3]
            cells[row, x] = np.uint8(count) >= _MIN_CHANGED_PIXELS
    return cells, count_of(cells)


@inner
def _typical_change(now: Pixels, before: Pixels) -> int:
    """The median of a sample."""
    counts, total = np.zeros(256, np.intp), 0
    for y in range(0, now.shape[0], 13):
        for x in range(0, now.shape[1], 13):
            counts[_apart(now[y, x], before[y, x])] += 1
            total += 1
    return ranked(counts, total // 2)


@inner
def _apart(first: np.uint8, second: np.uint8) -> np.uint8:
    return np.uint8(max(first, second) - min(first, second))


@kernel
def differing(first: Pixels, second: Pixels, level: int) -> int:
    """How many pixels are more than `level` apart."""
    if first.shape != second.shape:
        raise ValueError("Pictures of two sizes cannot be compared.")
    count, limit = 0, np.uint8(level)
    for start in range(0, first.size, _TALLY):
        ones, others = first.ravel()[start : start + _TALLY], second.ravel()[start:]
        tally = np.uint16(0)
        for k in range(len(ones)):
            tally = np.uint16(tally + (_apart(ones[k], others[k]) > limit))
        count += int(tally)
    return count


@kernel
def is_relit(cells: Pixels, before: Pixels, changed: Pixels) -> bool:
    """Whether much of the picture grew brighter or darker, and kept its detail."""
    enough = _RELIT_SHARE * cells.size
    if differing(cells, before, _MIN_LIGHT_STEP) <= enough:
        return False
    near, count = grow(changed, 3), 0
    for k in range(cells.size):
        count += (_apart(cells.flat[k], before.flat[k]) > _MIN_LIGHT_STEP) > near.flat[k]
    return count > enough


class Repeats:
    """A scene in motion does not stop dead. Serves one unbroken run of pictures."""

    def __init__(self) -> None:
        self._new: Pixels | None = None  # the latest picture that was no repeat
        self._moved: deque[int] = deque([0, 0], maxlen=2)  # two, so a flash of light sets no bar
        self._moved_s = 0.0

    def is_repeat(self, grey: Pixels, time_s: float) -> bool:
        half = _halved(grey)
        if self._new is not None:
            moved = differing(half, self._new, MIN_CHANGE)
            if time_s - self._moved_s > _MAX_STALL_S:
                self._moved.extend((0, 0))
            if moved < _REPEAT_SHARE * min(self._moved):
                return True
            if moved >= _MIN_MOVED:
                self._moved.append(moved)
                self._moved_s = time_s
        self._new = half
        return False
