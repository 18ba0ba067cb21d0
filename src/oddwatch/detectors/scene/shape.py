"""The wrong shape or gait: each thing against those that have passed its place."""

import math

import numpy as np

from oddwatch.arrays import Array, Grid
from oddwatch.detectors.scene.expectations import Expectations
from oddwatch.detectors.scene.measures import Measures
from oddwatch.features.cells import ramp

_FADE_S, _SETTLED_S = 1.0, 1.0
_FORGET_AFTER_S = 2.0
_LOOSE_WEIGHT = 0.9
_EVIDENCE_S = (0.0, 30.0)  # of learning
_GAIT_WEIGHT, _SPEED_WEIGHT, _MAX_BREADTH, _MAX_SPEED = 0.6, 0.3, 2.5, 1.0


class Shapes:
    def __init__(self, expected: Expectations) -> None:
        self._expected, self._evidence = expected, ramp(expected.learned_s, *_EVIDENCE_S)
        # By thing: its excesses averaged so far, for how long, and when it was last seen.
        self._known: dict[int, tuple[Array, float, float]] = {}

    def push(self, seen: Measures, time_s: float, elapsed_s: float) -> Grid:
        """On its cells, how far each thing is from the usual, in deviations."""
        things, cells, expected = seen.things, seen.cells, self._expected
        measured = (
            (expected.breadth, things.log_breadth.take(things.of_cell)),
            (expected.rigidity, things.rigidity.take(things.of_cell)),
            (expected.girth, seen.log_girth),
            (expected.speed, seen.log_speed),
        )
        excesses = np.array(
            [things.mean(spread.excess(v, cells).clip(-3, 5)) for spread, v in measured]
        ).T
        known = {n: one for n, one in self._known.items() if time_s - one[2] < _FORGET_AFTER_S}
        settled = np.zeros_like(excesses)
        for at in np.flatnonzero(things.is_whole).tolist():
            number = int(things.numbers[at])
            mean, seen_s, _ = known.get(number, (excesses[at], 0.0, 0.0))
            seen_s += elapsed_s
            mean = mean + (excesses[at] - mean) * max(
                elapsed_s / seen_s, -math.expm1(-elapsed_s / _FADE_S)
            )
            known[number] = mean, seen_s, time_s
            settled[at] = mean * min(seen_s / _SETTLED_S, 1)
        self._known = known
        breadth, rigidity, girth, speed = settled.T
        gait = np.maximum(rigidity, -_LOOSE_WEIGHT * rigidity)  # gliding, or flailing
        # Wheels are broad, rigid and often a little quick. What is only broad may be a group.
        bulk = np.maximum(np.minimum(breadth, _MAX_BREADTH), girth)
        together = (
            bulk
            + _GAIT_WEIGHT * np.maximum(rigidity, -1)
            + _SPEED_WEIGHT * speed.clip(0, _MAX_SPEED)
        )
        by_number = np.zeros(int(seen.planes.things.max()) + 1, np.float32)
        by_number[things.numbers] = np.maximum(together, gait) * self._evidence
        return by_number.take(seen.planes.things)
