"""The wrong shape or gait: each thing against those that have passed its place."""

import math

import numpy as np

from oddwatch.arrays import Grid, Grids, Indices, Packed, Values
from oddwatch.detectors.scene.expectations import Expectations
from oddwatch.detectors.scene.measures import Measures
from oddwatch.detectors.scene.things import index_of
from oddwatch.features.cells import clipped, ramp
from oddwatch.features.planes import Plane
from oddwatch.kernels.kernel import inner, kernel
from oddwatch.kernels.records import Record, Records, dtype_of

_FADE_S, _SETTLED_S = 1.0, 1.0
_FORGET_AFTER_S = 2.0
_LOOSE_WEIGHT = 0.9
_EVIDENCE_S = (0.0, 30.0)  # of learning
_GAIT_WEIGHT, _SPEED_WEIGHT, _MAX_BREADTH, _MAX_SPEED = 0.6, 0.3, 2.5, 1.0


class _Known(Record):
    """A thing's excesses, averaged so far."""

    number: int
    breadth: float
    rigidity: float
    girth: float
    speed: float
    for_s: float
    seen_s: float


_KNOWN = dtype_of(_Known)


class Shapes:
    def __init__(self, expected: Expectations) -> None:
        self._evidence = ramp(expected.learned_s, *_EVIDENCE_S)
        spreads = expected.breadth, expected.rigidity, expected.girth, expected.speed
        self._means = np.array([spread.mean for spread in spreads], np.float32)
        self._deviations = np.array([spread.deviation for spread in spreads], np.float32)
        self._known = np.zeros(0, _KNOWN)

    def push(self, seen: Measures, time_s: float, elapsed_s: float) -> Grid:
        """On its cells, how far each thing is from the usual, in deviations."""
        things = seen.things
        excesses = _mean_excesses(
            *things, seen.log_speed, seen.cells, self._means, self._deviations
        )
        self._known, oddness = _averaged(self._known, things.numbers, excesses, time_s, elapsed_s)
        return _on_things(seen.planes.packed, things.numbers, oddness, self._evidence)


@kernel
def _averaged(
    before: Records[_Known], numbers: Indices, excesses: Grid, time_s: float, elapsed_s: float
) -> tuple[Records[_Known], Values]:
    """What is known now, and how odd each of the things is."""
    known, count = np.zeros(len(numbers) + len(before), _KNOWN), len(numbers)
    for one in before:
        if time_s - one.seen_s < _FORGET_AFTER_S:
            at = index_of(numbers, one.number)
            known[at if at >= 0 else count] = one
            count += at < 0
    oddness, fade = np.empty(len(numbers), np.float32), -math.expm1(-elapsed_s / _FADE_S)
    for at in range(len(numbers)):
        one = known[at]
        one.number, one.seen_s, one.for_s = numbers[at], time_s, one.for_s + elapsed_s
        share, settled = max(elapsed_s / one.for_s, fade), min(one.for_s / _SETTLED_S, 1.0)
        one.breadth += share * (excesses[at, 0] - one.breadth)
        one.rigidity += share * (excesses[at, 1] - one.rigidity)
        one.girth += share * (excesses[at, 2] - one.girth)
        one.speed += share * (excesses[at, 3] - one.speed)
        oddness[at] = _oddness(
            one.breadth * settled, one.rigidity * settled, one.girth * settled, one.speed * settled
        )
    return known[:count], oddness


@inner
def _oddness(breadth: float, rigidity: float, girth: float, speed: float) -> float:
    gait = max(rigidity, -_LOOSE_WEIGHT * rigidity)  # gliding, or flailing
    # Wheels are broad, rigid and often a little quick. What is only broad may be a group.
    bulk = max(min(breadth, _MAX_BREADTH), girth)
    quickness = _SPEED_WEIGHT * min(max(speed, 0), _MAX_SPEED)
    return max(bulk + _GAIT_WEIGHT * max(rigidity, -1) + quickness, gait)


@kernel
def _mean_excesses(
    numbers: Indices,
    of_cell: Indices,
    breadth: Values,
    rigidity: Values,
    girth: Values,
    speed: Values,
    cells: Indices,
    means: Grids,
    deviations: Grids,
) -> Grid:
    """A row for each thing: the four measures, over its moving cells."""
    sums, sizes = np.zeros((len(numbers), 4), np.float32), np.zeros(len(numbers), np.intp)
    for at in range(len(cells)):
        own = of_cell[at]
        if own >= 0:
            y, x = divmod(np.uint32(cells[at]), np.uint32(means.shape[2]))
            for part, value in enumerate((breadth[own], rigidity[own], girth[at], speed[at])):
                sums[own, part] += clipped(
                    (value - means[part, y, x]) / deviations[part, y, x], -3, 5
                )
            sizes[own] += 1
    for k in range(sums.size):
        sums.flat[k] /= sizes[k // 4]
    return sums


@kernel
def _on_things(packed: Packed, numbers: Indices, values: Values, weight: float) -> Grid:
    things, grid = packed[Plane.THING], np.zeros(packed.shape[1:], np.float32)
    for at in range(len(numbers)):
        number, value = np.int16(numbers[at]), np.float32(values[at] * weight)
        for k in range(grid.size):
            grid.flat[k] += value * np.float32(things.flat[k] == number)
    return grid
