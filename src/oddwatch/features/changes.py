"""Noticing that something was taken away, or is newly there. It needs no model.

Once a place that was disturbed is still again, it is compared with how it last looked at rest.
"""

from typing import NamedTuple

import cv2
import numpy as np

from oddwatch.arrays import Array, Flags, Grid, Grids, Indices, Labels, Pixels
from oddwatch.features.alterations import Alteration, EarlierPictures, close_up
from oddwatch.features.cells import Cells, box_of, count_of, median, nonzero, parts_of
from oddwatch.features.foreground import MAX_DWELL_S
from oddwatch.features.neighbours import grow
from oddwatch.features.picture import Picture
from oddwatch.features.slopes import compare, renew, slopes_of
from oddwatch.kernels.kernel import kernel

_CHECK_EVERY_S, _IDLE_CHECK_EVERY_S = 0.25, 0.5
_STILL_S = 1.0
_RESTED_S = 1.5  # what was never still for this long was no fixture, and so cannot be removed
_PARKED_S = 8.0
_FOLLOW_S = 5.0
_OPENING_S, _SETTLING_S = 2.0, 0.5
_SHOWN_FRAMES = 4  # enough to make an event
_MIN_CELLS, _MIN_SIDE, _MIN_FILL, _MAX_SHARE = 10, 3, 0.15, 0.3
_MIN_EDGES, _MIN_EDGE_RATIO = 1.5, 2.0
_STRONG_EDGES = 12.0
_MIN_VISITED = 0.1
_UPRIGHT_RATIO = 1.4
_CARRIED_S, _MIN_CARRIER = 0.15, 6


class Change(NamedTuple):
    cells: Cells
    is_new: bool
    began_s: float  # when the place was first disturbed


class Changes:
    """Serves one unbroken run of frames."""

    def __init__(self, first: Picture, time_s: float) -> None:
        shape = first.cells.shape
        self._at_rest, self._earlier = slopes_of(first.half), EarlierPictures(first.grey, time_s)
        self.alterations: list[Alteration] = []  # that came to light in the latest frame
        self._origin_s, self._checked_s = time_s, 0.0
        # For each cell: when its latest disturbance began and ended, and how long it was seen
        # to look as it does at rest.
        self._first_s, self._last_s, self._rested_s = np.zeros((3, *shape), np.float32)
        self._is_visited = np.zeros(shape, bool)  # by motion, since it last looked as at rest
        self._arrived_s = np.zeros(shape, np.float32)  # when what is there came by itself, or 0
        self._is_person = np.zeros(shape, bool)
        self._shown: list[tuple[int, Change]] = []  # each with its frames so far
        self._unstirred: Array | None = None
        self._opening_frames = 0

    def step(self, now: Picture, changed: Pixels, moving: Pixels, time_s: float) -> list[Change]:
        now_s, self.alterations = time_s - self._origin_s, []
        is_idle = not _disturb(
            self._first_s, self._last_s, self._is_visited, changed, moving, now_s
        )
        if now_s - self._checked_s >= (_IDLE_CHECK_EVERY_S if is_idle else _CHECK_EVERY_S):
            self._check(now, now_s)
            self._checked_s = now_s
            self._earlier.add(now.grey, time_s)
        if now_s >= _OPENING_S:
            self._opening_frames += 1
        else:
            self._unstirred = self._last_s <= _SETTLING_S
        self._shown = [
            (frames + 1, change) for frames, change in self._shown if frames < _SHOWN_FRAMES
        ]
        return [change for _, change in self._shown]

    @property
    def opening(self) -> Array | None:
        """For a moment early in the run, the cells that have kept still."""
        return self._unstirred if 0 < self._opening_frames <= _SHOWN_FRAMES else None

    def note_person(self, cells: Cells) -> None:
        """Someone lies there, who has neither appeared nor will be removed."""
        self._is_person[cells] = True

    def relight(self) -> None:
        """What differs now is the light's doing."""
        self._is_visited[:] = False
        self._opening_frames += _SHOWN_FRAMES + 1

    def _check(self, now: Picture, now_s: float) -> None:
        slopes = slopes_of(now.half)
        is_still = self._last_s <= now_s - _STILL_S
        new, lost, differs, blobs, sizes, restless = _differences(slopes, self._at_rest, is_still)
        is_pending = restless > 0.02 * sizes
        for blob in np.flatnonzero(~is_pending & (sizes > 3 * _MIN_CELLS)).tolist():
            own = (blobs == blob) & differs.view(bool)
            is_pending[blob] = self._judge(own, new, lost, now_s)
            if not is_pending[blob]:
                self._note_alteration(own, np.maximum(new, lost), now, now_s)
        # Slowly, or a shadow that creeps in would become a thing that can be removed.
        elapsed_s = now_s - self._checked_s
        follow = elapsed_s / max(min(now_s, _FOLLOW_S), elapsed_s)
        shares = _renewal(blobs, is_pending.astype(np.intp), is_still, follow)
        renew(self._at_rest, slopes, shares)
        _settle(
            shares, blobs, differs, elapsed_s, self._rested_s, self._arrived_s, self._is_visited
        )

    def _judge(self, own: Array, new: Grid, lost: Grid, now_s: float) -> bool:
        """Report what happened to these cells. True if it is too soon to say."""
        left, top, width, height = cv2.boundingRect(own.view(np.uint8))
        gained, gone = new[own].mean(), lost[own].mean()
        is_clear = max(gained, gone) > max(_MIN_EDGES, _MIN_EDGE_RATIO * min(gained, gone))
        if not (_is_solid(own) and is_clear):
            return False
        if self._is_person[own].mean() > 0.3:
            self._is_person &= (grow(own.view(np.uint8), 9) == 0) | (gained > gone)
            return False
        came, went = self._passages(own)
        if self._is_visited[own].mean() < _MIN_VISITED or not (came or went):  # a lamp, a screen
            return False
        # A person who stops or sets off is no news. A bottle is upright too, but is carried.
        is_upright = height > _UPRIGHT_RATIO * width
        rows, columns = own.shape
        is_cut_off = not (0 < left < columns - width and 0 < top < rows - height)
        if gained > gone:
            arrived_s = float(self._arrived_s[own].max())
            if is_cut_off or not went or (is_upright and arrived_s):
                self._arrived_s[own] = arrived_s = arrived_s or now_s
                if is_upright or now_s - self._last_s[own].max() < _PARKED_S:
                    return now_s - arrived_s < MAX_DWELL_S
        elif (is_upright and not came) or (is_cut_off and gone < _STRONG_EDGES):
            return False
        elif median(self._rested_s[own]) < (_RESTED_S if gone > _STRONG_EDGES else _PARKED_S):
            return False  # a slow shadow, too, may seem to rest
        cells = _strong_part(own, np.maximum(new, lost), max(gained, gone))
        self._shown.append((0, Change(cells, bool(gained > gone), self._began_s(own, now_s))))
        return False

    def _note_alteration(self, own: Array, edges: Grid, now: Picture, now_s: float) -> None:
        """Whatever it was: someone who asks about a place wants more than what would alarm."""
        strength = edges[own].mean()
        if (
            _is_solid(own)
            and strength > _MIN_EDGES
            and self._is_visited[own].mean() >= _MIN_VISITED
        ):
            box = box_of(_strong_part(own, edges, strength), own.shape)
            times_s = (self._began_s(own, now_s), self._origin_s + median(self._last_s[own]))
            pictures = (close_up(one, box) for one in (self._earlier.before(times_s[0]), now.grey))
            self.alterations.append(Alteration(*times_s, box, *pictures))

    def _began_s(self, own: Array, now_s: float) -> float:
        return self._origin_s + max(median(self._first_s[own]), now_s - MAX_DWELL_S)

    def _passages(self, own: Array) -> tuple[bool, bool]:
        """Whether something came before these cells stirred, and went on after they stopped."""
        mask = own.view(np.uint8)
        began_s, ended_s = median(self._first_s[own]), median(self._last_s[own])
        around = (grow(mask, 13) > grow(mask, 5)) & (self._last_s > max(began_s - _STILL_S, 0))
        came = np.count_nonzero(self._first_s[around] < began_s - _CARRIED_S)
        went = np.count_nonzero(self._last_s[around] > ended_s + _CARRIED_S)
        return bool(came >= _MIN_CARRIER), bool(went >= _MIN_CARRIER)


@kernel
def _disturb(
    first_s: Grid, last_s: Grid, is_visited: Flags, changed: Pixels, moving: Pixels, now_s: float
) -> int:
    """Returns how many cells have been visited."""
    now, near_motion = np.float32(now_s), grow(moving, 5)
    for k in range(changed.size):
        is_visited.flat[k] |= near_motion.flat[k] > 0
    for k in range(changed.size):
        first, last, is_changed = first_s.flat[k], last_s.flat[k], changed.flat[k] > 0
        first_s.flat[k] = now if is_changed & (now - last > _STILL_S) else first
        last_s.flat[k] = now if is_changed else last
    return count_of(is_visited)


@kernel
def _differences(
    slopes: Grids, at_rest: Grids, is_still: Flags
) -> tuple[Grid, Grid, Pixels, Labels, Indices, Indices]:
    """What `compare` finds, its blobs, and how many cells of each there are, and are not still."""
    new, lost, differs = compare(slopes, at_rest)
    count, blobs = parts_of(grow(differs, 4))
    sizes, restless = np.zeros(count, np.intp), np.zeros(count, np.intp)
    for k in nonzero(blobs):
        sizes[blobs.flat[k]] += 1
        restless[blobs.flat[k]] += not is_still.flat[k]
    return new, lost, differs, blobs, sizes, restless


@kernel
def _renewal(blobs: Labels, is_pending: Indices, is_still: Flags, follow: float) -> Grid:
    """How much of each cell's look at rest to renew: all if it was judged, none if it stirs."""
    shares = np.empty(blobs.shape, np.float32)
    for k in range(blobs.size):
        shares.flat[k] = np.float32(follow) * np.float32(is_still.flat[k])
    for k in nonzero(blobs):
        shares.flat[k] = not is_pending[blobs.flat[k]]
    return shares


@kernel
def _settle(
    shares: Grid,
    blobs: Labels,
    differs: Pixels,
    elapsed_s: float,
    rested_s: Grid,
    arrived_s: Grid,
    is_visited: Flags,
) -> None:
    """A cell that is renewed has no disturbance left to explain."""
    for k in range(blobs.size):
        if shares.flat[k]:
            rested = rested_s.flat[k] + np.float32(0 if blobs.flat[k] else elapsed_s)
            rested_s.flat[k] = np.float32(0) if differs.flat[k] else rested
            arrived_s.flat[k], is_visited.flat[k] = 0, False


def _is_solid(own: Array) -> bool:
    _, _, width, height = cv2.boundingRect(own.view(np.uint8))
    least = max(_MIN_CELLS, _MIN_FILL * width * height)
    return min(width, height) >= _MIN_SIDE and least <= int(own.sum()) <= _MAX_SHARE * own.size


def _strong_part(own: Array, edges: Grid, strength: float) -> Cells:
    """The thing without its shadow."""
    left, top, width, height = cv2.boundingRect((own & (edges >= strength / 2)).view(np.uint8))
    return slice(top, top + height), slice(left, left + width)
