"""What stands in front of the background, and for how long it has stood there.

Only a difference that arrived by moving counts. Any other (light, a clock's digits, a screen)
melts into the background within seconds.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from oddwatch.arrays import Array, Grid, Pixels
from oddwatch.features.cells import Cells, above, box_mean, edges, enlarge, grow, shrink, wear
from oddwatch.features.shadows import is_beyond_shade, shadows
from oddwatch.kernels.kernel import kernel

# What stays this long becomes background, which bounds how much of the past a frame depends on.
MAX_DWELL_S = 45.0
_CONTRAST = 14.0  # on the log scale: about a sixth brighter or darker
_FOLLOW_S = 2.0
_LIGHT_WINDOW_CELLS = 11
_PRESENT, _SOLID = 100, 200  # shares of a cell, of 255
_MAX_FOREGROUND = 0.45
_UNEVEN_LIGHT, _SETTLING_S = 10.0, 6.0
_MIN_OUTLINE, _OUTLINE_SHARE = 8.0, 0.3
_WIDEST_PLAIN_CELLS = 13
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
        self.is_shadow: Array = np.zeros((rows, columns), bool)
        self._reached: Pixels = np.zeros((rows, columns), np.uint8)
        self._clear_s: Grid = np.zeros((rows, columns), np.float32)  # seen without foreground
        self._since_check_s = self._unsettled_s = 0.0
        self._was_there: Array = self.share > 0  # at rest before the light was switched

    @property
    def is_unsettled(self) -> bool:
        """For some seconds after a lamp is switched, as it warms and the camera adjusts."""
        return self._unsettled_s > 0

    def forget(self, half: Pixels, cells: Cells) -> None:
        """What was there has gone, and its hole is no thing."""
        is_gone = np.zeros(self.share.shape, bool)
        is_gone[cells] = True
        self._absorb(half.astype(np.float32), is_gone)

    def relight(self, half: Pixels, before: Pixels, changed: Pixels) -> None:
        """The light was switched, and the background changes with it at once."""
        step = cv2.subtract(half, before, dtype=cv2.CV_32F)
        cv2.copyTo(_light_change(step, changed), enlarge(grow(changed, 3)), step)
        self._background += step
        if cv2.meanStdDev(step)[1][0, 0] > _UNEVEN_LIGHT:
            self._unsettled_s, self._was_there = (
                _SETTLING_S,
                grow(above(self.dwell_s, _SETTLED_S), 3) > 0,
            )

    def step(
        self,
        half: Pixels,
        moving: Pixels,
        changed: Pixels,
        elapsed_s: float,
        things: Sequence[Cells],
    ) -> None:
        """`things` are known to be there, whatever their outline."""
        self._unsettled_s -= elapsed_s
        follow = min(1.0, elapsed_s / _FOLLOW_S)
        if not cv2.countNonZero(moving) and not cv2.countNonZero(self.share):
            cv2.accumulateWeighted(half, self._background, follow)
            self._clear_s += elapsed_s
            self.is_shadow[:] = False
            return
        picture = half.astype(np.float32)
        # It may spread, but not far from where something moved, or it would take in a lit wall.
        self._reached = (
            grow(moving, 7) | changed | (self._reached & grow(above(self.share, 0, 1), 3))
        )
        claimed = grow(moving | (self.share > _SOLID), 3) & self._reached | (self.share > 0)
        difference = picture - self._background
        light = _light_change(difference, claimed)
        difference -= light
        differs, is_sharp, is_deep = _contrasts(difference, edges(difference))
        self.share = shrink(differs, 1) * (claimed & _is_outlined(is_sharp))
        self.is_shadow = shadows(is_deep, above(self.share, 0, 1))
        restless = grow(changed, 3)
        _dwell(self.dwell_s, self.share, restless, elapsed_s)

        self._since_check_s += elapsed_s
        if self._since_check_s >= _CHECK_EVERY_S:
            self._clear_s += (self.share == 0) * np.float32(self._since_check_s)
            self._since_check_s = 0.0
            if self.dwell_s.max() > _CHECK_AFTER_S:
                self._absorb(picture, self._not_objects(picture, differs, things))
        if self.is_unsettled:
            self._absorb(picture, (self.share > 0) & (grow(changed, 5) == 0) & ~self._was_there)
        if cv2.countNonZero(self.share) > _MAX_FOREGROUND * self.share.size:
            self._absorb(picture, np.ones(self.share.shape, bool))
        _follow(self._background, picture, light, self.share | restless, follow)

    def _not_objects(self, picture: Array, differs: Array, things: Sequence[Cells]) -> Array:
        """An object brings its own outline. The hole left by one that has gone takes one away.

        A background seen only briefly may itself hold a person, so it gets less benefit of doubt.
        Nor does a small shape get any: it may be a sliver of someone who is in the background.
        """
        shape = differs * enlarge(self.share > 0)
        outline = (shape - wear(shape, 3)) / np.float32(255)
        votes = (edges(picture) - edges(self._background)).clip(-_MAX_EDGE_VOTE, _MAX_EDGE_VOTE)
        is_small = box_mean(above(self.dwell_s, _CHECK_AFTER_S, 9**2), 9) < _SMALL_CELLS
        is_doubted = (self._clear_s <= _SETTLED_S) | (is_small & (self.dwell_s > _SETTLED_S))
        needed = np.where(is_doubted, _MIN_VOTE, _MIN_VOTE_SETTLED)
        lacks_outline = (
            box_mean(shrink(outline * votes, 1) - shrink(outline, 1) * needed, 9) < -1e-3
        )
        for thing in things:
            lacks_outline[thing] = False
        cells = (lacks_outline & (self.dwell_s > _CHECK_AFTER_S)) | (self.dwell_s > MAX_DWELL_S)
        return grow(cells.view(np.uint8), 3) > 0

    def _absorb(self, picture: Array, cells: Array) -> None:
        cv2.copyTo(picture, enlarge(cells), self._background)
        self.share, self.dwell_s = self.share * ~cells, self.dwell_s * ~cells
        self._clear_s *= ~cells


@kernel
def _contrasts(difference: Grid, its_edges: Grid) -> tuple[Pixels, Pixels, Pixels]:
    """255 in the pixels that differ, in those on a sharp edge, and in those that are no shade."""
    differs = np.empty(difference.shape, np.uint8)
    is_sharp, is_deep = np.empty(difference.shape, np.uint8), np.empty(difference.shape, np.uint8)
    for y in range(difference.shape[0]):
        for x in range(difference.shape[1]):
            size = abs(difference[y, x])
            least = np.float32(_MIN_OUTLINE) + np.float32(_OUTLINE_SHARE) * size
            differs[y, x] = 255 * (size > _CONTRAST)
            is_sharp[y, x] = 255 * (its_edges[y, x] > least)
            is_deep[y, x] = 255 * is_beyond_shade(difference[y, x])
    return differs, is_sharp, is_deep


@kernel
def _dwell(dwell_s: Grid, share: Pixels, restless: Pixels, elapsed_s: float) -> None:
    """A passer-by costs a bag a moment; a web or a crowd that never rests gains nothing."""
    step_s, none_s = np.float32(elapsed_s), np.float32(0)
    for y in range(share.shape[0]):
        for x in range(share.shape[1]):
            stayed_s = dwell_s[y, x] + (-step_s if restless[y, x] else step_s)
            dwell_s[y, x] = max(stayed_s, none_s) if share[y, x] > _PRESENT else none_s


@kernel
def _follow(background: Grid, picture: Grid, light: Grid, hidden: Pixels, share: float) -> None:
    """Hidden background cannot be seen, but the light on it changes like that around it."""
    is_hidden = np.empty(background.shape[1], np.uint8)
    for y in range(background.shape[0]):
        for x in range(hidden.shape[1]):
            is_hidden[2 * x] = is_hidden[2 * x + 1] = hidden[y // 2, x]
        for x in range(background.shape[1]):
            lit, seen = light[y, x], picture[y, x] - background[y, x]
            background[y, x] += np.float32(share) * (lit if is_hidden[x] else seen)


def _is_outlined(is_sharp: Pixels) -> Pixels:
    """1 in the cells on or within sharp edges. A beam or a soft shadow has none."""
    outline = above(shrink(is_sharp, 1), _PRESENT, 1)
    return wear(grow(outline, _WIDEST_PLAIN_CELLS + 2), _WIDEST_PLAIN_CELLS)


def _light_change(difference: Array, claimed: Array) -> Array:
    """The smooth part of the difference, judged from places where nothing stands."""
    free = (1 - grow(claimed, 3)).astype(np.float32)
    total = box_mean(shrink(difference, 1) * free, _LIGHT_WINDOW_CELLS)
    mean: Array = total / (box_mean(free, _LIGHT_WINDOW_CELLS) + 0.02)
    return cv2.resize(mean, difference.shape[::-1])
