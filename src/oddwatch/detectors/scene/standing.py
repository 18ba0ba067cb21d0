"""Someone who stands where the view is usually clear, even if they were there from the start.

An unfamiliar look alone may be a shadow or a parked car. It counts only while it also fidgets.
"""

import cv2
import numpy as np

from oddwatch.arrays import Grid
from oddwatch.detectors.scene.expectations import Expectations, Spread
from oddwatch.detectors.scene.measures import Measures
from oddwatch.features.cells import box_mean, grow, median, ramp, wear
from oddwatch.features.planes import Plane

_ALLOWANCE, _MAX_EXCESS = 1.5, 4.0
_FIDGET_PX_PER_S = 20.0
_MAX_SHADE = 40.0  # a broad difference up to this is a cloud or a lamp
_LOOK_FADE_S, _FIDGET_FADE_S = 3.0, 5.0
_FULL_FIDGET, _NO_FIDGET = 0.25, 0.01  # shares of the time
_HEAD_START_S = 0.3  # at the start there is no past, and the first frames count for more
_EVIDENCE_S = (20.0, 80.0)  # of learning; a view that was clear for less may not usually be
_MAX_UNFAMILIAR = 0.15  # of the picture; more than this is the light, not a person
_FOUND, _FOUND_CONTRAST, _FOUND_DEVIATIONS = 1.0, 20.0, 1.6
_MIN_FOUND_CELLS, _MIN_FOUND_SHARE = 10, 0.4


class Standing:
    def __init__(self, expected: Expectations) -> None:
        look = self._look = expected.look
        self._evidence = ramp(expected.learned_s, *_EVIDENCE_S)
        self._seen_s = _HEAD_START_S
        self._unfamiliar = np.zeros_like(look.mean)
        self._fidget = np.zeros_like(look.mean)
        self._is_idle = True

    def push(self, seen: Measures, elapsed_s: float) -> Grid | None:
        slow = seen.cells[seen.speed_px_per_s < _FIDGET_PX_PER_S] if len(seen.cells) else seen.cells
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
        return np.asarray(
            box_mean(self._unfamiliar, 13)
            * np.minimum(self._fidget / _FULL_FIDGET, 1)
            * self._evidence
        )


def found_there(seen: Measures, expected: Expectations) -> Grid | None:
    """Something that has not stirred since the footage began, and is not in the model's view."""
    if not seen.planes.has(Plane.OPENING):
        return None
    difference, is_still = np.abs(_difference(seen, expected.look)), seen.planes.is_opening
    is_odd = difference > np.maximum(_FOUND_CONTRAST, _FOUND_DEVIATIONS * expected.look.deviation)
    count, parts, stats, _ = cv2.connectedComponentsWithStats(
        wear(grow(is_odd.view(np.uint8), 3), 3)
    )
    # Many differences at once are the shadows of another hour, or a shifted camera.
    least = max(_MIN_FOUND_CELLS, _MIN_FOUND_SHARE * int((is_odd & is_still).sum()))
    found = np.zeros_like(difference)
    for part in range(1, count):
        _, _, width, height, size = stats[part].tolist()
        if least <= size <= _MAX_UNFAMILIAR * is_odd.size and 2 <= height < 1.4 * width:
            own = parts == part
            # Cars and bicycles are parked off the paths, and people stand about on them.
            if is_still[own].mean() > 0.85 and expected.is_path[own].mean() > 0.5:
                found[own] = _FOUND
    return found


def unfamiliar(seen: Measures, look: Spread) -> Grid:
    """How far each cell is from its usual look, in deviations beyond an allowance."""
    excess = (np.abs(_difference(seen, look)) / look.deviation - _ALLOWANCE).clip(0, _MAX_EXCESS)
    return np.asarray(excess * (cv2.countNonZero(excess) <= _MAX_UNFAMILIAR * excess.size))


def _difference(seen: Measures, look: Spread) -> Grid:
    """From the usual look, without what light explains."""
    difference = seen.planes.look - look.mean
    difference -= median(difference[::3, ::3])
    return np.asarray(difference - box_mean(difference.clip(-_MAX_SHADE, _MAX_SHADE), 21))
