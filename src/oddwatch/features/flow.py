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
# A patch is a window with a pixel's margin, in rows that are long enough for two loads to overlap.
_PATCH_ROWS, _STRIDE = _WINDOW_PX + 2, 2 * LANES
# Where each part of a window starts: its brightness, its slopes, its weights, and its patch.
_SEEN, _RIGHT, _DOWN, _WEIGHTS, _PATCH = (part * _WINDOW_PX**2 for part in range(5))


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
    window = np.empty(_PATCH + _PATCH_ROWS * _STRIDE, np.float32)
    was_inside = False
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
            is_inside = 0 <= x < size[1] - _WINDOW_PX and 0 <= y < size[0] - _WINDOW_PX
            if not (is_inside and was_inside):
                _weigh(window, x, y, size)
            was_inside = is_inside
            _cut_patch(first, x, y, window)
            xx, xy, yy = _take_slopes(window)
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
def _cut_patch(plane: Pixels, x: float, y: float, window: Values) -> None:
    corner, across, along = _corner(plane, x - 1, y - 1)
    for shift in (0, 2):
        at = corner + shift
        upper = _between(load(plane, at), load(plane, at + 1), across)
        for row in range(_PATCH_ROWS):
            at += plane.shape[1]
            lower = _between(load(plane, at), load(plane, at + 1), across)
            store(window, _PATCH + row * _STRIDE + shift, _between(upper, lower, along))
            upper = lower


@inner
def _take_slopes(window: Values) -> tuple[float, float, float]:
    """Fills in the window from its patch. Returns the sums of the products of Scharr's slopes."""
    xx = xy = yy = filled(0.0)
    (upper_rise, upper_level), (rise, level) = _across(window, 0), _across(window, 1)
    for row in range(_WINDOW_PX):
        k, (lower_rise, lower_level) = row * _WINDOW_PX, _across(window, row + 2)
        weights = load(window, _WEIGHTS + k)
        right, down = (
            weights * _smoothed(upper_rise, rise, lower_rise),
            weights * (lower_level - upper_level),
        )
        store(window, _SEEN + k, load(window, _PATCH + (row + 1) * _STRIDE + 1))
        store(window, _RIGHT + k, right)
        store(window, _DOWN + k, down)
        xx, xy, yy = xx + right * right, xy + right * down, yy + down * down
        upper_rise, upper_level, rise, level = rise, level, lower_rise, lower_level
    return np.float64(total(xx)), np.float64(total(xy)), np.float64(total(yy))


@inner
def _across(window: Values, row: int) -> tuple[Lanes, Lanes]:
    """Along a row of the patch: how it rises, and its smoothed level."""
    at = _PATCH + row * _STRIDE
    left, here, right = load(window, at), load(window, at + 1), load(window, at + 2)
    return right - left, _smoothed(left, here, right)


@inner
def _smoothed(before: Lanes, here: Lanes, after: Lanes) -> Lanes:
    return np.float32(3 / 32) * (before + after) + np.float32(10 / 32) * here


@inner
def _weigh(window: Values, x: float, y: float, size: tuple[int, int]) -> None:
    """1 in the window, but 0 outside the picture, whose mirror image moves the wrong way."""
    for column in range(_WINDOW_PX):
        window[_WEIGHTS + column] = _weight(x + column, size[1])
    columns = load(window, _WEIGHTS)
    for row in range(_WINDOW_PX):
        store(window, _WEIGHTS + row * _WINDOW_PX, _weight(y + row, size[0]) * columns)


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
