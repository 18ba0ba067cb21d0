"""Who crosses the scene, and when.

Positions are where the feet are, as fractions of the frame. People keep right: the far half of
the pavement walks left and the near half walks right. Nobody steps on the lawn in front.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from oddwatch.arrays import Box

FAR_LANE = (0.42, 0.50)
NEAR_LANE = (0.64, 0.74)
LAWN_TOP = 0.79
_HORIZON = 0.1
_WALK_HEIGHTS_PER_S = 0.45  # in frame widths for each frame height of body
_OUT_OF_VIEW = 0.12

Shape = Literal["person", "cart", "bag", "lying"]
_WIDTH_AND_HEIGHT: dict[Shape, tuple[float, float]] = {
    "person": (0.2, 1.0),
    "cart": (0.9, 1.05),
    "bag": (0.24, 0.36),
    "lying": (0.58, 0.24),
}


def body_height(y: float) -> float:
    """How tall a person standing at `y` is, as a fraction of the frame's height."""
    return 0.36 * (y - _HORIZON)


@dataclass(frozen=True)
class Sprite:
    shape: Shape
    route: tuple[tuple[float, float, float], ...]  # time_s, x, y
    look: int = 0  # seeds the clothes

    @property
    def start_s(self) -> float:
        return self.route[0][0]

    @property
    def end_s(self) -> float:
        return self.route[-1][0]

    def position(self, time_s: float) -> tuple[float, float]:
        times, xs, ys = zip(*self.route, strict=True)
        return float(np.interp(time_s, times, xs)), float(np.interp(time_s, times, ys))

    def box(self, time_s: float) -> Box:
        x, y = self.position(time_s)
        width, height = (part * body_height(y) for part in _WIDTH_AND_HEIGHT[self.shape])
        return x - width / 2, y - height, x + width / 2, y


def crossing(
    start_s: float,
    y: float,
    *,
    rightward: bool,
    pace: float = 1.0,
    shape: Shape = "person",
    look: int = 0,
) -> Sprite:
    ends = (-_OUT_OF_VIEW, 1 + _OUT_OF_VIEW) if rightward else (1 + _OUT_OF_VIEW, -_OUT_OF_VIEW)
    end_s = start_s + _seconds_to_walk(1 + 2 * _OUT_OF_VIEW, y) / pace
    return Sprite(shape, ((start_s, ends[0], y), (end_s, ends[1], y)), look)


def walkers(duration_s: float, *, seed: int, per_minute: float = 16.0) -> list[Sprite]:
    """Ordinary passers-by, some already under way at time 0."""
    random = np.random.default_rng(seed)
    sprites, time_s = [], -25.0
    while (time_s := time_s + random.gamma(3, 20 / per_minute)) < duration_s:
        is_near = bool(random.integers(2))
        sprites.append(
            crossing(
                time_s,
                random.uniform(*(NEAR_LANE if is_near else FAR_LANE)),
                rightward=is_near,
                pace=random.uniform(0.82, 1.18),
                look=int(random.integers(1 << 30)),
            )
        )
    return sprites


def runner(start_s: float) -> list[Sprite]:
    return [crossing(start_s, 0.68, rightward=True, pace=3.0, look=1)]


def wrong_way(start_s: float) -> list[Sprite]:
    return [crossing(start_s, 0.72, rightward=False, look=2)]


def cart(start_s: float) -> list[Sprite]:
    return [crossing(start_s, 0.70, rightward=True, shape="cart", look=3)]


def trespasser(start_s: float) -> list[Sprite]:
    return [crossing(start_s, 0.99, rightward=True, pace=0.7, look=4)]


def loiterer(start_s: float, stay_s: float = 30.0) -> list[Sprite]:
    return [_pausing(start_s, stay_s, look=5)]


def person_down(start_s: float, stay_s: float = 30.0) -> list[Sprite]:
    walk = _pausing(start_s, stay_s, look=6)
    return [Sprite("person", walk.route[:2], 6), Sprite("lying", walk.route[1:3], 6)]


def left_bag(start_s: float, stay_s: float = 30.0) -> list[Sprite]:
    owner = _pausing(start_s, 1.0, look=7)
    time_s, x, y = owner.route[1]
    return [owner, Sprite("bag", ((time_s, x, y + 0.01), (time_s + stay_s, x, y + 0.01)), 7)]


def scattering_crowd(start_s: float) -> list[Sprite]:
    """A group that walks in, and runs off in all directions 7 s later."""
    sprites = []
    for number in range(8):
        is_near = number % 2 == 0
        y = (NEAR_LANE if is_near else FAR_LANE)[0] + 0.012 * number
        x = 0.27 + 0.065 * number
        walked = (1 if is_near else -1) * 7 / _seconds_to_walk(1, y)
        goal = -_OUT_OF_VIEW if x < 0.5 else 1 + _OUT_OF_VIEW
        gone_s = start_s + 7 + _seconds_to_walk(abs(goal - x), y) / 3
        route = ((start_s, x - walked, y), (start_s + 7, x, y), (gone_s, goal, y))
        sprites.append(Sprite("person", route, 10 + number))
    return sprites


def _pausing(start_s: float, stay_s: float, *, look: int) -> Sprite:
    x, y = 0.4, 0.7
    arrives_s = start_s + _seconds_to_walk(x + _OUT_OF_VIEW, y)
    gone_s = arrives_s + stay_s + _seconds_to_walk(1 + _OUT_OF_VIEW - x, y)
    route = (
        (start_s, -_OUT_OF_VIEW, y),
        (arrives_s, x, y),
        (arrives_s + stay_s, x, y),
        (gone_s, 1 + _OUT_OF_VIEW, y),
    )
    return Sprite("person", route, look)


def _seconds_to_walk(distance: float, y: float) -> float:
    return distance / (_WALK_HEIGHTS_PER_S * body_height(y))


def stride_angle(sprite: Sprite, time_s: float) -> float:
    """How far the segments are swung, from the distance covered; zero when standing."""
    x, y = sprite.position(time_s)
    if abs(sprite.position(time_s + 0.05)[0] - x) < 1e-5:
        return 0.0
    return 0.42 * math.sin(x / body_height(y) * 13 + sprite.look)
