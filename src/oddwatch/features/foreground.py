"""What stands in front of the background, and for how long it has stood there.

Only a difference that arrived by moving counts. Any other (light, a clock's digits, a screen)
melts into the background within seconds.
"""

import cv2
import numpy as np

from oddwatch.arrays import Array, Grid, Pixels
from oddwatch.features.cells import above, box_mean, grow, shrink, wear

# What stays this long becomes background, which bounds how much of the past a frame depends on.
MAX_DWELL_S = 45.0
_CONTRAST = 14.0  # on the log scale: about a sixth brighter or darker
_FOLLOW_S = 2.0
_LIGHT_WINDOW_CELLS = 11
_PRESENT, _SOLID = 100, 200  # shares of a cell, of 255
_MAX_FOREGROUND = 0.45
_CHECK_EVERY_S = 0.5
_CHECK_AFTER_S = 1.0
_SETTLED_S = 3.0
_SMALL_CELLS = 16
_MAX_EDGE_VOTE = 8.0  # so that one strong edge behind an object cannot outvote the rest
_MIN_VOTE, _MIN_VOTE_SETTLED = 1.0, -4.5


class Foreground:
    """Works on half-size log pictures, two pixels to a cell's side."""

    def __init__(self, half: Pixels) -> None:
        self._background = half.astype(np.float32)
        rows, columns = (size // 2 for size in half.shape)
        self.share: Pixels = np.zeros((rows, columns), np.uint8)  # of 255
        self.dwell_s: Grid = np.zeros((rows, columns), np.float32)
        self._clear_s: Grid = np.zeros((rows, columns), np.float32)  # seen without foreground
        self._since_check_s = 0.0

    def step(self, half: Pixels, moving: Pixels, changed: Pixels, elapsed_s: float) -> None:
        follow = min(1.0, elapsed_s / _FOLLOW_S)
        if not cv2.countNonZero(moving) and not cv2.countNonZero(self.share):
            cv2.accumulateWeighted(half, self._background, follow)
            self._clear_s += elapsed_s
            return
        picture = half.astype(np.float32)
        claimed = grow(moving | (self.share > _SOLID), 3) | (self.share > 0)
        difference = picture - self._background
        light = _light_change(difference, claimed)
        differs = above(cv2.absdiff(difference, light), _CONTRAST).astype(np.uint8)
        self.share = shrink(differs, 1) * claimed
        # A passer-by costs a bag a moment; a web or a crowd that never rests gains nothing.
        restless = grow(changed, 3)
        gained_s = restless * np.float32(-2 * elapsed_s) + np.float32(elapsed_s)
        self.dwell_s = np.maximum(self.dwell_s + gained_s, 0) * (self.share > _PRESENT)

        self._since_check_s += elapsed_s
        if self._since_check_s >= _CHECK_EVERY_S:
            self._clear_s += (self.share == 0) * np.float32(self._since_check_s)
            self._since_check_s = 0.0
            if self.dwell_s.max() > _CHECK_AFTER_S:
                self._absorb(picture, self._not_objects(picture, differs))
        if cv2.countNonZero(self.share) > _MAX_FOREGROUND * self.share.size:
            self._absorb(picture, np.ones(self.share.shape, bool))
        # Hidden background cannot be seen, but the light on it changes like that around it.
        cv2.copyTo(self._background + light, _enlarge((self.share | restless) > 0), picture)
        cv2.accumulateWeighted(picture, self._background, follow)

    def _not_objects(self, picture: Array, differs: Array) -> Array:
        """An object brings its own outline. The hole left by one that has gone takes one away.

        A background seen only briefly may itself hold a person, so it gets less benefit of doubt.
        Nor does a small shape get any: it may be a sliver of someone who is in the background.
        """
        shape = differs * _enlarge(self.share > 0)
        outline = (shape - wear(shape, 3)) / np.float32(255)
        votes = (_edges(picture) - _edges(self._background)).clip(-_MAX_EDGE_VOTE, _MAX_EDGE_VOTE)
        is_small = box_mean(above(self.dwell_s, _CHECK_AFTER_S, 9**2), 9) < _SMALL_CELLS
        is_doubted = (self._clear_s <= _SETTLED_S) | (is_small & (self.dwell_s > _SETTLED_S))
        needed = np.where(is_doubted, _MIN_VOTE, _MIN_VOTE_SETTLED)
        lacks_outline = (
            box_mean(shrink(outline * votes, 1) - shrink(outline, 1) * needed, 9) < -1e-3
        )
        cells = (lacks_outline & (self.dwell_s > _CHECK_AFTER_S)) | (self.dwell_s > MAX_DWELL_S)
        return grow(cells.view(np.uint8), 3) > 0

    def _absorb(self, picture: Array, cells: Array) -> None:
        cv2.copyTo(picture, _enlarge(cells), self._background)
        self.share, self.dwell_s = self.share * ~cells, self.dwell_s * ~cells
        self._clear_s *= ~cells


def _light_change(difference: Array, claimed: Array) -> Array:
    """The smooth part of the difference, judged from places where nothing stands."""
    free = (1 - grow(claimed, 3)).astype(np.float32)
    total = box_mean(shrink(difference, 1) * free, _LIGHT_WINDOW_CELLS)
    mean: Array = total / (box_mean(free, _LIGHT_WINDOW_CELLS) + 0.02)
    return cv2.resize(mean, difference.shape[::-1])


def _enlarge(cells: Array) -> Array:
    """Each byte twice over, then each row: a third of the time of cv2.resize."""
    doubled: Array = cells.view(np.uint8) * np.uint16(0x0101)
    return doubled.view(np.uint8).repeat(2, axis=0)


def _edges(picture: Array) -> Array:
    return grow(picture, 3) - wear(picture, 3)
