"""What is measured of each tracked thing that moves, in one frame."""

from functools import cached_property

import numpy as np

from oddwatch.arrays import Array
from oddwatch.features.planes import Planes

_SPEED_OFFSET_PX_PER_S = 5.0
_MIN_MOVING_CELLS = 5
_FRESH_S = 2.0  # older foreground is not part of what moves


class Things:
    """Arrays have a value for each thing, unless they say otherwise."""

    def __init__(self, planes: Planes, cells: Array) -> None:
        """`cells` are the flat indices of the moving cells."""
        self._planes, self._cells = planes, cells
        owners = planes.things.take(cells)
        self.numbers: Array = np.array(sorted(set(owners.tolist())), np.intp)
        self.of_cell: Array = self.numbers.searchsorted(owners)  # its thing, for each moving cell
        self._sizes = np.bincount(self.of_cell)

    def mean(self, values: Array) -> Array:
        """Of a value for each moving cell."""
        return np.asarray(np.bincount(self.of_cell, values) / self._sizes)

    @cached_property
    def is_whole(self) -> Array:
        """Whether it is large enough to have a shape, and not cut off by the picture's edge."""
        things = self._planes.things
        border = np.concatenate((things[0], things[-1], things[:, 0], things[:, -1]))
        is_inside = (self.numbers[:, None] != border).all(axis=1)
        return np.asarray(is_inside & (self.numbers > 0) & (self._sizes >= _MIN_MOVING_CELLS))

    @cached_property
    def log_breadth(self) -> Array:
        """The mean length of its solid rows. People side by side have gaps, and a pram has none."""
        planes = self._planes
        solid = planes.foreground * (planes.dwell_s < _FRESH_S)
        owners = planes.things * (solid > 0.5)
        starts = owners[:, 1:][owners[:, 1:] != owners[:, :-1]]
        rows = np.bincount(starts, minlength=self.numbers[-1] + 1)
        cells = np.flatnonzero(solid > 0)
        areas = np.bincount(planes.things.take(cells), solid.take(cells), len(rows)).take(
            self.numbers
        )
        return np.asarray(
            np.log(np.maximum(areas, 1) / np.maximum(rows.take(self.numbers), 1) + 0.3)
        )

    @cached_property
    def rigidity(self) -> Array:
        """High when all its parts move as one, as on wheels. Limbs make it low."""
        right = self._planes.right_px_per_s.take(self._cells)
        down = self._planes.down_px_per_s.take(self._cells)
        mean = self.mean(right) + 1j * self.mean(down)
        apart = self.mean(np.abs(right + 1j * down - mean.take(self.of_cell)))
        return np.asarray(-np.log(apart / (np.abs(mean) + _SPEED_OFFSET_PX_PER_S) + 0.05))
