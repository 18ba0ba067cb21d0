"""From a memory to what each place expects. Places with little history borrow from around them."""

from dataclasses import dataclass

import cv2
import numpy as np

from oddwatch.arrays import Array, Grid
from oddwatch.detectors.contract import State
from oddwatch.detectors.scene.measures import DIRECTIONS, Measures
from oddwatch.detectors.scene.memory import STAY_LENGTHS_S, check_shape, completed
from oddwatch.features.planes import RATE_HZ

_ERRATIC_PENALTY = 0.7
_SCENE_WEIGHT = 45.0  # the whole scene's figures count as this many sightings in each cell
_DIRECTION_PRIOR = 5.0
# Surprise is in nats beyond these: a share of 1/e^5 of the time (0.7%) is where rare begins.
_DIRECTION_ALLOWANCE = 1.0
_PLACE_ALLOWANCE = 5.0
_TIME_ALLOWANCE = 3.0
_MAX_SURPRISE = 4.0
_STILL_SURPRISE = 3.0
_TIME_PRIOR_FRAMES = 10.0
_ONE_VISIT_FRAMES = 200.0  # once is not a habit, even in the footage that was learned
_LOOK_SLACK = 6.0
_MIN_SIGHTINGS = 1500  # of moving cells, to know anything of speed or size
_MIN_SPEED_DEVIATION = 0.08
_PATH_SHARE = 0.02  # of the busiest place's visits
_MIN_HABIT_S = 60.0  # one burst of comings and goings is no habit


@dataclass(frozen=True, slots=True)
class Spread:
    mean: Grid
    deviation: Grid

    def excess(self, values: Array, cells: Array) -> Array:
        return np.asarray((values - self.mean.take(cells)) / self.deviation.take(cells))


class Expectations:
    def __init__(self, memory: State) -> None:
        memory = completed(memory)
        self.shape = memory["speed"].shape[1:]
        check_shape(memory, self.shape)
        frames = memory["by_light"][:, 0].sum()
        self.speed = _spread(memory["speed"], min_deviation=_MIN_SPEED_DEVIATION)
        self.girth = _spread(memory["girth"], min_deviation=0.12)
        self.breadth = _spread(memory["breadth"], min_deviation=0.15, sigma=4)
        self.rigidity = _spread(memory["rigidity"], min_deviation=0.2, sigma=4)
        self.direction_share = _direction_shares(memory["direction"])
        self.direction_surprise = _surprise(
            1 / (self.direction_share * DIRECTIONS), _DIRECTION_ALLOWANCE
        )
        self.visits = _smooth(memory["speed"][0], 2)
        # If nothing was seen to move, nothing should be anywhere.
        self.is_path = (_smooth(memory["speed"][0], 4) > _PATH_SHARE * self.visits.max()) | (
            not _has_motion(memory["speed"])
        )
        self.place_surprise = _surprise(frames / (self.visits + 1), _PLACE_ALLOWANCE)
        self._hour_surprise = _time_surprise(memory["by_hour"], wraps=True)
        self._light_surprise = _time_surprise(memory["by_light"], wraps=False)
        self._is_still_in_some_light = self._light_surprise.any()
        # However briefly a model learned, it must see something: if not speed, then movement.
        self._least_stillness = 0.0 if _has_motion(memory["speed"]) else _STILL_SURPRISE
        self.learned_s = learned_s = float(max(memory["seconds"][0], frames / RATE_HZ))
        # Doubles for each length of stay that keeps recurring here.
        self.usual_stay_s = _smooth(
            STAY_LENGTHS_S[0] * 2 ** _habit(memory["stays"], learned_s).sum(axis=0), 1
        )
        self.lying_habit = _habit(memory["lyings"], learned_s)
        self.change_habit = _habit(memory["changes"], learned_s) * (learned_s >= _MIN_HABIT_S)
        count, total, squares = memory["look"]
        mean = total / count
        deviation = np.sqrt(np.maximum(squares / count - mean * mean, 0)) + _LOOK_SLACK
        self.look = Spread(mean.astype(np.float32), deviation.astype(np.float32))

    def stillness(self, seen: Measures) -> float:
        """How surprising any movement is, at this hour and in this light."""
        by_light = self._light_surprise[seen.light_band] if self._is_still_in_some_light else 0
        by_hour = 0 if seen.hour is None else self._hour_surprise[seen.hour]
        return float(max(by_light, by_hour, self._least_stillness))


def _smooth(grid: Array, sigma: float) -> Grid:
    return cv2.GaussianBlur(grid.astype(np.float32), (0, 0), sigma)


def _has_motion(sums: Array) -> bool:
    return bool(sums[0].sum() >= _MIN_SIGHTINGS)


def _spread(sums: Array, *, min_deviation: float, sigma: float = 2) -> Spread:
    overall = sums.sum(axis=(1, 2))
    if not _has_motion(sums):
        # Next to nothing has moved, so no speed or size is unusual; moving at all is.
        return Spread(*(np.full(sums.shape[1:], value, np.float32) for value in (100, 1e6)))
    count, total, squares = (
        _smooth(part, sigma) + np.float32(_SCENE_WEIGHT * whole / overall[0])
        for part, whole in zip(sums, overall, strict=True)
    )
    mean = total / count
    deviation = np.sqrt(np.maximum(squares / count - mean * mean, min_deviation**2))
    # Erratic places also have heavier tails, so they are given more room than their deviation.
    usual = np.float32(np.average(deviation, weights=sums[0]))
    return Spread(mean, deviation * (deviation / usual).clip(0.6, 2) ** _ERRATIC_PENALTY)


def _direction_shares(counts: Array) -> Array:
    """A histogram, not a mean, so that a two-way street has two normals."""
    near = np.stack([_smooth(count, 3) for count in counts])
    near = (2 * near + np.roll(near, 1, axis=0) + np.roll(near, -1, axis=0)) / 4
    return np.asarray((near + _DIRECTION_PRIOR / DIRECTIONS) / (near.sum(0) + _DIRECTION_PRIOR))


def _surprise(rarity: Array, allowance: float) -> Array:
    return np.asarray(
        np.clip(np.log(np.maximum(rarity, 1)) - allowance, 0, _MAX_SURPRISE), np.float32
    )


def _time_surprise(tallies: Array, *, wraps: bool) -> Array:
    """An hour or a light that was never seen has no surprise: nothing is known about it."""
    padded = np.pad(tallies, ((1, 1), (0, 0)), mode="wrap" if wraps else "constant")
    frames, active = (tallies + (0.02 if wraps else 0.0) * (padded[:-2] + padded[2:])).T
    return _surprise(
        frames / (np.maximum(active - _ONE_VISIT_FRAMES, active / 20) + _TIME_PRIOR_FRAMES),
        _TIME_ALLOWANCE,
    )


def _habit(counts: Array, learned_s: float) -> Grid:
    """From 0 to 1. Once is not a habit, and nor is once in two days."""
    return np.asarray(np.clip((counts - 1.5 - learned_s / (48 * 3600)) / 1.5, 0, 1), np.float32)
