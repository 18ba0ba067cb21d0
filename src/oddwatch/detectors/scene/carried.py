"""Each moving cell's surprises, averaged over time as they are carried along the flow."""

import math
from enum import IntEnum

import numpy as np

from oddwatch.arrays import Grid, Grids, Indices, Packed, Single, Values
from oddwatch.detectors.scene.expectations import Expectations
from oddwatch.detectors.scene.measures import Measures
from oddwatch.features.cells import CELL_PX, clipped
from oddwatch.features.neighbours import inside
from oddwatch.features.planes import SHARE_STEPS, VELOCITY_STEPS, Plane
from oddwatch.kernels.kernel import inner, kernel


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
        if self.grids is None:
            self.grids = np.zeros((len(Carried), *packed.shape[1:]), np.float32)
        self.grids, kept = _moved(self.grids, packed, step_s, elapsed_s, frames)
        _add_news(
            self.grids, kept, packed, seen.cells,
            seen.speed_px_per_s, expected.speed.excess(seen.log_speed, seen.cells), seen.direction,
            expected.direction_surprise, expected.place_surprise,
        )  # fmt: skip
        return self.grids


@inner
def _kept(step_s: float, frames: int) -> Values:
    kept = np.empty(len(_FADE_S), np.float32)
    for part in range(len(kept)):
        # At the start there is no past to average with, and the first frames count for more.
        # But not for direction, since the first flow is often wrong.
        most = 1.0 if part == Carried.DIRECTION else 1 - 1 / (frames + 0.5)
        kept[part] = min(math.exp(-step_s / _FADE_S[part]), most)
    return kept


@kernel
def _moved(
    before: Grids, packed: Packed, step_s: float, elapsed_s: float, frames: int
) -> tuple[Grids, Values]:
    """Each cell takes a share of what was where it came from. Returns those shares too."""
    (count, rows, columns), kept = before.shape, _kept(step_s, frames)
    moved = np.empty(before.shape, np.float32)
    for part in range(count):
        source, target, share = before[part].flat, moved[part].flat, kept[part]
        for at in range(rows * columns):
            value = source[at]
            target[at] = value * share if abs(value) > np.float32(_NEGLIGIBLE) else np.float32(0)
    cells_per_step = elapsed_s / (CELL_PX * VELOCITY_STEPS)
    for y in range(rows):
        for x in range(columns):
            across, down = packed[Plane.RIGHT, y, x], packed[Plane.DOWN, y, x]
            if not (across | down):
                continue
            upper, lower = _either_side(y - down * cells_per_step, rows)
            left, right = _either_side(x - across * cells_per_step, columns)
            for part in range(len(_FADE_S)):
                above = (
                    left[1] * before[part, upper[0], left[0]]
                    + right[1] * before[part, upper[0], right[0]]
                )
                below = (
                    left[1] * before[part, lower[0], left[0]]
                    + right[1] * before[part, lower[0], right[0]]
                )
                moved[part, y, x] = kept[part] * (upper[1] * above + lower[1] * below)
    return moved, kept


@inner
def _either_side(at: float, size: int) -> tuple[tuple[np.uintp, Single], tuple[np.uintp, Single]]:
    """The two cells around a place, each with its weight, which is 0 beyond the grid."""
    first = math.floor(at)
    weights = (first + 1 - at) * (0 <= first < size), (at - first) * (-1 <= first < size - 1)
    return (
        (inside(first, size, False), np.float32(weights[0])),
        (inside(first + 1, size, False), np.float32(weights[1])),
    )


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
        y, x = divmod(np.uint32(cells[at]), np.uint32(grids.shape[2]))
        solid = packed[Plane.FOREGROUND, y, x] / SHARE_STEPS
        news[Carried.SPEED] = clipped(speed_excess[at] - _SPEED_ALLOWANCE, 0, _MAX_EXCESS)
        news[Carried.DIRECTION] = direction_surprise[direction[at], y, x] * (direction[at] >= 0)
        news[Carried.SOLID], news[Carried.PLACE] = solid, place_surprise[y, x] * solid
        news[Carried.RIGHT] = packed[Plane.RIGHT, y, x] / VELOCITY_STEPS
        news[Carried.DOWN] = packed[Plane.DOWN, y, x] / VELOCITY_STEPS
        news[Carried.PACE] = speed_px_per_s[at]
        for part in range(len(news)):
            grids[part, y, x] += (1 - kept[part]) * news[part]
