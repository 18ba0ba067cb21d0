"""The few pictures of a track by which it is named."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from oddwatch.arrays import Box, Pixels
from oddwatch.features.boxes import Point, box_at, rounded

MAX_VIEWS = 5
_CONTEXT = 2.2  # times the thing's longer side
_LEAST_SIDE_PX = 112  # blown up from any less, a bicycle blurs into a motorcycle
_EDGE = 0.005


class View(NamedTuple):
    picture: Pixels  # RGB
    box: Box  # of the thing, in fractions of this picture

    @classmethod
    def of(cls, frame: Pixels, box: Box) -> View:
        size = np.array(frame.shape[1::-1])
        low, high = np.reshape(box, (2, 2)) * size
        sides = np.minimum(max(_CONTEXT * (high - low).max(), _LEAST_SIDE_PX), size).astype(int)
        corner = np.clip((low + high - sides) / 2, 0, size - sides).astype(int)
        (left, top), (right, bottom) = corner, corner + sides
        inner = (np.array((low, high)) - corner) / sides
        return cls(frame[top:bottom, left:right].copy(), rounded(inner.ravel().tolist()))


def is_whole(box: Box) -> bool:
    return min(box) > _EDGE and max(box) < 1 - _EDGE


def times_to_look(path: Sequence[Point]) -> list[float]:
    """Spread along the path, where the thing is whole if it ever is. The best come first."""
    times_s = np.linspace(path[0][0], path[-1][0], 42)[1:-1].tolist()
    whole_s = [time_s for time_s in times_s if is_whole(box_at(path, time_s))]
    usable = whole_s if len(whole_s) >= 2 * MAX_VIEWS else times_s
    return [float(usable[int(share * len(usable))]) for share in (0.4, 0.65, 0.2, 0.85, 0.52)]


class Detection(NamedTuple):
    label: str
    score: float
    box: Box
