"""What each network looks at: observations as float arrays of (channels, height, width)."""

from collections.abc import Sequence
from typing import Protocol

import cv2
import numpy as np

from oddwatch.arrays import Array, Pixels
from oddwatch.detectors.contract import Observation, State, Stretch
from oddwatch.detectors.scene.expectations import Expectations
from oddwatch.detectors.scene.measures import Measures
from oddwatch.detectors.scene.memory import remember

_CHANGE_UNIT = 32.0  # grey levels; a walker's edge is about one unit


class Input(Protocol):
    def __call__(self, observation: Observation) -> Array: ...


def grey_levels(observation: Observation) -> Array:
    return np.asarray(observation.planes[None] / np.float32(255))


def changes(observation: Observation) -> Array:
    return np.asarray(observation.planes[None] / np.float32(_CHANGE_UNIT))


class ChangeObserver:
    """Each frame less the one before, so that minutes of training are not spent on the backdrop."""

    def __init__(self) -> None:
        self._before: Pixels | None = None

    def observe(self, pixels: Pixels, time_s: float) -> Array | None:
        before, self._before = self._before, pixels
        return None if before is None else cv2.subtract(pixels, before, dtype=cv2.CV_8S)


class PlacePlanes:
    """`scene`'s planes, each against what its place has seen, which takes perspective out."""

    PREFIX = "place."

    def __init__(self, state: State) -> None:
        memory = {
            n.removeprefix(self.PREFIX): a for n, a in state.items() if n.startswith(self.PREFIX)
        }
        self._speed = Expectations(memory).speed

    @classmethod
    def fit(cls, stretches: Sequence[Stretch]) -> State:
        return {cls.PREFIX + name: array for name, array in remember(stretches).items()}

    def __call__(self, observation: Observation) -> Array:
        """Speed beyond the usual, velocity in units of the usual speed, and foreground."""
        seen = Measures(observation)
        planes, cells = seen.planes, seen.cells
        result = np.zeros((4, planes.moving.size), np.float32)
        usual = 2 * np.exp(self._speed.mean.take(cells).clip(max=20))
        result[0, cells] = self._speed.excess(seen.log_speed, cells).clip(0, 5)
        result[1, cells] = (planes.right_px_per_s.take(cells) / usual).clip(-2, 2)
        result[2, cells] = (planes.down_px_per_s.take(cells) / usual).clip(-2, 2)
        result[3] = planes.foreground.ravel() / 2
        return result.reshape(4, *planes.moving.shape)
