"""Events that someone marked as normal. They apply after any detector."""

from dataclasses import dataclass

import numpy as np

from oddwatch.arrays import Box, Grid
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
    peak_score: float
    boxes: tuple[Box, ...]
    brightness: float
    hour: int | None

    def applies(self, cue: str, brightness: float, hour: int | None) -> bool:
        """Only in like conditions: a walker at noon says nothing about one at night."""
        if cue not in self.cues or light_ratio(brightness, self.brightness) > _SAME_LIGHT:
            return False
        return (
            hour is None
            or self.hour is None
            or abs((hour - self.hour + 12) % 24 - 12) <= _SAME_HOURS
        )

    def damping(self, rows: int, columns: int) -> Grid:
        damping = np.ones((rows, columns), np.float32)
        for box in self.boxes:
            grown = (np.array(box) + np.array((-1, -1, 1, 1)) * _MARGIN).clip(0, 1)
            left, top, right, bottom = (grown * (columns, rows, columns, rows)).round().astype(int)
            damping[top:bottom, left:right] = min(1.0, _QUIET_SCORE / self.peak_score)
        return damping
