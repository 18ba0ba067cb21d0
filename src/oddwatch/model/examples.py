"""Events that someone marked as normal. They apply after any detector."""

from dataclasses import dataclass

import numpy as np

from oddwatch.arrays import Array, Box
from oddwatch.features.appearance import light_ratio

_MARGIN = 0.05  # of the frame, around where it happened
_SAME_LIGHT = 1.6
_SAME_HOURS = 4
# The like of it now scores this, so one half as strange again still stays under the alarm level.
_QUIET_SCORE = 0.6


@dataclass(frozen=True)
class Example:
    event_id: str
    cues: tuple[str, ...]
    peak_score: float  # at sensitivity 1
    boxes: tuple[Box, ...]
    brightness: float
    hour: int | None

    def damping(self, sensitivity: float) -> float:
        return max(self.peak_score * sensitivity / _QUIET_SCORE, 1.0)

    def suits(self, brightness: float, hour: int) -> bool:
        """Only like conditions: a walker at noon says nothing about one at night. -1 is no hour."""
        apart = 0 if hour < 0 or self.hour is None else abs((hour - self.hour + 12) % 24 - 12)
        return apart <= _SAME_HOURS and light_ratio(brightness, self.brightness) <= _SAME_LIGHT

    def covers(self, points: Array) -> Array:
        boxes = np.array(self.boxes).reshape(-1, 1, 4)
        is_inside = (points >= boxes[..., :2] - _MARGIN) & (points <= boxes[..., 2:] + _MARGIN)
        return np.asarray(is_inside.all(axis=2).any(axis=0))
