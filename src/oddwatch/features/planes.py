"""Planes: for each cell of a frame, how things move there and what stands there."""

from enum import IntEnum
from functools import cached_property

import cv2
import numpy as np

from oddwatch.arrays import Array, Grid, Packed
from oddwatch.features.cells import CELL_PX
from oddwatch.video.frames import FrameSpec, size_for

RATE_HZ = 10.0
_PIXEL_COUNT = 320 * 240
# Planes are stored as int16, in these steps to the unit.
VELOCITY_STEPS, TIME_STEPS, SHARE_STEPS = 8, 10, 255
SOLID = int(0.3 * SHARE_STEPS)  # a cell with more foreground than this is part of a thing


class Plane(IntEnum):
    RIGHT = 0
    DOWN = 1
    MOVING = 2
    FOREGROUND = 3
    DWELL = 4
    LOOK = 5
    THING = 6  # the number of the thing that a cell belongs to, the same in every frame; or 0
    LOW = 7
    LYING = 8
    CHANGE = 9
    OPENING = 10


def frame_spec(aspect: float) -> FrameSpec:
    """The same at every resolution of one camera, so pixels are fractions of the frame."""
    return FrameSpec(*size_for(aspect, _PIXEL_COUNT, 2 * CELL_PX), rate_hz=RATE_HZ)


class Planes:
    """Named views of one frame's packed planes, each unpacked when first needed."""

    def __init__(self, packed: Packed) -> None:
        self.packed = packed

    def has(self, plane: Plane) -> bool:
        return cv2.hasNonZero(self.packed[plane])

    @cached_property
    def right_px_per_s(self) -> Grid:
        return self._unpacked(Plane.RIGHT, VELOCITY_STEPS)

    @cached_property
    def down_px_per_s(self) -> Grid:
        return self._unpacked(Plane.DOWN, VELOCITY_STEPS)

    @cached_property
    def foreground(self) -> Grid:
        """The share of each cell."""
        return self._unpacked(Plane.FOREGROUND, SHARE_STEPS)

    @cached_property
    def look(self) -> Grid:
        """Brightness, from 0 to 255 on a log scale."""
        return self._unpacked(Plane.LOOK, 1)

    @property
    def low(self) -> Grid:
        """Up to 1, where something that was upright has gone to the ground."""
        return self._unpacked(Plane.LOW, SHARE_STEPS)

    @property
    def lying_s(self) -> Grid:
        return self._unpacked(Plane.LYING, TIME_STEPS)

    @property
    def change(self) -> Grid:
        """1 where something has just appeared, and -1 where it was removed."""
        return self._unpacked(Plane.CHANGE, 1)

    @property
    def is_opening(self) -> Array:
        """For a moment early in a run, the cells that have not stirred since it began."""
        return np.asarray(self.packed[Plane.OPENING] > 0)

    def _unpacked(self, plane: Plane, steps: int) -> Grid:
        grid: Grid = self.packed[plane] * np.float32(1 / steps)
        return grid
