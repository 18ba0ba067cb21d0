"""Drawing the street and the people in it."""

import math
from functools import lru_cache

import cv2
import numpy as np

from oddwatch.arrays import Pixels
from oddwatch.demo.scenarios import LAWN_TOP, Sprite, body_height, stride_angle

_SUBPIXEL_BITS = 4
_PAVEMENT_TOP = 0.34
_BACKDROP_SIZE = (1280, 720)
_COATS = ((170, 40, 45), (35, 60, 130), (240, 238, 230), (30, 85, 60), (45, 45, 50), (110, 45, 110))
_TROUSERS = ((30, 35, 55), (50, 50, 52), (70, 55, 40), (40, 60, 100))
_SKINS = ((232, 190, 160), (190, 135, 95), (115, 75, 55))

Colour = tuple[int, int, int]


def backdrop(width: int, height: int, seed: int) -> Pixels:
    """The empty street: the same view at any size, another street for another seed."""
    random = np.random.default_rng(seed)
    w, h = _BACKDROP_SIZE
    wall_foot, lawn_top = int(h * _PAVEMENT_TOP), int(h * LAWN_TOP)
    picture = np.full((h, w, 3), (168, 165, 158), np.uint8)
    left = 0
    while left < w:
        right = left + int(random.integers(170, 380))
        wall = random.integers((140, 105, 85), (205, 165, 140)).tolist()
        picture[:wall_foot, left:right] = wall
        pitch, top = int(random.integers(56, 84)), int(random.integers(5, 40))
        for x in range(left + 20, right - 50, pitch):
            for y, tall in ((top, 58), (top + 100, int(random.choice((60, 60, 140 - top))))):
                cv2.rectangle(picture, (x, y), (x + 36, y + tall), (58, 72, 88), -1)
                cv2.rectangle(picture, (x, y), (x + 36, y + tall), (225, 222, 212), 3)
        cv2.line(picture, (left, 0), (left, wall_foot), (95, 80, 70), 3)
        left = right
    vanishing_x = w * random.uniform(0.2, 0.8)
    for x in range(-2 * w, 3 * w, 150):
        far_x = int(vanishing_x + (x - vanishing_x) * 0.35)
        cv2.line(picture, (far_x, wall_foot), (x, lawn_top), (146, 143, 137), 2, cv2.LINE_AA)
    for depth in np.geomspace(_PAVEMENT_TOP - 0.1, LAWN_TOP - 0.1, 8):
        picture[int(h * (depth + 0.1)) : int(h * (depth + 0.1)) + 2] = (146, 143, 137)
    picture[wall_foot - 6 : wall_foot] = (92, 86, 80)
    picture[lawn_top:] = (104, 142, 78)
    picture[lawn_top - 4 : lawn_top + 6] = (205, 203, 196)
    for x in random.integers(40, w - 40, 3).tolist():
        cv2.line(picture, (x, wall_foot + 14), (x, wall_foot - 90), (70, 52, 38), 8)
        for dx, dy, shade in random.integers((-42, -60, 0), (42, 20, 45), (40, 3)).tolist():
            leaf = (45 + shade, 88 + shade, 42 + shade // 2)
            cv2.circle(picture, (x + dx, wall_foot - 105 + dy), 15, leaf, -1, cv2.LINE_AA)
    grain = sum(
        cv2.resize(random.normal(0, depth, (h // scale, w // scale)), (w, h))
        for scale, depth in ((3, 5.0), (12, 2.5), (80, 4.0))
    )
    weathered = np.clip(picture + np.asarray(grain)[..., None], 0, 255).astype(np.uint8)
    return np.asarray(cv2.resize(weathered, (width, height), interpolation=cv2.INTER_AREA))


def draw_sprite(picture: Pixels, sprite: Sprite, time_s: float) -> None:
    x, y = sprite.position(time_s)
    facing = 1 if sprite.route[-1][1] >= sprite.route[0][1] else -1
    pen = _Pen(picture, x, y, facing)
    coat, trousers, skin = _clothes(sprite.look)
    if sprite.shape == "cart":
        _draw_cart(pen)
    elif sprite.shape == "bag":
        pen.polygon([(-0.2, 0), (0.2, 0), (0.18, 0.28), (-0.18, 0.28)], (40, 36, 44))
        pen.limb((-0.08, 0.33), (0.08, 0.33), 0.04, (40, 36, 44))
        pen.limb((-0.14, 0.16), (0.14, 0.16), 0.03, (190, 160, 60))
    elif sprite.shape == "lying":
        pen.limb((-0.48, 0.07), (0.0, 0.08), 0.13, trousers)
        pen.limb((0.02, 0.1), (0.3, 0.1), 0.21, coat)
        pen.limb((0.44, 0.09), (0.45, 0.09), 0.14, skin)
    else:
        _draw_person(pen, stride_angle(sprite, time_s), coat, trousers, skin)


class _Pen:
    """Draws in body heights, from the feet upward, in the direction of travel."""

    def __init__(self, picture: Pixels, x: float, y: float, facing: int) -> None:
        self._picture, self._facing = picture, facing
        self._x, self._y = x * picture.shape[1], y * picture.shape[0]
        self._scale = body_height(y) * picture.shape[0]

    def limb(
        self, start: tuple[float, float], end: tuple[float, float], width: float, colour: Colour
    ) -> None:
        thickness = max(1, round(width * self._scale))
        ends = self._point(*start), self._point(*end)
        cv2.line(self._picture, *ends, colour, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)

    def polygon(self, corners: list[tuple[float, float]], colour: Colour) -> None:
        points = np.array([self._point(*corner) for corner in corners], np.int32)
        cv2.fillConvexPoly(self._picture, points, colour, cv2.LINE_AA, _SUBPIXEL_BITS)

    def _point(self, ahead: float, up: float) -> tuple[int, int]:
        x, y = self._x + ahead * self._facing * self._scale, self._y - up * self._scale
        return round(x * 2**_SUBPIXEL_BITS), round(y * 2**_SUBPIXEL_BITS)


def _draw_person(pen: _Pen, swing: float, coat: Colour, trousers: Colour, skin: Colour) -> None:
    sleeve = (coat[0] * 3 // 4, coat[1] * 3 // 4, coat[2] * 3 // 4)
    for angle in (swing, -swing):
        foot = (0.46 * math.sin(angle), 0.5 - 0.46 * math.cos(angle))
        pen.limb((0, 0.5), foot, 0.085, trousers)
    pen.limb((0, 0.53), (0.01, 0.76), 0.18, coat)
    pen.limb((0.01, 0.78), (-0.25 * math.sin(swing), 0.5), 0.055, sleeve)
    pen.limb((0.0, 0.935), (0.0, 0.94), 0.125, (48, 36, 30))
    pen.limb((0.025, 0.905), (0.025, 0.91), 0.1, skin)


def _draw_cart(pen: _Pen) -> None:
    pen.polygon([(-0.8, 0.14), (0.8, 0.14), (0.8, 0.6), (0.5, 1.05), (-0.8, 1.05)], (28, 70, 125))
    pen.polygon([(0.2, 0.62), (0.7, 0.62), (0.46, 0.96), (0.2, 0.96)], (215, 230, 240))
    for rib in (-0.65, -0.4, -0.15):
        pen.limb((rib, 0.3), (rib, 0.95), 0.04, (235, 235, 235))
    for axle in (-0.48, 0.48):
        pen.limb((axle, 0.15), (axle, 0.15), 0.3, (24, 24, 26))


@lru_cache(maxsize=256)
def _clothes(look: int) -> tuple[Colour, Colour, Colour]:
    coat, trousers, skin = np.random.default_rng(look).integers(12, size=3)
    return _COATS[coat % 6], _TROUSERS[trousers % 4], _SKINS[skin % 3]
