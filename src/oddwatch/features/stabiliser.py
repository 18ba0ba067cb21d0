"""Undoing small camera shake, so that it is not taken for motion."""

import cv2
import numpy as np

from oddwatch.arrays import Array, Pixels
from oddwatch.features.flow import Pyramid, follow
from oddwatch.features.neighbours import grow
from oddwatch.features.picture import Picture

_MIN_CHANGED = 0.004  # shake moves every edge, so a calmer background need not be checked
_MIN_SHIFT_PX, _MAX_SHIFT_PX = 0.2, 8.0
_MIN_LANDMARKS = 6
_LANDMARK_SPACING_PX = 32
_RENEW_S = 10.0
_STAY_ALERT_S = 2.0


class Stabiliser:
    def __init__(self) -> None:
        self._reference: tuple[Pyramid, Array] | None = None
        self._renew_at_s = self._alert_until_s = -np.inf

    def stabilise(
        self, now: Picture, before: Picture, changed: Pixels, busy: Pixels, time_s: float
    ) -> Picture | None:
        """`now` moved back into line with `before`, or None if the camera has not shifted."""
        if time_s > self._alert_until_s:
            enough = _MIN_CHANGED * changed.size
            if (
                cv2.countNonZero(changed) < enough
                or np.count_nonzero(changed & _calm(busy)) < enough
            ):
                return None
        if self._reference is None or time_s >= self._renew_at_s:
            self._reference = before.pyramid, _landmarks(before.pyramid.picture, busy)
            self._renew_at_s = time_s + _RENEW_S
        shift = _shift(*self._reference, now.pyramid)
        if shift is None:
            return None
        self._alert_until_s = time_s + _STAY_ALERT_S
        matrix = np.array([[1, 0, -shift.real], [0, 1, -shift.imag]], np.float32)
        size = now.grey.shape[::-1]
        return Picture(cv2.warpAffine(now.grey, matrix, size, borderMode=cv2.BORDER_REPLICATE))


def _calm(busy: Pixels) -> Pixels:
    return np.asarray(grow(busy, 5) == 0).view(np.uint8)


def _landmarks(detail: Pixels, busy: Pixels) -> Array:
    mask = cv2.resize(_calm(busy), detail.shape[::-1])
    corners = cv2.goodFeaturesToTrack(
        detail, 20, 0.01, _LANDMARK_SPACING_PX, mask=mask, blockSize=7
    )
    return np.empty((0, 2), np.float32) if corners is None else corners.reshape(-1, 2)


def _shift(reference: Pyramid, landmarks: Array, now: Pyramid) -> complex | None:
    if len(landmarks) < _MIN_LANDMARKS:
        return None
    found, _ = follow(
        reference, now, landmarks, landmarks.copy(), levels=2, steps=8, precision=0.02
    )
    moves = found - landmarks
    shift = complex(*np.sort(moves, axis=0)[len(moves) // 2].tolist())
    if not _MIN_SHIFT_PX < abs(shift) < _MAX_SHIFT_PX:
        return None
    # Something large that passes close by moves many landmarks, but not all by the same amount.
    agreeing = np.abs(moves.view(np.complex64) - shift) < max(0.25, abs(shift) / 2)
    return shift if agreeing.mean() >= 0.5 else None
