"""Undoing small camera shake, so that it is not taken for motion."""

import cv2
import numpy as np

from oddwatch.arrays import Grid, Pixels, Pyramid, Single, Values
from oddwatch.features.cells import length
from oddwatch.features.flow import follow
from oddwatch.features.neighbours import grow
from oddwatch.features.picture import Picture
from oddwatch.features.pyramid import picture_of
from oddwatch.kernels.kernel import inner, kernel

_MIN_CHANGED = 0.004  # shake moves every edge, so a calmer background need not be checked
_MIN_SHIFT_PX, _MAX_SHIFT_PX = 0.2, 8.0
_MIN_LANDMARKS = 6
_LANDMARK_SPACING_PX = 32
_CLEARANCE_CELLS = 5  # across, around what is busy
_RENEW_S = 10.0
_STAY_ALERT_S = 2.0


class Stabiliser:
    def __init__(self) -> None:
        self._reference: tuple[Pyramid, Grid] | None = None
        self._renew_at_s = self._alert_until_s = -np.inf

    def stabilise(
        self, now: Picture, before: Picture, changed: Pixels, busy: Pixels, time_s: float
    ) -> Picture | None:
        """`now` moved back into line with `before`, or None if the camera has not shifted."""
        if time_s > self._alert_until_s and not _may_have_shaken(changed, busy):
            return None
        if self._reference is None or time_s >= self._renew_at_s:
            self._reference = before.pyramid, _landmarks(picture_of(before.pyramid), busy)
            self._renew_at_s = time_s + _RENEW_S
        shift = _shift(*self._reference, now.pyramid)
        if not shift:
            return None
        self._alert_until_s = time_s + _STAY_ALERT_S
        matrix = np.array([[1, 0, -shift.real], [0, 1, -shift.imag]], np.float32)
        size = now.grey.shape[::-1]
        return Picture(cv2.warpAffine(now.grey, matrix, size, borderMode=cv2.BORDER_REPLICATE))


@kernel
def _may_have_shaken(changed: Pixels, busy: Pixels) -> bool:
    near, count = grow(busy, _CLEARANCE_CELLS), 0
    for k in range(changed.size):
        count += changed.flat[k] & (near.flat[k] == 0)
    return count >= _MIN_CHANGED * changed.size


def _landmarks(detail: Pixels, busy: Pixels) -> Grid:
    calm = np.asarray(grow(busy, _CLEARANCE_CELLS) == 0)
    mask = cv2.resize(calm.view(np.uint8), detail.shape[::-1])
    corners = cv2.goodFeaturesToTrack(
        detail, 20, 0.01, _LANDMARK_SPACING_PX, mask=mask, blockSize=7
    )
    return np.empty((0, 2), np.float32) if corners is None else corners.reshape(-1, 2)


@kernel
def _shift(reference: Pyramid, landmarks: Grid, now: Pyramid) -> complex:
    """0 if there is none to speak of."""
    if len(landmarks) < _MIN_LANDMARKS:
        return 0j
    moves = landmarks.copy()
    follow(reference, now, landmarks, moves, levels=2, steps=8, precision=0.02)
    for k in range(moves.size):
        moves.flat[k] -= landmarks.flat[k]
    right, down = _middle(moves[:, 0]), _middle(moves[:, 1])
    size, agreeing = length(right, down), 0
    # Something large that passes close by moves many landmarks, but not all by the same amount.
    for at in range(len(moves)):
        agreeing += length(moves[at, 0] - right, moves[at, 1] - down) < max(0.25, size / 2)
    is_shake = _MIN_SHIFT_PX < size < _MAX_SHIFT_PX and 2 * agreeing >= len(moves)
    return complex(right, down) if is_shake else 0j


@inner
def _middle(values: Values) -> Single:
    """The median of a few: the highest that has no more than half below it."""
    middle = np.float32(-np.inf)
    for value in values:
        below = 0
        for other in values:
            below += other < value
        if below <= len(values) // 2:
            middle = max(middle, value)
    return middle
