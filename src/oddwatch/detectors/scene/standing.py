"""Someone who stands where the view is usually clear, even if they were there from the start.

An unfamiliar look alone may be a shadow or a parked car. It counts only while it also fidgets.
"""

import cv2
import numpy as np

from oddwatch.arrays import Grid
from oddwatch.detectors.scene.expectations import Expectations
from oddwatch.detectors.scene.looks import unfamiliar
from oddwatch.detectors.scene.measures import Measures
from oddwatch.features.cells import box_mean, grow, ramp

_FIDGET_PX_PER_S = 20.0
_LOOK_FADE_S, _FIDGET_FADE_S = 3.0, 5.0
_FULL_FIDGET, _NO_FIDGET = 0.25, 0.01  # shares of the time
_HEAD_START_S = 0.3  # at the start there is no past, and the first frames count for more
_EVIDENCE_S = (20.0, 80.0)  # of learning; a view that was clear for less may not usually be


class Standing:
    def __init__(self, expected: Expectations) -> None:
        look = self._look = expected.look
        self._evidence = ramp(expected.learned_s, *_EVIDENCE_S)
        self._seen_s = _HEAD_START_S
        self._unfamiliar = np.zeros_like(look.mean)
        self._fidget = np.zeros_like(look.mean)
        self._is_idle = True

    def push(self, seen: Measures, elapsed_s: float) -> Grid | None:
        slow = seen.cells[seen.speed_px_per_s < _FIDGET_PX_PER_S]
        self._seen_s += elapsed_s
        if self._is_idle and not len(slow):
            return None
        excess = unfamiliar(seen, self._look)
        fidgets = np.zeros(excess.shape, np.uint8)
        fidgets.put(slow, excess.take(slow) > 0)
        cv2.accumulateWeighted(
            excess, self._unfamiliar, elapsed_s / max(min(self._seen_s, _LOOK_FADE_S), elapsed_s)
        )
        cv2.accumulateWeighted(
            grow(fidgets, 17),
            self._fidget,
            elapsed_s / max(min(self._seen_s, _FIDGET_FADE_S), elapsed_s),
        )
        self._is_idle = bool(self._fidget.max() < _NO_FIDGET)
        if self._is_idle:
            self._unfamiliar[:] = self._fidget[:] = 0
            return None
        weight = np.minimum(self._fidget * (self._evidence / _FULL_FIDGET), self._evidence)
        return np.asarray(box_mean(self._unfamiliar, 13) * weight)
