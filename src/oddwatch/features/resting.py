"""Telling whether a thing that has come to rest is still there, once it has become background."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from oddwatch.arrays import Array, Box

_MIN_CONTRAST = 8.0  # on the log scale


@dataclass(frozen=True)
class Rest:
    """How some cells look with the thing, and how they looked before it came."""

    left: int
    top: int
    thing: list[list[float]]
    behind: list[list[float]]

    @classmethod
    def of(cls, look: Array, behind: Array, box: Box) -> Rest | None:
        """`box` is in cells. None if the two looks are too alike to be told apart."""
        left, top, right, bottom = (
            np.maximum(np.add(box, (-1, -1, 1.5, 1.5)), 0).astype(int).tolist()
        )
        thing, before = (grid[top:bottom, left:right].astype(float) for grid in (look, behind))
        if not thing.size or _distance(thing, before) < _MIN_CONTRAST:
            return None
        return cls(left, top, thing.tolist(), before.tolist())

    def is_there(self, look: Array) -> bool:
        thing, behind, contrast = self._looks
        now = look[self.top :, self.left :][: thing.shape[0], : thing.shape[1]]
        return _distance(now, thing) < 0.6 * min(_distance(now, behind), contrast)

    @cached_property
    def _looks(self) -> tuple[Array, Array, float]:
        thing, behind = np.array(self.thing), np.array(self.behind)
        return thing, behind, _distance(thing, behind)


def _distance(first: Array, second: Array) -> float:
    """A change of light adds the same to every cell, and so counts for nothing."""
    return float(cv2.meanStdDev(first - second)[1].item())
