"""A place that looks different once it is still again, with pictures from before and after."""

from collections import deque
from typing import NamedTuple

import cv2
import numpy as np

from oddwatch.arrays import Box, Pixels
from oddwatch.features.foreground import MAX_DWELL_S

_LEAST_SHOWN = 0.5  # of the frame's sides, so that the place can be recognised
_LEAD_S = 1.0
_JPEG = (cv2.IMWRITE_JPEG_QUALITY, 70)


class Alteration(NamedTuple):
    start_s: float  # when the place was first disturbed
    end_s: float  # when it was still again
    box: Box
    before: bytes  # JPEG
    after: bytes

    def shifted(self, by_s: float) -> Alteration:
        return self._replace(start_s=self.start_s + by_s, end_s=self.end_s + by_s)


class EarlierPictures:
    """One a second, for as long as a change can take to come to light."""

    def __init__(self, first: Pixels, time_s: float) -> None:
        self._kept = deque([(time_s, first.copy())], round(MAX_DWELL_S + _LEAD_S) + 2)

    def add(self, picture: Pixels, time_s: float) -> None:
        if time_s - self._kept[-1][0] >= 1:
            self._kept.append((time_s, picture.copy()))

    def before(self, time_s: float) -> Pixels:
        """From before whoever made the change was in the way."""
        earlier = (picture for at_s, picture in reversed(self._kept) if at_s <= time_s - _LEAD_S)
        return next(earlier, self._kept[0][1])


def close_up(picture: Pixels, box: Box) -> bytes:
    """The box, marked, and what is around it."""
    size = np.array(picture.shape[::-1])
    low, high = np.reshape(box, (2, 2)) * size
    sides = np.clip(1.5 * (high - low), _LEAST_SHOWN * size, size)
    corner = np.clip((low + high - sides) / 2, 0, size - sides)
    (left, top), (right, bottom) = corner.astype(int), (corner + sides).astype(int)
    shown = cv2.cvtColor(picture[top:bottom, left:right], cv2.COLOR_GRAY2BGR)
    corners = np.array((low - corner - 3, high - corner + 3), int).tolist()
    cv2.rectangle(shown, corners[0], corners[1], (60, 72, 255))
    return cv2.imencode(".jpg", shown, _JPEG)[1].tobytes()
