"""Undoing small camera shake, so that it is not taken for motion."""

import cv2
import numpy as np

from oddwatch.arrays import Array, Pixels

_MIN_CHANGED = 0.02  # shake moves every edge, so a calmer picture need not be checked
_MIN_SHIFT_PX = 0.2
_MAX_SHIFT_PX = 8.0
_MIN_LANDMARKS = 8
_RENEW_S = 10.0
_LANDMARK_SPACING_PX = 48


class Steadier:
    def __init__(self) -> None:
        self._reference: Pixels | None = None
        self._landmarks: Array | None = None
        self._renew_at_s = 0.0
        self._is_shifted = False

    def shift(self, detail: Pixels, previous: Pixels, changed: float, time_s: float) -> Array | None:
        """How far `detail` lies from the steadied `previous`, or None if it has not moved."""
        if changed < _MIN_CHANGED and not self._is_shifted:
            return None
        if self._reference is None or self._landmarks is None or time_s >= self._renew_at_s:
            self._reference, self._landmarks = previous, _landmarks(previous)
            self._renew_at_s = time_s + _RENEW_S
        self._is_shifted = False
        if len(self._landmarks) < _MIN_LANDMARKS:
            return None
        found, _, _ = cv2.calcOpticalFlowPyrLK(
            self._reference, detail, self._landmarks, self._landmarks.copy(),
            winSize=(16, 16), maxLevel=1, criteria=(3, 6, 0.02),
        )  # fmt: skip
        moves = found - self._landmarks
        shift = np.sort(moves, axis=0)[len(moves) // 2]
        size = float(np.hypot(*shift))
        if not _MIN_SHIFT_PX < size < _MAX_SHIFT_PX:
            return None
        # Something large that passes close by moves many landmarks, but not nearly all.
        self._is_shifted = np.mean(np.hypot(*(moves - shift).T) < max(0.2, size / 2)) > 0.6
        return shift if self._is_shifted else None


def undo(pixels: Pixels, shift: Array) -> Pixels:
    matrix = np.array([[1, 0, -shift[0]], [0, 1, -shift[1]]], np.float32)
    return cv2.warpAffine(pixels, matrix, pixels.shape[::-1], borderMode=cv2.BORDER_REPLICATE)


def _landmarks(detail: Pixels) -> Array:
    corners = cv2.goodFeaturesToTrack(detail, 24, 0.02, _LANDMARK_SPACING_PX, blockSize=7)
    return np.empty((0, 2), np.float32) if corners is None else corners.reshape(-1, 2)
