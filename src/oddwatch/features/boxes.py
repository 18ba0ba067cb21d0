"""Boxes, and a box's path over time."""

import math
from bisect import bisect
from collections.abc import Iterable, Sequence
from functools import reduce
from operator import itemgetter

from oddwatch.arrays import Box
from oddwatch.kernels.kernel import inner
from oddwatch.kernels.records import Record

type Point = tuple[float, Box]  # a time, and the box then

_TOLERANCE, _TOLERANCE_SHARE = 0.012, 0.08  # of the frame, and of the box's longer side
_MAX_POINTS = 2000


class Sides(Record):
    """A box as a field of a record."""

    left: float
    top: float
    right: float
    bottom: float


@inner
def read(sides: Sides) -> Box:
    return sides.left, sides.top, sides.right, sides.bottom


@inner
def write(sides: Sides, box: Box) -> None:
    sides.left, sides.top, sides.right, sides.bottom = box


@inner
def area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def overlap(first: Box, second: Box) -> float:
    """Intersection over union."""
    shared = _shared(first, second)
    return shared / (area(first) + area(second) - shared or 1)


@inner
def covered(first: Box, second: Box) -> float:
    """The share of the smaller that lies in the larger."""
    return _shared(first, second) / (min(area(first), area(second)) or 1.0)


@inner
def intersection(a: Box, b: Box) -> Box:
    return max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])


@inner
def joined(a: Box, b: Box) -> Box:
    return min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3])


def union(boxes: Iterable[Box]) -> Box:
    return reduce(joined, boxes)


@inner
def grown(box: Box, margin: float) -> Box:
    return box[0] - margin, box[1] - margin, box[2] + margin, box[3] + margin


@inner
def meets(a: Box, b: Box) -> bool:
    return b[0] < a[2] and a[0] < b[2] and b[1] < a[3] and a[1] < b[3]


@inner
def toward(first: Box, second: Box, share: float) -> Box:
    left, top, right, bottom = first
    return (
        left + share * (second[0] - left),
        top + share * (second[1] - top),
        right + share * (second[2] - right),
        bottom + share * (second[3] - bottom),
    )


def rounded(box: Sequence[float]) -> Box:
    return round(box[0], 3), round(box[1], 3), round(box[2], 3), round(box[3], 3)


def box_at(path: Sequence[Point], time_s: float) -> Box:
    """Between two points it moves evenly, and beyond the ends it stays."""
    after = bisect(path, time_s, key=itemgetter(0))
    (from_s, first), (to_s, second) = path[max(after - 1, 0)], path[min(after, len(path) - 1)]
    share = (time_s - from_s) / (to_s - from_s) if to_s > from_s else 0.0
    return rounded(toward(first, second, share))


def shifted(path: Sequence[Point], by_s: float) -> tuple[Point, ...]:
    return tuple((round(time_s + by_s, 6), box) for time_s, box in path)


@inner
def _shared(first: Box, second: Box) -> float:
    left, top, right, bottom = intersection(first, second)
    return (right - left) * (bottom - top) if right > left and bottom > top else 0.0


class ThinnedPath:
    """Keeps only the points that a straight line would miss, as they come (a swinging door)."""

    def __init__(self, time_s: float, box: Box) -> None:
        self.last: Point = (time_s, box)
        self._kept, self._origin = [(time_s, rounded(box))], self.last
        self._lowest, self._highest = [-math.inf] * 4, [math.inf] * 4  # slopes that fit so far

    @property
    def points(self) -> tuple[Point, ...]:
        time_s, box = self.last
        return (
            (*self._kept, (time_s, rounded(box))) if time_s > self._kept[-1][0] else (*self._kept,)
        )

    def add(self, time_s: float, box: Box) -> None:
        if time_s <= self.last[0]:
            return
        if not self._narrow(time_s, box):
            self._kept = self._kept[::2] if len(self._kept) >= _MAX_POINTS else self._kept
            self._kept.append((self.last[0], rounded(self.last[1])))
            self._origin = self.last
            self._lowest, self._highest = [-math.inf] * 4, [math.inf] * 4
            self._narrow(time_s, box)
        self.last = (time_s, box)

    def _narrow(self, time_s: float, box: Box) -> bool:
        from_s, origin = self._origin
        elapsed_s, lowest, highest = time_s - from_s, self._lowest, self._highest
        slack = (_TOLERANCE + _TOLERANCE_SHARE * max(box[2] - box[0], box[3] - box[1])) / elapsed_s
        for side in range(4):
            slope = (box[side] - origin[side]) / elapsed_s
            if not lowest[side] <= slope <= highest[side]:
                return False
            lowest[side] = max(lowest[side], slope - slack)
            highest[side] = min(highest[side], slope + slack)
        return True
