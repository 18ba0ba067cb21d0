"""Optical flow, measured only where something changed and kept only where it persists.

Rain, insects, dropped frames and noise all give flow for one frame. Things that travel give
much the same flow twice running, so a cell counts as moving only then.
"""

import cv2
import numpy as np

from oddwatch.arrays import Grid, Grids, Packed, Pixels, Pyramid, Values
from oddwatch.features.cells import CELL_PX, length
from oddwatch.features.flow import follow
from oddwatch.features.picture import Picture
from oddwatch.features.planes import VELOCITY_STEPS, Plane
from oddwatch.kernels.kernel import inner, kernel

_MAX_POINTS = 150  # beyond this, every fourth cell is tracked instead of every second
_MAX_RESIDUAL = 25.0
_AGREEMENT, _AGREEMENT_PX_PER_S = 0.5, 4.0  # a share of the speed, and a little more
_SMOOTHING = 0.3
_MIN_SPEED_PX_PER_S = 1.5
_LONG_STEP_S = 0.13
_CENTRE_PX = (CELL_PX - 1) / 2
# Flow is kept as sums over each cell's neighbours, from which it takes the mean.
_RIGHT, _DOWN, _COUNT = range(3)


class MotionTracker:
    def __init__(self, rows: int, columns: int) -> None:
        self._no_flow = self._flow = np.zeros((3, rows, columns), np.float32)  # not yet confirmed
        self._still = np.zeros((rows, columns), np.uint8)
        self._is_first = True

    def step(
        self, now: Picture, before: Picture, changed: Pixels, elapsed_s: float, packed: Packed
    ) -> Pixels:
        """Fills in the planes of motion, and returns 1 in each cell that moves."""
        earlier, is_first = self._flow, self._is_first
        self._flow, self._is_first = self._no_flow, False
        if not cv2.hasNonZero(changed):
            return self._still
        self._flow, moving = _step(
            now.pyramid, before.pyramid, changed, earlier, is_first, elapsed_s, packed
        )
        return moving


@kernel
def _step(
    now: Pyramid,
    before: Pyramid,
    changed: Pixels,
    earlier: Grids,
    is_first: bool,
    elapsed_s: float,
    packed: Packed,
) -> tuple[Grids, Pixels]:
    points, origins = _points(changed, earlier, elapsed_s)
    levels = 3 if elapsed_s < _LONG_STEP_S else 4
    residuals = follow(now, before, points, origins, levels=levels, steps=5, precision=0.05)
    found, confirmed = _confirm(points, origins, residuals, earlier, is_first, elapsed_s)
    return found, _pack(confirmed, changed, packed)


@kernel
def _points(changed: Pixels, earlier: Grids, elapsed_s: float) -> tuple[Grid, Grid]:
    """The centres of the cells to track, and where the last flow says that each came from.

    Starting from there lets fast things be followed.
    """
    rows, columns = changed.shape
    count = 0
    for y in range(rows):
        for x in range(y % 2, columns, 2):
            count += changed[y, x]
    points, guesses = np.empty((count, 2), np.float32), np.empty((count, 2), np.float32)
    at = 0
    for y in range(0, rows, 1 if count <= _MAX_POINTS else 2):
        for x in range(y % 2, columns, 2):
            if changed[y, x]:
                right, down = _mean(earlier, y, x)
                points[at, 0], points[at, 1] = x * CELL_PX + _CENTRE_PX, y * CELL_PX + _CENTRE_PX
                guesses[at, 0] = points[at, 0] - right * elapsed_s
                guesses[at, 1] = points[at, 1] - down * elapsed_s
                at += 1
    return points[:at], guesses[:at]


@kernel
def _confirm(
    points: Grid, origins: Grid, residuals: Values, earlier: Grids, is_first: bool, elapsed_s: float
) -> tuple[Grids, Grids]:
    """All the flow that was found, and that which agrees with the flow where it came from."""
    _, rows, columns = earlier.shape
    found, confirmed = np.zeros(earlier.shape, np.float32), np.zeros(earlier.shape, np.float32)
    for at in range(len(points)):
        if not residuals[at] < _MAX_RESIDUAL:
            continue
        right = (points[at, 0] - origins[at, 0]) / elapsed_s
        down = (points[at, 1] - origins[at, 1]) / elapsed_s
        speed, agrees = length(right, down), is_first
        x = round((origins[at, 0] - _CENTRE_PX) / CELL_PX)
        y = round((origins[at, 1] - _CENTRE_PX) / CELL_PX)
        if 0 <= x < columns and 0 <= y < rows and earlier[_COUNT, y, x]:
            was_right, was_down = _mean(earlier, y, x)
            change = length(was_right - right, was_down - down)
            agrees = change < _AGREEMENT * speed + _AGREEMENT_PX_PER_S
            if agrees:
                right += _SMOOTHING * (was_right - right)
                down += _SMOOTHING * (was_down - down)
        row, column = int(points[at, 1] / CELL_PX), int(points[at, 0] / CELL_PX)
        _spread(found, row, column, right, down)
        if agrees and speed > _MIN_SPEED_PX_PER_S:
            _spread(confirmed, row, column, right, down)
    return found, confirmed


@kernel
def _pack(flow: Grids, changed: Pixels, packed: Packed) -> Pixels:
    moving = np.zeros(changed.shape, np.uint8)
    for y in range(changed.shape[0]):
        for x in range(changed.shape[1]):
            if flow[_COUNT, y, x]:
                right, down = _mean(flow, y, x)
                packed[Plane.RIGHT, y, x] = right * VELOCITY_STEPS
                packed[Plane.DOWN, y, x] = down * VELOCITY_STEPS
                packed[Plane.MOVING, y, x] = moving[y, x] = changed[y, x]
    return moving


@inner
def _spread(flow: Grids, row: int, column: int, right: float, down: float) -> None:
    """Beyond its edges the picture is mirrored, so a cell beside one counts twice there."""
    last_row, last_column = flow.shape[1] - 1, flow.shape[2] - 1
    for y in range(max(row - 1, 0), min(row + 1, last_row) + 1):
        for x in range(max(column - 1, 0), min(column + 1, last_column) + 1):
            weight = 1 + (y != row and (y == 0 or y == last_row))
            weight *= 1 + (x != column and (x == 0 or x == last_column))
            flow[_RIGHT, y, x] += weight * right
            flow[_DOWN, y, x] += weight * down
            flow[_COUNT, y, x] += weight


@inner
def _mean(flow: Grids, y: int, x: int) -> tuple[float, float]:
    count = flow[_COUNT, y, x] + 9e-6
    return flow[_RIGHT, y, x] / count, flow[_DOWN, y, x] / count
