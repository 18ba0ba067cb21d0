"""The wrong shape or gait: each thing against those that have passed its place."""

import math

import numpy as np

from oddwatch.arrays import Grid, Indices, Packed, Values
from oddwatch.detectors.scene.expectations import Expectations
from oddwatch.detectors.scene.measures import Measures
from oddwatch.detectors.scene.things import index_of
from oddwatch.features.cells import clipped, ramp
from oddwatch.features.planes import Plane
from oddwatch.kernels.kernel import kernel

_FADE_S, _SETTLED_S = 1.0, 1.0
_FORGET_AFTER_S = 2.0
_LOOSE_WEIGHT = 0.9
_EVIDENCE_S = (0.0, 30.0)  # of learning
_GAIT_WEIGHT, _SPEED_WEIGHT, _MAX_BREADTH, _MAX_SPEED = 0.6, 0.3, 2.5, 1.0


class Shapes:
    def __init__(self, expected: Expectations) -> None:
        self._expected, self._evidence = expected, ramp(expected.learned_s, *_EVIDENCE_S)
        # By thing: its excesses averaged so far, for how long, and when it was last seen.
        self._known: dict[int, tuple[list[float], float, float]] = {}

    def push(self, seen: Measures, time_s: float, elapsed_s: float) -> Grid:
        """On its cells, how far each thing is from the usual, in deviations."""
        things, expected = seen.things, self._expected
        known = {n: one for n, one in self._known.items() if time_s - one[2] < _FORGET_AFTER_S}
        self._known = known
        if not len(things.numbers):
            return np.zeros_like(expected.speed.mean)
        measured = (
            (expected.breadth, things.log_breadth.take(things.of_cell)),
            (expected.rigidity, things.rigidity.take(things.of_cell)),
            (expected.girth, seen.log_girth),
            (expected.speed, seen.log_speed),
        )
        columns = (
            _mean_excess(values, usual.mean, usual.deviation, seen.cells, things.of_cell).tolist()
            for usual, values in measured
        )
        oddness, fade = [], -math.expm1(-elapsed_s / _FADE_S)
        for number, *excesses in zip(things.numbers.tolist(), *columns, strict=True):
            means, seen_s, _ = known.get(number, (excesses, 0.0, 0.0))
            seen_s += elapsed_s
            share = max(elapsed_s / seen_s, fade)
            means = [mean + share * (new - mean) for mean, new in zip(means, excesses, strict=True)]
            known[number], settled = (means, seen_s, time_s), min(seen_s / _SETTLED_S, 1)
            oddness.append(_oddness(*(mean * settled for mean in means)) * self._evidence)
        return _on_things(seen.planes.packed, things.numbers, np.array(oddness, np.float32))


def _oddness(breadth: float, rigidity: float, girth: float, speed: float) -> float:
    gait = max(rigidity, -_LOOSE_WEIGHT * rigidity)  # gliding, or flailing
    # Wheels are broad, rigid and often a little quick. What is only broad may be a group.
    bulk = max(min(breadth, _MAX_BREADTH), girth)
    quickness = _SPEED_WEIGHT * min(max(speed, 0), _MAX_SPEED)
    return max(bulk + _GAIT_WEIGHT * max(rigidity, -1) + quickness, gait)


@kernel
def _mean_excess(
    values: Values, mean: Grid, deviation: Grid, cells: Indices, of_cell: Indices
) -> Values:
    """For each thing, over its moving cells."""
    sums, sizes, count = np.zeros(len(cells), np.float32), np.zeros(len(cells), np.intp), 0
    for at in range(len(cells)):
        own = of_cell[at]
        if own >= 0:
            cell, count = cells[at], max(count, own + 1)
            sums[own] += clipped((values[at] - mean.flat[cell]) / deviation.flat[cell], -3, 5)
            sizes[own] += 1
    for own in range(count):
        sums[own] /= sizes[own]
    return sums[:count]


@kernel
def _on_things(packed: Packed, numbers: Indices, values: Values) -> Grid:
    things, grid = packed[Plane.THING], np.zeros(packed.shape[1:], np.float32)
    for y in range(grid.shape[0]):
        for x in range(grid.shape[1]):
            at = index_of(numbers, things[y, x])
            if at >= 0:
                grid[y, x] = values[at]
    return grid
