"""Many tracks' paths as flat arrays, and where they meet an area or a line."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from oddwatch.arrays import Array, Box
from oddwatch.model.zones import Polygon, Zones
from oddwatch.store.chunks import POINT

_STRIDE = 0.02  # of the frame, between the places at which a path is tested
# To have crossed, a thing must get this far from the line: of the frame, and of its own box.
_CLEAR, _CLEAR_SHARE = 0.01, 0.15


class Points(NamedTuple):
    track: Array
    recording: Array
    axis_s: Array
    box: Array

    @classmethod
    def of(cls, parts: Sequence[tuple[int, int, float, bytes]]) -> Points:
        *columns, paths = zip(*parts, strict=True)
        lengths = np.fromiter(map(len, paths), int) // POINT.itemsize
        track, recording, origin_s = (np.repeat(column, lengths) for column in columns)
        points = np.frombuffer(b"".join(paths), POINT)
        return cls(track, recording, origin_s + points["time_s"], points["box"] * np.float32(1e-3))

    def at(self, chosen: Array) -> Points:
        return Points(*(column[chosen] for column in self))

    def between(self, first: Array, second: Array, share: Array) -> Points:
        """That share of the way from each of `first` to each of `second`."""
        track, recording, axis_s, box = self.at(first)
        axis_s += share * (self.axis_s[second] - axis_s)
        box += share[:, None] * (self.box[second] - box)
        return Points(track, recording, axis_s, box)


class Meetings(NamedTuple):
    starts: Points
    clearest_s: Array  # the times of the boxes
    ends_s: Array
    directions: Array  # text, empty if there is none

    def at(self, chosen: Array) -> Meetings:
        return Meetings(self.starts.at(chosen), *(column[chosen] for column in self[1:]))


def whole_tracks(points: Points) -> Meetings:
    """One for each track, with its box from halfway."""
    firsts = np.flatnonzero(np.diff(points.track, prepend=-1))
    lasts = np.flatnonzero(np.diff(points.track, append=-1))
    # A clock that runs on from each track to the next, so that one search serves them all.
    steps_s = np.abs(np.diff(points.axis_s, prepend=0.0))
    steps_s[firsts] = 1.0
    elapsed_s = steps_s.cumsum()
    halfway_s = (elapsed_s[firsts] + elapsed_s[lasts]) / 2
    before = (np.searchsorted(elapsed_s, halfway_s, "right") - 1).clip(firsts, lasts)
    after = np.minimum(before + 1, lasts)
    shares = (halfway_s - elapsed_s[before]) / (elapsed_s[after] - elapsed_s[before] + 1e-9)
    middles = points.between(before, after, shares.astype(np.float32))
    starts = points.at(firsts)._replace(box=middles.box)
    return Meetings(starts, middles.axis_s, points.axis_s[lasts], np.full(len(firsts), ""))


def visits(points: Points, area: Polygon) -> Meetings:
    """One for each track that entered, from its first moment there to its last."""
    bounds, here = bounds_of(area), np.arange(len(points.track))
    following = here + (np.diff(points.track, append=-1) == 0)
    box, next_box = points.box, points.box[following]
    is_near = (np.minimum(box, next_box)[:, :2] < bounds[2:]).all(axis=1)
    is_near &= (np.maximum(box, next_box)[:, 2:] > bounds[:2]).all(axis=1)
    counts = is_near * (1 + (np.abs(next_box - box).max(axis=1) / _STRIDE).astype(int))
    steps = here.repeat(counts)
    shares = (np.arange(len(steps)) - (counts.cumsum() - counts)[steps]) / counts[steps]
    fine = points.between(steps, following[steps], shares.astype(np.float32))
    return whole_tracks(fine.at(Zones(watch=(area,)).holds(fine.box)))


def crossings(points: Points, line: Polygon) -> Meetings:
    """Of the middle of a box. Something that hovers on the line has not crossed it."""
    start, end = np.array(line, np.float32)
    along = end - start
    normal = _normal(line)
    offsets = (_middles(points) - start) @ normal
    is_last = np.diff(points.track, append=-1) != 0
    is_end = is_last | np.roll(is_last, 1)
    widths = (points.box[:, 2:] - points.box[:, :2]) @ np.abs(normal)
    clear = np.flatnonzero(np.abs(offsets) > _CLEAR + _CLEAR_SHARE * widths * ~is_end)
    is_beyond = offsets > 0
    has_crossed = (np.diff(points.track[clear]) == 0) & np.diff(is_beyond[clear])
    turns = np.flatnonzero(np.diff(is_beyond))
    before = turns[np.searchsorted(turns, clear[:-1][has_crossed])]
    shares = offsets[before] / (offsets[before] - offsets[before + 1])
    met = points.between(before, before + 1, shares)
    reach = (_middles(met) - start) @ along / (along @ along)
    directions = np.take(directions_of(line), is_beyond[before + 1])
    return Meetings(met, met.axis_s, met.axis_s, directions).at((reach >= 0) & (reach <= 1))


def directions_of(line: Polygon) -> tuple[str, str]:
    right, down = _normal(line)
    return ("up", "down") if abs(down) > abs(right) else ("left", "right")


def bounds_of(corners: Polygon) -> Box:
    across, down = zip(*corners, strict=True)
    return min(across), min(down), max(across), max(down)


def _normal(line: Polygon) -> Array:
    """It points mostly down or mostly right, whichever way the line was drawn."""
    (x0, y0), (x1, y1) = line
    normal = np.array((y0 - y1, x1 - x0), np.float32)
    return np.asarray(normal / np.linalg.norm(normal) * np.sign(normal[np.abs(normal).argmax()]))


def _middles(points: Points) -> Array:
    return np.asarray((points.box[:, :2] + points.box[:, 2:]) / 2)
