"""Telling a picture that the recorder wrote again from one in which nothing moved."""

from collections import deque

import cv2

from oddwatch.arrays import Pixels
from oddwatch.features.cells import above, shrink
from oddwatch.features.picture import MIN_CHANGE

_MAX_STALL_S = 1.1  # one frame a second is the slowest rate
_MIN_MOVED = 8  # pixels at half size, which evens out an encoder's touches to a repeat
_REPEAT_SHARE = 0.1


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
