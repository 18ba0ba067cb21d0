"""What stands in front of the background, and for how long it has stood there.

Only a difference that arrived by moving counts. Any other (light, a clock's digits, a screen)
melts into the background within a second or two.
"""

import cv2
import numpy as np

from oddwatch.arrays import Array, Grid, Pixels
from oddwatch.features.cells import box_mean, grow, shrink, wear
from oddwatch.features.motion import Motion

# What stays this long becomes background, which bounds how much of the past a frame depends on.
MAX_DWELL_S = 45.0
_CONTRAST = 16.0  # on the log scale: about a fifth brighter or darker
_FOLLOW_S = 2.0
_LIGHT_WINDOW_CELLS = 11
_MAX_FOREGROUND = 0.45
_TRAVELLING_PX_PER_S = 6.0
_CHECK_EVERY_S = 0.5
_CHECK_AFTER_S = 1.0
_MIN_OUTLINE = 2.0


class Foreground:
    """Works at half resolution, two pixels to a cell's side."""

    def __init__(self, log: Pixels) -> None:
        self._background = shrink(log, 1).astype(np.float32)
        rows, columns = (size // 2 for size in self._background.shape)
        self.share: Pixels = np.zeros((rows, columns), np.uint8)  # of 255
        self.dwell_s: Grid = np.zeros((rows, columns), np.float32)
        self._since_check_s = 0.0

    def step(self, log: Pixels, motion: Motion, elapsed_s: float) -> None:
        picture = shrink(log, 1).astype(np.float32)
        claimed = cv2.max(grow(motion.moving.view(np.uint8), 3), (self.share > 0).view(np.uint8))
        if not cv2.countNonZero(claimed):
            self._follow(picture, elapsed_s, None)
            return
        expected = self._background + self._light_change(picture, claimed)
        differs = cv2.compare(cv2.absdiff(picture, expected), _CONTRAST, cv2.CMP_GT)
        self.share = shrink(differs, 1) * claimed
        present = self.share > 100
        velocity = motion.velocity
        travelling = motion.moving & (cv2.magnitude(velocity[..., 0], velocity[..., 1]) > _TRAVELLING_PX_PER_S)
        self.dwell_s = (self.dwell_s + ~travelling * np.float32(elapsed_s)) * present

        self._since_check_s += elapsed_s
        if self._since_check_s >= _CHECK_EVERY_S:
            self._since_check_s = 0.0
            if self.dwell_s.max() > _CHECK_AFTER_S:
                self._absorb(picture, self._not_objects(picture, differs))
        if cv2.countNonZero(self.share) > _MAX_FOREGROUND * self.share.size:
            self._absorb(picture, np.ones_like(present))
        self._follow(picture, elapsed_s, _enlarge((self.share == 0).view(np.uint8)))

    def _light_change(self, picture: Array, claimed: Array) -> Array:
        """The smooth part of the difference, judged from places where nothing stands."""
        free = 1 - grow(claimed, 3).astype(np.float32)
        difference = shrink(picture - self._background, 1)

        weight = box_mean(free, _LIGHT_WINDOW_CELLS) + np.float32(0.02)
        light = box_mean(difference * free, _LIGHT_WINDOW_CELLS) / weight
        return cv2.resize(light, picture.shape[::-1])

    def _not_objects(self, picture: Array, differs: Array) -> Array:
        """An object brings its own outline. The hole left by one that has gone takes one away."""
        outline = shrink((grow(differs, 3) - wear(differs, 3)).astype(np.float32), 1) / 255
        outline *= grow((self.share > 0).view(np.uint8), 3)
        gained = shrink(_edges(picture) - _edges(self._background), 1)
        lacks_outline = box_mean(outline * (gained - _MIN_OUTLINE), 7) < 0
        cells = (lacks_outline & (self.dwell_s > _CHECK_AFTER_S)) | (self.dwell_s > MAX_DWELL_S)
        return grow(cells.view(np.uint8), 3) > 0

    def _absorb(self, picture: Array, cells: Array) -> None:
        cv2.copyTo(picture, _enlarge(cells.view(np.uint8)), self._background)
        self.share = self.share * ~cells
        self.dwell_s = self.dwell_s * ~cells

    def _follow(self, picture: Array, elapsed_s: float, mask: Array | None) -> None:
        cv2.accumulateWeighted(picture, self._background, min(1.0, elapsed_s / _FOLLOW_S), mask)


def _enlarge(cells: Array) -> Array:
    return cv2.resize(cells, None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)


def _edges(picture: Array) -> Array:
    return grow(picture, 3) - wear(picture, 3)
