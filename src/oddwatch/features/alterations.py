"""A place that looks different once it is still again, with pictures from before and after."""

from typing import NamedTuple

import cv2
import numpy as np

from oddwatch.arrays import Box, Pixels

_LEAST_SHOWN = 0.5  # of the frame's sides, so that the place can be recognised
_JPEG = (cv2.IMWRITE_JPEG_QUALITY, 70)


class Alteration(NamedTuple):
    start_s: float  # when the place was first disturbed
    end_s: float  # when it was still again
    box: Box
    before: bytes  # JPEG
    after: bytes

    def shifted(self, by_s: float) -> Alteration:
        return self._replace(start_s=self.start_s + by_s, end_s=self.end_s + by_s)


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
