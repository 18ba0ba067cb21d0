"""Optical flow, measured only where something changed and kept only where it persists.

Rain, insects, dropped frames and noise all give flow for one frame. Things that travel give
much the same flow twice running, so a cell counts as moving only then.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from oddwatch.arrays import Array, Grid, Pixels
from oddwatch.features.cells import CELL_PX, box_mean, coordinates
from oddwatch.features.picture import Picture

_MAX_POINTS = 150  # beyond this, every fourth cell is tracked instead of every second
_WINDOW_PX = 16
_MAX_RESIDUAL = 25.0
_AGREEMENT, _AGREEMENT_PX_PER_S = 0.5, 4.0  # a share of the speed, and a little more
_SMOOTHING = 0.3
_MIN_SPEED_PX_PER_S = 1.5
_LONG_STEP_S = 0.13


@dataclass(frozen=True, slots=True)
class Motion:
    right_px_per_s: Grid
    down_px_per_s: Grid
    moving: Pixels  # 0 or 1


class MotionTracker:
    """Velocities are complex numbers here: right + down * 1j."""

    def __init__(self, rows: int, columns: int) -> None:
        y, x = np.mgrid[:rows, :columns]
        self._lattices = [((x + y) % 2 == 0).view(np.uint8), ((x | y) % 2 == 0).view(np.uint8)]
        self._centres = (coordinates(rows, columns) * CELL_PX + (CELL_PX - 1) / 2).reshape(-1, 2)
        zeros = np.zeros((rows, columns), np.float32)
        self._still = Motion(zeros, zeros, zeros.astype(np.uint8))
        self._is_first = True
        self._before: Array | None = None  # unconfirmed flow: the sums that _spread gives

    def step(self, now: Picture, before: Picture, changed: Pixels, elapsed_s: float) -> Motion:
        earlier, is_first = self._before, self._is_first
        self._before, self._is_first = None, False
        if not cv2.countNonZero(changed):
            return self._still
        for lattice in self._lattices:
            cells = np.flatnonzero((changed & lattice).view(bool))
            if len(cells) <= _MAX_POINTS:
                break
        if not len(cells):
            return self._still
        points = self._centres.take(cells, axis=0)
        guesses = points.copy()
        if earlier is not None:  # starting from the last flow lets fast things be followed
            sums = earlier.reshape(-1, 4).take(cells, axis=0)
            guesses -= sums[:, :2] * (np.float32(elapsed_s) / (sums[:, 2:3] + np.float32(1e-6)))
        origins, status, residual = cv2.calcOpticalFlowPyrLK(
            now.detail, before.detail, points, guesses, winSize=(_WINDOW_PX, _WINDOW_PX),
            maxLevel=2 if elapsed_s < _LONG_STEP_S else 3, criteria=(3, 5, 0.05),
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        )  # fmt: skip
        found = (status[:, 0] > 0) & (residual[:, 0] < _MAX_RESIDUAL)
        velocity = (points - origins).view(np.complex64)[:, 0] / np.float32(elapsed_s)
        speed = np.abs(velocity)
        confirmed = found & (speed > _MIN_SPEED_PX_PER_S)
        if earlier is not None:
            at = origins[None] * np.float32(1 / CELL_PX) - np.float32(0.375)
            right, down, count, _ = cv2.remap(earlier, at, None, cv2.INTER_NEAREST)[0].T
            change = (right + 1j * down) / (count + 1e-6) - velocity
            agrees = (count > 0.05) & (np.abs(change) < _AGREEMENT * speed + _AGREEMENT_PX_PER_S)
            velocity += _SMOOTHING * change * agrees
            confirmed &= agrees
        else:
            confirmed &= is_first
        self._before = self._spread(cells, velocity, found)
        if not confirmed.any():
            return self._still
        right, down, count, _ = cv2.split(self._spread(cells, velocity, confirmed))
        moving = (count > 0.05) & changed.view(bool)
        weight = count + np.float32(1e-6)
        return Motion(right / weight, down / weight, moving.view(np.uint8))

    def _spread(self, cells: Array, velocity: Array, counts: Array) -> Array:
        """Right, down and their weight, summed over each cell's neighbours."""
        sums = np.zeros((*self._still.moving.shape, 4), np.float32)
        pairs = sums.view(np.complex64).reshape(-1)
        pairs[2 * cells], pairs[2 * cells + 1] = velocity * counts, counts
        return box_mean(sums, 3)
