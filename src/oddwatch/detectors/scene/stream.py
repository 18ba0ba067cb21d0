"""Scoring: a map for each cue, from each frame's planes."""

import math

import cv2
import numpy as np

from oddwatch.arrays import Array, Grid, Grids
from oddwatch.detectors.contract import Maps, Observation
from oddwatch.detectors.scene.carried import Carried, Carrier
from oddwatch.detectors.scene.expectations import Expectations
from oddwatch.detectors.scene.looks import found_there
from oddwatch.detectors.scene.measures import Measures
from oddwatch.detectors.scene.memory import MISFIT
from oddwatch.detectors.scene.shape import Shapes
from oddwatch.detectors.scene.standing import Standing
from oddwatch.errors import ModelError
from oddwatch.features.cells import clipped, length, parts_of
from oddwatch.features.neighbours import box_mean
from oddwatch.features.planes import RATE_HZ, Plane, Planes
from oddwatch.kernels.kernel import kernel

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
                expected.lying_habit, planes.low > 0
            )
        if planes.has(Plane.CHANGE):
            change = planes.change * _unless_habit(expected.change_habit, planes.change != 0)
            maps["appeared"], maps["removed"] = np.maximum(change, 0), np.maximum(-change, 0)
        return maps

    def _unless_walking(self, standing: Grid) -> Grid:
        """A slow group fidgets too, but gets somewhere."""
        if (carried := self._carrier.grids) is None:
            return standing
        return np.asarray(standing * (1 - _WALKING_DISCOUNT * _travel(carried, 13, 0.4, 0.8)[2]))

    def _motion_maps(self, seen: Measures, elapsed_s: float) -> dict[str, Grid]:
        carried = self._carrier.push(seen, elapsed_s, self._frames)
        right, down, travels = _travel(carried, 5, _WANDERING, _STRAIGHT)
        maps = {
            "speed": (speed := _speed(carried[Carried.SPEED], travels)),
            "direction": box_mean(carried[Carried.DIRECTION], 5) * travels,
            "presence": _smooth(carried[Carried.PLACE], travels),
        }
        if stillness := self._expected.stillness(seen):
            maps["timing"] = _smooth(carried[Carried.SOLID], travels) * stillness
        if _is_scattering(speed, right, down):
            self._scattered_s = self._moved_s
        if self._moved_s - self._scattered_s < _SCATTER_LASTS_S:
            maps["scatter"] = speed * _SCATTER_LEAD
        return maps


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


@kernel
def _speed(surprise: Grid, travels: Grid) -> Grid:
    """The narrow mean is for small things. Violent enough motion counts even on the spot."""
    wide, narrow = box_mean(surprise, 5), box_mean(surprise, 3)
    for k in range(wide.size):
        mean = (wide.flat[k] + wide.flat[k] + narrow.flat[k]) * np.float32(1 / 6)
        wide.flat[k] = mean + mean * travels.flat[k]
    return wide


def _smooth(surprise: Grid, travels: Grid) -> Grid:
    return np.asarray(box_mean(box_mean(surprise, 5), 3) * travels)


def _unless_habit(habit: Grid, cells: Array) -> Grid:
    """One factor for each connected part of the cells, since a thing may lie half in a habit."""
    parts = parts_of(cells.view(np.uint8))[1]
    mean = np.bincount(parts.ravel(), habit.ravel()) / np.maximum(np.bincount(parts.ravel()), 1)
    return np.asarray(1 - np.minimum(1.5 * mean, 1).take(parts), np.float32)


def _is_scattering(speed: Grid, right: Grid, down: Grid) -> bool:
    """Whether several separate things are fast and do not head the same way."""
    fast = speed > _FAST
    if np.count_nonzero(fast) < _MIN_CROWD * _MIN_RUNNER_CELLS:
        return False
    _, _, stats, _ = cv2.connectedComponentsWithStats(fast.view(np.uint8))
    if np.count_nonzero(stats[1:, cv2.CC_STAT_AREA] >= _MIN_RUNNER_CELLS) < _MIN_CROWD:
        return False
    right, down = right[fast], down[fast]
    agreement = math.hypot(right.sum(), down.sum()) / (np.hypot(right, down).sum() + 1e-6)
    return bool(agreement < 0.7)
