"""Following everything that moves, from entering to leaving. It needs no model.

Each thing is expected where its velocity takes it, and claims the cells that fit its place and
its velocity best. So things that cross keep their identities, and those that go together are one.
"""

import hashlib
import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import NamedTuple

import cv2
import numpy as np

from oddwatch.arrays import Array, Box
from oddwatch.features.alterations import Alteration
from oddwatch.features.boxes import covered, grown, union
from oddwatch.features.cells import CELL_PX, coordinates, grow
from oddwatch.features.foreground import MAX_DWELL_S
from oddwatch.features.planes import Planes
from oddwatch.features.resting import Rest

# Lengths are in cells. Velocities are complex: right + down * 1j.
MAX_UNSEEN_S = 2.0  # if it stood still; something on the move gets half
_SOLID = 0.3  # of a cell
_MIN_CELLS, _MAX_THINGS = 4, 100
_LARGE = 28.0  # such a thing has limbs and holes, which must not become things
_REACH = 1.5
_VELOCITY_SLACK, _VELOCITY_SHARE = 2.0, 0.35
_MAX_MISMATCH = 3.0
_MOVING_SHARE = 0.3  # of its cells
_SETTLED_S = 1.0  # alone for this long, it is no mere part of another
_MERGE_AFTER_S = 1.5
_TRAVEL, _TRAVEL_S, _FAR = 4.0, 0.7, 20.0  # so far in so long, or this far in any time
_REST_AFTER_S = MAX_DWELL_S - 15  # in good time before it becomes background
_PASSING = 3.0
_TONE_EVERY_S = 0.5
_LEFT_WITHIN_S = 2.0  # a thing that stops short may lose its track for this long


type Tones = tuple[float, float]  # how bright a thing's upper and lower half are, up to 255
NO_TONES: Tones = (0.0, 0.0)


class Position(NamedTuple):
    track: int
    box: Box
    has_travelled: bool  # a shadow, a leaf or a left bag has not
    rest: Rest | None
    is_still: bool = False
    has_come: bool = False  # it travelled, or was left by something that did, as no lamp was
    earlier_s: float = 0.0  # how long it had been there when it was first reported
    tones: Tones = NO_TONES


class Tracked(NamedTuple):
    positions: list[Position]
    owners: Array | None  # for each cell, 1 + the index of its position; 0 if it has none
    alterations: Sequence[Alteration] = ()


def track_id(origin: str, time_s: float, box: Box) -> int:
    """From where it first shows, in the recording whose content `origin` stands for."""
    first = f"{origin} {time_s:.3f} {box[0]:.3f} {box[1]:.3f} {box[2]:.3f} {box[3]:.3f}"
    return int.from_bytes(hashlib.sha256(first.encode()).digest()[:8]) >> 1


@dataclass(eq=False)
class _Thing:
    track: int
    box: Array
    velocity: complex
    area: float
    first_s: float
    seen_s: float
    moved_s: float
    alone_s: float = 0.0  # not touching a larger thing
    travel: complex = 0j
    has_travelled: bool = False
    was_left: bool = False
    tones: Tones = NO_TONES
    toned_s: float = -math.inf
    rest: Rest | None = None
    together_s: dict[_Thing, float] = field(default_factory=dict)

    @property
    def has_come(self) -> bool:
        return self.has_travelled or self.was_left

    @property
    def corners(self) -> Box:
        left, top, right, bottom = self.box.tolist()
        return left, top, right, bottom

    @property
    def is_large(self) -> bool:
        left, top, right, bottom = self.corners
        return max(right - left, bottom - top) > _LARGE


class _Cells:
    """Those in which something moves or stands, as flat arrays."""

    def __init__(self, planes: Planes, mask: Array) -> None:
        at = self.at = np.flatnonzero(mask)
        self._mask = mask.view(np.uint8)
        self.places = coordinates(*mask.shape).reshape(-1, 2).take(at, axis=0) + 0.5
        self.blob: Array = cv2.connectedComponents(grow(self._mask, 2))[1].take(at)
        self.moves, self.dwell_s = planes.moving.take(at), planes.dwell_s.take(at)
        self.is_near_motion = grow(planes.moving.view(np.uint8), 5).take(at) > 0
        self.has_velocity = self.moves | (self.dwell_s > 0.5)
        velocity = planes.right_px_per_s.take(at) + 1j * planes.down_px_per_s.take(at)
        self.velocity = velocity * self.moves / CELL_PX

    @cached_property
    def cluster(self) -> Array:
        """As `blob`, across wider gaps."""
        return np.asarray(cv2.connectedComponents(grow(self._mask, 4))[1].take(self.at))

    def box(self, chosen: Array) -> Array:
        left, top, width, height = cv2.boundingRect(self.places.take(chosen, axis=0))
        return np.array((left, top, left + width, top + height), float)

    def mean_velocity(self, chosen: Array) -> complex:
        known = np.count_nonzero(self.has_velocity.take(chosen))
        return complex(self.velocity.take(chosen).sum()) / max(int(known), 1)


class Tracker:
    """Serves one unbroken run of frames."""

    def __init__(self) -> None:
        self._things: list[_Thing] = []
        self._numbers = count(1)
        self._came: deque[tuple[float, Box]] = deque()  # when and where things lately were
        self._behind: Array | None = None  # how each cell looked when it was last clear
        self._now_s = self._elapsed_s = 0.0

    def step(self, planes: Planes, run_s: float) -> Tracked:
        """Its tracks are numbered from 1."""
        self._elapsed_s, self._now_s = run_s - self._now_s, run_s
        mask = planes.moving | planes.foreground_over(_SOLID)
        is_empty = not mask.any()
        if is_empty and not self._things:
            self._behind = planes.look
            return Tracked([], None)
        self._behind = np.where(
            mask, planes.look if self._behind is None else self._behind, planes.look
        )
        for thing in self._things:
            step = thing.velocity * self._elapsed_s
            thing.box += (step.real, step.imag, step.real, step.imag)
        self._came.extend((run_s, thing.corners) for thing in self._things if thing.has_come)
        while self._came and run_s - self._came[0][0] > _LEFT_WITHIN_S:
            self._came.popleft()
        held = self._hold_resting(planes)
        claimants = self._things
        if not is_empty:
            cells = _Cells(planes, mask)
            owner, touching = self._assign(cells, held)
            for number, thing in enumerate(claimants):
                own = np.flatnonzero(owner == number)
                if len(own) > 1 and thing not in held:
                    self._update(thing, cells, own, [claimants[n] for n in touching[number]])
                    self._rest_if_due(thing, cells.dwell_s.take(own), planes)
                    if thing.moved_s - thing.toned_s >= _TONE_EVERY_S:
                        _take_tones(thing, planes.look.take(cells.at.take(own)))
            self._start(cells, owner)
            claimants = self._merge(touching)
        self._things = [thing for thing in dict.fromkeys(claimants) if self._goes_on(thing, mask)]
        seen = [thing for thing in self._things if thing.seen_s == run_s]
        owners = np.zeros(mask.shape, np.uint8)
        if not is_empty:
            numbers = {thing: number for number, thing in enumerate(seen, 1)}
            owners.put(cells.at, np.take([*(numbers.get(t, 0) for t in claimants), 0], owner))
        return Tracked([_position(thing, mask) for thing in seen], owners)

    def new_number(self) -> int:
        return next(self._numbers)

    def _hold_resting(self, planes: Planes) -> list[_Thing]:
        """Those that still look as they did, or that a passer-by may hide, stay as they are."""
        held = [
            thing
            for thing in self._things
            if thing.rest and (thing.rest.is_there(planes.look) or self._is_passed(thing))
        ]
        for thing in held:
            thing.seen_s, thing.velocity = self._now_s, 0j
        return held

    def _is_passed(self, thing: _Thing) -> bool:
        around = grown(thing.corners, _PASSING)
        others = (t for t in self._things if t is not thing and t.has_travelled and not t.rest)
        return any(covered(other.corners, around) for other in others)

    def _rest_if_due(self, thing: _Thing, dwell_s: Array, planes: Planes) -> None:
        if abs(thing.velocity) > _VELOCITY_SLACK and thing.moved_s == self._now_s:
            thing.rest = None
        elif (
            thing.rest is None and self._now_s - thing.moved_s > 5 and dwell_s.max() > _REST_AFTER_S
        ):
            is_part = any(t.rest and covered(t.corners, thing.corners) > 0.5 for t in self._things)
            if self._behind is not None and not is_part and not self._is_passed(thing):
                thing.rest = Rest.of(planes.look, self._behind, thing.box)

    def _assign(self, cells: _Cells, held: list[_Thing]) -> tuple[Array, list[list[int]]]:
        """Each cell's thing, or -1; and for each thing, the others that vie for its blobs."""
        things = self._things
        if not things:
            return np.full(len(cells.at), -1), []
        left, top, right, bottom = np.array([t.box for t in things], np.float32).T[..., None]
        velocity = np.array([t.velocity for t in things], np.complex64)[:, None]
        (x, y), width, height = cells.places.T, right - left, bottom - top
        across, down = np.abs(x - (left + right) / 2), np.abs(y - (top + bottom) / 2)
        outside = np.maximum(across - width / 2, down - height / 2)
        mismatch = np.abs(cells.velocity - velocity) * cells.has_velocity
        mismatch /= _VELOCITY_SLACK + _VELOCITY_SHARE * np.abs(velocity)
        cost = np.maximum(outside, 0) + 2 * np.maximum(across / width, down / height)
        cost += 1.5 * np.minimum(mismatch, _MAX_MISMATCH)
        votes = ((outside < _REACH) & (mismatch < _MAX_MISMATCH) | (outside < 0)) / (1 + mismatch)
        is_foreign = (outside > _REACH + 0.1 * np.sqrt(width * height)) & (mismatch > 1.5)
        for number, thing in enumerate(things):
            blob = cells.cluster if thing.is_large else cells.blob
            is_foreign[number] |= blob != np.bincount(blob, votes[number]).argmax()
            if thing in held:
                is_foreign[number] = outside[number] > 0
                cost[number, ~cells.moves] = 0
            elif self._now_s - thing.moved_s > 0.5:  # then its foreground may fall apart
                is_foreign[number] &= outside[number] > 0
        cost[is_foreign] = np.inf
        owner = np.where(is_foreign.all(axis=0), -1, cost.argmin(axis=0))
        vies = (~is_foreign).astype(np.float32) @ (owner[:, None] == np.arange(len(things)))
        vies = vies + vies.T
        np.fill_diagonal(vies, 0)
        return owner, [[n for n, cells in enumerate(row) if cells] for row in vies.tolist()]

    def _update(self, thing: _Thing, cells: _Cells, own: Array, others: list[_Thing]) -> None:
        now_s = self._now_s
        is_crowded = bool(others) and thing.seen_s - thing.first_s > _SETTLED_S / 2
        if is_crowded and len(own) < 0.2 * thing.area:
            return
        thing.seen_s = now_s
        is_alone = all(other.area <= thing.area for other in others)
        thing.alone_s += self._elapsed_s * is_alone
        if not is_alone and now_s - thing.moved_s > 1:  # a passer-by must not carry a bag off
            thing.velocity = 0j
            return
        moving = own[cells.moves.take(own)]
        if len(moving) > _MOVING_SHARE * len(own):
            # Foreground far from its motion is a trail, as where it stood before.
            box, velocity = (
                cells.box(own[cells.is_near_motion.take(own)]),
                cells.mean_velocity(moving),
            )
            thing.moved_s = now_s
            thing.travel += thing.velocity * self._elapsed_s * is_alone
            thing.has_travelled |= abs(thing.travel) > (
                _TRAVEL if thing.alone_s > _TRAVEL_S else _FAR
            )
        else:
            box, velocity = cells.box(own), cells.mean_velocity(own)
        trust = 0.3 if is_crowded else 0.7
        thing.box += trust * (box - thing.box)
        thing.area += trust * (len(own) - thing.area)
        thing.velocity += (0.2 if is_crowded else 0.4) * (velocity - thing.velocity)

    def _start(self, cells: _Cells, owner: Array) -> None:
        is_free, now_s = owner < 0, self._now_s
        blobs = np.flatnonzero(np.bincount(cells.blob[is_free]) >= _MIN_CELLS)
        for blob in blobs[: max(_MAX_THINGS - len(self._things), 0)].tolist():
            own = np.flatnonzero(is_free & (cells.blob == blob))
            owner[own] = len(self._things)
            box, velocity = cells.box(own), cells.mean_velocity(own)
            thing = _Thing(self.new_number(), box, velocity, len(own), now_s, now_s, now_s)
            around = grown(thing.corners, _PASSING)
            thing.was_left = any(covered(box, around) for _, box in self._came)
            self._things.append(thing)

    def _merge(self, touching: list[list[int]]) -> list[_Thing]:
        """The things in their order, with each that was merged replaced by what took it in."""
        things = self._things
        for second, others in enumerate(touching):
            newer = things[second]
            before, newer.together_s = newer.together_s, {}
            for older in dict.fromkeys(things[first] for first in others if first < second):
                together_s = newer.together_s[older] = before.get(older, 0.0) + self._elapsed_s
                whole, part = (newer, older) if newer.area > 2 * older.area else (older, newer)
                if self._is_part_of(whole, part, together_s):
                    whole.box = np.array(union((whole.corners, part.corners)))
                    whole.area, whole.seen_s = whole.area + part.area, self._now_s
                    whole.was_left |= part.has_come
                    things = [whole if thing is part else thing for thing in things]
                    break
        return things

    def _is_part_of(self, whole: _Thing, part: _Thing, together_s: float) -> bool:
        slack = _VELOCITY_SLACK + _VELOCITY_SHARE * max(abs(whole.velocity), abs(part.velocity))
        is_alike = abs(whole.velocity - part.velocity) < slack
        if whole.rest or part.rest:
            return False
        if part.alone_s < _SETTLED_S and not part.has_travelled:
            return together_s > 0.15 + part.alone_s / 2 and (is_alike or whole.is_large)
        is_inside = covered(whole.corners, part.corners) > 0.5
        is_moving = self._now_s - part.moved_s < 1
        return is_alike and is_inside and is_moving and together_s > _MERGE_AFTER_S

    def _goes_on(self, thing: _Thing, mask: Array) -> bool:
        if thing.seen_s == self._now_s:
            return True
        (rows, columns), (left, top, right, bottom) = mask.shape, thing.corners
        is_still = abs(thing.velocity) < _VELOCITY_SLACK / 2
        is_in_view = 0 < left + right < 2 * columns and 0 < top + bottom < 2 * rows
        patience_s = min(MAX_UNSEEN_S / (1 if is_still else 2), thing.seen_s - thing.first_s + 0.15)
        return is_in_view and self._now_s - thing.seen_s <= patience_s


def _take_tones(thing: _Thing, looks: Array) -> None:
    """`looks` are those of its cells, row by row."""
    middle, trust = len(looks) // 2, 1.0 if thing.tones is NO_TONES else 0.3
    upper, lower = (
        tone + trust * (float(half.mean()) - tone)
        for tone, half in zip(thing.tones, (looks[:middle], looks[middle:]), strict=True)
    )
    thing.tones, thing.toned_s = (upper, lower), thing.moved_s


def _position(thing: _Thing, mask: Array) -> Position:
    (rows, columns), (left, top, right, bottom) = mask.shape, thing.corners
    box = max(left / columns, 0), max(top / rows, 0), min(right / columns, 1), min(bottom / rows, 1)
    return Position(
        thing.track,
        box,
        thing.has_travelled,
        thing.rest,
        thing.seen_s - thing.moved_s > 1,
        thing.has_come,
        tones=thing.tones,
    )
