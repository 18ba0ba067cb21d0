"""Frames to planes: for each cell, how things move there and what stands there."""

from functools import cached_property

import cv2
import numpy as np

from oddwatch.arrays import Array, Grid, Pixels
from oddwatch.features.cells import CELL_PX
from oddwatch.features.foreground import Foreground
from oddwatch.features.motion import MotionTracker
from oddwatch.features.picture import Picture, changed_cells
from oddwatch.features.stabiliser import Stabiliser
from oddwatch.video.frames import FrameSpec, size_for

RATE_HZ = 10.0
_PIXEL_COUNT = 320 * 240
_MISSING_FRAMES_S = 1.2  # one frame a second is the slowest rate
# Planes are stored as int16, in these steps to the unit.
_VELOCITY_STEPS, _DWELL_STEPS = 8, 10
_RIGHT, _DOWN, _MOVING, _FOREGROUND, _DWELL, _LOOK = range(6)


def frame_spec(aspect: float) -> FrameSpec:
    """The same at every resolution of one camera, so pixels are fractions of the frame."""
    return FrameSpec(*size_for(aspect, _PIXEL_COUNT, 2 * CELL_PX), rate_hz=RATE_HZ)


class Planes:
    """Named views of one frame's packed planes, each unpacked when first needed."""

    def __init__(self, packed: Array) -> None:
        self._packed = packed
        self.moving: Array = packed[_MOVING] > 0

    @cached_property
    def right_px_per_s(self) -> Grid:
        return self._unpacked(_RIGHT, _VELOCITY_STEPS)

    @cached_property
    def down_px_per_s(self) -> Grid:
        return self._unpacked(_DOWN, _VELOCITY_STEPS)

    @cached_property
    def foreground(self) -> Grid:
        """The share of each cell."""
        return self._unpacked(_FOREGROUND, 255)

    def foreground_over(self, share: float) -> Array:
        return np.asarray(self._packed[_FOREGROUND] > int(255 * share))

    @property
    def has_foreground(self) -> bool:
        return cv2.countNonZero(self._packed[_FOREGROUND]) > 0

    @cached_property
    def dwell_s(self) -> Grid:
        return self._unpacked(_DWELL, _DWELL_STEPS)

    @cached_property
    def look(self) -> Grid:
        """Brightness, from 0 to 255 on a log scale."""
        return self._unpacked(_LOOK, 1)

    def _unpacked(self, plane: int, steps: int) -> Grid:
        grid: Grid = self._packed[plane] * np.float32(1 / steps)
        return grid


class PlanesObserver:
    """Serves one unbroken run of frames."""

    def __init__(self) -> None:
        self._run: _Run | None = None

    def observe(self, pixels: Pixels, time_s: float) -> Array | None:
        if self._run is None:
            self._run = _Run(pixels, time_s)
            return None
        return self._run.step(pixels, time_s)


class _Run:
    def __init__(self, pixels: Pixels, time_s: float) -> None:
        self._before, self._before_s = Picture(pixels), time_s
        self._stabiliser = Stabiliser()
        self._motion = MotionTracker(*self._before.cells.shape)
        self._foreground = Foreground(self._before.half)

    def step(self, pixels: Pixels, time_s: float) -> Array:
        elapsed_s = time_s - self._before_s
        now, foreground = Picture(pixels), self._foreground
        changed = changed_cells(now, self._before)
        if stabilised := self._stabiliser.stabilise(
            now, self._before, changed, foreground.share, time_s
        ):
            now, changed = stabilised, changed_cells(stabilised, self._before)
        motion = self._motion.step(now, self._before, changed, elapsed_s)
        # Across missing frames no flow can be followed, and whatever changed has moved.
        arrived = changed if elapsed_s > _MISSING_FRAMES_S else motion.moving
        foreground.step(now.half, arrived, changed, elapsed_s)
        self._before, self._before_s = now, time_s

        packed = np.zeros((6, *changed.shape), np.int16)
        packed[_LOOK] = now.cells
        if cv2.countNonZero(motion.moving):
            packed[_RIGHT] = motion.right_px_per_s * _VELOCITY_STEPS
            packed[_DOWN] = motion.down_px_per_s * _VELOCITY_STEPS
            packed[_MOVING] = motion.moving
        if cv2.countNonZero(foreground.share):
            packed[_FOREGROUND], packed[_DWELL] = (
                foreground.share,
                foreground.dwell_s * _DWELL_STEPS,
            )
        return packed
