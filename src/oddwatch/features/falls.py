"""Noticing a thing that was upright, and is now low and still. It needs no model."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from oddwatch.arrays import Array, Packed, Pixels
from oddwatch.features.bodies import BODY
from oddwatch.features.cells import Cells
from oddwatch.features.foreground import MAX_DWELL_S
from oddwatch.features.postures import POSTURE, follow_postures
from oddwatch.features.sightings import Sighting
from oddwatch.kernels.records import Records

_LONGEST_S = MAX_DWELL_S - 5


class Low(NamedTuple):
    cells: Cells
    share: float  # 1 once it is down
    lying_s: float


@dataclass
class _Lying:
    cells: Cells
    since_s: float
    solid: Array  # which of its cells were foreground
    stirred_s: float

    def goes_on(self, stirs: Array, solid: Array, time_s: float) -> bool:
        """Until it has moved, and left most of its place."""
        cells, area = self.cells, np.count_nonzero(self.solid)
        if np.count_nonzero(stirs[cells]) > 0.05 * area:
            self.stirred_s = time_s
        has_left = np.count_nonzero(solid[cells] & self.solid) < 0.45 * area
        has_risen = has_left and time_s - self.stirred_s < 2
        return not has_risen and time_s - self.since_s < _LONGEST_S


class Falls:
    """Serves one unbroken run of frames."""

    def __init__(self) -> None:
        self._postures, self._bodies = np.zeros(0, POSTURE), np.zeros(0, BODY)
        self._lying: list[_Lying] = []

    @property
    def lying(self) -> list[Cells]:
        return [one.cells for one in self._lying]

    def step(
        self, packed: Packed, changed: Pixels, sightings: Records[Sighting], time_s: float
    ) -> list[Low]:
        if not (len(sightings) or len(self._postures) or self._lying):
            return []
        self._postures, self._bodies, low, solid, stirs = follow_postures(
            self._postures, self._bodies, packed, changed, sightings, time_s
        )
        self._lying = [one for one in self._lying if one.goes_on(stirs, solid, time_s)]
        lows = []
        for at in low.tolist():
            posture = self._postures[at]
            body = self._bodies[posture["end"] - 1]
            left, top, width, height = body[["left", "top", "width", "height"]].item()
            cells = slice(top, top + height), slice(left, left + width)
            if posture["lowness"] == 1:
                self._land(cells, int(posture["height"]) + width, solid, time_s)
            else:
                lows.append(Low(cells, float(posture["lowness"]), 0.0))
        return lows + [Low(one.cells, 1.0, time_s - one.since_s) for one in self._lying]

    def _land(self, cells: Cells, reach: int, solid: Array, time_s: float) -> None:
        """A body that is still settling takes the place of its earlier self, within reach."""
        others, since_s = [], time_s
        for one in self._lying:
            if sum(abs(a.start - b.start) for a, b in zip(one.cells, cells, strict=True)) < reach:
                since_s = one.since_s
            else:
                others.append(one)
        self._lying = [*others, _Lying(cells, since_s, solid[cells], time_s)]
