"""Scoring: each frame's surprises, accumulated over time along the flow."""

import math

import cv2
import numpy as np

from oddwatch.arrays import Array, Grid
from oddwatch.detectors.contract import Maps, Observation
from oddwatch.detectors.scene.expectations import Expectations
from oddwatch.detectors.scene.measures import Measures
from oddwatch.detectors.scene.shape import Shapes
from oddwatch.detectors.scene.standing import Standing, found_there
from oddwatch.features.cells import CELL_PX, box_mean, coordinates, magnitude
from oddwatch.features.planes import RATE_HZ, Plane, Planes

# What is carried along the flow, four to an array because OpenCV warps that many at once.
_SPEED, _DIRECTION, _SOLID, _PLACE = range(4)
_RIGHT, _DOWN, _PACE = range(3)
_FADE_S = np.array([[0.35, 0.6, 0.6, 0.6], [1.5, 1.5, 1.5, 1.5]], np.float32)
_FORGET_AFTER_S = 3.0
_SPEED_ALLOWANCE, _MAX_EXCESS = 0.4, 4.1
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
        self._carried: list[Array] = []
        self._time_s: float | None = None
        self._moved_s = self._scattered_s = -math.inf
        self._frames, self._step_s = 0, math.inf

    def push(self, observation: Observation) -> Maps:
        seen, time_s = Measures(observation), observation.time_s
        elapsed_s = 1 / RATE_HZ if self._time_s is None else time_s - self._time_s
        self._time_s = time_s
        self._frames += 1
        maps: dict[str, Grid] = {}
        if len(seen.cells):
            self._moved_s = time_s
            maps["size"] = self._shapes.push(seen, time_s, elapsed_s)
        if time_s - self._moved_s < _FORGET_AFTER_S:
            maps |= self._motion_maps(seen, elapsed_s)
        else:
            self._carried = []
        if seen.planes.has(Plane.FOREGROUND):
            maps["stay"] = seen.dwell_s / self._expected.usual_stay_s
        if (standing := self._standing.push(seen, elapsed_s)) is not None:
            maps["standing"] = standing * (1 - self._walking())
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

    def _walking(self) -> Grid | float:
        """A slow group fidgets too, but gets somewhere."""
        if not self._carried:
            return 0.0
        right, down, pace, _ = cv2.split(box_mean(self._carried[1], 13))
        straightness = magnitude(right, down) / (pace + _MIN_PACE_PX_PER_S)
        return np.asarray(_WALKING_DISCOUNT * ((straightness - 0.4) / 0.4).clip(0, 1))

    def _motion_maps(self, seen: Measures, elapsed_s: float) -> dict[str, Grid]:
        self._carry(seen, elapsed_s)
        surprises, travel = self._carried
        speed, direction, solid, place = cv2.split(box_mean(surprises, 5))
        right, down, pace, _ = cv2.split(box_mean(travel, 5))
        straightness = magnitude(right, down) / (pace + _MIN_PACE_PX_PER_S)
        travels = ((straightness - _WANDERING) / (_STRAIGHT - _WANDERING)).clip(0, 1)
        speed = (2 * speed + box_mean(cv2.extractChannel(surprises, _SPEED), 3)) / 3  # small things
        speed *= (1 + travels) / 2  # violent enough motion counts even on the spot
        maps = {
            "speed": speed,
            "direction": direction * travels,
            "presence": box_mean(place, 3) * travels,
        }
        if stillness := self._expected.stillness(seen):
            maps["timing"] = box_mean(solid, 3) * travels * stillness
        if _is_scattering(speed, right, down):
            self._scattered_s = self._moved_s
        if self._moved_s - self._scattered_s < _SCATTER_LASTS_S:
            maps["scatter"] = speed * _SCATTER_LEAD
        return maps

    def _carry(self, seen: Measures, elapsed_s: float) -> None:
        planes = seen.planes
        rows, columns = planes.moving.shape
        velocity = cv2.merge((planes.right_px_per_s, planes.down_px_per_s))
        origins = cv2.scaleAdd(velocity, -elapsed_s / CELL_PX, coordinates(rows, columns))
        # At the start there is no past to average with, and the first frames count for more.
        # One step across a stall is no more evidence than any other, and its flow is less sure.
        step_s, self._step_s = (
            min(elapsed_s, 1.6 * self._step_s),
            elapsed_s if self._frames > 1 else math.inf,
        )
        keep = np.exp(-step_s / _FADE_S).clip(max=1 - 1 / (self._frames + 0.5))
        keep[0, _DIRECTION] = math.exp(
            -step_s / _FADE_S[0, _DIRECTION]
        )  # first flow is often wrong
        news = self._news(seen, velocity) * (1 - keep)[:, None]
        before = self._carried or [np.zeros((rows, columns, 4), np.float32)] * 2
        self._carried = []
        for carried, kept, new in zip(before, keep, news, strict=True):
            moved = cv2.transform(
                cv2.remap(carried, origins, None, cv2.INTER_LINEAR), np.diag(kept)
            )
            moved.reshape(-1, 4)[seen.cells] += new
            self._carried.append(moved)

    def _news(self, seen: Measures, velocity: Array) -> Array:
        cells, expected = seen.cells, self._expected
        surprises, travel = news = np.zeros((2, len(cells), 4), np.float32)
        direction, has_one = seen.direction
        solid = seen.planes.foreground.take(cells)
        speed = expected.speed.excess(seen.log_speed, cells) - _SPEED_ALLOWANCE
        surprises[:, _SPEED], surprises[:, _SOLID] = speed, solid
        surprises[:, _DIRECTION] = expected.direction_surprise[direction, cells] * has_one
        surprises[:, _PLACE] = expected.place_surprise.take(cells) * solid
        surprises.clip(0, _MAX_EXCESS, out=surprises)
        travel[:, [_RIGHT, _DOWN]] = velocity.reshape(-1, 2)[cells]
        travel[:, _PACE] = seen.speed_px_per_s
        return news


def _unless_habit(habit: Grid, cells: Array) -> Grid:
    """One factor for each connected part of the cells, since a thing may lie half in a habit."""
    parts = np.asarray(cv2.connectedComponents(cells.view(np.uint8))[1], np.intp)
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
