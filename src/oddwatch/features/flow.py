"""Following points from one picture to another: pyramidal Lucas-Kanade (Bouguet, 2000).

OpenCV's rebuilds both pyramids and takes every pixel's slope on each call, which for a few points
is most of its time. Here a picture's pyramid is built once, and slopes are taken in windows alone.
"""

import math

import numpy as np

from oddwatch.arrays import Grid, Pixels, Pyramid, Single, Values
from oddwatch.features.pyramid import BORDER, size_of
from oddwatch.kernels.kernel import inner, kernel
from oddwatch.kernels.lanes import LANES, Lanes, filled, load, store, total

_WINDOW_PX = LANES
_MIN_TEXTURE = 26.2  # the window's summed squared slope in its weakest direction
_PART_ROWS = _WINDOW_PX + 3
# Where each part of a window starts: its brightness, its slopes, and the steps on the way to those.
_SEEN, _RIGHT, _DOWN, _LEVEL, _RISE, _SMOOTH, _WEIGHTS = (n * _PART_ROWS * LANES for n in range(7))


@kernel
def follow(
    start: Pyramid,
    end: Pyramid,
    points: Grid,
    found: Grid,
    levels: int,
    steps: int,
    precision: float,
) -> Values:
    """Moves each guess in `found` to where its point's (x, y) is in `end`.

    Returns the mean difference that is left there, which is infinite if the point is lost.
    """
    residuals = np.empty(len(points), np.float32)
    window = np.empty(_WEIGHTS + _WINDOW_PX, np.float32)
    for level in range(levels - 1, -1, -1):
        if level and min(size_of(start, 0)) <= _WINDOW_PX << level:
            continue
        first, second, size = start[level], end[level], size_of(start, level)
        scale, half = 1 << level, (_WINDOW_PX - 1) / 2
        for at in range(len(points)):
            residuals[at] = np.inf
            x, y = points[at, 0] / scale - half, points[at, 1] / scale - half
            if not _is_within(x, y, size):
                continue
            xx, xy, yy = _take_window(first, x, y, size, window)
            if xx + yy - math.sqrt((xx - yy) ** 2 + 4 * xy * xy) < 2 * _MIN_TEXTURE:
                continue
            x, y = found[at, 0] / scale - half, found[at, 1] / scale - half
            last_x = last_y = np.inf
            for _ in range(steps):
                if not _is_within(x, y, size):
                    break
                along_x, along_y, _ = _compare(second, x, y, window)
                step_x = (xy * along_y - yy * along_x) / (xx * yy - xy * xy)
                step_y = (xy * along_x - xx * along_y) / (xx * yy - xy * xy)
                is_close = step_x * step_x + step_y * step_y <= precision * precision
                swings = not is_close and max(abs(step_x + last_x), abs(step_y + last_y)) < 0.01
                x, y = x + step_x / (1 + swings), y + step_y / (1 + swings)
                last_x, last_y = step_x, step_y
                if is_close or swings:
                    break
            found[at, 0], found[at, 1] = (x + half) * scale, (y + half) * scale
            if not level and _is_within(x, y, size):
                residuals[at] = _compare(second, x, y, window)[2] / _WINDOW_PX**2
    return residuals


@inner
def _is_within(x: float, y: float, size: tuple[int, int]) -> bool:
    """Whether any of the window with this corner is in the picture."""
    return -_WINDOW_PX <= x < size[1] and -_WINDOW_PX <= y < size[0]


@inner
def _corner(plane: Pixels, x: float, y: float) -> tuple[int, Single, Single]:
    """The flat index of its pixel, and how far it is on the way to the next, across and down."""
    left, top = math.floor(x), math.floor(y)
    at = (BORDER + top) * plane.shape[1] + BORDER + left
    return at, np.float32(x - left), np.float32(y - top)


@inner
def _between(first: Lanes, second: Lanes, share: Single) -> Lanes:
    return first + share * (second - first)


@inner
def _take_window(
    plane: Pixels, x: float, y: float, size: tuple[int, int], window: Values
) -> tuple[float, float, float]:
    """Fills it in, with Scharr's slopes, and returns the sums of their products.

    Slopes outside the picture count for nothing, since its mirror image moves the wrong way.
    """
    at, across, along = _corner(plane, x - 1, y - 1)
    for column in range(_WINDOW_PX):
        window[_WEIGHTS + column] = _weight(x + column, size[1])
    side, middle = np.float32(3 / 32), np.float32(10 / 32)
    for row in range(_PART_ROWS):  # first across
        k, start = row * LANES, at + row * plane.shape[1]
        left = _between(load(plane, start), load(plane, start + 1), across)
        here = _between(load(plane, start + 1), load(plane, start + 2), across)
        right = _between(load(plane, start + 2), load(plane, start + 3), across)
        store(window, _LEVEL + k, here)
        store(window, _RISE + k, right - left)
        store(window, _SMOOTH + k, side * (left + right) + middle * here)
    xx = xy = yy = filled(0.0)
    for row in range(_WINDOW_PX):  # and then down
        k, weights = row * LANES, _weight(y + row, size[0]) * load(window, _WEIGHTS)
        outer = _row(window, _RISE, row, along) + _row(window, _RISE, row + 2, along)
        right = weights * (side * outer + middle * _row(window, _RISE, row + 1, along))
        down = weights * (_row(window, _SMOOTH, row + 2, along) - _row(window, _SMOOTH, row, along))
        store(window, _SEEN + k, _row(window, _LEVEL, row + 1, along))
        store(window, _RIGHT + k, right)
        store(window, _DOWN + k, down)
        xx, xy, yy = xx + right * right, xy + right * down, yy + down * down
    return np.float64(total(xx)), np.float64(total(xy)), np.float64(total(yy))


@inner
def _row(window: Values, part: int, row: int, along: Single) -> Lanes:
    at = part + row * LANES
    return _between(load(window, at), load(window, at + LANES), along)


@inner
def _weight(at: float, size: int) -> Single:
    return np.float32(min(max(min(at + 1, size - at), 0), 1))


@inner
def _compare(plane: Pixels, x: float, y: float, window: Values) -> tuple[Single, Single, Single]:
    """The differences from the window, summed: times each of its slopes, and by their size."""
    at, across, along = _corner(plane, x, y)
    along_x = along_y = apart = filled(0.0)
    upper = _between(load(plane, at), load(plane, at + 1), across)
    for k in range(0, _WINDOW_PX**2, _WINDOW_PX):
        at += plane.shape[1]
        lower = _between(load(plane, at), load(plane, at + 1), across)
        difference = _between(upper, lower, along) - load(window, _SEEN + k)
        along_x = along_x + difference * load(window, _RIGHT + k)
        along_y = along_y + difference * load(window, _DOWN + k)
        apart, upper = apart + abs(difference), lower
    return total(along_x), total(along_y), total(apart)
