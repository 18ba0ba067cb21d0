"""Each moving cell's surprises, averaged over time as they are carried along the flow."""

import math
from enum import IntEnum

import numpy as np

from oddwatch.arrays import Grid, Grids, Indices, Packed, Values
from oddwatch.detectors.scene.expectations import Expectations
from oddwatch.detectors.scene.measures import Measures
from oddwatch.features.cells import CELL_PX, clipped
from oddwatch.features.planes import SHARE_STEPS, VELOCITY_STEPS, Plane
from oddwatch.kernels.kernel import kernel


class Carried(IntEnum):
    SPEED = 0
    DIRECTION = 1
    SOLID = 2
    PLACE = 3
    # How it travels, in pixels a second.
    RIGHT = 4
    DOWN = 5
    PACE = 6


_FADE_S = (0.35, 0.6, 0.6, 0.6, 1.5, 1.5, 1.5)
_SPEED_ALLOWANCE, _MAX_EXCESS = 0.4, 4.1
_NEGLIGIBLE = 1e-9  # arithmetic on the tiniest numbers is slow


class Carrier:
    def __init__(self, expected: Expectations) -> None:
        self._expected, self._step_s = expected, math.inf
        self.grids: Grids | None = None

    def push(self, seen: Measures, elapsed_s: float, frames: int) -> Grids:
        """`frames` is how many the run has had."""
        expected, packed = self._expected, seen.planes.packed
        # One step across a stall is no more evidence than any other, and its flow is less sure.
        step_s = min(elapsed_s, 1.6 * self._step_s)
        self._step_s = elapsed_s if frames > 1 else math.inf
        # At the start there is no past to average with, and the first frames count for more.
        keep = [min(math.exp(-step_s / fade_s), 1 - 1 / (frames + 0.5)) for fade_s in _FADE_S]
        # But not for direction, since the first flow is often wrong.
        keep[Carried.DIRECTION] = math.exp(-step_s / _FADE_S[Carried.DIRECTION])
        kept = np.array(keep, np.float32)
        if self.grids is None:
            self.grids = np.zeros((len(Carried), *packed.shape[1:]), np.float32)
        self.grids = _moved(self.grids, packed, kept, elapsed_s)
        _add_news(
            self.grids, kept, packed, seen.cells,
            seen.speed_px_per_s, expected.speed.excess(seen.log_speed, seen.cells), seen.direction,
            expected.direction_surprise, expected.place_surprise,
        )  # fmt: skip
        return self.grids


@kernel
def _moved(before: Grids, packed: Packed, kept: Values, elapsed_s: float) -> Grids:
    """Each cell takes the share that is kept of what was where it came from."""
    count, rows, columns = before.shape
    moved = np.empty(before.shape, np.float32)
    for part in range(count):
        source, target, share = before[part].flat, moved[part].flat, kept[part]
        for at in range(rows * columns):
            value = source[at]
            target[at] = value * share if abs(value) > np.float32(_NEGLIGIBLE) else np.float32(0)
    cells_per_step = elapsed_s / (CELL_PX * VELOCITY_STEPS)
    for y in range(rows):
        for x in range(columns):
            right, down = packed[Plane.RIGHT, y, x], packed[Plane.DOWN, y, x]
            if not (right or down):
                continue
            from_x, from_y = x - right * cells_per_step, y - down * cells_per_step
            left, top = math.floor(from_x), math.floor(from_y)
            for part in range(count):
                moved[part, y, x] = 0
            for row in range(max(top, 0), min(top + 2, rows)):
                for column in range(max(left, 0), min(left + 2, columns)):
                    weight = np.float32((1 - abs(from_y - row)) * (1 - abs(from_x - column)))
                    for part in range(len(_FADE_S)):
                        moved[part, y, x] += weight * kept[part] * before[part, row, column]
    return moved


@kernel
def _add_news(
    grids: Grids,
    kept: Values,
    packed: Packed,
    cells: Indices,
    speed_px_per_s: Values,
    speed_excess: Values,
    direction: Indices,
    direction_surprise: Grids,
    place_surprise: Grid,
) -> None:
    news = np.empty(len(kept), np.float32)
    for at in range(len(cells)):
        y, x = divmod(cells[at], grids.shape[2])
        solid = packed[Plane.FOREGROUND, y, x] / SHARE_STEPS
        news[Carried.SPEED] = clipped(speed_excess[at] - _SPEED_ALLOWANCE, 0, _MAX_EXCESS)
        news[Carried.DIRECTION] = direction_surprise[direction[at], y, x] * (direction[at] >= 0)
        news[Carried.SOLID], news[Carried.PLACE] = solid, place_surprise[y, x] * solid
        news[Carried.RIGHT] = packed[Plane.RIGHT, y, x] / VELOCITY_STEPS
        news[Carried.DOWN] = packed[Plane.DOWN, y, x] / VELOCITY_STEPS
        news[Carried.PACE] = speed_px_per_s[at]
        for part in range(len(news)):
            grids[part, y, x] += (1 - kept[part]) * news[part]
