"""Optical flow, measured only where something changed and kept only where it persists.

Rain, insects, dropped frames and noise all give flow for one frame. Things that travel give
much the same flow twice running, so a cell counts as moving only then.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from oddwatch.arrays import Array, Grid, Pixels
from oddwatch.features.cells import CELL_PX, box_mean

_MIN_CHANGED_SHARE = 64  # of 255
_MAX_POINTS = 400
_WINDOW_PX = 16
_MAX_RESIDUAL = 24.0
_AGREEMENT = 0.5  # of the speed
_AGREEMENT_PX_PER_S = 4.0
_SMOOTHING = 0.3
_MIN_SPEED_PX_PER_S = 1.5


@dataclass(frozen=True, slots=True)
class Motion:
    velocity: Array  # (rows, columns, 2) in pixels a second; zero where nothing moves
    moving: Array  # bool


class MotionTracker:
    def __init__(self, rows: int, columns: int) -> None:
        self._lattice = np.add.outer(np.arange(rows), np.arange(columns)) % 2 == 0
        self._still = Motion(np.zeros((rows, columns, 2), np.float32), np.zeros((rows, columns), bool))
        self._before: Motion | None = None  # unconfirmed, and spread to neighbouring cells

    def step(self, now: Pixels, before: Pixels, changed: Pixels, elapsed_s: float) -> Motion:
        active = changed > _MIN_CHANGED_SHARE
        rows, columns = np.nonzero(active & self._lattice)
        previous, self._before = self._before, self._still
        if not len(rows):
            return self._still
        if len(rows) > _MAX_POINTS:
            rows, columns = rows[rows % 2 == 0], columns[rows % 2 == 0]
        points = (np.column_stack((columns, rows)) * CELL_PX + (CELL_PX - 1) / 2).astype(np.float32)
        origins, status, residual = cv2.calcOpticalFlowPyrLK(
            now, before, points, points.copy(),
            winSize=(_WINDOW_PX, _WINDOW_PX), maxLevel=2 if elapsed_s < 0.17 else 3,
            criteria=(3, 5, 0.05),
        )  # fmt: skip
        found = (status[:, 0] > 0) & (residual[:, 0] < _MAX_RESIDUAL)
        rows, columns, origins = rows[found], columns[found], origins[found]
        velocity = (points[found] - origins) / np.float32(elapsed_s)
        speed = np.hypot(velocity[:, 0], velocity[:, 1])
        confirmed = speed > _MIN_SPEED_PX_PER_S
        if previous is not None:
            x, y = np.clip(origins // CELL_PX, 0, np.array(active.shape[::-1]) - 1).astype(int).T
            earlier = previous.velocity[y, x]
            change = np.hypot(*(velocity - earlier).T)
            agrees = previous.moving[y, x] & (change < _AGREEMENT * speed + _AGREEMENT_PX_PER_S)
            confirmed &= agrees
            velocity[agrees] += _SMOOTHING * (earlier - velocity)[agrees]
        self._before = self._spread(rows, columns, velocity)
        motion = self._spread(rows[confirmed], columns[confirmed], velocity[confirmed])
        return Motion(motion.velocity, motion.moving & active)

    def _spread(self, rows: Array, columns: Array, velocity: Array) -> Motion:
        count: Grid = np.zeros(self._lattice.shape, np.float32)
        total = np.zeros_like(self._still.velocity)
        count[rows, columns], total[rows, columns] = 1, velocity
        count = box_mean(count, 3)
        share = count + 1e-6
        return Motion(cv2.divide(box_mean(total, 3), cv2.merge((share, share))), count > 0.05)
