"""Noticing a thing that was upright, and is now low and still. It needs no model.

A thing's body is taken to be where it last stirred. Lengths are in cells, or in upright heights.
"""

from collections import deque
from dataclasses import dataclass
from itertools import combinations
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from oddwatch.arrays import Array, Pixels
from oddwatch.features.bodies import Body, bodies_of
from oddwatch.features.cells import Cells, ramp
from oddwatch.features.foreground import MAX_DWELL_S
from oddwatch.features.planes import Planes
from oddwatch.features.tracker import MAX_UNSEEN_S, Tracked

_MIN_HEIGHT, _UPRIGHT_RATIO = 5, 1.45
_UPRIGHT_WITHIN_S = 8.0
_OUTLASTS_S = 4.0
_SOLID = 0.3  # of a cell
_MIN_STIRRING, _LATEST_S = 0.2, 1.45  # of its largest area in that time
# Each pair is a ramp, from no sign of a fall to a plain one.
_DROP, _WIDTH, _WIDTH_RATIO, _KEPT_AREA = (0.2, 0.45), (0.3, 0.5), (0.7, 1.25), (0.15, 0.3)
_DROP_PER_S, _SINKING_PER_S, _PLAIN_HEIGHT = (0.25, 0.45), (0.15, 0.35), (8, 18)
_LOW, _STILL = 0.8, 0.2
_STOPPED = 0.4  # of the speed at which it sank
_PLAIN_FALL_S, _DOUBTFUL_FALL_S = 0.1, 2.5  # for how long it must be low and still
_NOT_YET = 0.6  # how low a thing counts as until then
_LONGEST_S = MAX_DWELL_S - 5
_HEIGHT, _SINKING = attrgetter("height"), attrgetter("sinking")


class Low(NamedTuple):
    cells: Cells
    share: float  # 1 once it is down
    lying_s: float


@dataclass
class _Lying:
    body: Body
    solid: Array  # which of the body's cells were foreground
    stirred_s: float

    def goes_on(self, stirs: Array, solid: Array, time_s: float) -> bool:
        """Until it has moved, and left most of its place."""
        cells, area = self.body.cells, np.count_nonzero(self.solid)
        if np.count_nonzero(stirs[cells]) > 0.05 * area:
            self.stirred_s = time_s
        has_left = np.count_nonzero(solid[cells] & self.solid) < 0.45 * area
        has_risen = has_left and time_s - self.stirred_s < 2
        return not has_risen and time_s - self.body.time_s < _LONGEST_S


class Falls:
    """Serves one unbroken run of frames."""

    def __init__(self) -> None:
        self._postures: dict[int, _Posture] = {}
        self._lying: list[_Lying] = []

    @property
    def lying(self) -> list[Cells]:
        return [one.body.cells for one in self._lying]

    def step(self, planes: Planes, changed: Pixels, tracked: Tracked, time_s: float) -> list[Low]:
        if not (tracked.positions or self._postures or self._lying):
            return []
        solid = planes.foreground_over(_SOLID)
        stirs = solid & changed.view(bool)
        self._lying = [one for one in self._lying if one.goes_on(stirs, solid, time_s)]
        self._follow(planes, stirs, tracked, time_s)
        lows = []
        for posture in self._postures.values():
            share = posture.lowness(planes, stirs, solid)
            if share == 1:
                self._land(posture.bodies[-1], posture.height, solid)
            elif share:
                lows.append(Low(posture.bodies[-1].cells, share, 0.0))
        return lows + [Low(one.body.cells, 1.0, time_s - one.body.time_s) for one in self._lying]

    def _follow(self, planes: Planes, stirs: Array, tracked: Tracked, time_s: float) -> None:
        """A fall may lose a thing its track, so its posture outlasts that."""
        bodies = bodies_of(planes, stirs, tracked, time_s)
        for track in (position.track for position in tracked.positions):
            if track in bodies and track not in self._postures:
                self._postures[track] = _Posture()
            if posture := self._postures.get(track):
                posture.seen_s = time_s
        self._postures = {
            track: posture
            for track, posture in self._postures.items()
            if time_s - posture.seen_s < (_OUTLASTS_S if posture.height else MAX_UNSEEN_S)
        }
        for track, posture in self._postures.items():
            posture.add(bodies.get(track), time_s)

    def _land(self, body: Body, height: int, solid: Array) -> None:
        """A body that is still settling takes the place of its earlier self."""
        others, since_s = [], body.time_s
        for one in self._lying:
            if abs(one.body.left - body.left) + abs(one.body.top - body.top) < height + body.width:
                since_s = one.body.time_s
            else:
                others.append(one)
        landed = _Lying(body._replace(time_s=since_s), solid[body.cells], body.time_s)
        self._lying = [*others, landed]


class _Posture:
    """Of one thing."""

    def __init__(self) -> None:
        self.bodies: deque[Body] = deque()
        self.height = 0  # when upright; known once it has been wide
        self.seen_s = 0.0
        self._uprights: deque[Body] = deque()
        self._largest: deque[Body] = deque()  # of late; each is larger than all after it
        self._lows: list[Body] = []

    def add(self, body: Body | None, time_s: float) -> None:
        """With too little stirring, it is where it was."""
        bodies, uprights, largest = self.bodies, self._uprights, self._largest
        while len(bodies) > 1 and time_s - bodies[0].time_s > _UPRIGHT_WITHIN_S:
            bodies.popleft()
        while uprights and time_s - uprights[0].time_s > _UPRIGHT_WITHIN_S:
            uprights.popleft()
        while largest and time_s - largest[0].time_s > _LATEST_S:
            largest.popleft()
        if not body or (largest and body.area < _MIN_STIRRING * largest[0].area):
            body = Body(time_s, *bodies[-1][1:6])
        bodies.append(body)
        while largest and largest[-1].area <= body.area:
            largest.pop()
        largest.append(body)
        if body.height >= _MIN_HEIGHT and body.height >= _UPRIGHT_RATIO * body.width:
            uprights.append(body)

    def lowness(self, planes: Planes, stirs: Array, solid: Array) -> float:
        now, lows, self._lows = self.bodies[-1], self._lows, []
        if now.width <= _WIDTH_RATIO[0] * now.height or not (upright := self._upright()):
            return 0.0
        height = self.height = upright.height
        if now.top - upright.top <= _DROP[0] * height:
            return 0.0
        area = np.count_nonzero(solid[now.cells])
        sunk = ramp((now.top - upright.top) / height, *_DROP) * ramp(
            area / upright.area, *_KEPT_AREA
        )
        flat = ramp(now.width / height, *_WIDTH) * ramp(now.width / now.height, *_WIDTH_RATIO)
        if not sunk:
            return 0.0
        # Legs have a walker above them.
        over = np.s_[max(now.top - height // 2, 0) : max(now.top - height // 6, 0), now.cells[1]]
        sunk *= 1 - ramp(np.count_nonzero(stirs[over]) / now.area, 0.15, 0.4)
        # A group that parts, or a thing that leaves by the bottom, shrinks at an even pace.
        since = [body for body in self.bodies if body.time_s >= upright.time_s - 0.3]
        sinking = max(map(_SINKING, since))
        plain = ramp(sinking / height, *_SINKING_PER_S) * ramp(height, *_PLAIN_HEIGHT)
        plain = plain and plain * ramp(_fastest_drop_per_s(since) / height, *_DROP_PER_S)
        has_stopped = now.speed < _STOPPED * max(sinking, 0.3 * height)
        if sunk * flat >= _LOW and has_stopped:
            self._lows = [b for b in lows if _apart(b, now) < _STILL * height] + [now]
            still_s = now.time_s - self._lows[0].time_s + 0.01
            has_settled = np.count_nonzero(planes.dwell_s[now.cells] > 1) > max(
                0.5 * area, 0.1 * height**2
            )
            is_clear = solid[over].sum() <= 0.3 * solid[over].size and now.width > 0.7 * height
            if (plain > 0.9 and still_s >= _PLAIN_FALL_S) or (
                still_s >= _DOUBTFUL_FALL_S and has_settled and is_clear
            ):
                return 1.0
        return _NOT_YET * sunk * plain * (1 + flat) / 2

    def _upright(self) -> Body | None:
        """The latest body that stood at about its full height."""
        if len(self._uprights) < 2:
            return None
        tall = sorted(map(_HEIGHT, self._uprights))[len(self._uprights) * 4 // 5]
        return next(body for body in reversed(self._uprights) if body.height >= 0.8 * tall)


def _fastest_drop_per_s(bodies: list[Body]) -> float:
    pairs = combinations(bodies[:25], 2)
    return max(((b.top - a.top) / max(b.time_s - a.time_s, 0.7) for a, b in pairs), default=0.0)


def _apart(first: Body, second: Body) -> float:
    across = first.left - second.left + (first.width - second.width) / 2
    return max(abs(across), abs(first.top + first.height - second.top - second.height))
