"""Someone who stands where the view is usually clear, even if they were there from the start.

An unfamiliar look alone may be a shadow or a parked car. It counts only while it also fidgets.
"""

import math

import cv2
import numpy as np

from oddwatch.arrays import Grid
from oddwatch.detectors.scene.expectations import Spread
from oddwatch.detectors.scene.measures import Measures
from oddwatch.features.cells import box_mean, grow, median

_ALLOWANCE, _MAX_EXCESS = 2.0, 2.0
_FIDGET_PX_PER_S = 20.0
_MAX_SHADE = 40.0  # a broad difference up to this is a cloud or a lamp
_LOOK_FADE_S, _FIDGET_FADE_S = 2.0, 5.0
_FULL_FIDGET, _NO_FIDGET = 0.25, 0.01  # shares of the time
_MAX_UNFAMILIAR = 0.15  # of the picture; more than this is the light, not a person


class Standing:
    def __init__(self, look: Spread) -> None:
        self._look = look
        self._unfamiliar = np.zeros_like(look.mean)
        self._fidget = np.zeros_like(look.mean)
        self._is_idle = True

    def push(self, seen: Measures, elapsed_s: float) -> Grid | None:
        slow = seen.cells[seen.speed_px_per_s < _FIDGET_PX_PER_S] if len(seen.cells) else seen.cells
        if self._is_idle and not len(slow):
            return None
        difference = seen.planes.look - self._look.mean
        difference -= median(difference[::3, ::3])
        difference -= box_mean(difference.clip(-_MAX_SHADE, _MAX_SHADE), 21)
        excess = (np.abs(difference) / self._look.deviation - _ALLOWANCE).clip(0, _MAX_EXCESS)
        if cv2.countNonZero(excess) > _MAX_UNFAMILIAR * excess.size:
            excess[:] = 0
        fidgets = np.zeros(excess.shape, np.uint8)
        fidgets.put(slow, excess.take(slow) > 0)
        cv2.accumulateWeighted(excess, self._unfamiliar, -math.expm1(-elapsed_s / _LOOK_FADE_S))
        cv2.accumulateWeighted(
            grow(fidgets, 17), self._fidget, -math.expm1(-elapsed_s / _FIDGET_FADE_S)
        )
        self._is_idle = bool(self._fidget.max() < _NO_FIDGET)
        if self._is_idle:
            self._unfamiliar[:] = self._fidget[:] = 0
            return None
        return np.asarray(
            box_mean(self._unfamiliar, 13) * np.minimum(self._fidget / _FULL_FIDGET, 1)
        )
