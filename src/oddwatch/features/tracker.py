"""Following everything that moves, from entering to leaving. It needs no model.

Each thing is expected where its velocity takes it, and claims the cells that fit its place and
its velocity best. So things that cross keep their identities, and those that go together are one.
"""

import hashlib
import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, count
from typing import NamedTuple

import cv2
import numpy as np

from oddwatch.arrays import Array, Box
from oddwatch.features.alterations import Alteration
from oddwatch.features.boxes import covered, grown, meets_any, toward, union
from oddwatch.features.claims import VELOCITY_SHARE, VELOCITY_SLACK, Claim, Expected, claim_cells
from oddwatch.features.foreground import MAX_DWELL_S
from oddwatch.features.planes import Plane, Planes
from oddwatch.features.resting import Rest

# Lengths are in cells. Velocities are complex: right + down * 1j.
MAX_UNSEEN_S = 2.0  # if it stood still; something on the move gets half
_SOLID = 0.3  # of a cell
_LARGE = 28.0  # such a thing has limbs and holes, which must not become things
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


@dataclass(eq=False, slots=True)
class _Thing:
    track: int
    box: Box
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
    def is_large(self) -> bool:
        left, top, right, bottom = self.box
        return max(right - left, bottom - top) > _LARGE


class Tracker:
    """Serves one unbroken run of frames."""

    def __init__(self) -> None:
        self._things: list[_Thing] = []
        self._numbers = count(1)
        self._came: deque[tuple[float, list[Box]]] = deque()  # when and where things lately were
        self._behind: Array | None = None  # how each cell looked when it was last clear
        self._now_s = self._elapsed_s = 0.0

    def step(self, planes: Planes, run_s: float) -> Tracked:
        """Its tracks are numbered from 1."""
        self._elapsed_s, self._now_s = run_s - self._now_s, run_s
        mask = planes.moving | planes.foreground_over(_SOLID)
        is_empty, look = not cv2.hasNonZero(mask.view(np.uint8)), planes.packed[Plane.LOOK]
        behind, self._behind = self._behind, look.copy()
        if is_empty and not self._things:
            return Tracked([], None)
        if behind is not None:
            cv2.copyTo(behind, mask.view(np.uint8), self._behind)
        self._advance()
        held = self._hold_resting(planes)
        claimants, owners = self._things, np.zeros(mask.shape, np.uint8)
        if not is_empty:
            expected = [self._expected(thing, held) for thing in claimants]
            owners, claims, touching = claim_cells(planes, mask.view(np.uint8), expected)
            for thing, claim, others in zip(claimants, claims, touching, strict=False):
                if claim.area > 1 and thing not in held:
                    self._update(thing, claim, [claimants[n] for n in others])
                    self._rest_if_due(thing, claim.longest_dwell_s, planes)
                    _take_tones(thing, claim)
            self._things += [self._started(claim) for claim in claims[len(expected) :]]
            claimants = self._merge(touching)
        self._things = [thing for thing in dict.fromkeys(claimants) if self._goes_on(thing, mask)]
        seen = [thing for thing in self._things if thing.seen_s == run_s]
        numbers = {thing: number for number, thing in enumerate(seen, 1)}
        renumbering = np.zeros(256, np.uint8)
        renumbering[1 : len(claimants) + 1] = [numbers.get(thing, 0) for thing in claimants]
        return Tracked([_position(thing, mask) for thing in seen], cv2.LUT(owners, renumbering))

    def new_number(self) -> int:
        return next(self._numbers)

    def _advance(self) -> None:
        """Each thing to where its velocity takes it."""
        for thing in self._things:
            step, (left, top, right, bottom) = thing.velocity * self._elapsed_s, thing.box
            thing.box = left + step.real, top + step.imag, right + step.real, bottom + step.imag
        self._came.append((self._now_s, [thing.box for thing in self._things if thing.has_come]))
        while self._now_s - self._came[0][0] > _LEFT_WITHIN_S:
            self._came.popleft()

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
        around = grown(thing.box, _PASSING)
        others = (t for t in self._things if t is not thing and t.has_travelled and not t.rest)
        return meets_any(around, (other.box for other in others))

    def _rest_if_due(self, thing: _Thing, dwell_s: float, planes: Planes) -> None:
        if abs(thing.velocity) > VELOCITY_SLACK and thing.moved_s == self._now_s:
            thing.rest = None
        elif thing.rest is None and self._now_s - thing.moved_s > 5 and dwell_s > _REST_AFTER_S:
            is_part = any(t.rest and covered(t.box, thing.box) > 0.5 for t in self._things)
            if self._behind is not None and not is_part and not self._is_passed(thing):
                thing.rest = Rest.of(planes.look, self._behind, thing.box)

    def _expected(self, thing: _Thing, held: list[_Thing]) -> Expected:
        velocity, has_paused = thing.velocity, self._now_s - thing.moved_s > 0.5
        return Expected(
            *thing.box, velocity.real, velocity.imag, thing.is_large, thing in held, has_paused
        )

    def _update(self, thing: _Thing, claim: Claim, others: list[_Thing]) -> None:
        now_s = self._now_s
        is_crowded = bool(others) and thing.seen_s - thing.first_s > _SETTLED_S / 2
        if is_crowded and claim.area < 0.2 * thing.area:
            return
        thing.seen_s = now_s
        is_alone = all(other.area <= thing.area for other in others)
        thing.alone_s += self._elapsed_s * is_alone
        if not is_alone and now_s - thing.moved_s > 1:  # a passer-by must not carry a bag off
            thing.velocity = 0j
            return
        if claim.moving_area > _MOVING_SHARE * claim.area:
            box, velocity = claim.moving_box, claim.velocity(claim.moving_area)
            thing.moved_s = now_s
            thing.travel += thing.velocity * self._elapsed_s * is_alone
            thing.has_travelled |= abs(thing.travel) > (
                _TRAVEL if thing.alone_s > _TRAVEL_S else _FAR
            )
        else:
            box, velocity = claim.box, claim.velocity(claim.known_area)
        trust = 0.3 if is_crowded else 0.7
        thing.box = toward(thing.box, box, trust)
        thing.area += trust * (claim.area - thing.area)
        thing.velocity += (0.2 if is_crowded else 0.4) * (velocity - thing.velocity)

    def _started(self, claim: Claim) -> _Thing:
        now_s, velocity = self._now_s, claim.velocity(claim.known_area)
        thing = _Thing(self.new_number(), claim.box, velocity, claim.area, now_s, now_s, now_s)
        came = chain.from_iterable(boxes for _, boxes in self._came)
        thing.was_left = meets_any(grown(thing.box, _PASSING), came)
        return thing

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
                    whole.box = union((whole.box, part.box))
                    whole.area, whole.seen_s = whole.area + part.area, self._now_s
                    whole.was_left |= part.has_come
                    things = [whole if thing is part else thing for thing in things]
                    break
        return things

    def _is_part_of(self, whole: _Thing, part: _Thing, together_s: float) -> bool:
        slack = VELOCITY_SLACK + VELOCITY_SHARE * max(abs(whole.velocity), abs(part.velocity))
        is_alike = abs(whole.velocity - part.velocity) < slack
        if whole.rest or part.rest:
            return False
        if part.alone_s < _SETTLED_S and not part.has_travelled:
            return together_s > 0.15 + part.alone_s / 2 and (is_alike or whole.is_large)
        is_inside = covered(whole.box, part.box) > 0.5
        is_moving = self._now_s - part.moved_s < 1
        return is_alike and is_inside and is_moving and together_s > _MERGE_AFTER_S

    def _goes_on(self, thing: _Thing, mask: Array) -> bool:
        if thing.seen_s == self._now_s:
            return True
        (rows, columns), (left, top, right, bottom) = mask.shape, thing.box
        is_still = abs(thing.velocity) < VELOCITY_SLACK / 2
        is_in_view = 0 < left + right < 2 * columns and 0 < top + bottom < 2 * rows
        patience_s = min(MAX_UNSEEN_S / (1 if is_still else 2), thing.seen_s - thing.first_s + 0.15)
        return is_in_view and self._now_s - thing.seen_s <= patience_s


def _take_tones(thing: _Thing, claim: Claim) -> None:
    if thing.moved_s - thing.toned_s >= _TONE_EVERY_S:
        (upper, lower), trust = thing.tones, 1.0 if thing.tones is NO_TONES else 0.3
        upper += trust * (claim.upper_tone - upper)
        lower += trust * (claim.lower_tone - lower)
        thing.tones, thing.toned_s = (upper, lower), thing.moved_s


def _position(thing: _Thing, mask: Array) -> Position:
    (rows, columns), (left, top, right, bottom) = mask.shape, thing.box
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
