"""What is measured in each cell, the same way for learning and for scoring."""

from functools import cached_property

import cv2
import numpy as np

from oddwatch.arrays import Array, Grid
from oddwatch.detectors.contract import Observation
from oddwatch.detectors.scene.things import Things
from oddwatch.features.cells import grow, median, wear
from oddwatch.features.planes import Planes

DIRECTIONS = 12
LIGHT_BANDS = 6
_BORDER = 3  # cells
_SPEED_OFFSET_PX_PER_S = 7.0  # keeps the noise of slow flow from dominating the logarithm
_HEADING_MIN_PX_PER_S = 6.0


class Measures:
    def __init__(self, observation: Observation) -> None:
        self.planes = Planes(observation.planes)
        self.hour = observation.hour

    @cached_property
    def _polar(self) -> tuple[Grid, Grid]:
        speed, angle = cv2.cartToPolar(self.planes.right_px_per_s, self.planes.down_px_per_s)
        return speed, angle

    @cached_property
    def cells(self) -> Array:
        """The flat indices of the moving cells. The next four measures are for these alone."""
        return np.flatnonzero(self.planes.moving)

    @cached_property
    def speed_px_per_s(self) -> Array:
        return self._polar[0].take(self.cells)

    @property
    def log_speed(self) -> Array:
        return np.asarray(np.log(self.speed_px_per_s + _SPEED_OFFSET_PX_PER_S))

    @property
    def direction(self) -> tuple[Array, Array]:
        """The compass bin, and whether the cell is fast enough for it to mean anything."""
        turns = self._polar[1].take(self.cells) * (DIRECTIONS / (2 * np.pi))
        return (turns + 0.5).astype(int) % DIRECTIONS, self.speed_px_per_s > _HEADING_MIN_PX_PER_S

    @property
    def log_girth(self) -> Array:
        """How thick the moving shape is. People, even in groups, are thin beside a vehicle."""
        solid = (self.planes.foreground > 0.5) & (self.planes.dwell_s < 2)
        depth = cv2.distanceTransform(solid.view(np.uint8), cv2.DIST_L1, 3)
        return np.asarray(np.log(np.minimum(grow(depth, 7).take(self.cells), 30) + 2))

    @cached_property
    def things(self) -> Things:
        return Things(self.planes, self.cells)

    @property
    def dwell_s(self) -> Grid:
        """Without single cells or the border, where passers-by and overhangs leave crumbs."""
        dwell_s = wear(self.planes.dwell_s, 2)
        dwell_s[:_BORDER] = dwell_s[-_BORDER:] = dwell_s[:, :_BORDER] = dwell_s[:, -_BORDER:] = 0
        return dwell_s

    @cached_property
    def brightness(self) -> float:
        return median(self.planes.look[::3, ::3])

    @property
    def light_band(self) -> int:
        return int(self.brightness * LIGHT_BANDS / 256)

    @property
    def look(self) -> Grid:
        return self.planes.look - self.brightness
