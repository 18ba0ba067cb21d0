"""Someone who stands where the view is usually clear, even if they were there from the start.

An unfamiliar look alone may be a shadow or a parked car. It counts only while it also fidgets.
"""

import numpy as np

from oddwatch.arrays import Grid, Indices, Values
from oddwatch.detectors.scene.expectations import Expectations
from oddwatch.detectors.scene.looks import unfamiliar
from oddwatch.detectors.scene.measures import Measures
from oddwatch.features.cells import clipped, ramp
from oddwatch.features.neighbours import box_mean, grow
from oddwatch.kernels.kernel import kernel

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
        self._seen_s += elapsed_s
        if self._is_idle and not (seen.speed_px_per_s < _FIDGET_PX_PER_S).any():
            return None
        excess = unfamiliar(seen, self._look)
        share = self._share(elapsed_s, _FIDGET_FADE_S)
        self._is_idle = not _fidget(self._fidget, excess, seen.cells, seen.speed_px_per_s, share)
        if self._is_idle:
            self._unfamiliar[:] = self._fidget[:] = 0
            return None
        share = self._share(elapsed_s, _LOOK_FADE_S)
        return _standing(self._unfamiliar, excess, share, self._fidget, self._evidence)

    def _share(self, elapsed_s: float, fade_s: float) -> float:
        return elapsed_s / max(min(self._seen_s, fade_s), elapsed_s)


@kernel
def _fidget(
    fidget: Grid, excess: Grid, cells: Indices, speed_px_per_s: Values, share: float
) -> bool:
    """Updates how often something unfamiliar moves slowly nearby. False if it does nowhere."""
    fidgets, is_anywhere = np.zeros(excess.shape, np.uint8), False
    for at, k in enumerate(cells):
        fidgets.flat[k] = (excess.flat[k] > 0) & (speed_px_per_s[at] < _FIDGET_PX_PER_S)
    fidgets = grow(fidgets, 17)
    for k in range(fidget.size):
        fidget.flat[k] += np.float32(share) * (np.float32(fidgets.flat[k]) - fidget.flat[k])
        is_anywhere |= fidget.flat[k] >= np.float32(_NO_FIDGET)
    return is_anywhere


@kernel
def _standing(average: Grid, excess: Grid, share: float, fidget: Grid, evidence: float) -> Grid:
    """Updates the average of the excess, and weighs it by the fidgeting."""
    for k in range(average.size):
        average.flat[k] += np.float32(share) * (excess.flat[k] - average.flat[k])
    standing = box_mean(average, 13)
    for k in range(standing.size):
        weight = clipped(fidget.flat[k] * np.float32(1 / _FULL_FIDGET), 0, 1)
        standing.flat[k] *= weight * np.float32(evidence)
    return standing
