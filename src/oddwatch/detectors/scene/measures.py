"""What is measured in each cell, the same way for learning and for scoring."""

import math
from functools import cached_property

import numpy as np

from oddwatch.arrays import Grid, Indices, Packed, Values
from oddwatch.detectors.contract import Observation
from oddwatch.detectors.scene.things import Things
from oddwatch.features.cells import length, median, nonzero
from oddwatch.features.neighbours import wear
from oddwatch.features.planes import TIME_STEPS, VELOCITY_STEPS, Plane, Planes
from oddwatch.kernels.kernel import kernel

DIRECTIONS = 12
LIGHT_BANDS = 6
_BORDER = 3  # cells
_SPEED_OFFSET_PX_PER_S = 7.0  # keeps the noise of slow flow from dominating the logarithm
_HEADING_MIN_PX_PER_S = 6.0


class Measures:
    def __init__(self, observation: Observation) -> None:
        self.planes = Planes(observation.planes)
        self.hour = observation.hour
        # The flat indices of the moving cells, and measures for these alone. The direction is a
        # compass bin, or -1 if the cell is too slow for that to mean anything.
        self.cells, self.speed_px_per_s, self.log_speed, self.direction = _motion(
            observation.planes
        )

    @cached_property
    def things(self) -> Things:
        return Things.of(self.planes.packed, self.cells)

    @property
    def dwell_s(self) -> Grid:
        """Without single cells or the border, where passers-by and overhangs leave crumbs."""
        return _solid_dwell_s(self.planes.packed)

    @cached_property
    def brightness(self) -> float:
        return median(self.planes.packed[Plane.LOOK, ::3, ::3])

    @property
    def light_band(self) -> int:
        return int(self.brightness * LIGHT_BANDS / 256)

    @property
    def look(self) -> Grid:
        return self.planes.look - self.brightness


@kernel
def _motion(packed: Packed) -> tuple[Indices, Values, Values, Indices]:
    cells = nonzero(packed[Plane.MOVING])
    speed, log_speed = np.empty(len(cells), np.float32), np.empty(len(cells), np.float32)
    direction = np.empty(len(cells), np.intp)
    rights, downs = packed[Plane.RIGHT].flat, packed[Plane.DOWN].flat
    for at in range(len(cells)):
        right, down = np.float32(rights[cells[at]]), np.float32(downs[cells[at]])
        speed[at], direction[at] = length(right, down) / VELOCITY_STEPS, -1
        log_speed[at] = math.log(speed[at] + np.float32(_SPEED_OFFSET_PX_PER_S))
        if speed[at] > _HEADING_MIN_PX_PER_S:
            turns = math.atan2(down, right) / (2 * math.pi) + 1
            direction[at] = int(turns * DIRECTIONS + 0.5) % DIRECTIONS
    return cells, speed, log_speed, direction


@kernel
def _solid_dwell_s(packed: Packed) -> Grid:
    worn, solid = wear(packed[Plane.DWELL], 2), np.zeros(packed.shape[1:], np.float32)
    for y in range(_BORDER, solid.shape[0] - _BORDER):
        for x in range(_BORDER, solid.shape[1] - _BORDER):
            solid[y, x] = np.float32(worn[y, x]) * np.float32(1 / TIME_STEPS)
    return solid
