"""What stands in front of the background, and for how long it has stood there.

Only a difference that arrived by moving counts. Any other (light, a clock's digits, a screen)
melts into the background within seconds.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from oddwatch.arrays import Array, Flags, Grid, Pixels
from oddwatch.features.cells import Cells, clipped
from oddwatch.features.neighbours import (
    above,
    box_mean,
    edges,
    grow,
    in_cells,
    in_pixels,
    repeated,
    wear,
)
from oddwatch.features.shadows import shadows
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
        self._absorb(half, is_gone)

    def relight(self, half: Pixels, before: Pixels, changed: Pixels) -> None:
        """The light was switched, and the background changes with it at once."""
        step = cv2.subtract(half, before, dtype=cv2.CV_32F)
        cv2.copyTo(_light_change(step, changed), repeated(grow(changed, 3)), step)
        self._background += step
        if cv2.meanStdDev(step)[1][0, 0] > _UNEVEN_LIGHT:
            self._unsettled_s, self._was_there = (
                _SETTLING_S,
                grow(self.dwell_s, 3) > _SETTLED_S,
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
        self.share, self.is_shadow, differs, light, restless = _measure(
            half,
            self._background,
            moving,
            changed,
            self.share,
            self._reached,
            self.dwell_s,
            elapsed_s,
        )

        self._since_check_s += elapsed_s
        if self._since_check_s >= _CHECK_EVERY_S:
            self._clear_s += (self.share == 0) * np.float32(self._since_check_s)
            self._since_check_s = 0.0
            if self.dwell_s.max() > _CHECK_AFTER_S:
                self._absorb(half, self._not_objects(half, differs, things))
        if self.is_unsettled:
            self._absorb(half, (self.share > 0) & (grow(changed, 5) == 0) & ~self._was_there)
        if cv2.countNonZero(self.share) > _MAX_FOREGROUND * self.share.size:
            self._absorb(half, np.ones(self.share.shape, bool))
        _follow(self._background, half, light, self.share | restless, follow)

    def _not_objects(self, half: Pixels, differs: Pixels, things: Sequence[Cells]) -> Flags:
        lacks_outline = _lacks_outline(
            half.astype(np.float32),
            self._background,
            differs,
            self.share,
            self.dwell_s,
            self._clear_s,
        )
        for thing in things:
            lacks_outline[thing] = False
        cells = (lacks_outline & (self.dwell_s > _CHECK_AFTER_S)) | (self.dwell_s > MAX_DWELL_S)
        return grow(cells.view(np.uint8), 3) > 0

    def _absorb(self, half: Pixels, cells: Flags) -> None:
        if cells.any():
            cv2.copyTo(half.astype(np.float32), repeated(cells.view(np.uint8)), self._background)
            self.share, self.dwell_s = self.share * ~cells, self.dwell_s * ~cells
            self._clear_s *= ~cells


@kernel
def _measure(
    half: Pixels,
    background: Grid,
    moving: Pixels,
    changed: Pixels,
    share: Pixels,
    reached: Pixels,
    dwell_s: Grid,
    elapsed_s: float,
) -> tuple[Pixels, Flags, Pixels, Grid, Pixels]:
    """Updates `reached` and `dwell_s`.

    Returns the shares, the shadows, what differs, the light, and the cells near a change.
    """
    claimed = _claimed(moving, changed, share, reached)
    difference, light = _difference(half, background, claimed)
    share, differs = _shares(difference, claimed)
    restless = grow(changed, 3)
    _dwell(dwell_s, share, restless, elapsed_s)
    return share, shadows(difference, above(share, 0.0)), differs, light, restless


@kernel
def _claimed(moving: Pixels, changed: Pixels, share: Pixels, reached: Pixels) -> Pixels:
    """The cells that may be foreground, and on the way `reached`, those that motion has reached.

    Foreground may spread, but not far from where something moved, or it would take in a lit wall.
    """
    near_motion, near_foreground = grow(moving, 7), grow(share, 3)
    claimed = np.empty(share.shape, np.uint8)
    for k in range(share.size):
        stays = reached.flat[k] & (near_foreground.flat[k] > 0)
        reached.flat[k] = near_motion.flat[k] | changed.flat[k] | stays
        claimed.flat[k] = moving.flat[k] | (share.flat[k] > _SOLID)
    claimed = grow(claimed, 3)
    for k in range(share.size):
        claimed.flat[k] = claimed.flat[k] & reached.flat[k] | (share.flat[k] > 0)
    return claimed


@kernel
def _light_change(difference: Grid, claimed: Pixels) -> Grid:
    """The smooth part of the difference, judged from places where nothing stands."""
    taken, seen, free = grow(claimed, 3), in_cells(difference), np.empty(claimed.shape, np.float32)
    for k in range(free.size):
        free.flat[k] = np.float32(1) - np.float32(taken.flat[k])
        seen.flat[k] *= free.flat[k]
    seen, free = box_mean(seen, _LIGHT_WINDOW_CELLS), box_mean(free, _LIGHT_WINDOW_CELLS)
    for k in range(free.size):
        seen.flat[k] /= free.flat[k] + np.float32(0.02)
    return in_pixels(seen)


@kernel
def _difference(half: Pixels, background: Grid, claimed: Pixels) -> tuple[Grid, Grid]:
    """From the background: what light does not explain, and what it does."""
    difference = np.empty(half.shape, np.float32)
    for k in range(half.size):
        difference.flat[k] = np.float32(half.flat[k]) - background.flat[k]
    light = _light_change(difference, claimed)
    for k in range(half.size):
        difference.flat[k] -= light.flat[k]
    return difference, light


@kernel
def _shares(difference: Grid, claimed: Pixels) -> tuple[Pixels, Pixels]:
    """How much of each cell is foreground, and which pixels differ.

    A cell must be on or within sharp edges. A beam or a soft shadow has none.
    """
    differs, is_sharp = np.empty(difference.shape, np.uint8), np.empty(difference.shape, np.uint8)
    spans = edges(difference)
    for k in range(difference.size):
        size = abs(difference.flat[k])
        differs.flat[k] = size > np.float32(_CONTRAST)
        is_sharp.flat[k] = (
            spans.flat[k] > np.float32(_MIN_OUTLINE) + np.float32(_OUTLINE_SHARE) * size
        )
    outline = above(in_cells(is_sharp), _PRESENT / 255)
    is_outlined = wear(grow(outline, _WIDEST_PLAIN_CELLS + 2), _WIDEST_PLAIN_CELLS)
    differing, share = in_cells(differs), np.empty(claimed.shape, np.uint8)
    for k in range(share.size):
        steps = np.int32(differing.flat[k] * np.float32(255) + np.float32(0.5))
        share.flat[k] = steps * (claimed.flat[k] & is_outlined.flat[k])
    return share, differs


@kernel
def _dwell(dwell_s: Grid, share: Pixels, restless: Pixels, elapsed_s: float) -> None:
    """A passer-by costs a bag a moment; a web or a crowd that never rests gains nothing."""
    step_s, none_s = np.float32(elapsed_s), np.float32(0)
    for y in range(share.shape[0]):
        for x in range(share.shape[1]):
            stayed_s = dwell_s[y, x] + (-step_s if restless[y, x] else step_s)
            dwell_s[y, x] = max(stayed_s, none_s) if share[y, x] > _PRESENT else none_s


@kernel
def _follow(background: Grid, half: Pixels, light: Grid, hidden: Pixels, share: float) -> None:
    """Hidden background cannot be seen, but the light on it changes like that around it."""
    is_hidden = repeated(hidden)
    for k in range(half.size):
        lit, seen = light.flat[k], np.float32(half.flat[k]) - background.flat[k]
        background.flat[k] += np.float32(share) * (lit if is_hidden.flat[k] else seen)


@kernel
def _outline_votes(
    picture: Grid, background: Grid, differs: Pixels, share: Pixels
) -> tuple[Grid, Grid]:
    """For each cell: how much of it is outline, and how far the edges there are new, in sum.

    An object brings its own outline. The hole left by one that has gone takes one away.
    """
    shape = repeated(above(share, 0.0))
    for k in range(shape.size):
        shape.flat[k] &= differs.flat[k]
    core, votes, before = wear(shape, 3), edges(picture), edges(background)
    for k in range(shape.size):
        shape.flat[k] ^= core.flat[k]
        vote = clipped(votes.flat[k] - before.flat[k], -_MAX_EDGE_VOTE, _MAX_EDGE_VOTE)
        votes.flat[k] = vote * np.float32(shape.flat[k])
    return in_cells(shape), in_cells(votes)


@kernel
def _lacks_outline(
    picture: Grid, background: Grid, differs: Pixels, share: Pixels, dwell_s: Grid, clear_s: Grid
) -> Flags:
    """A background seen only briefly may itself hold a person, so it gets less benefit of doubt.

    Nor does a small shape get any: it may be a sliver of someone who is in the background.
    """
    outline, votes = _outline_votes(picture, background, differs, share)
    spare = np.empty(dwell_s.shape, np.float32)
    for k in range(spare.size):
        spare.flat[k] = dwell_s.flat[k] > _CHECK_AFTER_S
    staying = box_mean(spare, 9)
    for k in range(spare.size):
        is_small = staying.flat[k] < (_SMALL_CELLS - 0.5) / 9**2
        is_doubted = clear_s.flat[k] <= _SETTLED_S or (is_small and dwell_s.flat[k] > _SETTLED_S)
        needed = _MIN_VOTE if is_doubted else _MIN_VOTE_SETTLED
        spare.flat[k] = outline.flat[k] * needed - votes.flat[k]
    return above(box_mean(spare, 9), 1e-3).view(np.bool_)
