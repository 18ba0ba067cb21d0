"""Scoring: a map for each cue, from each frame's planes."""

import math

import numpy as np

from oddwatch.arrays import Grid, Grids, Layer
from oddwatch.detectors.contract import Maps, Observation
from oddwatch.detectors.scene.carried import Carried, Carrier
from oddwatch.detectors.scene.expectations import Expectations
from oddwatch.detectors.scene.looks import found_there
from oddwatch.detectors.scene.measures import Measures
from oddwatch.detectors.scene.memory import MISFIT
from oddwatch.detectors.scene.shape import Shapes
from oddwatch.detectors.scene.standing import Standing
from oddwatch.errors import ModelError
from oddwatch.features.cells import clipped, count_of, length, nonzero, parts_of
from oddwatch.features.neighbours import above, box_mean
from oddwatch.features.planes import RATE_HZ, Plane, Planes
from oddwatch.kernels.kernel import inner, kernel

_FORGET_AFTER_S = 3.0
_LYING_GROWS_S = 2.0
# Leaves and webs move a lot and get nowhere.
_WANDERING, _STRAIGHT = 0.3, 0.6  # distance covered over distance moved
_MIN_PACE_PX_PER_S = 0.5
_WALKING_DISCOUNT = 0.65
_FAST = 1.4
_SCATTER_LASTS_S = 1.0
_SCATTER_LEAD = 1.1  # so that it, not mere speed, gives the reason
_MIN_CROWD, _MIN_RUNNER_CELLS = 3, 6


class SceneStream:
    def __init__(self, expected: Expectations) -> None:
        self._expected = expected
        self._standing = Standing(expected)
        self._shapes = Shapes(expected)
        self._carrier = Carrier(expected)
        self._time_s: float | None = None
        self._moved_s = self._scattered_s = -math.inf
        self._frames = 0

    def push(self, observation: Observation) -> Maps:
        seen, time_s = Measures(observation), observation.time_s
        elapsed_s = 1 / RATE_HZ if self._time_s is None else time_s - self._time_s
        self._time_s = time_s
        self._frames += 1
        if observation.planes.shape[1:] != self._expected.shape:
            raise ModelError(MISFIT)
        maps: dict[str, Grid] = {}
        if len(seen.cells):
            self._moved_s = time_s
            maps["size"] = self._shapes.push(seen, time_s, elapsed_s)
        if time_s - self._moved_s < _FORGET_AFTER_S:
            maps |= self._motion_maps(seen, elapsed_s)
        else:
            self._carrier.grids = None
        if seen.planes.has(Plane.FOREGROUND):
            maps["stay"] = seen.dwell_s / self._expected.usual_stay_s
        if (standing := self._standing.push(seen, elapsed_s)) is not None:
            maps["standing"] = self._unless_walking(standing)
        if (found := found_there(seen, self._expected)) is not None:
            maps["standing"] = np.maximum(found, maps.get("standing", 0))
        return maps | self._incident_maps(seen.planes)

    def _incident_maps(self, planes: Planes) -> dict[str, Grid]:
        maps, expected = {}, self._expected
        if planes.has(Plane.LOW):
            lasting = np.minimum(planes.lying_s / _LYING_GROWS_S, 1)
            maps["down"] = (planes.low + lasting) * _unless_habit(
                expected.lying_habit, planes.packed[Plane.LOW]
            )
        if planes.has(Plane.CHANGE):
            change = planes.change * _unless_habit(
                expected.change_habit, planes.packed[Plane.CHANGE]
            )
            maps["appeared"], maps["removed"] = np.maximum(change, 0), np.maximum(-change, 0)
        return maps

    def _unless_walking(self, standing: Grid) -> Grid:
        """A slow group fidgets too, but gets somewhere."""
        if (carried := self._carrier.grids) is None:
            return standing
        return _discounted(standing, carried)

    def _motion_maps(self, seen: Measures, elapsed_s: float) -> dict[str, Grid]:
        carried = self._carrier.push(seen, elapsed_s, self._frames)
        stillness = self._expected.stillness(seen)
        speed, direction, presence, timing, is_scattering = _maps_of(carried, stillness)
        maps = {"speed": speed, "direction": direction, "presence": presence}
        if stillness:
            maps["timing"] = timing
        if is_scattering:
            self._scattered_s = self._moved_s
        if self._moved_s - self._scattered_s < _SCATTER_LASTS_S:
            maps["scatter"] = speed * _SCATTER_LEAD
        return maps


@kernel
def _maps_of(carried: Grids, stillness: float) -> tuple[Grid, Grid, Grid, Grid, bool]:
    """Speed, direction, presence, timing if there is stillness, and whether a crowd scatters."""
    right, down, travels = _travel(carried, 5, _WANDERING, _STRAIGHT)
    speed = _speed(carried[Carried.SPEED], travels)
    direction = _times(box_mean(carried[Carried.DIRECTION], 5), travels, 1.0)
    presence = timing = _times(_smooth(carried[Carried.PLACE]), travels, 1.0)
    if stillness:
        timing = _times(_smooth(carried[Carried.SOLID]), travels, stillness)
    return speed, direction, presence, timing, _is_scattering(speed, right, down)


@kernel
def _discounted(standing: Grid, carried: Grids) -> Grid:
    travels = _travel(carried, 13, 0.4, 0.8)[2]
    for k in range(standing.size):
        share = np.float32(1) - np.float32(_WALKING_DISCOUNT) * travels.flat[k]
        travels.flat[k] = standing.flat[k] * share
    return travels


@kernel
def _travel(carried: Grids, size: int, low: float, high: float) -> tuple[Grid, Grid, Grid]:
    """Around each cell: right, down, and distance covered over moved, from `low` (0) to `high`."""
    right, down = box_mean(carried[Carried.RIGHT], size), box_mean(carried[Carried.DOWN], size)
    grid = box_mean(carried[Carried.PACE], size)
    start, steepness = np.float32(low), np.float32(1 / (high - low))
    for k in range(grid.size):
        pace = grid.flat[k] + np.float32(_MIN_PACE_PX_PER_S)
        grid.flat[k] = clipped(
            (length(right.flat[k], down.flat[k]) / pace - start) * steepness, 0, 1
        )
    return right, down, grid


@inner
def _speed(surprise: Grid, travels: Grid) -> Grid:
    """The narrow mean is for small things. Violent enough motion counts even on the spot."""
    wide, narrow = box_mean(surprise, 5), box_mean(surprise, 3)
    for k in range(wide.size):
        mean = (wide.flat[k] + wide.flat[k] + narrow.flat[k]) * np.float32(1 / 6)
        wide.flat[k] = mean + mean * travels.flat[k]
    return wide


@inner
def _smooth(surprise: Grid) -> Grid:
    return box_mean(box_mean(surprise, 5), 3)


@inner
def _times(grid: Grid, weights: Grid, factor: float) -> Grid:
    """In place."""
    for k in range(grid.size):
        grid.flat[k] *= weights.flat[k] * np.float32(factor)
    return grid


@kernel
def _unless_habit(habit: Grid, plane: Layer) -> Grid:
    """One factor for each connected part of the plane, since a thing may lie half in a habit."""
    cells, mask = nonzero(plane), np.zeros(plane.shape, np.uint8)
    for k in cells:
        mask.flat[k] = 1
    count, parts = parts_of(mask)
    sums, sizes, factors = np.zeros(count), np.zeros(count), np.zeros(plane.shape, np.float32)
    for k in cells:
        sums[parts.flat[k]] += habit.flat[k]
        sizes[parts.flat[k]] += 1
    for k in cells:
        factors.flat[k] = 1 - min(1.5 * sums[parts.flat[k]] / sizes[parts.flat[k]], 1.0)
    return factors


@inner
def _is_scattering(speed: Grid, right: Grid, down: Grid) -> bool:
    """Whether several separate things are fast and do not head the same way."""
    fast = above(speed, _FAST)
    if count_of(fast) < _MIN_CROWD * _MIN_RUNNER_CELLS:
        return False
    count, parts = parts_of(fast)
    sizes, runners, heading, pace = np.zeros(count, np.intp), 0, 0j, 1e-6
    for k in nonzero(fast):
        sizes[parts.flat[k]] += 1
        runners += sizes[parts.flat[k]] == _MIN_RUNNER_CELLS
        heading += complex(right.flat[k], down.flat[k])
        pace += length(right.flat[k], down.flat[k])
    return runners >= _MIN_CROWD and abs(heading) / pace < 0.7
