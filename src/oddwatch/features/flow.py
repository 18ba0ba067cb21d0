"""Following points from one picture to another: pyramidal Lucas-Kanade (Bouguet, 2000).

OpenCV's rebuilds both pyramids and takes every pixel's slope on each call, which for a few points
is most of its time. Here a picture's pyramid is built once, and slopes are taken in windows alone.
"""

import math

import cv2
import numpy as np
from numpy.lib.stride_tricks import as_strided

from oddwatch.arrays import Array, Grid, Pixels, Single, Values
from oddwatch.kernels.kernel import inner, kernel

_WINDOW_PX = 16
_MIN_TEXTURE = 26.2  # the window's summed squared slope in its weakest direction
# A patch is a window with a pixel's margin, its rows end to end, so that loops over it use vectors.
_PATCH_ROWS, _STRIDE = _WINDOW_PX + 3, 24
_FIRST, _SPAN = _STRIDE + 1, _WINDOW_PX * _STRIDE  # where the window lies in it
_BORDER = _STRIDE  # mirrored, so that a window may hang over the picture's edge


class Pyramid:
    def __init__(self, picture: Pixels) -> None:
        self.picture = self._smallest = picture
        self._levels: list[Pixels] = []

    def level(self, number: int) -> Pixels:
        """Halved so many times, with a border."""
        while len(self._levels) <= number:
            if self._levels:
                self._smallest = cv2.pyrDown(self._smallest)
            sides = (_BORDER,) * 4
            self._levels.append(cv2.copyMakeBorder(self._smallest, *sides, cv2.BORDER_REFLECT_101))
        return self._levels[number]


def follow(
    start: Pyramid,
    end: Pyramid,
    points: Grid,
    guesses: Grid,
    *,
    levels: int,
    steps: int,
    precision: float,
) -> tuple[Grid, Values]:
    """Where each (x, y) is in `end`, and the mean difference left there: infinite if it is lost."""
    found, residuals = guesses.copy(), np.empty(len(points), np.float32)
    for level in reversed(range(levels)):
        if not level or min(start.picture.shape) > _WINDOW_PX << level:
            pictures = start.level(level), end.level(level)
            _refine(*pictures, level, points, found, residuals, steps, precision)
    return found, residuals


@kernel
def _refine(
    start: Pixels,
    end: Pixels,
    level: int,
    points: Grid,
    found: Grid,
    residuals: Values,
    steps: int,
    precision: float,
) -> None:
    height, width = start.shape[0] - 2 * _BORDER, start.shape[1] - 2 * _BORDER
    start_words, end_words = _words(start), _words(end)
    words = np.zeros(_PATCH_ROWS * _STRIDE // 8 + 1, np.uint64)
    patch, floats = words.view(np.uint8), np.zeros((4, _PATCH_ROWS * _STRIDE), np.float32)
    seen, weight, right, down = floats[0], floats[1], floats[2], floats[3]
    scale, half, was_inside = 1 << level, (_WINDOW_PX - 1) / 2, False
    for at in range(len(points)):
        residuals[at] = np.inf
        x, y = points[at, 0] / scale - half, points[at, 1] / scale - half
        if not _is_within(x, y, width, height):
            continue
        is_inside = 0 <= x <= width - 1 - _WINDOW_PX and 0 <= y <= height - 1 - _WINDOW_PX
        if not (is_inside and was_inside):
            _weigh(weight, x, y, width, height)
        was_inside = is_inside
        corners = _cut(start_words, x - 1, y - 1, words)
        for k in range(_SPAN + 2 * _STRIDE):
            seen[k] = _between(patch, k, corners)
        xx, xy, yy = _slopes(seen, weight, right, down)
        if xx + yy - math.sqrt((xx - yy) ** 2 + 4 * xy * xy) < 2 * _MIN_TEXTURE:
            continue
        x, y = found[at, 0] / scale - half, found[at, 1] / scale - half
        last_x = last_y = np.inf
        for _ in range(steps):
            if not _is_within(x, y, width, height):
                break
            corners = _cut(end_words, x, y, words)
            along_x = along_y = np.float32(0)
            for k in range(_SPAN):
                difference = _between(patch, k, corners) - seen[_FIRST + k]
                along_x += difference * right[k]
                along_y += difference * down[k]
            step_x = (xy * along_y - yy * along_x) / (xx * yy - xy * xy)
            step_y = (xy * along_x - xx * along_y) / (xx * yy - xy * xy)
            is_close = step_x * step_x + step_y * step_y <= precision * precision
            swings = not is_close and max(abs(step_x + last_x), abs(step_y + last_y)) < 0.01
            x, y = x + step_x / (1 + swings), y + step_y / (1 + swings)
            last_x, last_y = step_x, step_y
            if is_close or swings:
                break
        found[at, 0], found[at, 1] = (x + half) * scale, (y + half) * scale
        if not level and _is_within(x, y, width, height):
            residuals[at] = _residual(patch, _cut(end_words, x, y, words), seen)


@inner
def _is_within(x: float, y: float, width: int, height: int) -> bool:
    """Whether any of the window with this corner is in the picture."""
    return -_WINDOW_PX <= x < width and -_WINDOW_PX <= y < height


@inner
def _words(picture: Pixels) -> Array:
    """The eight pixels from each one on, to be copied at once."""
    height, width = picture.shape
    first = picture[0, :8].view(np.uint64)
    return as_strided(first, (height, width - 7), (width, 1))


@inner
def _cut(picture_words: Array, x: float, y: float, words: Array) -> tuple[Single, ...]:
    """Copies the patch with this corner, and returns the weights of four neighbouring pixels."""
    left, top = math.floor(x), math.floor(y)
    for row in range(_PATCH_ROWS):
        for word in range(_STRIDE // 8):
            place = np.uintp(_BORDER + top + row), np.uintp(_BORDER + left + 8 * word)
            words[row * (_STRIDE // 8) + word] = picture_words[place]
    across, along, one = np.float32(x - left), np.float32(y - top), np.float32(1)
    return (
        (one - across) * (one - along),
        across * (one - along),
        (one - across) * along,
        across * along,
    )


@inner
def _between(patch: Array, k: int, corners: tuple[Single, ...]) -> Single:
    return (
        corners[0] * np.float32(patch[k])
        + corners[1] * np.float32(patch[k + 1])
        + corners[2] * np.float32(patch[k + _STRIDE])
        + corners[3] * np.float32(patch[k + _STRIDE + 1])
    )


@inner
def _weigh(weight: Values, x: float, y: float, width: int, height: int) -> None:
    """1 in the window, but 0 outside the picture, whose mirror image moves the wrong way."""
    for column in range(_WINDOW_PX):
        weight[_SPAN + column] = min(max(min(x + column + 1, width - x - column), 0), 1)
    for row in range(_WINDOW_PX):
        share = np.float32(min(max(min(y + row + 1, height - y - row), 0), 1))
        for column in range(_WINDOW_PX):
            weight[row * _STRIDE + column] = share * weight[_SPAN + column]


@inner
def _slopes(seen: Values, weight: Values, right: Values, down: Values) -> tuple[Single, ...]:
    """Fills in Scharr's slopes, and returns the sums of their products."""
    xx = xy = yy = np.float32(0)
    side, middle = np.float32(3 / 32), np.float32(10 / 32)
    for k in range(_SPAN):
        falling = seen[k + 2 * _STRIDE + 2] - seen[k]
        rising = seen[k + 2] - seen[k + 2 * _STRIDE]
        across = side * (falling + rising) + middle * (seen[k + _STRIDE + 2] - seen[k + _STRIDE])
        along = side * (falling - rising) + middle * (seen[k + 2 * _STRIDE + 1] - seen[k + 1])
        across, along = across * weight[k], along * weight[k]
        right[k], down[k] = across, along
        xx, xy, yy = xx + across * across, xy + across * along, yy + along * along
    return float(xx), float(xy), float(yy)


@inner
def _residual(patch: Array, corners: tuple[Single, ...], seen: Values) -> Single:
    total = np.float32(0)
    for k in range(_SPAN):
        difference = abs(_between(patch, k, corners) - seen[_FIRST + k])
        total += difference if np.uint16(k) % np.uint16(_STRIDE) < _WINDOW_PX else np.float32(0)
    return total / _WINDOW_PX**2
