"""A frame in the forms that comparisons need, and what changed between two of them."""

from collections import deque
from functools import cached_property

import cv2
import numpy as np

from oddwatch.arrays import Pixels
from oddwatch.features.cells import above, box_mean, grow, median, shrink

# Light multiplies, so on a log scale it only adds, and a local mean takes it out again.
_LOG = (255 * np.log1p(np.arange(256) / 24) / np.log1p(255 / 24)).round().astype(np.uint8)
_LIGHT_WINDOW_CELLS, _BEAM_WINDOW_CELLS = 15, 7
MIN_CHANGE, _MIN_DETAIL_CHANGE = 8, 4  # grey levels
_NOISE_MULTIPLE = 4.5  # of the median difference: three standard deviations
_MIN_CHANGED_SHARE = 64  # of 255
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
    def detail(self) -> Pixels:
        """The log picture without its lighting, around 128. Enough is left to track fast things."""
        return self._unlit(_LIGHT_WINDOW_CELLS)

    @cached_property
    def fine_detail(self) -> Pixels:
        """The same without even a headlight's beam."""
        return self._unlit(_BEAM_WINDOW_CELLS)

    @cached_property
    def _log(self) -> Pixels:
        return to_log(self.grey)

    def _unlit(self, window_cells: int) -> Pixels:
        light = cv2.resize(box_mean(self.cells, window_cells), self.grey.shape[::-1])
        return cv2.addWeighted(self._log, 1, light, -1, 128)


def to_grey(pixels: Pixels) -> Pixels:
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) if pixels.ndim == 3 else pixels


def to_log(grey: Pixels) -> Pixels:
    return cv2.LUT(grey, _LOG)


def changed_cells(now: Picture, before: Picture) -> Pixels:
    """1 in each cell that changed more than noise or light explain."""
    difference = cv2.absdiff(now.grey, before.grey)
    changed = above(difference, max(MIN_CHANGE, _NOISE_MULTIPLE * median(difference[::13, ::13])))
    cells = above(shrink(changed), _MIN_CHANGED_SHARE, 1)
    if not cv2.countNonZero(cells):
        return cells
    in_detail = above(cv2.absdiff(now.fine_detail, before.fine_detail), _MIN_DETAIL_CHANGE)
    return above(shrink(cv2.bitwise_and(changed, in_detail)), _MIN_CHANGED_SHARE, 1)


def is_relit(now: Picture, before: Picture, changed: Pixels) -> bool:
    """Whether much of the picture grew brighter or darker, and kept its detail."""
    shifted = above(cv2.absdiff(now.cells, before.cells), _MIN_LIGHT_STEP, 1)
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
            moved = cv2.countNonZero(above(cv2.absdiff(half, self._new), MIN_CHANGE))
            if time_s - self._moved_s > _MAX_STALL_S:
                self._moved.extend((0, 0))
            if moved < _REPEAT_SHARE * min(self._moved):
                return True
            if moved >= _MIN_MOVED:
                self._moved.append(moved)
                self._moved_s = time_s
        self._new = half
        return False
